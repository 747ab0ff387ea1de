//! Runs Windows programs, the .NET SDK among them, under Wine.

use crate::native::CrossTools;
use crate::process::{Run, command};
use crate::{dotnet, install, paths, sdk};
use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use std::fs;
use std::process::Command;

/// A Wine prefix whose server stops when this is dropped.
pub struct Wine {
    prefix: Utf8PathBuf,
    x86_libraries: Utf8PathBuf,
    pub dotnet_root: Utf8PathBuf,
    package_cache: Utf8PathBuf,
}

impl Wine {
    pub fn set_up(cross: &CrossTools, package_cache: &Utf8Path) -> Result<Self> {
        install::debian_packages(&["wine", "wine64"])?;
        let sdk = install::once("dotnet-10-windows", |prefix| {
            let sdk_alone = &sdk::CURRENT.conda_packages[..1];
            install::micromamba(prefix, sdk_alone)?.args(["--platform", "win-64"]).run()
        })?;
        let x86 = install::once("wine-x86", unpack_x86_libraries)?;
        let wine = Self {
            prefix: paths::tools()?.join("wine"),
            x86_libraries: x86.join("usr/lib/i386-linux-gnu/wine"),
            dotnet_root: sdk.join("dotnet"),
            package_cache: package_cache.to_owned(),
        };
        install::once("wine", |_| wine.create_prefix(cross))?;
        Ok(wine)
    }

    fn create_prefix(&self, cross: &CrossTools) -> Result<()> {
        // Otherwise Wine offers to download its own .NET and browser.
        self.tool("wineboot").arg("--init").env("WINEDLLOVERRIDES", "mscoree,mshtml=").run()?;
        self.tool("winecfg").args(["-v", "win10"]).run()?;
        let sources = ["c", "def"].map(|kind| format!("native/xtask/wine/bcryptprimitives.{kind}"));
        for (arch, folder) in [("x86_64", "system32"), ("x86", "syswow64")] {
            let library =
                self.prefix.join(format!("drive_c/windows/{folder}/bcryptprimitives.dll"));
            let mut cc = cross.cc(&format!("{arch}-windows-gnu"));
            cc.args(&sources).args(["-shared", "-ladvapi32", "-o", library.as_str()]).run()?;
        }
        Ok(())
    }

    fn tool(&self, name: &str) -> Command {
        let mut tool = command(name);
        tool.env("WINEPREFIX", &self.prefix).env("WINEDLLPATH", &self.x86_libraries);
        tool.envs([("WINEDEBUG", "-all"), ("LC_ALL", "C.UTF-8")]);
        tool
    }

    pub fn command(&self, program: &Utf8Path) -> Command {
        let mut wine = self.tool("wine");
        wine.arg(program)
            .envs(dotnet::QUIET)
            .env("DOTNET_ROOT", windows_path(&self.dotnet_root))
            .env("DOTNET_EnableWriteXorExecute", "0")
            .env("NUGET_PACKAGES", windows_path(&self.package_cache));
        wine
    }

    pub fn dotnet(&self) -> Command {
        self.command(&self.dotnet_root.join("dotnet.exe"))
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        // This fails only when the server has already gone.
        self.tool("wineserver").arg("--kill").run().ok();
    }
}

/// 64-bit Wine runs x86 programs once it has its x86 DLLs. Installing their package would bring a
/// second architecture's worth of system libraries, so it is only unpacked.
fn unpack_x86_libraries(folder: &Utf8Path) -> Result<()> {
    let apt = folder.join("apt");
    fs::create_dir_all(apt.join("partial"))?;
    let version =
        command("dpkg-query").args(["--show", "--showformat=${Version}", "wine64"]).read()?;
    let options = [format!("Dir::State::Lists={apt}"), format!("Dir::Cache={apt}")];
    for action in [&["update"][..], &["download", &format!("libwine:i386={version}")]] {
        let mut apt_get = command("apt-get");
        apt_get.args(options.iter().flat_map(|option| ["-o", option]));
        apt_get.args(["-o", "APT::Architectures::=i386"]).args(action).current_dir(&apt).read()?;
    }
    let package = apt.join(format!("libwine_{}_i386.deb", version.replace(':', "%3a")));
    command("dpkg-deb").args(["--extract", package.as_str(), folder.as_str()]).run()?;
    paths::remove_folder(&apt)
}

pub fn windows_path(path: &Utf8Path) -> String {
    format!("Z:{}", path.as_str().replace('/', "\\"))
}
