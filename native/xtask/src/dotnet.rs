//! The environment in which .NET tools, and the tests that drive them, run.

use crate::pack::Feed;
use crate::process::{Run, command, executable};
use crate::{install, paths, sdk};
use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use std::ffi::OsStr;
use std::process::{self, Command};

pub const QUIET: [(&str, &str); 6] = [
    ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
    ("DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "1"),
    ("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false"),
    ("DOTNET_ADD_GLOBAL_TOOLS_TO_PATH", "false"),
    ("DOTNET_NOLOGO", "1"),
    ("NuGetAudit", "false"),
];

/// Options for a `dotnet build` that prints only problems, and fails on any.
pub const QUIET_BUILD: [&str; 4] =
    ["-verbosity:quiet", "-consoleLoggerParameters:NoSummary", "-warnAsError", "-maxCpuCount:1"];

/// The SDKs, with build servers of their own that stop when this is dropped.
pub struct Dotnet {
    current: Utf8PathBuf,
    oldest: Option<Utf8PathBuf>,
    trimmer: Option<Utf8PathBuf>,
    odbc: Option<Utf8PathBuf>,
    server_id: String,
}

impl Dotnet {
    /// Sets up the current SDK.
    pub fn set_up() -> Result<Self> {
        let server_id = format!("weft-{}", process::id());
        Ok(Self {
            current: sdk::CURRENT.root()?,
            oldest: None,
            trimmer: None,
            odbc: None,
            server_id,
        })
    }

    /// Also sets up the oldest SDK, Mono, the trimmer and the databases, as far as they can be had.
    pub fn set_up_for_tests() -> Result<Self> {
        let mut dotnet = Self::set_up()?;
        dotnet.oldest = install::optional(sdk::OLDEST.root())?;
        install::optional(install::mono())?;
        if cfg!(target_os = "linux") {
            dotnet.trimmer = install::optional(sdk::TRIMMER.root())?;
            dotnet.odbc = install::optional(install::databases())?;
            install::optional(install::chromium())?;
        }
        Ok(dotnet)
    }

    pub fn has_oldest_sdk(&self) -> bool {
        self.oldest.is_some()
    }

    /// The current SDK's `dotnet`.
    pub fn dotnet(&self) -> Result<Command> {
        self.dotnet_in(&self.current)
    }

    /// The `dotnet` of the installation at `root`.
    pub fn dotnet_in(&self, root: &Utf8Path) -> Result<Command> {
        let mut dotnet = self.command(root.join(executable("dotnet")))?;
        dotnet.env(sdk::CURRENT.variable, root);
        Ok(dotnet)
    }

    /// Any program, with the variables that docs/contributing.md lists.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let mut command = command(program);
        command
            .search_first(&self.current)?
            .envs(QUIET)
            .env(sdk::CURRENT.variable, &self.current)
            .envs(self.oldest.iter().map(|root| (sdk::OLDEST.variable, root)))
            .envs(self.trimmer.iter().map(|root| (sdk::TRIMMER.variable, root)))
            .envs(self.odbc.iter().map(|folder| ("WEFT_ODBC", folder)))
            .env("NUGET_PACKAGES", package_cache())
            .env("WEFT_FEED", Feed::current().folder)
            .env("WEFT_NEXT_FEED", Feed::next().folder)
            .env("WEFT_NEXT_VERSION", Feed::next().version)
            .env("SharedCompilationId", &self.server_id)
            .env("MSBUILDNODEHANDSHAKESALT", &self.server_id);
        Ok(command)
    }

    /// `dotnet build-server shutdown` would also stop the user's own compiler server, and miss ours.
    fn stop_servers(&self) -> Result<()> {
        let nodes = ["build-server", "shutdown", "--msbuild"];
        for root in self.oldest.iter().chain([&self.current]) {
            self.dotnet_in(root)?.args(nodes).output()?;
        }
        for sdk in self.current.join("sdk").read_dir_utf8()? {
            let server = sdk?.path().join("Roslyn/bincore/VBCSCompiler.dll");
            let pipe = format!("-pipename:{}", self.server_id);
            self.dotnet()?.args([server.as_str(), "-shutdown", &pipe]).output()?;
        }
        Ok(())
    }
}

impl Drop for Dotnet {
    fn drop(&mut self) {
        if let Err(error) = self.stop_servers() {
            eprintln!("warning: build servers may still be running: {error:#}");
        }
    }
}

/// Stands in for the user's package cache, which would keep serving an earlier pack.
pub fn package_cache() -> Utf8PathBuf {
    paths::generated("nuget-cache")
}
