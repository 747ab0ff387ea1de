//! The reference assembly, which follows the journal.

use weft_e2e::cloning::{load, save};
use weft_e2e::{Assembly, Compile, Run, require, weft};
use weft_model::flags::{access, method, type_def};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::surface::mirror;
use weft_model::{CloneOptions, Cloner, Home, Module, NoReferences, Table, Token, rows};

use crate::{library, member_named, replaced, type_named};

/// The library, the module in it, and its reference assembly.
fn shop() -> (Assembly, Module, Module) {
    let shop = Compile::fixture("editing/Surface.cs").library().file("out/ref/.keep", "");
    let shop = shop.flag("-refout:out/ref/Surface.dll").build();
    let (module, reference) = (load(&shop.path()), load(&shop.folder().join("ref/Surface.dll")));
    (shop, module, reference)
}

fn publish(module: &mut Module, name: &str) {
    let id = member_named(module, name).id::<rows::MethodDef>().unwrap();
    module.update(id, |row| row.flags = row.flags & !access::MASK | access::PUBLIC);
}

fn add_method(module: &mut Module, owner: &str, name: &str, access: u16) {
    let (owner, signature) = (type_named(module, owner), MethodSig::new_static(TypeSig::INT32, []));
    let id = module.add_method(owner, name, access | method::STATIC, &signature);
    module.set_body(id, Body::default().emit(Op::LdcI4, 7).emit(Op::Ret, ())).unwrap();
}

const CONSUMER: &str = r#"
    using Shop;
    var it = new NewName();
    Console.WriteLine($"{it.Kept()} {it.Banned()} {it.Optional(rightName: 8)} {it.Optional()} {it.Secret} {NewName.Added()}");
    Console.WriteLine($"{(await it.Later()).Value} {new[] { 1 }.Twice()} {new OldName().GetType().Name}");
    var box = new Library.Box<Library.Colour>(Library.Colour.Green);
    box.Filled += () => Console.Write("+");
    box.Fill(default, 1);
    Console.WriteLine(box.Count);"#;

#[test]
fn another_project_compiles_against_the_edited_declarations() {
    require!(Dotnet);
    let (shop, original, mut reference) = shop();
    let mut module = original.clone();
    for name in ["OldName::get_Secret", "OldName::Later", "Tools::Twice"] {
        publish(&mut module, &format!("Shop.{name}"));
    }
    let hidden = type_named(&module, "Shop.Hidden");
    module.update(hidden, |row| row.flags |= type_def::PUBLIC);
    add_method(&mut module, "Shop.OldName", "Added", access::PUBLIC);
    module.remove(member_named(&module, "Shop.OldName::Doomed"));
    module.remove(type_named(&module, "Shop.Dropped"));
    let banned = member_named(&module, "Shop.OldName::Banned");
    module.remove(module.find_attribute(banned, "System", "ObsoleteAttribute").unwrap());
    let optional = member_named(&module, "Shop.OldName::Optional");
    let parameter = module.params(optional.id().unwrap()).next().unwrap();
    let name = module.add_string("rightName");
    module.update(parameter, |row| row.name = name);
    module.add_field(type_named(&module, "Shop.Point"), "text", access::PRIVATE, &TypeSig::STRING);

    // Another type takes the old name of one that is renamed, and whole types come from elsewhere.
    let library = load(&library().path());
    let mut cloner = Cloner::new(Home::Foreign(&library), &NoReferences, CloneOptions::default());
    for name in ["Box`1", "Colour", "NoteAttribute"] {
        cloner
            .declare(&mut module, type_named(&library, &format!("Library.{name}")), None)
            .unwrap();
    }
    let successor =
        cloner.declare(&mut module, type_named(&library, "Library.Marshaller"), None).unwrap();
    let renamed = type_named(&module, "Shop.OldName");
    module.rename_type(renamed, "Shop", "NewName");
    module.rename_type(successor.id().unwrap(), "Shop", "OldName");
    cloner.finish(&mut module).unwrap();
    module.finish_removals(&NoReferences).unwrap();

    assert!(mirror(&original, &module, &mut reference, &NoReferences, &[]).unwrap());
    let shop = replaced(&shop, &module);
    let path = shop.folder().join("ref/Surface.dll");
    save(&reference, &path).unwrap();
    weft().arg("verify").arg(&path).run().success();
    let consumer =
        Compile::source("Consumer.cs", CONSUMER).beside(&shop).flag("-r:out/ref/Surface.dll");
    assert_eq!(consumer.build().run().success().stdout, "1 3 8 4 5 7\n6 2 OldName\n+2\n");

    let reference = load(&path);
    let names: Vec<_> = [Table::TypeDef, Table::Field, Table::MethodDef]
        .iter()
        .flat_map(|&table| reference.tokens(table))
        .map(|token| reference.row_name(token))
        .collect();
    assert!(
        names.iter().any(|name| name == "Shop.Point::text"),
        "it decides whether a pointer is allowed"
    );
    for absent in ["Doomed", "Dropped", "set_Secret", "OnlyInside", "::items"] {
        assert!(!names.iter().any(|name| name.contains(absent)), "{absent} is among {names:?}");
    }
}

#[test]
fn only_what_others_can_see_is_mirrored_and_only_once() {
    require!(Dotnet);
    let (_shop, original, mut reference) = shop();
    let mut module = original.clone();
    add_method(&mut module, "Shop.Tools", "Private", access::PRIVATE);
    add_method(&mut module, "Shop.Tools", "Internal", access::ASSEMBLY);
    add_method(&mut module, "Shop.Tools", "<Weft>Public", access::PUBLIC);
    let inside = member_named(&module, "Shop.OldName::OnlyInside").id::<rows::MethodDef>().unwrap();
    module.update(inside, |row| row.impl_flags = 8);
    module.mark_applied("test", "");
    assert!(!mirror(&original, &module, &mut reference, &NoReferences, &[]).unwrap());

    let core = module.core_reference().unwrap().token();
    let grant =
        module.type_ref(core, "System.Runtime.CompilerServices", "InternalsVisibleToAttribute");
    let grant = module.method_ref(
        grant.token(),
        ".ctor",
        &MethodSig::new_instance(TypeSig::VOID, [TypeSig::STRING]),
    );
    module.add_attribute(Token::new(Table::Assembly, 1), grant, b"\x01\0\x06Friend\0\0");
    publish(&mut module, "Shop.OldName::Later");
    let library = load(&library().path());
    let mut cloner = Cloner::new(Home::Foreign(&library), &NoReferences, CloneOptions::default());
    cloner.declare(&mut module, type_named(&library, "Library.Tools"), None).unwrap();
    cloner.finish(&mut module).unwrap();
    assert!(mirror(&original, &module, &mut reference, &NoReferences, &[]).unwrap());
    member_named(&reference, "Shop.Tools::Internal");
    let later = member_named(&reference, "Library.Tools::Later");
    assert_eq!(reference.nested_types(type_named(&reference, "Library.Tools")), []);
    assert!(
        reference
            .find_attribute(later, "System.Runtime.CompilerServices", "AsyncStateMachineAttribute")
            .is_none()
    );

    // A run that was interrupted has written the reference assembly, but not the assembly.
    let mut again = Module::read(reference.write(None).unwrap().assembly.into()).unwrap();
    mirror(&original, &module, &mut again, &NoReferences, &[]).unwrap();
    assert!(again.changed_rows().all(|(_, edit)| edit == weft_model::Edit::Changed));
}
