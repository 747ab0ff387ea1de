//! Real databases, and what programs need to reach them.

use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;

use camino::Utf8PathBuf;

use crate::{Assembly, Compile, Framework, Run, Scratch, Tool, read};

/// A PostgreSQL server of the test's own on the loopback interface, stopped when dropped.
pub struct PostgreSql {
    folder: Scratch,
    port: u16,
}

impl PostgreSql {
    pub fn start() -> Self {
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr());
        let server = Self { folder: Scratch::new(), port: free.expect("a port is free").port() };
        if is_root() {
            Command::new("chown").arg("nobody").arg(&*server.folder).run().success();
        }
        server
            .tool("initdb")
            .args(["--username=weft", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"])
            // As on a real server, neither the order of text nor the time zone is the neutral one.
            .args(["--locale-provider=icu", "--icu-locale=en-US"])
            .run()
            .success();
        let options = format!("-h 127.0.0.1 -p {} -k '' -F -c timezone=Europe/Berlin", server.port);
        server
            .tool("pg_ctl")
            .args(["start", "--wait", "--log=log", "-o", &options])
            .run()
            .success();
        server
    }

    /// For System.Data.Odbc.
    pub fn connection(&self) -> String {
        format!(
            "Driver={{PostgreSQL Unicode}};Server=127.0.0.1;Port={};Database=postgres;Uid=weft",
            self.port
        )
    }

    /// For libpq, which programs for .NET 10 use.
    pub fn native_connection(&self) -> String {
        format!("host=127.0.0.1 port={} dbname=postgres user=weft", self.port)
    }

    /// Drops all tables.
    pub fn clear(&self) {
        let sql = "DROP SCHEMA public CASCADE; CREATE SCHEMA public";
        self.psql().args(["--command", sql]).run().success();
    }

    pub fn psql(&self) -> Command {
        let mut psql = Command::new(Tool::PostgreSql.folder().join("psql"));
        psql.args([
            "--no-psqlrc",
            "--host=127.0.0.1",
            "--username=weft",
            "--dbname=postgres",
            "--set=ON_ERROR_STOP=1",
        ]);
        psql.arg(format!("--port={}", self.port));
        psql
    }

    /// The server refuses to run as root.
    fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(if is_root() { "runuser" } else { "env" });
        if is_root() {
            command.args(["-u", "nobody", "--"]);
        }
        command
            .arg(Tool::PostgreSql.folder().join(name))
            .env("PGDATA", "data")
            .current_dir(&*self.folder);
        command
    }
}

impl Drop for PostgreSql {
    fn drop(&mut self) {
        self.tool("pg_ctl").args(["stop", "--mode=immediate"]).run();
    }
}

fn is_root() -> bool {
    Command::new("id").arg("-u").run().stdout.trim() == "0"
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
            _ => program.flag("-define:NET"),
        };
        program
            .file("out/Mono.Data.Sqlite.dll", read(sqlite_provider()))
            .flag("-r:out/Mono.Data.Sqlite.dll")
    }
}
