//! What real schemas have: keys of several parts, foreign-key members, converters, rules, and columns that the database fills.

use serde_json::json;
use weft_e2e::{
    Assembly, Compile, Database, Run, assert_says_the_comments, fixture_text, read, require,
    weft_persistence, write,
};

use crate::{MAPPING, enhance, text};

const ALL_CHECKS: &str = "110 checks\n";

fn fixture(name: &str) -> String {
    fixture_text(&format!("persistence/schemas/{name}"))
}

fn program(fields: serde_json::Value) -> Assembly {
    let source = Compile::fixture("persistence/schemas/Program.cs")
        .and_source("Model.cs", fixture("Model.cs"));
    let program = source.with_databases().build();
    write(program.folder().join(MAPPING), fixture(MAPPING));
    let report = enhance(&program, fields).success();
    assert!(!report.stderr.contains("warning"), "{report}");
    program
}

fn library(source: &str) -> Assembly {
    let usings = "#nullable enable
        using System; using System.Collections.Generic; using System.ComponentModel.DataAnnotations;
        using Weft.Persistence; using Weft.Persistence.Converters;";
    Compile::source("Shop.cs", format!("{usings}\n{source}"))
        .library()
        .reference(&weft_persistence())
        .build()
}

#[test]
fn all_of_it_works_on_each_database() {
    require!(Dotnet, Sqlite, PostgreSql, MariaDb, Odbc);
    // Obfuscation renames an enum's values, which must not change the words that are stored.
    let program = program(json!({ "obfuscation": { "enabled": true } }));
    for database in Database::all() {
        assert_eq!(
            database.command(&program).run().success().stdout,
            ALL_CHECKS,
            "{}",
            database.name()
        );
    }
}

#[test]
fn the_mapping_says_it_all_and_stays_as_it_is() {
    require!(Dotnet);
    let source =
        Compile::fixture("persistence/schemas/Model.cs").library().reference(&weft_persistence());
    let (first, second) = (source.build(), source.build());
    write(first.folder().join(MAPPING), fixture(MAPPING));
    enhance(&first, json!({})).success();
    write(second.folder().join(MAPPING), text(&first, MAPPING));
    let report = enhance(&second, json!({})).success();
    assert!(!report.stderr.contains("warning"), "{report}");
    assert!(text(&second, MAPPING) == text(&first, MAPPING) && second.bytes() == first.bytes());
    for file in [MAPPING, "Shop.mariadb.sql"] {
        insta::assert_snapshot!(file, text(&first, file));
    }
    assert!(crate::mapping::is_valid(&first));
}

