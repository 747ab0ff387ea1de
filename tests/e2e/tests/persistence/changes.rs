//! Edits to classes whose rows are stored: each keeps its tables and columns, or the build says why it cannot.

use serde_json::json;
use weft_e2e::{Assembly, Compile, Ran, Run, Scratch, fixture_text, require, write};

use crate::{MAPPING, enhance, text};

type Edits<'a> = &'a [(&'a str, &'a str)];

const NOTES_IN_A_COLUMN: &str = r#"<mapping version="1">
  <class name="Sales.Customer"><list name="Notes" column="customer" /></class>
</mapping>"#;

fn edited(edits: Edits<'_>) -> String {
    edits.iter().fold(fixture_text("persistence/Changing.cs"), |source, (old, new)| {
        assert!(source.contains(old), "{old}");
        source.replace(old, new)
    })
}

/// The classes alone.
fn classes(edits: Edits<'_>) -> Assembly {
    let source = edited(edits);
    let (usings, rest) = source.split_once("using var manager").unwrap();
    let source = format!("{usings}{}", rest.split_once("#endif").unwrap().1);
    Compile::source("Shop.cs", &source).library().reference(&weft_e2e::weft_persistence()).build()
}

fn build(program: &Assembly, mapping: &str) -> Ran {
    write(program.folder().join(MAPPING), mapping);
    enhance(program, json!({}))
}

fn first_mapping() -> String {
    let first = classes(&[]);
    build(&first, NOTES_IN_A_COLUMN).success();
    text(&first, MAPPING)
}

