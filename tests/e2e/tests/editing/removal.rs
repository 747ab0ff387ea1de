//! Removing types, members, references and resources.

use weft_e2e::cloning::load;
use weft_e2e::{Assembly, Change, Compile, judge, require};
use weft_model::{ErrorKind, Module, NoReferences, Table, Token, TypeDefId};

use crate::{library, member_named, replaced, type_named};

fn program() -> Assembly {
    let program = Compile::fixture("editing/Removal.cs").reference(&library());
    let program = program.file("a.txt", "a secret resource").file("b.txt", "a kept resource");
    program.flag("-resource:a.txt").flag("-resource:b.txt").build()
}

#[test]
fn the_program_runs_without_what_was_removed() {
    require!(Dotnet);
    let before = program();
    let mut module = load(&before.path());
    // What is still in use goes first: the order does not matter.
    module.remove(module.find_assembly_ref("Library").unwrap());
    let note = module.find_attribute(module.assembly_id().unwrap(), "Library", "NoteAttribute");
    module.remove(note.unwrap());
    for name in ["DoomedKind", "Doomed", "IUnwanted"] {
        module.remove(type_named(&module, name));
    }
    let survivor = type_named(&module, "Survivor`1").token();
    let interface = module.tokens_under(Table::InterfaceImpl, survivor).next().unwrap();
    module.remove(interface);
    for name in ["unusedField", "set_Size", "IUnwanted.Run", "Unused", "Lone", "get_Lone"] {
        module.remove(member_named(&module, &format!("Survivor`1::{name}")));
    }
    module.remove(Token::new(Table::ManifestResource, 1));
    assert!(module.find_type("", "Doomed").is_none());

    let after = replaced(&before, &module);
    std::fs::remove_file(after.folder().join("Library.dll")).unwrap();
    assert_eq!(
        after.run().success().stdout,
        "3 Cross 0 at 58\n\
         Base Mood OnlyNamed Program Survivor`1 TagAttribute Trouble\n\
         .ctor Echo get_Size get_Value set_Value Size Value\n\
         False\n\
         OnlyNamed\n\
         a kept resource\n"
    );
    judge(&before, &after, Change::Any).clean();
    let bytes = after.bytes();
    for text in ["Doomed", "Library", "unusedField", "a secret"] {
        assert!(
            !bytes.windows(text.len()).any(|it| it == text.as_bytes()),
            "{text} is in the file"
        );
    }

    // The symbols name types by number too.
    let reread = load(&after.path());
    let pdb = &reread.symbols().unwrap().metadata;
    let constants = pdb.tokens(Table::LocalConstant).flat_map(|it| reread.mentions(it).unwrap());
    let constants: Vec<_> = constants.map(|it| reread.type_name(it)).collect();
    assert_eq!(constants, ["Mood", "System.Reflection.BindingFlags"]);
    let imports = pdb.rows::<weft_model::rows::ImportScope>();
    let imports = imports
        .flat_map(|(_, it)| weft_image::symbols::Import::decode_all(pdb.blob(it.imports)).unwrap());
    let aliased: Vec<_> = imports.filter_map(|it| Some(reread.type_name(it.target?))).collect();
    assert_eq!(aliased, ["Survivor`1<int32>"]);
}

#[test]
fn the_error_names_what_still_uses_a_removed_row() {
    require!(Dotnet);
    let original = load(&program().path());
    let (of_type, member) =
        (|name| type_named(&original, name).token(), |name| member_named(&original, name));
    let library = original.find_assembly_ref("Library").unwrap().token();
    let main = "the code of Program+<Main>d__0::MoveNext";
    let cases = [
        (of_type("Base"), "Base", "the base type of Survivor`1, the code of Survivor`1::.ctor"),
        (
            of_type("Trouble"),
            "Trouble",
            &format!("{main}, the signature of Program+<Main>d__0::<trouble>5__3"),
        ),
        (of_type("OnlyNamed"), "OnlyNamed", "an attribute of Survivor`1"),
        (
            of_type("IUnwanted"),
            "IUnwanted",
            "an interface of Survivor`1, an override in Survivor`1",
        ),
        (
            of_type("Program+<Main>d__0"),
            "Program+<Main>d__0",
            "an attribute of Program::Main, the code of Program::Main",
        ),
        (member("Survivor`1::Echo"), "Survivor`1::Echo", main),
        (
            member("Survivor`1::get_Lone"),
            "Survivor`1::get_Lone",
            "the last accessor of Survivor`1::Lone",
        ),
        (member("TagAttribute::Level"), "TagAttribute::Level", "an attribute of Survivor`1"),
        (member("Program::<Main>"), "Program::<Main>", "the entry point"),
        (library, "the reference to Library", "an attribute of the assembly Removal"),
    ];
    for (token, name, users) in cases {
        let mut module = original.clone();
        module.remove(token);
        let error = module.finish_removals(&NoReferences).unwrap_err();
        let expected = format!(
            "{name} was removed, but is still used by {users}; remove or change each use too"
        );
        assert_eq!((error.kind(), error.to_string()), (ErrorKind::InvalidEdit, expected));
        assert_eq!(module.write(None).unwrap_err(), error);
    }

    let mut module = original.clone();
    module.remove(original.core_reference().unwrap());
    let error = module.write(None).unwrap_err().to_string();
    assert!(error.contains(" more; ") && error.len() < 1_000, "{error}");

    let mut module = Module::new("Empty.dll");
    module.remove(TypeDefId::new(1));
    assert!(module.write(None).unwrap_err().to_string().contains("<Module> cannot be removed"));
}
