//! LINQ on all three databases, with LINQ to Objects as the judge.

use serde_json::json;
use weft_e2e::{
    Assembly, Compile, Database, PostgreSql, Run, fixture_text, require, weft_persistence,
};

fn program() -> Assembly {
    let parts = [
        "Model",
        "Samples",
        "Rules",
        "Generator",
        "Everyday",
        "Loading",
        "BesideAnotherLibrary",
        "Limits",
    ];
    let add = |program: Compile, part| {
        let name = format!("{part}.cs");
        program.and_source(&name, fixture_text(&format!("persistence/queries/{name}")))
    };
    let program = Compile::fixture("persistence/queries/Program.cs")
        .and_source("Spy.cs", fixture_text("persistence/Spy.cs"));
    let program = parts.into_iter().fold(program, add).release().with_databases().build();
    program.request(json!({ "mapping": program.folder().join("Trade.mapping.xml") })).success();
    program
}

#[test]
fn everyday_queries_includes_raw_sql_and_limits() {
    require!(Dotnet, Sqlite, PostgreSql, MariaDb, Odbc);
    let program = program();
    let printed =
        Database::all().map(|it| it.command(&program).arg("examples").run().success().stdout);
    assert_eq!(printed, ["221 checks\n", "209 checks\n", "209 checks\n"]);
}

fn generated_queries_agree(first: &str, count: &str) {
    let program = program();
    for database in Database::all() {
        let ran = database.command(&program).args(["generated", first, count]).run().success();
        assert_eq!(ran.stdout, format!("{count} compared\n"));
        eprint!("{}: {count} agree; {}", database.name(), ran.stderr);
    }
}

#[test]
fn generated_queries_give_what_linq_to_objects_gives() {
    require!(Dotnet, Sqlite, PostgreSql, MariaDb, Odbc);
    generated_queries_agree("0", "600");
}

#[test]
fn generated_queries_agree_through_the_stand_ins_for_the_usual_providers() {
    require!(Dotnet, Sqlite, PostgreSql);
    let (server, program) = (PostgreSql::start(), program());
    for database in [["sqlite", ":memory:"], ["postgresql", &server.native_connection()]] {
        let mut command = program.command();
        command.args(database).args(["generated", "1000", "300"]).env("SQLITE_PROVIDER", "native");
        assert_eq!(command.run().success().stdout, "300 compared\n");
    }
}

#[test]
#[ignore = "a long run"]
fn many_generated_queries() {
    require!(Dotnet, Sqlite, PostgreSql, MariaDb, Odbc);
    let setting = |name, default: &str| std::env::var(name).unwrap_or_else(|_| default.to_owned());
    generated_queries_agree(&setting("WEFT_FIRST_QUERY", "0"), &setting("WEFT_QUERIES", "100000"));
}

#[test]
fn the_generator_notices_one_wrong_operator() {
    require!(Dotnet, Sqlite);
    let ran = program().command().args(["sqlite", ":memory:", "spoiled", "0", "1500"]).run();
    ran.exits_with(1).says("  objects:  ").says(" <= ");
}

#[test]
fn visual_basic_queries_give_what_linq_to_objects_gives() {
    require!(Dotnet, Sqlite, PostgreSql, MariaDb, Odbc);
    let queries = Compile::fixture("persistence/queries/Queries.vb").library();
    let queries = queries.reference(&weft_persistence()).build().enhanced(&[]);
    let program = "var dialect = Connections.DialectOf(args[0]);
        Queries.Run(new Weft.Persistence.PersistenceManager(Connections.To(dialect, args[1]), dialect));";
    let program =
        Compile::source("Program.cs", program).reference(&queries).with_databases().build();
    for database in Database::all() {
        assert_eq!(database.command(&program).run().success().stdout, "14 agree, 6 awaited\n");
    }
}
