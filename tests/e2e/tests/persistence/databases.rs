//! The same checks on SQLite, PostgreSQL and MariaDB.

use serde_json::{Value, json};
use weft_e2e::{
    Assembly, Change, Compile, Configuration, Database, Framework, MariaDb, PostgreSql, Run,
    Scratch, fixture_text, judge, mono_tool, repository, require, weft_runtime, write,
};

use crate::{MAPPING, enhance};

const ALL_CHECKS: &str = "122 checks\n";

fn checks(framework: Framework) -> Compile {
    edited_checks(framework, |source| source)
}

fn edited_checks(framework: Framework, edit: fn(String) -> String) -> Compile {
    let source = |name| edit(fixture_text(&format!("persistence/{name}")));
    let checks = Compile::source("Checks.cs", source("Checks.cs")).framework(framework);
    let sources = [
        "Model.cs",
        "CornerModel.cs",
        "Corners.cs",
        "RandomEdits.cs",
        "ExistingModel.cs",
        "StoredValues.cs",
        "Deletes.cs",
        "Costs.cs",
        "Upgrades.cs",
        "Polyfills.cs",
        "Transactions.cs",
        "Awaiting.cs",
        "Batches.cs",
        "MariaDb.cs",
    ];
    let checks = sources.into_iter().fold(checks, |it, name| it.and_source(name, source(name)));
    checks.and_source("Spy.cs", fixture_text("persistence/Spy.cs")).with_databases()
}

fn enhanced(program: Compile, fields: Value) -> Assembly {
    let day = r#"<class name="Corners.Town"><field name="Founded" postgresqlType="date" /></class></mapping>"#;
    enhanced_with(program, fields, |mapping| mapping.replace("</mapping>", day))
}

fn enhanced_with(program: Compile, fields: Value, edit: impl Fn(String) -> String) -> Assembly {
    let program = program.build();
    write(program.folder().join(MAPPING), edit(fixture_text("persistence/Shop.mapping.xml")));
    let report = enhance(&program, fields).success();
    assert!(!report.stderr.contains("warning"), "{report}");
    program
}

/// The second process finds what the first has stored.
fn passes(writer: &Assembly, reader: &Assembly, dialect: &str, address: &str) {
    for (program, phase, expected) in
        [(writer, "write", ALL_CHECKS), (reader, "reopen", "1 checks\n")]
    {
        assert_eq!(
            program.command().args([dialect, address, phase]).run().success().stdout,
            expected
        );
    }
}

fn passes_on_sqlite(writer: &Assembly, reader: &Assembly) {
    let folder = Scratch::new();
    passes(writer, reader, "sqlite", folder.join("shop.db").as_str());
}

#[test]
fn sqlite() {
    require!(Dotnet, Sqlite);
    for configuration in Configuration::BOTH {
        let source = checks(Framework::Net10).configuration(configuration);
        let (before, program) = (source.build(), enhanced(source, json!({})));
        passes_on_sqlite(&program, &program);
        judge(&before, &program, Change::Any).clean();
    }
}

/// Runs one part of the checks in a zone that is not UTC, and returns what it printed.
fn printed(program: &Assembly, arguments: &[&str], sqlite_provider: &str) -> String {
    let mut command = program.command();
    command.args(arguments).env("TZ", "Asia/Tokyo").env("SQLITE_PROVIDER", sqlite_provider);
    command.run().success().stdout
}

#[test]
fn sqlite_tables_of_other_programs_keep_their_values_and_rules() {
    require!(Dotnet, Sqlite);
    let program = enhanced(checks(Framework::Net10), json!({}));
    for provider in ["mono", "native"] {
        let run = |part| printed(&program, &["sqlite", ":memory:", part], provider);
        assert_eq!(["values", "deletes"].map(run), ["161 checks\n", "148 checks\n"]);
    }
    let folder = Scratch::new();
    let file = folder.join("shop.db");
    assert_eq!(printed(&program, &["sqlite", file.as_str(), "write"], "native"), ALL_CHECKS);
}

#[test]
fn postgresql_tables_of_other_programs_keep_their_values_and_rules() {
    require!(Dotnet, Sqlite, PostgreSql);
    let server = PostgreSql::start();
    let providers = [
        (Framework::Net10, server.native_connection()),
        (Framework::NetFramework("4.8"), server.connection()),
    ];
    let outputs = providers.map(|(framework, address)| {
        let program = enhanced(checks(framework), json!({}));
        ["values", "deletes"].map(|part| {
            server.clear();
            printed(&program, &["postgresql", &address, part], "")
        })
    });
    // .NET Framework has neither DateOnly nor TimeOnly.
    assert_eq!(outputs, [["338 checks\n", "62 checks\n"], ["296 checks\n", "62 checks\n"]]);
}

