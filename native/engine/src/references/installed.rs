//! Where the frameworks on this machine keep the assemblies for a target.

use std::env;

use camino::{Utf8Path, Utf8PathBuf};

use super::target::{Family, Target};
use crate::files;

const DOTNET_FRAMEWORKS: [&str; 3] =
    ["Microsoft.NETCore.App", "Microsoft.AspNetCore.App", "Microsoft.WindowsDesktop.App"];
const USUAL_DOTNET_ROOTS: [&str; 6] = [
    "/usr/share/dotnet",
    "/usr/lib/dotnet",
    "/usr/lib64/dotnet",
    "/usr/local/share/dotnet",
    "/opt/homebrew/opt/dotnet/libexec",
    "/snap/dotnet-sdk/current",
];
const USUAL_MONO_PREFIXES: [&str; 4] =
    ["/usr", "/usr/local", "/opt/homebrew", "/Library/Frameworks/Mono.framework/Versions/Current"];

/// The places to search, best first.
#[derive(Debug, Default)]
pub(super) struct Installed {
    pub folders: Vec<Utf8PathBuf>,
    /// Global assembly caches, laid out as `NAME/VERSION/NAME.dll`.
    pub caches: Vec<Utf8PathBuf>,
}

/// A folder of one version of a framework.
struct Candidate {
    version: Vec<u16>,
    folder: Utf8PathBuf,
}

impl Installed {
    pub fn find(target: &Target) -> Self {
        let mut installed = Self::default();
        match target.family {
            Family::Core => installed.add_dotnet(target),
            Family::Standard => {
                installed.folders.extend(net_standard(target.version));
                // Its facades stand for the small assemblies of .NET Standard 1 and portable libraries.
                installed.add_dotnet(target);
                installed.add_mono(None);
            }
            Family::Framework => {
                installed.add_windows(target.version);
                installed.add_mono(target.is_declared.then_some(target.version));
            }
        }
        installed.folders.retain(|folder| folder.is_dir());
        installed
    }

    fn add_dotnet(&mut self, target: &Target) {
        let roots = dotnet_roots();
        let wanted = if target.family == Family::Core { target.version } else { [0, 0] };
        for framework in DOTNET_FRAMEWORKS {
            let mut candidates = Vec::new();
            // Code that was compiled against the runtime itself uses what reference packs leave out.
            if !target.uses_implementation {
                let pack = format!("{framework}.Ref");
                let packs = roots.iter().map(|root| root.join("packs").join(&pack));
                for versions in packs.chain(package(&pack)) {
                    candidates.extend(versions_in(&versions).filter_map(|mut candidate| {
                        candidate.folder = files::list(&candidate.folder.join("ref")).pop()?;
                        Some(candidate)
                    }));
                }
            }
            for root in &roots {
                candidates.extend(versions_in(&root.join("shared").join(framework)));
            }
            self.folders.extend(closest(candidates, wanted).map(|best| best.folder));
        }
    }

    fn add_windows(&mut self, version: [u16; 2]) {
        if version[0] >= 4 {
            let installed = variable("ProgramFiles(x86)")
                .map(|root| root.join("Reference Assemblies/Microsoft/Framework/.NETFramework"));
            let candidates = installed.iter().flat_map(|folder| versions_in(folder)).collect();
            self.add_profile(closest(candidates, version).map(|best| best.folder));
        }
        if let Some(windows) = variable("WINDIR") {
            let runtime = if version[0] >= 4 { "v4.0.30319" } else { "v2.0.50727" };
            let folder = windows.join("Microsoft.NET/Framework").join(runtime);
            self.folders.extend([folder.clone(), folder.join("WPF")]);
            for cache in ["Microsoft.NET/assembly/GAC_MSIL", "assembly/GAC_MSIL"] {
                self.caches.push(windows.join(cache));
            }
        }
    }

    /// Without a declared version the assembly is taken to be Mono's own, which needs the runtime.
    fn add_mono(&mut self, version: Option<[u16; 2]>) {
        let on_path = folder_on_path("mono").and_then(|bin| Some(bin.parent()?.to_owned()));
        let on_windows = variable("ProgramFiles").map(|folder| folder.join("Mono"));
        let prefixes =
            on_path.into_iter().chain(on_windows).chain(USUAL_MONO_PREFIXES.map(Into::into));
        let Some(root) = prefixes.map(|prefix| prefix.join("lib/mono")).find(|root| root.is_dir())
        else {
            return;
        };
        if let Some(version) = version {
            let mut profiles: Vec<_> = versions_in(&root).collect();
            profiles.retain(|profile| profile.folder.as_str().ends_with("-api"));
            self.add_profile(closest(profiles, version).map(|best| best.folder));
            if version[0] < 4 {
                self.folders.extend(["3.5-api", "2.0-api"].map(|profile| root.join(profile)));
            }
        }
        self.add_profile(Some(root.join("4.5")));
        self.caches.push(root.join("gac"));
    }

