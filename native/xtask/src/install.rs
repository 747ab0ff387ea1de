//! Finds tools, and installs the missing ones.

use crate::paths;
use crate::process::{Run, command, find_on_path, step};
use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use std::fs::{self, File};
use std::process::Command;

/// Returns the tools folder's subfolder `name`, which `install` fills if it is not there yet.
pub fn once(name: &str, install: impl FnOnce(&Utf8Path) -> Result<()>) -> Result<Utf8PathBuf> {
    let tools = paths::tools()?;
    fs::create_dir_all(&tools).with_context(|| format!("cannot create {tools}"))?;
    let lock = File::create(tools.join(format!("{name}.lock")))?;
    lock.lock()?;

    // Installed tools hold their own path and cannot be renamed into place, so a marker tells
    // an interrupted installation from a complete one.
    let folder = tools.join(name);
    let unfinished = tools.join(format!("{name}.unfinished"));
    if unfinished.exists() || !folder.exists() {
        File::create(&unfinished)?;
        paths::remove_folder(&folder)?;
        step(&format!("install {name} in {tools}"), || install(&folder))?;
        fs::remove_file(&unfinished)?;
    }
    Ok(folder)
}

/// The command that makes `prefix` a conda-forge environment with these packages.
pub fn micromamba(prefix: &Utf8Path, packages: &[&str]) -> Result<Command> {
    let mut create = command(find_on_path("micromamba").context("micromamba is not on PATH")?);
    create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]);
    create.arg("--prefix").arg(prefix).args(packages);
    Ok(create)
}

/// Installs those of the Debian packages that are missing.
pub fn debian_packages(packages: &[&str]) -> Result<()> {
    let list = packages.join(" ");
    let advice = || format!("get {list} with `sudo apt-get install {list}`");
    ensure!(find_on_path("apt-get").is_some(), "this needs Debian or Ubuntu, to {}", advice());
    if packages.iter().all(|package| is_installed(package)) {
        return Ok(());
    }
    step(&format!("install {list}"), || {
        apt_get()?.arg("update").run()?;
        apt_get()?.args(["install", "--yes", "--no-install-recommends"]).args(packages).run()
    })
    .with_context(advice)
}

fn is_installed(package: &str) -> bool {
    let query = ["--show", "--showformat=${db:Status-Status}", package];
    command("dpkg-query").args(query).output().is_ok_and(|found| found.stdout == b"installed")
}

fn apt_get() -> Result<Command> {
    let is_root = command("id").arg("-u").read()?.trim() == "0";
    let mut apt_get = command(if is_root { "env" } else { "sudo" });
    if !is_root {
        apt_get.arg("--non-interactive");
    }
    apt_get.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    Ok(apt_get)
}

/// Makes sure of Mono, with its compilers, `xbuild` and Mono.Cecil.
pub fn mono() -> Result<()> {
    if ["mono", "monodis"].iter().all(|program| find_on_path(program).is_some())
        && (cfg!(windows) || find_on_path("xbuild").is_some())
    {
        return Ok(());
    }
    ensure!(!cfg!(windows), "get Mono with `choco install mono`, and put its bin folder on PATH");
    ensure!(!cfg!(target_os = "macos"), "get Mono with `brew install mono`");
    debian_packages(&["mono-devel", "mono-utils", "mono-xbuild"])
}

/// SQLite, PostgreSQL and MariaDB, with providers for them. Returns the folder of System.Data.Odbc for .NET 10.
pub fn databases() -> Result<Utf8PathBuf> {
    debian_packages(&[
        "libmono-sqlite4.0-cil",
        "libsqlite3-0",
        "postgresql",
        "odbc-postgresql",
        "mariadb-server",
        "odbc-mariadb",
        "libodbc2",
    ])?;
    // The SDK lacks that library, and PowerShell ships it.
    let prefix = once("powershell", |prefix| {
        micromamba(prefix, &["powershell=7.6"])?.arg("--no-deps").run()
    })?;
    Ok(prefix.join("powershell"))
}

/// The browser in which tests open Weft's pages.
pub fn chromium() -> Result<()> {
    find_on_path("chromium").map_or_else(|| debian_packages(&["chromium"]), |_| Ok(()))
}

/// The environment with `tsc` and `biome`. Never those on `PATH`, since other versions have other rules.
pub fn web_linters() -> Result<Utf8PathBuf> {
    const PACKAGES: [&str; 2] = ["typescript=5.9.3", "biome=2.4.10"];
    let name = PACKAGES.join("-").replace('=', "-");
    once(&name, |prefix| micromamba(prefix, &PACKAGES)?.run())
        .context("get micromamba, which installs TypeScript and Biome")
}

pub fn actionlint() -> Result<Utf8PathBuf> {
    if let Some(program) = find_on_path("actionlint") {
        return Ok(program);
    }
    let prefix = once("actionlint", |prefix| micromamba(prefix, &["actionlint=1.7"])?.run())
        .context(
            "get actionlint with `go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7`",
        )?;
    Ok(prefix.join(if cfg!(windows) { "Library/bin/actionlint.exe" } else { "bin/actionlint" }))
}

/// Goes without a tool that only some checks need. In CI nothing may be skipped.
pub fn optional<T>(tool: Result<T>) -> Result<Option<T>> {
    match tool {
        Err(error) if !std::env::var("CI").is_ok_and(|ci| ci.eq_ignore_ascii_case("true")) => {
            eprintln!("warning: some checks will be skipped: {error:#}");
            Ok(None)
        }
        tool => tool.map(Some),
    }
}