#[test]
fn a_new_class_has_the_key_that_is_named_after_it() {
    require!(Dotnet);
    let classes = library(
        "[Persistent] class Blog { public int BlogId { get; set; } }
        [Persistent] class Post { public int Id { get; set; } public int PostId { get; set; } }
        [Persistent] class Old { public int OldId { get; set; } }",
    );
    write(classes.folder().join(MAPPING), r#"<mapping version="1"><class name="Old" /></mapping>"#);
    enhance(&classes, json!({})).success();
    let mapping = text(&classes, MAPPING);
    for entry in [
        r#"<key member="BlogId" column="BlogId""#,
        r#"<field name="PostId""#,
        r#"<field name="OldId""#,
    ] {
        assert!(mapping.contains(entry), "{entry} is not in {mapping}");
    }
}

#[test]
fn an_old_entry_wins_over_annotations_with_a_warning() {
    require!(Dotnet);
    let classes = Compile::fixture("persistence/schemas/Mistakes.cs")
        .library()
        .reference(&weft_persistence())
        .build();
    write(classes.folder().join(MAPPING), fixture("Old.xml"));
    assert_says_the_comments(
        &enhance(&classes, json!({})).success(),
        "persistence/schemas/Mistakes.cs",
    );
    assert_eq!(text(&classes, MAPPING), fixture("Old.xml"));
    insta::assert_snapshot!(text(&classes, "Shop.postgresql.sql"));
}

#[test]
fn an_entry_that_cannot_work_is_an_error_at_its_line() {
    require!(Dotnet);
    let classes = library(
        "[Persistent] class A { int x, y; bool flag; float real; string text = \"\"; [Relation] A? other; }
         class Wrong : ValueConverter<Uri, string> { public override string ToStored(Uri it) => \"\"; public override Uri FromStored(string it) => new(it); }",
    );
    let both = r#"<key member="x" /><key member="y" />"#;
    for (entries, words) in [
        (r#"<field name="x" converter="text" />"#, "is for an enum"),
        (r#"<field name="x" converter="Y/N" />"#, "is for a bool"),
        (r#"<field name="flag" converter="Y/Y" />"#, "not two words that differ"),
        (r#"<field name="x" converter="Missing" />"#, "is not found"),
        (r#"<field name="x" converter="A" />"#, "is no ValueConverter"),
        (r#"<field name="x" converter="Wrong" />"#, "is for a System.Uri"),
        (r#"<field name="x" maxLength="3" />"#, "maxLength cannot be"),
        (r#"<field name="x" computed="1) STORED; DROP TABLE t; --" />"#, "not one SQL expression"),
        (r#"<field name="x" default="1" readOnly="true" />"#, "Keep one"),
        (r#"<field name="text" column="RowVersion" />"#, "is in the version column"),
        (
            r#"<field name="text" /><reference name="other" column="text" />"#,
            "cannot hold the int64 keys",
        ),
        (r#"<index columns="x, z" />"#, r#""z" is not mapped"#),
        (r#"<index columns="x" name="a" />"#, "A table or another index"),
        (r#"<key member="real" />"#, "cannot be in a key"),
        (r#"<key member="other" />"#, "lead back to it"),
        (r#"<key member="x" generated="true" /><key member="y" />"#, "Only a key of one integer"),
        (&format!(r#"{both}<reference name="other" column="o" />"#), "column needs 2 names"),
    ] {
        write(
            classes.folder().join(MAPPING),
            format!("<mapping version=\"1\"><class name=\"A\">\n{entries}</class></mapping>"),
        );
        enhance(&classes, json!({}))
            .exits_with(1)
            .says(&format!("{MAPPING}(2,"))
            .says("error WEFT6101")
            .says(words);
    }

    for (member, words) in [
        (
            "[Relation(OnDelete = DeleteRule.SetNull)] public A Next { get; set; } = null!;",
            "the reference is required",
        ),
        (
            "[Relation(OnDelete = DeleteRule.Cascade)] public List<A> All { get; } = [];",
            "in a link table",
        ),
    ] {
        let classes = library(&format!("[Persistent] class A {{ {member} }}"));
        classes.enhance(&[]).exits_with(1).says("Shop.cs(4,").says("error WEFT6003").says(words);
    }
}

#[test]
fn no_table_comes_of_a_dot_or_of_two_schemas_by_mistake() {
    require!(Dotnet, Sqlite, PostgreSql, MariaDb, Odbc);
    let source = r#"using Weft.Persistence;
        SqlDialect dialect = Connections.DialectOf(args[0]);
        try { new PersistenceManager(Connections.To(dialect, args[1]), dialect).CreateSchema(typeof(A).Assembly); System.Console.Write("created"); }
        catch (PersistenceException refusal) { System.Console.Write(refusal.Message); }
        [Persistent] class A; [Persistent] class B;"#;
    let compiled = Compile::source("Shop.cs", source).with_databases().build();
    let with = |a: &str, b: &str| {
        let program = compiled.copy();
        write(
            program.folder().join(MAPPING),
            format!(
                r#"<mapping version="1"><class name="A" {a} /><class name="B" {b} /></mapping>"#
            ),
        );
        (enhance(&program, json!({})).success(), program)
    };
    let [sqlite, postgresql, _] = Database::all();
    let (report, dotted) = with(r#"table="sales.region""#, "");
    report.says("warning WEFT6108").says(r#"schema="sales" table="region""#);
    sqlite.command(&dotted).run().success().says("created");
    postgresql.command(&dotted).run().success().says("with a dot in its name");
    postgresql
        .command(&with(r#"table="sales.region" schema="""#, "").1)
        .run()
        .success()
        .says("created");
    // A released mapping goes on using such a table where it exists.
    postgresql.command(&dotted).run().success().says("created");

    let (_, namesakes) = with(r#"table="t" schema="one""#, r#"table="t" schema="two""#);
    sqlite.command(&namesakes).run().success().says("would be one table in SQLite");
    postgresql.command(&namesakes).run().success().says("created");
}

#[test]
fn the_mariadb_script_makes_what_create_schema_does() {
    require!(Dotnet, Sqlite, MariaDb, Odbc);
    let source = r#"using Weft.Persistence;
        new PersistenceManager(Connections.To(SqlDialect.MariaDb, args[0]), SqlDialect.MariaDb).CreateSchema(typeof(Shop.Order).Assembly);"#;
    let model = fixture_text("persistence/Model.cs");
    let program = Compile::source("Program.cs", source)
        .and_source("Model.cs", model)
        .with_databases()
        .build();
    let program = crate::with_mapping(program);
    enhance(&program, json!({})).success();
    let (by_script, by_library) = (weft_e2e::MariaDb::start(), weft_e2e::MariaDb::start());
    let script = String::from_utf8(read(program.folder().join("Shop.mariadb.sql"))).unwrap();
    by_script.client().args(["--execute", &script]).run().success();
    program.command().arg(by_library.connection()).run().success();
    let tables = |database: &weft_e2e::MariaDb| {
        let query = |sql: &str| {
            database.client().args(["--skip-column-names", "--execute", sql]).run().success().stdout
        };
        query(
            &query("SHOW TABLES")
                .lines()
                .map(|it| format!("SHOW CREATE TABLE `{it}`;"))
                .collect::<String>(),
        )
    };
    assert!(tables(&by_script).contains("FOREIGN KEY"));
    assert_eq!(tables(&by_script), tables(&by_library));
}
