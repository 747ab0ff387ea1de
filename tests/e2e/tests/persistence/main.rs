//! Persistent classes on real databases, and the files that a build keeps for them.

mod changes;
mod databases;
mod mapping;
mod queries;
mod released;
mod schemas;

use serde_json::{Value, json};
use weft_e2e::{Assembly, Compile, Ran, fixture_text, read, require, write};

const MAPPING: &str = "Shop.mapping.xml";

fn enhance(program: &Assembly, mut fields: Value) -> Ran {
    fields["mapping"] = json!(program.folder().join(MAPPING));
    fields["verify"] = json!("all");
    program.request(fields)
}

fn text(program: &Assembly, file: &str) -> String {
    String::from_utf8(read(program.folder().join(file))).unwrap()
}

fn with_mapping(program: Assembly) -> Assembly {
    write(program.folder().join(MAPPING), fixture_text("persistence/Shop.mapping.xml"));
    program
}

#[test]
fn a_project_compiles_against_persistent_classes_without_the_library() {
    require!(Dotnet);
    let source =
        "[Weft.Persistence.Persistent] public class Order { public int Size { get; set; } }";
    let model = Compile::source("Model.cs", source).library().flag("-refout:out/Model.ref.dll");
    let model = model.reference(&weft_e2e::weft_persistence()).build();
    let reference = model.folder().join("Model.ref.dll");
    model.request(json!({ "referenceAssembly": reference })).success();

    let source = "class View { object Show(Order order) => order as IComparable ?? Order.QueryHelper.Size(order) + order.Size; void Cast(Order order) => Array.Sort(new[] { order }); }";
    let view = Compile::source("View.cs", source).library().file("Model.dll", read(reference));
    assert!(view.flag("-r:Model.dll").build().path().exists());
}
