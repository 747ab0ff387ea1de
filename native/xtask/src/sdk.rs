//! Finds or installs a .NET SDK.

use crate::process::{Run, command, executable, find_on_path};
use crate::{install, paths};
use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use std::{env, fs};

pub struct Sdk {
    major: u32,
    /// Among the tools. It is installed once, so other packages need another name.
    folder: &'static str,
    /// The variable with which a user names an installation.
    pub variable: &'static str,
    /// A set whose versions are known to fit each other.
    pub conda_packages: &'static [&'static str],
}

pub const CURRENT: Sdk = Sdk {
    major: 10,
    folder: "dotnet-10",
    variable: "DOTNET_ROOT",
    conda_packages: &["dotnet-sdk=10.0.100", "dotnet-aspnetcore=10.0.0", "dotnet-runtime=10.0.0"],
};

pub const OLDEST: Sdk = Sdk {
    major: 8,
    folder: "dotnet-8-aspnetcore",
    variable: "WEFT_DOTNET8_ROOT",
    // dotnet watch runs on ASP.NET Core.
    conda_packages: &["dotnet-sdk=8.0.408", "dotnet-aspnetcore=8.0.15"],
};

/// The last SDK that has the trimmer in it. Later ones fetch it as a package.
pub const TRIMMER: Sdk = Sdk {
    major: 7,
    folder: "dotnet-7",
    variable: "WEFT_DOTNET7_ROOT",
    conda_packages: &["dotnet-sdk=7.0.410"],
};

impl Sdk {
    /// The folder of a `dotnet` that picks this SDK.
    pub fn root(&self) -> Result<Utf8PathBuf> {
        let named = env::var(self.variable).ok().map(Utf8PathBuf::from);
        let on_path = find_on_path("dotnet").and_then(|file| {
            let file = if cfg!(windows) { file } else { file.canonicalize_utf8().ok()? };
            Some(file.parent()?.to_owned())
        });
        if let Some(root) = named.into_iter().chain(on_path).find(|root| self.is_picked_in(root)) {
            return Ok(root);
        }
        self.install().with_context(|| {
            format!(
                "get the .NET {major} SDK with `dotnet-install.sh --channel {major}.0 --install-dir \
                 DIR` (from https://dot.net/v1/dotnet-install.sh, or .ps1), and set {} to DIR",
                self.variable,
                major = self.major,
            )
        })
    }

    /// `dotnet` picks the newest SDK that it has.
    fn is_picked_in(&self, root: &Utf8Path) -> bool {
        let versions = root.join("sdk").read_dir_utf8().into_iter().flatten().flatten();
        let majors = versions.filter_map(|sdk| sdk.file_name().split('.').next()?.parse().ok());
        root.join(executable("dotnet")).is_file() && majors.max() == Some(self.major)
    }

    fn install(&self) -> Result<Utf8PathBuf> {
        let prefix = install::once(self.folder, |prefix| {
            match install::micromamba(prefix, self.conda_packages) {
                Ok(mut micromamba) => micromamba.run(),
                Err(_) => self.run_install_script(prefix),
            }
        })?;
        // conda-forge's layouts for Unix and for Windows, then the install script's.
        [prefix.join("lib").join("dotnet"), prefix.join("dotnet"), prefix.clone()]
            .into_iter()
            .find(|root| self.is_picked_in(root))
            .with_context(|| format!("{prefix} holds no such SDK; delete it to install it afresh"))
    }

    fn run_install_script(&self, prefix: &Utf8Path) -> Result<()> {
        let name = if cfg!(windows) { "dotnet-install.ps1" } else { "dotnet-install.sh" };
        let script = paths::tools()?.join(name);
        command("curl")
            .args(["--fail", "--silent", "--show-error", "--location", "--output", script.as_str()])
            .arg(format!("https://dot.net/v1/{name}"))
            .run()?;
        let mut shell = command(if cfg!(windows) { "powershell" } else { "bash" });
        if cfg!(windows) {
            shell.args(["-NoProfile", "-ExecutionPolicy", "Bypass", "-File"]);
        }
        // Both scripts take the options in PowerShell's spelling.
        let channel = format!("{}.0", self.major);
        shell
            .args([script.as_str(), "-Channel", &channel, "-InstallDir", prefix.as_str()])
            .run()?;
        Ok(fs::remove_file(script)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_installation_counts_only_for_its_newest_sdk() {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(folder.path()).unwrap();
        let picked = || (OLDEST.is_picked_in(root), CURRENT.is_picked_in(root));
        let add = |sdk| fs::create_dir_all(root.join("sdk").join(sdk)).unwrap();

        fs::write(root.join(executable("dotnet")), "").unwrap();
        assert_eq!(picked(), (false, false));
        add("8.0.408");
        add("NuGetFallbackFolder");
        assert_eq!(picked(), (true, false));
        add("10.0.100");
        assert_eq!(picked(), (false, true));
        add("11.0.100-preview.1");
        assert_eq!(picked(), (false, false));
    }
}
