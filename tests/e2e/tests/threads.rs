//! The same input gives the same bytes on any number of threads.

use std::fmt::Write;

use serde_json::json;
use weft_e2e::{Assembly, Run, attributed_fixture, files_under, read, require, weft, write};

const CLASSES: usize = 170;
const METHODS_PER_CLASS: usize = 100;

/// Past every threshold for working in parallel: 128 hosts of mixins, twice 8,192 methods that write a stored field, and
/// an output of a megabyte. The methods' results differ, so edits need new signatures, whose order could vary.
fn large_input() -> Assembly {
    let mut source = "using Weft; using Weft.Persistence;
        class Everywhere : AspectAttribute {
            [OnEntry] public static void Enter([MethodName] string name, [State] out long state) => state = 0;
            [OnException] public static void Fail([Thrown] FormatException thrown, [State] long state) { }
        }"
    .to_owned();
    for class in 0..CLASSES {
        source +=
            &format!("[Persistent, Mixin(typeof(Tagging))] class Large{class} {{ int stored;");
        for method in 0..METHODS_PER_CLASS {
            let result = format!("Large{}", (class * 7 + method) % CLASSES);
            let body =
                format!("stored = {method}; Console.Write(\"{class} {method}\"); return null;");
            writeln!(source, "{result} Method{method}() {{ {body} }}").unwrap();
        }
        source += "}";
    }
    attributed_fixture().and_source("Large.cs", source).release().build()
}

/// What Weft says, and all files that are then in the folder.
fn outcome(input: &Assembly, request: &serde_json::Value, threads: u32) -> Vec<(String, Vec<u8>)> {
    let copy = input.copy();
    write(copy.folder().join("request.json"), request.to_string());
    let mut command = weft();
    command.current_dir(copy.folder()).env("RAYON_NUM_THREADS", threads.to_string());
    let ran = command.args(["enhance", "--request", "request.json"]).run().success();
    assert!(copy.bytes().len() > 1 << 20);
    let files = files_under(copy.folder()).into_iter();
    let files = files.map(|file| (file.file_name().unwrap().to_owned(), read(file)));
    [("the report".to_owned(), (ran.stdout + &ran.stderr).into_bytes())]
        .into_iter()
        .chain(files)
        .collect()
}

#[test]
fn every_enhancer_writes_the_same_bytes_on_any_number_of_threads() {
    require!(Dotnet);
    let input = large_input();
    assert!(input.bytes().len() > 256 << 10);
    let aspects = json!([
        { "type": "Everywhere", "methods": "Large*.Method*" },
        { "type": "BoundsAttribute", "methods": "Large*.Method1*" },
        { "type": "ProceedsAttribute", "methods": "Large*.Method1" },
    ]);
    for (mut request, clause) in [
        (json!({ "mapping": "Large.mapping.xml" }), "made 172 types persistent"),
        (json!({ "aspects": aspects }), "advised 170"),
        (json!({ "trace": { "sink": "console" } }), "traced 17"),
        (json!({ "trace": { "sink": "timeline", "values": true }, "verify": "all" }), "traced 17"),
        (json!({ "obfuscation": { "enabled": true } }), "renamed"),
    ] {
        request["version"] = 1.into();
        request["input"] = input.file_name().into();
        let expected = outcome(&input, &request, 1);
        let report = String::from_utf8_lossy(&expected[0].1);
        assert!(report.contains(clause) && report.contains("mix"), "{request}: {report}");
        for threads in [3, 8] {
            let actual = outcome(&input, &request, threads);
            assert_eq!(actual.len(), expected.len());
            for (file, other) in expected.iter().zip(&actual) {
                assert!(file == other, "{} differs on {threads} threads: {request}", file.0);
            }
        }
    }
}