    fn add_profile(&mut self, profile: Option<Utf8PathBuf>) {
        self.folders.extend(
            profile.into_iter().flat_map(|folder| [folder.clone(), folder.join("Facades")]),
        );
    }
}

impl Candidate {
    fn release(&self) -> [u16; 2] {
        [0, 1].map(|index| self.version.get(index).copied().unwrap_or(0))
    }
}

fn net_standard(version: [u16; 2]) -> Vec<Utf8PathBuf> {
    let roots = dotnet_roots();
    let below = |folders: Vec<Utf8PathBuf>, tail: &str| -> Vec<Utf8PathBuf> {
        let versions = folders.iter().flat_map(|folder| versions_in(folder));
        versions.map(|candidate| candidate.folder.join(tail)).collect()
    };
    let mut folders = if version >= [2, 1] {
        let packs = roots.iter().map(|root| root.join("packs/NETStandard.Library.Ref"));
        below(packs.chain(package("NETStandard.Library.Ref")).collect(), "ref/netstandard2.1")
    } else {
        let library = package("NETStandard.Library").into_iter().collect();
        let sdks = roots.iter().map(|root| root.join("sdk")).collect();
        [below(library, "build/netstandard2.0/ref"), below(sdks, "ref")].concat()
    };
    folders.retain(|folder| version >= [2, 0] && folder.join("netstandard.dll").is_file());
    folders.truncate(1);
    folders
}

/// The oldest release that is new enough, else the newest; among equals, the first.
fn closest(candidates: Vec<Candidate>, wanted: [u16; 2]) -> Option<Candidate> {
    let releases = || candidates.iter().map(Candidate::release);
    let best =
        releases().filter(|&release| release >= wanted).min().or_else(|| releases().max())?;
    candidates.into_iter().find(|candidate| candidate.release() == best)
}

/// The subfolders that are named like `10.0.1`, `v4.7.2` or `4.8-api`, newest first.
fn versions_in(folder: &Utf8Path) -> impl Iterator<Item = Candidate> + use<> {
    let candidate = |folder: Utf8PathBuf| {
        let parts = files::name_of(&folder).trim_start_matches('v').split(['.', '-']);
        let version: Vec<u16> = parts.map_while(|part| part.parse().ok()).collect();
        (version.len() >= 2).then_some(Candidate { version, folder })
    };
    let mut candidates: Vec<_> = files::list(folder).into_iter().filter_map(candidate).collect();
    candidates.sort_by(|a, b| b.version.cmp(&a.version));
    candidates.into_iter()
}

fn dotnet_roots() -> Vec<Utf8PathBuf> {
    let mut roots: Vec<_> = variable("DOTNET_ROOT").into_iter().collect();
    roots.extend(folder_on_path("dotnet"));
    roots.extend(home().map(|home| home.join(".dotnet")));
    roots.extend(variable("ProgramFiles").map(|folder| folder.join("dotnet")));
    roots.extend(USUAL_DOTNET_ROOTS.map(Into::into));
    roots
}

/// The folder of a package's versions. SDKs restore the reference packs of other releases there.
fn package(id: &str) -> Option<Utf8PathBuf> {
    let packages = variable("NUGET_PACKAGES").or_else(|| Some(home()?.join(".nuget/packages")))?;
    Some(packages.join(id.to_ascii_lowercase()))
}

/// The real folder of a program, past any symbolic link.
fn folder_on_path(program: &str) -> Option<Utf8PathBuf> {
    let file_name = format!("{program}{}", env::consts::EXE_SUFFIX);
    let file = env::split_paths(&env::var_os("PATH")?)
        .filter_map(|folder| Utf8PathBuf::try_from(folder.join(&file_name)).ok())
        .find(|file| file.is_file())?;
    // On Windows a canonical path takes no forward slash, so links alone are resolved.
    let file = if file.is_symlink() { file.canonicalize_utf8().ok()? } else { file };
    file.parent().map(Utf8Path::to_owned)
}

fn home() -> Option<Utf8PathBuf> {
    env::home_dir()?.try_into().ok()
}

fn variable(name: &str) -> Option<Utf8PathBuf> {
    env::var(name).ok().filter(|value| !value.is_empty()).map(Into::into)
}