#[test]
fn what_has_moved_keeps_its_rows() {
    require!(Dotnet, Sqlite);
    let program = |edits| Compile::source("Shop.cs", edited(edits)).with_databases();
    let (folder, first) = (Scratch::new(), program(&[]).flag("-define:FIRST").build());
    build(&first, NOTES_IN_A_COLUMN).success();
    first.command().arg(folder.join("shop.db")).run().success();

    let later = program(&[
        ("Sales", "Billing"),
        ("[Persistent] public class Client", r#"[Persistent, Table("Client")] public class Buyer"#),
        ("readonly string _name = name;", "public string Name { get; } = name;"),
        ("public int Price", r#"[Column("Price")] public int Cost"#),
        ("public int Share { get; set; } ", ""),
        ("/*Person*/", "public int Share { get; set; }"),
        ("[Relation] public Firm? Maker", "public long? MakerId"),
        (r#"[Relation(Inverse = "Products")] public List<Tag> Tags { get; } = [];"#, ""),
        (" [Relation] public Billing.Customer? Customer { get; set; }", ""),
        ("/*Note*/", "[Relation] public Billing.Customer? Customer { get; set; }"),
    ])
    .build();
    let again = later.copy();
    let report = build(&later, &text(&first, MAPPING)).success();
    assert!(!report.stderr.contains("warning"), "{report}");
    let ran = later.command().arg(folder.join("shop.db")).run().success();
    assert_eq!(ran.stdout, "4 1 1 Tea Room 3 Tea Room 5 40");

    let mapping = text(&later, MAPPING);
    build(&again, &mapping).success();
    assert_eq!(text(&again, MAPPING), mapping);
    insta::assert_snapshot!(mapping);
}

#[test]
fn what_would_lose_its_rows_is_an_error_with_a_cure_that_works() {
    require!(Dotnet);
    let mapping = first_mapping();
    let firm = "public string? City { get; set; }";
    let back_list = format!("{firm} [Relation] public List<Shelf> Shelves {{ get; }} = [];");
    let back_reference = format!("{firm} [Relation] public Shelf? Shelf {{ get; set; }}");
    let back_key = format!("{firm} public long? ShelfId {{ get; set; }}");
    let firm_entry = r#"<field name="City" column="City" type="text" />"#;
    let beside_city = |entry: &str| format!("{firm_entry}{entry}");
    let cases: [(Edits<'_>, &str, (&str, &str)); 11] = [
        (
            &[("Client", "Buyer")],
            r#"give this entry name="Buyer""#,
            (r#"name="Client""#, r#"name="Buyer""#),
        ),
        (
            &[("Price", "Cost")],
            r#"give this entry name="Cost""#,
            (r#"name="Price""#, r#"name="Cost""#),
        ),
        (
            &[("Firm? Maker", "Firm? Brand")],
            r#"give this entry name="Brand""#,
            (r#"name="Maker""#, r#"name="Brand""#),
        ),
        (
            &[("> Firms", "> Sellers")],
            r#"give this entry name="Sellers""#,
            (r#"name="Firms""#, r#"name="Sellers""#),
        ),
        (
            &[("Firm? Maker", "Client? Maker")],
            r#"set target="Client""#,
            (r#"MakerId" target="Firm""#, r#"MakerId" target="Client""#),
        ),
        (
            &[("Partner : Person", "Partner : Client")],
            r#"set base="Client""#,
            (r#"base="Person""#, r#"base="Client""#),
        ),
        (
            &[("Partner : Person", "Partner")],
            "name that in the attribute table",
            (r#"base="Person""#, r#"table="Partner""#),
        ),
        (
            &[
                ("public int Age", "public Years Age"),
                (
                    "namespace Sales",
                    "public record struct Years(int From, int To); namespace Sales",
                ),
            ],
            "Client.Age.From, which would not get its data",
            (r#"<field name="Age" column="Age" type="int32" />"#, ""),
        ),
        (
            &[(firm, &back_list)],
            "a table without positionColumn",
            (r#" positionColumn="Position""#, ""),
        ),
        (
            &[(firm, &back_reference)],
            r#"add <reference name="Shelf" />"#,
            (firm_entry, &beside_city(r#"<reference name="Shelf" />"#)),
        ),
        (
            &[(firm, &back_key)],
            r#"add <field name="ShelfId" />"#,
            (firm_entry, &beside_city(r#"<field name="ShelfId" />"#)),
        ),
    ];
    for (edits, words, (old, new)) in cases {
        let later = classes(edits);
        build(&later, &mapping)
            .exits_with(1)
            .says(&format!("{MAPPING}("))
            .says("error WEFT6105")
            .says(words);
        assert!(text(&later, MAPPING) == mapping && mapping.contains(old), "{old}");
        let report = build(&later, &mapping.replace(old, new)).success();
        assert!(!report.stderr.contains("warning"), "{report}");
    }

    let derived = classes(&[("class Client", "class Client : Person")]);
    build(&derived, &mapping)
        .exits_with(1)
        .says("error WEFT6105")
        .says("Set their class column to 'Client'");
    let moved = classes(&[
        ("[Relation] public Firm? Maker { get; set; }", ""),
        (firm, &format!("{firm} [Relation] public List<Product> Goods {{ get; }} = [];")),
    ]);
    build(&moved, &mapping)
        .exits_with(1)
        .says("error WEFT6105")
        .says("Firm.Goods, which would not get its data");
}

#[test]
fn a_changed_type_or_key_keeps_its_column_with_a_warning() {
    require!(Dotnet);
    let mapping = first_mapping();
    let later = classes(&[
        ("public int Price", "public string? Price"),
        ("public int Size", "public long Size"),
        ("public int Age", "[System.ComponentModel.DataAnnotations.Key] public int Age"),
        ("/*Note*/", "public Guid Id { get; set; }"),
    ]);
    let report = build(&later, &mapping).success();
    assert_eq!(report.stderr.matches("warning").count(), 3, "{report}");
    report
        .says(r#"WEFT6107: The column "Price" was made for int32 values, and Product.Price now gives it text"#)
        .says(r#"WEFT6107: The column "Id" was made for int64 values, and Note.Id now gives it guid"#)
        .says("WEFT6106: The mapping's entry for Client wins over the code: [Key] is on Age");
}

#[test]
fn with_several_frameworks_a_rename_is_told_from_a_member_of_another() {
    require!(Dotnet);
    let (first, later) = (classes(&[]), classes(&[("Price", "Cost")]));
    let build_for = |program: &Assembly, framework: &str| {
        let settings = json!({ "Persistence": { "Mapping": first.folder().join(MAPPING), "Framework": framework } });
        program.copy().request(json!({ "settings": settings }))
    };
    build_for(&first, "net10.0").success();
    build_for(&later, "net10.0").exits_with(1).says(r#"give this entry name="Cost""#);
    build_for(&later, "net48").success();
    build_for(&first, "net10.0").success();
}
