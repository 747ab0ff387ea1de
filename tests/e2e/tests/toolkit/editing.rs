//! Programs that the cursor and the builders have changed run as they should.

use weft_e2e::{Assembly, Compile, Run, require, weft};
use weft_model::flags::{access, method, semantics};
use weft_model::il::{Body, Local, Op};
use weft_model::signature::{MethodSig, Primitive, TypeSig};
use weft_model::{FrameworkType, MethodId, Module};
use weft_toolkit::build::{Cursor, Importer, TypeBuilder, retype_local};
use weft_toolkit::{Context, Factory, Leeway, NoFiles, Setting};

use crate::{REFERENCES, open};

const CONSOLE: FrameworkType =
    FrameworkType { namespace: "System", name: "Console", assemblies: &["System.Console"] };

/// What the program prints once it is edited and has passed the verifier.
fn printed(program: &Assembly, edit: impl FnOnce(&mut Module)) -> String {
    let mut module = open(&program.path());
    edit(&mut module);
    let edited = program.with_bytes(&module.write(None).unwrap().assembly);
    weft().arg("verify").arg(edited.path()).run().success();
    edited.run().success().stdout
}

fn method_of_program(module: &Module, name: &str) -> MethodId {
    module.find_method(module.find_type("", "Program").unwrap(), name).unwrap()
}

#[test]
fn code_goes_around_an_instruction_with_its_prefixes_and_takes_over_its_branches() {
    require!(Dotnet);
    let source = r#"static class Program {
        static volatile int count = 7;
        static void Main() { Console.Write(Show(true, 1)); Console.Write(Show(false, 2)); }
        static string Show<T>(bool skips, T value) { if (!skips) Console.Write("-"); return Convert.ToString(count) + value.ToString(); }
    }"#;
    let printed = printed(&Compile::source("Prefixes.cs", source).release().build(), |module| {
        let write = Importer::new(module, &*REFERENCES)
            .static_method(CONSOLE, "Write", TypeSig::VOID, [TypeSig::CHAR])
            .unwrap();
        let say = |body: &mut Body, letter: char| {
            _ = body.emit(Op::LdcI4, letter as i32).emit(Op::Call, write)
        };
        let show = method_of_program(module, "Show");
        let mut body = module.body(show).unwrap();
        let mut cursor = Cursor::new(&mut body);
        while cursor.advance().is_some() {
            let first = cursor.unit().next().unwrap().1.op;
            if first == Op::Volatile {
                say(cursor.before(), 'v');
                cursor.replace().emit(Op::LdcI4, 9);
            } else if first == Op::Constrained {
                say(cursor.before(), '(');
                say(cursor.after(), ')');
                break;
            }
        }
        drop(cursor);
        module.set_body(show, &body).unwrap();
    });
    assert_eq!(printed, "v()91-v()92");
}

#[test]
fn a_local_gets_another_type_and_the_others_keep_theirs() {
    require!(Dotnet);
    let source = r#"static class Program {
        static void Main() { string text = "kept"; int number = 300; Console.Write(number); Console.Write(text); }
    }"#;
    let printed = printed(&Compile::source("Locals.cs", source).build(), |module| {
        let main = method_of_program(module, "Main");
        let mut body = module.body(main).unwrap();
        retype_local(module, &mut body, Local(1), TypeSig::Primitive(Primitive::Byte)).unwrap();
        assert!(retype_local(module, &mut body, Local(2), TypeSig::INT32).is_err());
        module.set_body(main, &body).unwrap();
    });
    assert_eq!(printed, "44kept");
}

#[test]
fn a_class_gets_an_interface_an_override_and_a_property() {
    require!(Dotnet);
    let source = r#"static class Program {
        static void Main() {
            object bare = new Bare();
            Console.Write($"{((INamed)bare).Name()} {bare} {typeof(Bare).GetProperty("Size").GetValue(bare)}");
        }
    }
    interface INamed { string Name(); }
    class Bare;"#;
    let printed = printed(&Compile::source("Bare.cs", source).build(), |module| {
        let [bare, named] = ["Bare", "INamed"].map(|name| module.find_type("", name).unwrap());
        let mut returning = |text| {
            Body::default().emit(Op::Ldstr, module.literal(text).unwrap()).emit(Op::Ret, ()).clone()
        };
        let bodies = ["named", "shown", "large"].map(&mut returning);
        let name = module.find_method(named, "Name").unwrap().token();
        let to_string = Importer::new(module, &*REFERENCES)
            .instance_method(FrameworkType::OBJECT, "ToString", TypeSig::STRING, [])
            .unwrap();

        let (mut class, signature) =
            (TypeBuilder::new(module, bare), MethodSig::new_instance(TypeSig::STRING, []));
        (0..2).for_each(|_| class.interface(&TypeSig::Class(named.token())));
        let implementation = class.explicit_implementation(
            name,
            "Other",
            access::PRIVATE | method::FINAL,
            &signature,
        );
        let shown = class.override_of(to_string, access::PUBLIC).unwrap();
        let getter = class.method("get_Size", access::PUBLIC, &signature, &bodies[2]).unwrap();
        class.property("Size", &signature, &[(semantics::GETTER, getter)]);
        module.set_body(implementation, &bodies[0]).unwrap();
        module.set_body(shown, &bodies[1]).unwrap();
        assert_eq!(module.interfaces(bare).count(), 1);
    });
    assert_eq!(printed, "named shown large");
}

#[test]
fn the_enhancer_that_the_architecture_walks_through() {
    require!(Dotnet);
    let (page, code) =
        (include_str!("../../../../docs/architecture.md"), include_str!("watcher.rs"));
    assert!(code.lines().count() < 100 && page.contains(code), "the page shows other code");

    let source = r#"var box = new Box<int>(1) { Size = 2 };
        Console.WriteLine(box.Content + box.Size);
        class Box<T> { T spare; public T Content { get; } public int Size { get; set; } public Box(T content) { spare = content; Content = spare; } }"#;
    let printed = printed(&Compile::source("Boxes.cs", source).build(), |module| {
        let given = [Setting {
            name: "methods".into(),
            values: vec!["Box*|Crate.*".into()],
            location: None,
        }];
        let factory = Factory { name: "Watcher", configure: crate::watcher::configure };
        let watcher = factory.create(&given, &NoFiles).unwrap().unwrap();
        let (references, diagnostics) = (&*REFERENCES, &mut Vec::new());
        let mut context = Context {
            module,
            references,
            files: &NoFiles,
            diagnostics,
            leeway: &mut Leeway::default(),
            reload: &mut Default::default(),
        };
        assert_eq!(context.run(&*watcher).unwrap().unwrap().summary, "watched 4 methods");
        assert!(context.run(&*watcher).unwrap().is_none(), "it ran twice");
        assert!(diagnostics[0].message.starts_with("'Crate.*' matches no method"));
    });
    assert_eq!(printed, "Content is set\nSize is set\n3\n");
}
