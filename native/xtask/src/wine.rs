//! Runs Windows programs, the .NET SDK among them, under Wine.

use crate::native::CrossTools;
use crate::process::{Run, command};
use crate::{dotnet, install, sdk};
use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use std::process::Command;

/// A Wine prefix whose server stops when this is dropped.
pub struct Wine {
    prefix: Utf8PathBuf,
    pub dotnet_root: Utf8PathBuf,
    package_cache: Utf8PathBuf,
}

impl Wine {
    pub fn set_up(cross: &CrossTools, package_cache: &Utf8Path) -> Result<Self> {
        install::debian_packages(&["wine", "wine64"])?;
        let sdk = install::once("dotnet-10-windows", |prefix| {
            let packages = &sdk::CURRENT.conda_packages[..1];
            install::micromamba(prefix, packages)?.args(["--platform", "win-64"]).run()
        })?;
        let prefix = install::once("wine", |prefix| {
            // Otherwise Wine offers to download its own .NET and browser.
            let mut boot = in_prefix("wineboot", prefix);
            boot.arg("--init").env("WINEDLLOVERRIDES", "mscoree,mshtml=").run()?;
            in_prefix("winecfg", prefix).args(["-v", "win10"]).run()?;
            let shim = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
            let mut cc = cross.cc("x86_64-windows-gnu");
            cc.args(["-shared", "native/xtask/wine/bcryptprimitives.c", "-ladvapi32", "-o"]);
            cc.arg(shim).run()
        })?;
        Ok(Self {
            prefix,
            dotnet_root: sdk.join("dotnet"),
            package_cache: package_cache.to_owned(),
        })
    }

    pub fn command(&self, program: &Utf8Path) -> Command {
        let mut wine = in_prefix("wine", &self.prefix);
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
        in_prefix("wineserver", &self.prefix).arg("--kill").run().ok();
    }
}

fn in_prefix(program: &str, prefix: &Utf8Path) -> Command {
    let mut command = command(program);
    command.env("WINEPREFIX", prefix).env("WINEDEBUG", "-all").env("LC_ALL", "C.UTF-8");
    command
}

pub fn windows_path(path: &Utf8Path) -> String {
    format!("Z:{}", path.as_str().replace('/', "\\"))
}
