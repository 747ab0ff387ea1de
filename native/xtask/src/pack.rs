//! Builds the managed assemblies and packs them, with the native binaries, as nuget/ describes.

use crate::dotnet::{self, Dotnet};
use crate::native::Binaries;
use crate::process::{Run, step};
use crate::{notices, paths, sdk};
use anyhow::Result;
use camino::Utf8PathBuf;
use std::fs;

#[derive(Clone, Copy, PartialEq)]
pub enum Package {
    Runtime,
    /// Before `Enhancer`, which holds a copy of its assembly.
    Authoring,
    Enhancer,
    Persistence,
    /// The replacement for the Fody add-in of this name.
    AddIn(&'static str),
    Tool,
}

impl Package {
    pub const ALL: &[Self] = &[
        Self::Runtime,
        Self::Authoring,
        Self::Enhancer,
        Self::Persistence,
        Self::AddIn("PropertyChanged"),
        Self::AddIn("ConfigureAwait"),
        Self::AddIn("NullGuard"),
        Self::AddIn("MethodTimer"),
        Self::Tool,
    ];
    /// All but the last, which alone needs an SDK besides the current one.
    pub const LIBRARIES: &[Self] = Self::ALL.split_at(Self::ALL.len() - 1).0;
    /// What every build with Weft needs.
    pub const FOR_BUILDS: &[Self] = &[Self::Runtime, Self::Authoring, Self::Enhancer];

    fn id(self) -> String {
        let name = match self {
            Self::Runtime => "Runtime",
            Self::Authoring => "Authoring",
            Self::Enhancer => "Enhancer",
            Self::Persistence => "Persistence",
            Self::AddIn(name) => name,
            Self::Tool => "Tool",
        };
        format!("Weft.{name}")
    }

    fn project(self) -> String {
        let name = if self == Self::Enhancer { "Weft.Tasks".to_owned() } else { self.id() };
        format!("msbuild/{name}/{name}.csproj")
    }
}

/// A folder of packages of one version.
pub struct Feed {
    pub folder: Utf8PathBuf,
    pub version: String,
}

impl Feed {
    pub fn current() -> Self {
        Self { folder: paths::generated("nuget"), version: env!("CARGO_PKG_VERSION").to_owned() }
    }

    /// The same code as the next patch release, for tests of two versions side by side.
    pub fn next() -> Self {
        let patch: u64 = env!("CARGO_PKG_VERSION_PATCH").parse().expect("cargo checks versions");
        let (major, minor) = (env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"));
        let version = format!("{major}.{minor}.{}", patch + 1);
        Self { folder: paths::generated("nuget-next"), version }
    }

    /// Replaces the feed's content.
    pub fn pack(&self, dotnet: &Dotnet, packages: &[Package], natives: &[Binaries]) -> Result<()> {
        step(&format!("pack {} to {}", self.version, self.folder), || {
            self.stage(natives)?;
            paths::empty_folder(&self.folder)?;
            packages.iter().try_for_each(|&package| {
                self.build(dotnet, package)?;
                self.write(dotnet, package)
            })
        })
    }

    /// The folder that the paths in a .nuspec start from.
    fn staging(&self) -> Utf8PathBuf {
        paths::generated("pack").join(&self.version)
    }

    fn stage(&self, natives: &[Binaries]) -> Result<()> {
        let (libraries, programs) =
            (self.staging().join("library"), self.staging().join("program"));
        paths::empty_folder(&libraries)?;
        paths::empty_folder(&programs)?;
        let runtimes = self.staging().join("runtimes");
        paths::empty_folder(&runtimes)?;
        for Binaries { platform, folder } in natives {
            for (name, to) in [(platform.library(), &libraries), (platform.program(), &programs)] {
                paths::copy(&folder.join(name), &to.join(platform.rid).join(name))?;
            }
            let name = platform.library();
            paths::copy(
                &folder.join(name),
                &runtimes.join(platform.rid).join("native").join(name),
            )?;
        }
        Ok(fs::write(self.staging().join("THIRD-PARTY-NOTICES.txt"), notices::text()?)?)
    }

    fn build(&self, dotnet: &Dotnet, package: Package) -> Result<()> {
        let mut build = if package == Package::Tool {
            // A tool installs only where its framework is, so the oldest SDK builds it. That one's
            // compiler cannot share a server with the current one's.
            let mut build = dotnet.dotnet_in(&sdk::OLDEST.root()?)?;
            build.args(["build", "--disable-build-servers"]);
            build
        } else {
            let mut build = dotnet.dotnet()?;
            build.arg("build");
            build
        };
        build
            .args([&package.project(), "--configuration", "Release"])
            .args(dotnet::QUIET_BUILD)
            .arg(format!("-property:Version={}", self.version))
            .arg("--artifacts-path")
            .arg(self.staging())
            .read()
            .map(drop)
    }

    fn write(&self, dotnet: &Dotnet, package: Package) -> Result<()> {
        let name = format!("{}.nuspec", package.id());
        let template = fs::read_to_string(paths::root().join("nuget").join(&name))?;
        let nuspec = self.staging().join(name);
        fs::write(
            &nuspec,
            template.replace("$version$", &self.version).replace("$root$", r"..\..\.."),
        )?;
        dotnet
            .dotnet()?
            .args(["pack", nuspec.as_str(), "--output", self.folder.as_str()])
            .read()?;

        // NuGet never looks at a feed for a version that it has cached.
        let cached = dotnet::package_cache().join(package.id().to_lowercase());
        paths::remove_folder(&cached.join(&self.version))
    }
}