/// What one part of the checks prints on SQLite and on PostgreSQL.
fn printed_on_both(part: &[&str]) -> [String; 2] {
    let (server, program) = (PostgreSql::start(), enhanced(checks(Framework::Net10), json!({})));
    [["sqlite", ":memory:"], ["postgresql", &server.native_connection()]]
        .map(|database| printed(&program, &[&database, part].concat(), "native"))
}

#[test]
fn a_load_is_one_command_and_an_index_serves_time_spans() {
    require!(Dotnet, Sqlite, PostgreSql);
    assert_eq!(printed_on_both(&["costs"]), ["7 checks\n", "3 checks\n"]);
}

#[test]
fn the_manual_corrects_what_the_first_release_stored() {
    require!(Dotnet, Sqlite, PostgreSql);
    let manual = repository().join("docs/persistence-databases.md");
    assert_eq!(printed_on_both(&["upgrades", manual.as_str()]), ["6 checks\n", "8 checks\n"]);
}

#[test]
fn a_value_or_key_that_does_not_fit_is_an_error() {
    require!(Dotnet, Sqlite);
    let (folder, program) = (Scratch::new(), enhanced(checks(Framework::Net10), json!({})));
    let arguments = ["sqlite", &folder.join("shop.db").into_string(), "foreign"];
    assert_eq!(program.command().args(arguments).run().success().stdout, "11 checks\n");
}

#[test]
fn random_edits_leave_objects_and_rows_alike() {
    require!(Dotnet, Sqlite);
    let (folder, program) = (Scratch::new(), enhanced(checks(Framework::Net10), json!({})));
    let mut command = program.command();
    command.args(["sqlite", folder.join("shop.db").as_str(), "write"]).env("SEEDS", "1000");
    assert_eq!(command.run().success().stdout, ALL_CHECKS);
    let mut command = program.command();
    command.args(["sqlite", ":memory:", "rules"]).env("SEEDS", "500");
    assert_eq!(command.run().success().stdout, "6 checks\n");
}

