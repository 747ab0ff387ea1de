//! The two halves of `Weft.Authoring` speak one protocol.

use std::fmt::Write;
use std::{env, fs};

use weft_authoring::{Editor, PROTOCOL};
use weft_model::{Module, NoReferences};

#[test]
fn the_csharp_enums_are_generated_from_the_lists() {
    let mut text = "// Generated from native/authoring/src/protocol.rs, by its test with INSTA_UPDATE=always.\n\
                    namespace Weft.Authoring.Hosting;\n"
        .to_owned();
    for (list, names) in PROTOCOL {
        let members: String = names.iter().flat_map(|name| ["    ", name, ",\n"]).collect();
        write!(text, "\ninternal enum {list} : byte\n{{\n{members}}}\n").unwrap();
    }
    let path =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../msbuild/Weft.Authoring/Hosting/Protocol.cs");
    if env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        fs::write(path, &text).unwrap();
    }
    let found = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(found == text, "{path} is out of date; run this test with INSTA_UPDATE=always");
}

fn number(list: &str, name: &str) -> u8 {
    let (_, names) = PROTOCOL.iter().find(|it| it.0 == list).unwrap();
    names.iter().position(|it| *it == name).unwrap() as u8
}

#[test]
fn an_unknown_verb_and_one_that_does_not_fit_its_subject_are_refused() {
    let (mut editor, mut module) = (Editor::default(), Module::new("Empty.dll"));
    let mut ask =
        |request: &[u8]| editor.answer(&mut module, &NoReferences, request, &mut Vec::new());
    let assembly = ask(&[number("Verb", "Begin"), number("Tag", "Text"), 1, 0, 0, 0, b'E', 0]);
    let mut tag_of_reply = |verb: u8| ask(&[&[verb][..], &assembly].concat())[0];

    assert_eq!(tag_of_reply(number("Verb", "Types")), number("Tag", "List"));
    let unknown = PROTOCOL[0].1.len() as u8;
    for verb in [unknown, u8::MAX, number("Verb", "Getter"), number("Verb", "InsertAfter")] {
        assert_eq!(tag_of_reply(verb), number("Tag", "BadOperation"), "{verb}");
    }
}
