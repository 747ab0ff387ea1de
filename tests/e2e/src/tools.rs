//! Finding the programs that the tests need.

use std::{env, fs::File, io::Write, process::Command, sync::LazyLock, thread};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{Run, repository, target_folder};

/// Returns from the test when one of the named [`Tool`]s is missing, which `cargo xtask test` counts as skipped.
/// With `CI=true` the test fails instead.
#[macro_export]
macro_rules! require {
    ($($tool:ident),+) => {
        if $(!$crate::Tool::$tool.is_available())||+ {
            return;
        }
    };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    /// The root of a .NET 10 SDK: `DOTNET_ROOT`, else the one on `PATH`.
    Dotnet,
    /// The root of a .NET 8 SDK, the oldest host of the task: `WEFT_DOTNET8_ROOT`.
    Dotnet8,
    /// The root of a .NET 7 SDK, which has the trimmer: `WEFT_DOTNET7_ROOT`.
    Dotnet7,
    /// Mono's `lib/mono` folder, found from `ilasm` on `PATH`.
    Mono,
    /// The folder of packed packages: `WEFT_FEED`, else `target/nuget`.
    Feed,
    /// The folder of Debian's Mono.Data.Sqlite.
    Sqlite,
    /// The programs of Debian's PostgreSQL, if its ODBC driver is there too.
    PostgreSql,
    /// The folder of Debian's MariaDB server, if its ODBC driver is there too.
    MariaDb,
    /// The folder of System.Data.Odbc for .NET 10, which PowerShell ships: `WEFT_ODBC`, else in the tools folder.
    Odbc,
    /// The folder of `chromium` on `PATH`.
    Chromium,
}

impl Tool {
    #[track_caller]
    pub fn folder(self) -> Utf8PathBuf {
        self.find().unwrap_or_else(|| panic!("{}", self.how_to_get()))
    }

    /// See [`require!`].
    pub fn is_available(self) -> bool {
        if self.find().is_some() {
            return true;
        }
        // These are set up from Debian's packages or for tests that need those, so CI on other systems goes without.
        let is_expected = cfg!(target_os = "linux")
            || !matches!(
                self,
                Self::Dotnet7
                    | Self::Sqlite
                    | Self::PostgreSql
                    | Self::MariaDb
                    | Self::Odbc
                    | Self::Chromium
            );
        assert!(
            !is_expected || !env::var("CI").is_ok_and(|ci| ci.eq_ignore_ascii_case("true")),
            "{}",
            self.how_to_get()
        );
        note_skip(self.how_to_get());
        false
    }

    pub(crate) fn find(self) -> Option<Utf8PathBuf> {
        let variable = |name| env::var(name).ok().map(Utf8PathBuf::from);
        let has_sdk =
            |root: &Utf8PathBuf, major| newest_version_in(&root.join("sdk"), major).is_some();
        match self {
            Self::Dotnet => variable("DOTNET_ROOT")
                .into_iter()
                .chain(folder_on_path("dotnet"))
                .find(|root| has_sdk(root, 10)),
            Self::Dotnet8 => variable("WEFT_DOTNET8_ROOT").filter(|root| has_sdk(root, 8)),
            Self::Dotnet7 => variable("WEFT_DOTNET7_ROOT").filter(|root| has_sdk(root, 7)),
            Self::Mono => {
                Some(folder_on_path("ilasm")?.parent()?.join("lib/mono")).filter(|lib| lib.is_dir())
            }
            Self::Sqlite => Some(Utf8PathBuf::from("/usr/lib/mono/4.5"))
                .filter(|it| it.join("Mono.Data.Sqlite.dll").exists()),
            Self::PostgreSql => {
                let drivers = std::fs::read_to_string("/etc/odbcinst.ini").ok()?;
                let versions = Utf8Path::new("/usr/lib/postgresql").read_dir_utf8().ok()?.flatten();
                let servers = versions
                    .map(|it| it.path().join("bin"))
                    .filter(|it| it.join("initdb").exists());
                servers.max().filter(|_| drivers.contains("[PostgreSQL Unicode]"))
            }
            Self::MariaDb => {
                let drivers = std::fs::read_to_string("/etc/odbcinst.ini").ok()?;
                Some(Utf8PathBuf::from("/usr/sbin")).filter(|it| {
                    it.join("mariadbd").exists() && drivers.contains("[MariaDB Unicode]")
                })
            }
            Self::Odbc => variable("WEFT_ODBC")
                .or_else(|| Some(variable("WEFT_TOOLS")?.join("powershell/powershell")))
                .filter(|it| it.join("System.Data.Odbc.dll").exists()),
            Self::Chromium => env::split_paths(&env::var_os("PATH")?)
                .filter_map(|folder| Utf8PathBuf::from_path_buf(folder).ok())
                .find(|folder| folder.join(executable("chromium")).exists()),
            Self::Feed => {
                Some(variable("WEFT_FEED").unwrap_or_else(|| target_folder().join("nuget")))
                    .filter(|feed| feed.is_dir())
            }
        }
    }

