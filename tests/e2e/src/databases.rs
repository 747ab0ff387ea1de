//! Real databases, and what programs need to reach them.

use std::process::Command;

use camino::Utf8PathBuf;

use crate::{Assembly, Compile, Framework, MariaDb, PostgreSql, Scratch, Tool, read};

/// An empty database of the test's own, for a .NET 10 program that was built [`with_databases`](Compile::with_databases).
pub enum Database {
    Sqlite(Scratch),
    PostgreSql(PostgreSql),
    MariaDb(MariaDb),
}

impl Database {
    /// The test needs `require!(Dotnet, Sqlite, PostgreSql, MariaDb, Odbc)`.
    pub fn all() -> [Self; 3] {
        [
            Self::Sqlite(Scratch::new()),
            Self::PostgreSql(PostgreSql::start()),
            Self::MariaDb(MariaDb::start()),
        ]
    }

    /// As in the name of its script, and for `Connections.DialectOf`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "sqlite",
            Self::PostgreSql(_) => "postgresql",
            Self::MariaDb(_) => "mariadb",
        }
    }

    /// For `Connections.To`. The servers are reached through System.Data.Odbc.
    pub fn address(&self) -> String {
        match self {
            Self::Sqlite(folder) => folder.join("test.db").into_string(),
            Self::PostgreSql(server) => server.connection(),
            Self::MariaDb(server) => server.connection(),
        }
    }

    /// Runs the program with the name and the address as its first arguments.
    pub fn command(&self, program: &Assembly) -> Command {
        let mut command = program.command();
        command.args([self.name(), &self.address()]);
        command
    }
}

/// Mono's provider, which also runs on .NET 10.
fn sqlite_provider() -> Utf8PathBuf {
    Tool::Sqlite.folder().join("Mono.Data.Sqlite.dll")
}

/// `Weft.Persistence`, compiled from its sources.
pub fn weft_persistence() -> Assembly {
    // As in its project, so that assemblies which were built against a package can use it.
    let version = r#"[assembly: System.Reflection.AssemblyVersion("1.0.0.0")]"#;
    let sources =
        Compile::path("msbuild/Weft.Persistence".into()).and_source("Version.cs", version);
    sources.library().release().framework(Framework::NetStandard20).flag("-nullable:enable").build()
}

impl Compile {
    /// Adds `Weft.Persistence`, and `Connections.To` of the fixtures.
    pub fn with_databases(self) -> Self {
        let mut program = self.reference(&weft_persistence());
        for name in ["Connections.cs", "NativeProviders.cs"] {
            program = program.and_source(name, crate::fixture_text(&format!("persistence/{name}")));
        }
        let program = match program.framework {
            Framework::NetFramework(version) => {
                let api = Tool::Mono.folder().join(format!("{version}-api"));
                program.flag(&format!("-r:{api}/Facades/netstandard.dll,{api}/System.Data.dll"))
            }
            _ => match Tool::Odbc.find() {
                Some(folder) => program
                    .file("out/System.Data.Odbc.dll", read(folder.join("System.Data.Odbc.dll"))),
                None => program,
            }
            .flag("-define:NET"),
        };
        program
            .file("out/Mono.Data.Sqlite.dll", read(sqlite_provider()))
            .flag("-r:out/Mono.Data.Sqlite.dll")
    }
}