#[test]
fn guids_have_the_form_that_the_mapping_names() {
    require!(Dotnet, Sqlite);
    let forms = [
        ("upper", "'0123ABCD-0000-0000-0000-000000000000'", "'FEDCBA98-"),
        ("lower", "'0123abcd-0000-0000-0000-000000000000'", "'fedcba98-"),
        ("bytes", "x'CDAB2301000000000000000000000000'", "X'98BADCFE"),
    ];
    for (form, _, written) in forms {
        let root = format!(r#"<mapping sqliteGuids="{form}""#);
        let program =
            enhanced_with(checks(Framework::Net10), json!({}), |it| it.replace("<mapping", &root));
        for (found, literal, _) in forms {
            let folder = Scratch::new();
            let arguments = ["sqlite", &folder.join("shop.db").into_string(), "guids", literal];
            let expected =
                if found == form { &format!("new {written}") } else { "Set sqliteGuids" };
            program.command().args(arguments).run().success().says(expected);
        }
    }
}

#[test]
fn visual_basic_compares_text_in_a_query() {
    require!(Dotnet, Sqlite);
    let model = r#"
        <Weft.Persistence.Persistent> Public Class Note
            Public Property Text As String
            Public Shared Function Counts(manager As Weft.Persistence.PersistenceManager) As String
                Return manager.Query(Of Note)(Function(it) it.Text = "a").Count() & " " &
                    manager.Query(Of Note)(Function(it) it.Text <> "a").Count() & " " &
                    manager.Query(Of Note)(Function(it) it.Text = "").Count()
            End Function
        End Class"#;
    let model =
        Compile::source("Notes.vb", model).library().reference(&weft_e2e::weft_persistence());
    let program = r#"
        using Weft.Persistence;
        using var manager = new PersistenceManager(Connections.To(SqlDialect.Sqlite, ":memory:"), SqlDialect.Sqlite);
        manager.CreateSchema(typeof(Note).Assembly);
        Array.ForEach(["a", "A", "", null], text => manager.Add(new Note { Text = text }));
        manager.Save();
        Console.Write(Note.Counts(manager));"#;
    let program = Compile::source("Program.cs", program).reference(&model.build().enhanced(&[]));
    assert_eq!(program.with_databases().build().run().success().stdout, "1 3 2");
}

#[test]
fn postgresql() {
    require!(Dotnet, Sqlite, PostgreSql, Odbc);
    let (server, program) =
        (PostgreSql::start(), enhanced(checks(Framework::NetFramework("4.8")), json!({})));
    passes(&program, &program, "postgresql", &server.connection());
    server.clear();
    let program = enhanced(checks(Framework::Net10), json!({}));
    passes(&program, &program, "postgresql", &server.native_connection());
    server.clear();
    passes(&program, &program, "postgresql", &server.connection());
}

#[test]
fn the_postgresql_script_runs_as_it_is() {
    require!(Dotnet, Sqlite, PostgreSql);
    let (server, program) = (PostgreSql::start(), enhanced(checks(Framework::Net10), json!({})));
    server.psql().arg("--file").arg(program.folder().join("Shop.postgresql.sql")).run().success();
    server
        .psql()
        .args(["--command", r#"\d "Order""#])
        .run()
        .success()
        .says("UNIQUE")
        .says("FOREIGN KEY");
    server
        .psql()
        .args(["--command", r#"\d "hr ""staff""""#])
        .run()
        .success()
        .says("character varying(40)");
}

#[test]
fn a_traced_advised_obfuscated_and_signed_build_shares_its_database_with_a_plain_one() {
    require!(Dotnet, Mono, Sqlite);
    let aspect = r#"
        [assembly: Watched(Include = "Shop.*")]
        class Watched : Weft.AspectAttribute {
            [Weft.OnArgument] public static void Enter<T>([Weft.Argument] T value) { }
            [Weft.OnExit] public static void Exit() { }
        }"#;
    let keys = Scratch::new();
    let key = keys.join("key.snk");
    mono_tool("sn").arg("-k").arg(&key).run().success();
    let source = checks(Framework::Net10)
        .reference(&weft_runtime(Framework::Net10))
        .and_source("Watched.cs", aspect);
    let fields = json!({ "trace": { "sink": "console", "values": true }, "obfuscation": { "enabled": true }, "signing": { "keyFile": key } });
    let everything = enhanced(source, fields);
    mono_tool("sn").arg("-v").arg(everything.path()).run().success();
    passes_on_sqlite(&everything, &enhanced(checks(Framework::Net10), json!({})));
}

/// What each part of the checks prints in an empty database of each kind.
fn printed_on_all(program: &Assembly, part: &str) -> [String; 3] {
    Database::all().map(|it| printed(program, &[it.name(), &it.address(), part], "mono"))
}

/// The same with the stand-ins for Microsoft.Data.Sqlite and Npgsql.
fn printed_on_stand_ins(program: &Assembly, part: &str) -> [String; 2] {
    let (folder, server) = (Scratch::new(), PostgreSql::start());
    [["sqlite", folder.join("shop.db").as_str()], ["postgresql", &server.native_connection()]]
        .map(|[name, address]| printed(program, &[name, address, part], "native"))
}

fn counts<const N: usize>(checks: [u32; N]) -> [String; N] {
    checks.map(|count| format!("{count} checks\n"))
}

#[test]
fn mariadb() {
    require!(Dotnet, Sqlite, MariaDb, Odbc);
    let program = enhanced(checks(Framework::Net10), json!({}));
    passes(&program, &program, "mariadb", &MariaDb::start().connection());
    let run = |part| printed(&program, &["mariadb", &MariaDb::start().connection(), part], "");
    assert_eq!(["values", "deletes"].map(run), counts([115, 60]));
}

#[test]
fn saves_join_the_callers_transaction_and_notice_its_rollback() {
    require!(Dotnet, Sqlite, PostgreSql, MariaDb, Odbc);
    let program = enhanced(checks(Framework::Net10), json!({}));
    assert_eq!(printed_on_all(&program, "transactions"), counts([46, 46, 48]));
    assert_eq!(printed_on_stand_ins(&program, "transactions"), counts([49, 46]));
}

#[test]
fn many_rows_are_written_by_few_commands() {
    require!(Dotnet, Sqlite, PostgreSql, MariaDb, Odbc);
    let program = enhanced(checks(Framework::Net10), json!({}));
    assert_eq!(printed_on_all(&program, "batches"), counts([27; 3]));
    assert_eq!(printed_on_stand_ins(&program, "batches"), counts([27; 2]));
}

#[test]
fn cancelling_at_any_call_leaves_objects_and_rows_as_they_were() {
    require!(Dotnet, Sqlite, PostgreSql, MariaDb, Odbc);
    let program = enhanced(checks(Framework::Net10), json!({}));
    assert_eq!(printed_on_all(&program, "awaiting"), counts([20, 22, 20]));
}

#[test]
fn the_asynchronous_methods_pass_the_same_checks_and_never_block() {
    require!(Dotnet, Sqlite, PostgreSql, MariaDb, Odbc);
    let awaited = |source: String| {
        let calls = [
            (".Save(", ".SaveAwaited("),
            (".Save)", ".SaveAwaited)"),
            (".Refresh(", ".RefreshAwaited("),
            (".Find<", ".FindAwaited<"),
            (".CreateSchema(", ".CreateSchemaAwaited("),
            ("Connections.To(", "Spy.To("),
        ];
        calls.iter().fold(source, |source, (call, other)| source.replace(call, other))
    };
    let program = enhanced(edited_checks(Framework::Net10, awaited), json!({}));
    assert_eq!(printed_on_all(&program, "write"), [ALL_CHECKS; 3]);
    assert_eq!(printed_on_all(&program, "deletes"), counts([148, 62, 60]));
    assert_eq!(printed(&program, &["sqlite", ":memory:", "values"], "mono"), "161 checks\n");
}