    fn how_to_get(self) -> &'static str {
        match self {
            Self::Dotnet => {
                "no .NET 10 SDK in DOTNET_ROOT or on PATH; `cargo xtask test` installs one"
            }
            Self::Dotnet8 => "no .NET 8 SDK in WEFT_DOTNET8_ROOT; `cargo xtask test` installs one",
            Self::Dotnet7 => "no .NET 7 SDK in WEFT_DOTNET7_ROOT; `cargo xtask test` installs one",
            Self::Mono => "no Mono on PATH; `apt-get install mono-devel mono-utils` installs it",
            Self::Sqlite => {
                "no Mono.Data.Sqlite; `apt-get install libmono-sqlite4.0-cil` installs it"
            }
            Self::PostgreSql => {
                "no PostgreSQL; `apt-get install postgresql odbc-postgresql libodbc2` installs it"
            }
            Self::MariaDb => {
                "no MariaDB; `apt-get install mariadb-server odbc-mariadb libodbc2` installs it"
            }
            Self::Odbc => "no System.Data.Odbc.dll in WEFT_ODBC; `cargo xtask test` installs it",
            Self::Chromium => "no chromium on PATH; `apt-get install chromium` installs it",
            Self::Feed => {
                "no packages in WEFT_FEED or target/nuget; `cargo xtask pack` writes them"
            }
        }
    }
}

fn note_skip(reason: &str) {
    let thread = thread::current();
    let test = thread.name().unwrap_or("a test");
    // The test runner would swallow `eprintln!`, since the test passes.
    writeln!(std::io::stderr(), "skipped {test}: {reason}").ok();
    if let Some(list) = env::var_os("WEFT_SKIPPED_TESTS") {
        // One write, since tests run side by side. Two test programs can have tests of one name.
        let line = format!("{} {test}\n", std::process::id());
        let list = File::options().create(true).append(true).open(list);
        list.and_then(|mut list| list.write_all(line.as_bytes())).expect("the list is writable");
    }
}

fn executable(name: &str) -> String {
    format!("{name}{}", env::consts::EXE_SUFFIX)
}

/// The real folder of a program on `PATH`.
fn folder_on_path(program: &str) -> Option<Utf8PathBuf> {
    let file = env::split_paths(&env::var_os("PATH")?).find_map(|folder| {
        Utf8PathBuf::from_path_buf(folder).ok()?.join(executable(program)).canonicalize_utf8().ok()
    })?;
    file.parent().map(Utf8Path::to_owned)
}

/// The subfolder named for the highest version with this major number.
pub fn newest_version_in(folder: &Utf8Path, major: u32) -> Option<Utf8PathBuf> {
    let numbers = |name: &str| {
        name.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u32>>()
    };
    let versions = folder
        .read_dir_utf8()
        .ok()?
        .flatten()
        .map(|entry| (numbers(entry.file_name()), entry.into_path()));
    versions.filter(|(version, _)| version.first() == Some(&major)).max().map(|(_, path)| path)
}

/// The .NET 10 SDK's own folder, which holds MSBuild and the compilers.
pub fn sdk_folder() -> Utf8PathBuf {
    newest_version_in(&Tool::Dotnet.folder().join("sdk"), 10)
        .expect("the root was chosen for having this SDK")
}

/// `dotnet` of the .NET 10 SDK.
pub fn dotnet() -> Command {
    dotnet_in(&Tool::Dotnet.folder())
}

/// `dotnet` of the .NET 8 SDK.
pub fn dotnet8() -> Command {
    dotnet_in(&Tool::Dotnet8.folder())
}

/// `dotnet` of the .NET 7 SDK, which knows no current ICU.
pub fn dotnet7() -> Command {
    let mut command = dotnet_in(&Tool::Dotnet7.folder());
    command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    command
}

fn dotnet_in(root: &Utf8Path) -> Command {
    let host = root.join(executable("dotnet"));
    let mut command = Command::new(&host);
    command.env("DOTNET_ROOT", root).env("DOTNET_HOST_PATH", host).envs([
        ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
        ("DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "1"),
        ("DOTNET_CLI_UI_LANGUAGE", "en"),
        ("DOTNET_NOLOGO", "1"),
        ("NuGetAudit", "false"),
        // Profile-guided recompilation never pays off in processes this short.
        ("DOTNET_TieredPGO", "0"),
    ]);
    command
}

/// `mono` or one of its tools, such as `sn`, `peverify`, `ilasm` or `ikdasm`.
pub fn mono_tool(name: &str) -> Command {
    Command::new(Tool::Mono.folder().join("../../bin").join(name))
}

/// The `weft` under test: `WEFT_BINARY`, else built from this checkout, so that it is never stale.
pub fn weft_binary() -> &'static Utf8Path {
    static BINARY: LazyLock<Utf8PathBuf> = LazyLock::new(|| {
        env::var("WEFT_BINARY").map(Utf8PathBuf::from).unwrap_or_else(|_| {
            cargo_build("weft-cli");
            target_folder().join("debug").join(executable("weft"))
        })
    });
    &BINARY
}

/// `weft`, set to find the same .NET as the tests.
pub fn weft() -> Command {
    let mut command = Command::new(weft_binary());
    command.envs(Tool::Dotnet.find().map(|root| ("DOTNET_ROOT", root)));
    command
}

/// The C library under test: beside `WEFT_BINARY`, else built from this checkout.
pub fn native_library() -> Utf8PathBuf {
    if env::var_os("WEFT_BINARY").is_none() {
        cargo_build("weft-abi");
    }
    let name = format!("{}weft_native{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
    weft_binary().with_file_name(name)
}

fn cargo_build(package: &str) {
    let build = ["build", "--quiet", "--package", package];
    Command::new(env!("CARGO")).args(build).current_dir(repository()).run().success();
}

/// The system's C compiler, with its warnings on.
pub fn c_compiler() -> Command {
    let rustc = Command::new("rustc").args(["--print", "host-tuple"]).run().success();
    let host = rustc.stdout.trim();
    cc::Build::new()
        .host(host)
        .target(host)
        .opt_level(1)
        .cargo_metadata(false)
        .get_compiler()
        .to_command()
}
