//! The cloner. `cargo run -p weft-e2e --bin copies` covers more of the corpus.

use weft_e2e::cloning::{
    copy, declare_definitions, finish_with_manifest, judge_copies, load, save, shell_of,
};
use weft_e2e::{
    Assembly, Change, Compile, Configuration, Framework, Language, assert_same_lines,
    assert_same_tour, corpus, judge, require, seed_fixtures,
};
use weft_model::signature::TypeSig;
use weft_model::{CloneOptions, Cloner, Home, Module, NoReferences, Table, Token, rows};

use crate::{framework, library, member_named, replaced, type_named};

#[test]
fn copies_of_the_tours_run_the_same_with_their_lines_and_columns() {
    require!(Dotnet, Mono);
    for language in Language::ALL {
        let before = language.tour(Configuration::Debug).build();
        let after = before.copy();
        copy(&before.path(), &after.path()).unwrap();
        match language {
            Language::Il => assert_eq!(after.run().success().stdout, before.run().stdout),
            _ => assert_same_tour(&before, &after),
        }
    }
}

#[test]
fn copies_of_the_fixtures_and_of_the_small_files_of_the_sample_are_equivalent() {
    require!(Dotnet, Mono);
    let mut files = corpus::sample();
    files.retain(|file| file.metadata().unwrap().len() < 150_000);
    files.extend(seed_fixtures().iter().map(Compile::cached));
    let total = judge_copies(&files, |_, _| {}).clean();
    assert!(files.len() >= 25 && total.compiled > 2_000 && total.positions > 2_000, "{total:?}");
}

#[test]
fn the_judge_sees_what_a_copy_has_lost() {
    require!(Dotnet);
    let before = library();
    let (after, mut module) = (before.copy(), load(&before.path()));
    for table in [Table::FieldMarshal, Table::ManifestResource, Table::LocalConstant] {
        module.remove(Token::new(table, 1));
    }
    save(&module, &after.path()).unwrap();
    let faults = judge(&before, &after, Change::Copy).faults.join("\n");
    for topic in ["marshalling", "content", "constant"] {
        assert!(faults.contains(&format!("lost its {topic}")), "{faults}");
    }
}

fn app() -> Assembly {
    Compile::fixture("editing/App.cs").reference(&library()).build()
}

#[test]
fn a_program_and_its_library_run_as_one_assembly() {
    require!(Dotnet);
    let before = app();
    let (app, library) = (load(&before.path()), load(&before.folder().join("Library.dll")));
    // The program's attribute holds an enum of the library's, and only that says how wide it is.
    let references = framework::Framework::load([before.folder().join("Library.dll")]);
    let mut merged = shell_of(&app);
    let mut from_library = declare_definitions(&library, &mut merged, &references).unwrap();
    let mut from_app = declare_definitions(&app, &mut merged, &references).unwrap();
    from_app.bind(app.find_assembly_ref("Library").unwrap(), Token::new(Table::Module, 1));
    // The program has no use for this name, so only the library's copies have to follow.
    let marshaller = from_library.counterpart(type_named(&library, "Library.Marshaller")).unwrap();
    merged.rename_type(marshaller.id().unwrap(), "Moved", "Odd,Name");
    from_library.finish(&mut merged).unwrap();
    finish_with_manifest(&app, &mut merged, from_app).unwrap();

    let after = replaced(&before, &merged);
    for file in ["Library.dll", "Library.pdb"] {
        std::fs::remove_file(after.folder().join(file)).unwrap();
    }
    let expected = before.run().success().says("++3 7 Green Library.cs:").says("@Library").stdout;
    let expected =
        expected.replace("@Library", "@App").replace("Library.Marshaller", r"Moved.Odd\,Name");
    assert_same_lines(&expected, &after.run().success().stdout);
    assert!(merged.find_assembly_ref("Library").is_none());
}

/// Prints what reflection finds in the copy of `Box<T>`, and whether that has a static field of its own.
const USES_A_COPIED_BOX: &str = r#"
    var type = typeof(Program).Assembly.GetType(args[0]) ?? typeof(Library.Tools).Assembly.GetType(args[0]);
    Console.WriteLine(type.GetCustomAttributes(false).Single(it => it is Library.NoteAttribute));
    type = type.MakeGenericType(typeof(int));
    var box = Activator.CreateInstance(type, 1);
    type.GetEvent("Filled").AddEventHandler(box, () => Console.Write("+"));
    type.GetMethod("Refill").Invoke(box, [2, 3]);
    Console.WriteLine($"{type.GetProperty("Count").GetValue(box)} {type.GetField("Made").GetValue(null)} {Library.Box<int>.Made}");"#;

/// Copies `Box<T>` as `Jar<T>`, and renames its method that calls itself.
fn copy_box(source: Home<'_>, original: &Module, target: &mut Module) {
    let mut cloner = Cloner::new(source, &NoReferences, CloneOptions::default());
    let jar = cloner.declare(target, type_named(original, "Library.Box`1"), None).unwrap();
    target.rename_type(jar.id().unwrap(), "", "Jar`1");
    let fill = cloner.counterpart(member_named(original, "Library.Box`1::Fill")).unwrap();
    let name = target.add_string("Refill");
    target.update(fill.id().unwrap(), |row: &mut rows::MethodDef| row.name = name);
    cloner.finish(target).unwrap();
}

