//! Database servers on the loopback interface. Each starts once in a test program, and gives each test a database.

use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::{Run, Scratch, Tool};

const LONGEST_START: Duration = Duration::from_secs(120);

struct Server {
    folder: Scratch,
    port: u16,
    databases: AtomicU32,
    /// Its standard input closes when the tests end, in whichever way.
    _keeper: Child,
}

impl Server {
    /// Has `create` fill a folder, then runs the program that `serve` names there until the tests end.
    fn start(
        create: impl FnOnce(&Scratch),
        serve: impl FnOnce(u16) -> Vec<String>,
        stop: &str,
    ) -> Self {
        let folder = Scratch::new();
        if is_root() {
            Command::new("chown").arg("nobody").arg(&*folder).run().success();
        }
        create(&folder);
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr());
        let port = free.expect("a port is free").port();
        let script =
            format!(r#"trap : INT TERM; "$@" & read _; kill -{stop} $!; wait; rm -rf "$PWD""#);
        let mut keeper = unprivileged(&folder, "sh");
        keeper.args(["-c", &script, "keeper"]).args(serve(port));
        let keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let _keeper = keeper.spawn().expect("a shell starts");
        Self { folder, port, databases: AtomicU32::new(0), _keeper }
    }

    /// Waits until the server has started, if need be.
    fn new_database(&self, run: impl Fn(&str) -> Command) -> String {
        let start = Instant::now();
        while !run("SELECT 1").output().is_ok_and(|it| it.status.success()) {
            assert!(start.elapsed() < LONGEST_START, "no server answers in {}", &*self.folder);
            sleep(Duration::from_millis(100));
        }
        let name = format!("test{}", self.databases.fetch_add(1, Ordering::Relaxed));
        run(&format!("CREATE DATABASE {name}")).run().success();
        name
    }
}

/// The servers refuse to run as root.
fn unprivileged(folder: &Scratch, program: &str) -> Command {
    let mut command = Command::new(if is_root() { "runuser" } else { "env" });
    if is_root() {
        command.args(["-u", "nobody", "--"]);
    }
    command.arg(program).current_dir(&**folder);
    command
}

fn is_root() -> bool {
    Command::new("id").arg("-u").run().stdout.trim() == "0"
}

static POSTGRESQL: LazyLock<Server> = LazyLock::new(|| {
    let program = |name| Tool::PostgreSql.folder().join(name).into_string();
    let create = |folder: &Scratch| {
        unprivileged(folder, &program("initdb"))
            .args(["--username=weft", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"])
            // As on a real server, neither the order of text nor the time zone is the neutral one.
            .args(["--locale-provider=icu", "--icu-locale=en-US", "data"])
            .run()
            .success();
    };
    let serve = |port| {
        let options = format!(
            "-D data -h 127.0.0.1 -p {port} -F -N 500 --unix_socket_directories= --timezone=Europe/Berlin"
        );
        [program("postgres")].into_iter().chain(options.split(' ').map(str::to_owned)).collect()
    };
    Server::start(create, serve, "QUIT")
});

/// An empty database of the test's own.
pub struct PostgreSql(String);

impl PostgreSql {
    pub fn start() -> Self {
        Self(POSTGRESQL.new_database(|sql| {
            let mut psql = Self("postgres".to_owned()).psql();
            psql.args(["--command", sql]);
            psql
        }))
    }

    /// For System.Data.Odbc.
    pub fn connection(&self) -> String {
        format!(
            "Driver={{PostgreSQL Unicode}};Server=127.0.0.1;Port={};Database={};Uid=weft",
            POSTGRESQL.port, self.0
        )
    }

    /// For libpq, which the stand-in for Npgsql uses.
    pub fn native_connection(&self) -> String {
        format!("host=127.0.0.1 port={} dbname={} user=weft", POSTGRESQL.port, self.0)
    }

    /// Drops all tables.
    pub fn clear(&self) {
        let sql = "DROP SCHEMA public CASCADE; CREATE SCHEMA public";
        self.psql().args(["--command", sql]).run().success();
    }

    pub fn psql(&self) -> Command {
        let mut psql = Command::new(Tool::PostgreSql.folder().join("psql"));
        psql.args(["--no-psqlrc", "--set=ON_ERROR_STOP=1", &self.native_connection()]);
        psql
    }
}

static MARIADB: LazyLock<Server> = LazyLock::new(|| {
    let create = |folder: &Scratch| {
        unprivileged(folder, "mariadb-install-db")
            .args(["--no-defaults", "--auth-root-authentication-method=normal", "--skip-test-db"])
            .args([&format!("--datadir={}", folder.join("data")), "--innodb-log-file-size=8M"])
            .run()
            .success();
    };
    let serve = |port| {
        // Debian's collation, which ignores case and accents, and a time zone that is not the neutral one.
        let options = format!(
            "{} --no-defaults --socket=socket --bind-address=127.0.0.1 --port={port} \
             --character-set-server=utf8mb4 --collation-server=utf8mb4_general_ci --default-time-zone=+01:00 \
             --max-connections=500 --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0 \
             --innodb-file-per-table=0 --debug-no-sync",
            Tool::MariaDb.folder().join("mariadbd")
        );
        let in_folder = ["sh", "-c", r#"exec "$@" --datadir="$PWD/data""#, "server"];
        in_folder.into_iter().chain(options.split(' ')).map(str::to_owned).collect()
    };
    Server::start(create, serve, "KILL")
});

/// An empty database of the test's own.
pub struct MariaDb(String);

impl MariaDb {
    pub fn start() -> Self {
        Self(MARIADB.new_database(|sql| {
            let mut client = Self("mysql".to_owned()).client();
            client.args(["--execute", sql]);
            client
        }))
    }

    /// For System.Data.Odbc.
    pub fn connection(&self) -> String {
        format!(
            "Driver={{MariaDB Unicode}};Server=127.0.0.1;Port={};Database={};Uid=root;Charset=utf8mb4",
            MARIADB.port, self.0
        )
    }

    pub fn client(&self) -> Command {
        let mut client = Command::new("mariadb");
        client.args([
            "--no-defaults",
            "--host=127.0.0.1",
            "--user=root",
            "--default-character-set=utf8mb4",
        ]);
        client.args([format!("--port={}", MARIADB.port), format!("--database={}", self.0)]);
        client
    }
}