#[test]
fn a_copied_type_uses_its_own_members_and_the_originals_of_all_else() {
    require!(Dotnet);
    let program = Compile::source("Jars.cs", USES_A_COPIED_BOX).reference(&library()).build();
    let library = load(&program.folder().join("Library.dll"));
    let expected = |home: &str| {
        format!(
            "Jar`1+Lid[Library.Colour]@{home} Library.Colour@Library Library.Colour[]@Library,Jar`1[T]@{home} Green\n+++4 3 0\n"
        )
    };
    let run =
        |program: &Assembly| weft_e2e::Run::run(program.command().arg("Jar`1")).success().stdout;

    let mut elsewhere = load(&program.path());
    copy_box(Home::Foreign(&library), &library, &mut elsewhere);
    assert_eq!(run(&replaced(&program, &elsewhere)), expected("Jars"));

    let mut within = library.clone();
    copy_box(Home::Own, &library, &mut within);
    let within = replaced(&Assembly::copy_of(&program.folder().join("Library.dll")), &within);
    assert_eq!(run(&Assembly::copy_of(&within.folder().join("Jars.dll"))), expected("Library"));
}

const HOSTS: &str = r#"
    var greet = typeof(Host).GetMethod("Greet");
    greet.Invoke(null, ["a"]);
    Console.WriteLine(greet.Invoke(null, ["b"]));
    Console.WriteLine(greet.GetCustomAttributesData()[0].ConstructorArguments[0].Value);
    class Host;
    class Generic<T>;"#;

#[test]
fn a_template_for_another_framework_gets_the_targets_references() {
    require!(Dotnet);
    let template =
        Compile::fixture("editing/Template.cs").library().framework(Framework::NetStandard20);
    let (template, program) =
        (load(&template.cached()), Compile::source("Hosts.cs", HOSTS).build());
    let references = framework::Framework::load(Framework::Net10.references());
    let copy_into = |host: &str| {
        let mut module = load(&program.path());
        let options = CloneOptions { retarget: true, ..CloneOptions::default() };
        let mut cloner = Cloner::new(Home::Foreign(&template), &references, options);
        let host = type_named(&module, host).token();
        for member in ["Template::Greet", "Template::calls"] {
            cloner.declare(&mut module, member_named(&template, member), Some(host)).unwrap();
        }
        cloner.finish(&mut module).map(|()| module)
    };

    let module = copy_into("Host").unwrap();
    assert_eq!(
        replaced(&program, &module).run().success().stdout,
        "b#2 at 27\nSystem.Collections.Generic.Stack`1[System.Int32]\n"
    );
    let written = module.write(None).unwrap().assembly;
    assert!(!written.windows(11).any(|it| it == b"netstandard"));
    assert!(module.find_assembly_ref("Template").is_none(), "a `using` is no reason for it");

    let refusal = copy_into("Generic`1").unwrap_err().to_string();
    assert!(
        refusal.starts_with("the copy of Template::Greet: it uses Template::calls, whose copy"),
        "{refusal}"
    );
}

#[test]
fn what_cannot_be_copied_is_named() {
    require!(Dotnet);
    let library = load(&library().path());
    let mut target = Module::new("Other.dll");
    let globals = Some(Token::new(Table::TypeDef, 1));
    let mut cloner = Cloner::new(Home::Foreign(&library), &NoReferences, CloneOptions::default());
    let count = member_named(&library, "Library.Box`1::Count");
    assert_eq!(
        cloner.declare(&mut target, count, None).unwrap_err().to_string(),
        "a copy of the Property row of Library.Box`1::Count cannot belong to no owner"
    );
    cloner.declare(&mut target, count, globals).unwrap();
    assert_eq!(
        cloner.finish(&mut target).unwrap_err().to_string(),
        "the copy of Library.Box`1::Count: it needs Library.Box`1::get_Count, which was not copied; copy that too"
    );

    let itself = Token::new(Table::TypeSpec, target.row_count(Table::TypeSpec) + 1);
    assert_eq!(target.type_token(&TypeSig::Class(itself).vector()), itself);
    let mut cloner = Cloner::new(Home::Own, &NoReferences, CloneOptions::default());
    assert!(cloner.map(&mut target, itself).unwrap_err().to_string().contains("names itself"));
}

#[test]
fn a_header_takes_other_types_for_its_generic_parameters() {
    require!(Dotnet);
    let mut module = load(&library().path());
    let fill = member_named(&module, "Library.Box`1::Fill");
    let options = CloneOptions {
        omit_bodies: true,
        type_arguments: vec![TypeSig::STRING],
        ..CloneOptions::default()
    };
    let mut cloner = Cloner::new(Home::Own, &NoReferences, options);
    let tools = type_named(&module, "Library.Tools").token();
    let header = cloner.declare(&mut module, fill, Some(tools)).unwrap();
    cloner.finish(&mut module).unwrap();
    assert_eq!(module.method_sig(header).unwrap().params, [TypeSig::STRING, TypeSig::INT32]);
    let header = header.id().unwrap();
    let names: Vec<_> =
        module.params(header).map(|it| module.string(module.get(it).name)).collect();
    assert_eq!((names, module.has_body(header)), (vec!["item", "times"], false));
}
