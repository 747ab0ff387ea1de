//! The default mode finds what an edit breaks, also in code that it did not touch.

use std::process::Command;

use weft_e2e::{Compile, Run, require};
use weft_model::flags::{access, field, generic_param, method, method_impl, type_def};
use weft_model::il::{Body, Handler, HandlerKind, Instruction, Item, Op, Span};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Module, Token, attribute, rows};
use weft_verify::{Extent, Finding, verify_edit};

use crate::{method_named, open, references, type_named};

const PROGRAM: &str = r#"
using System.Collections.Generic;
interface IShape { }
class Base : IShape { public virtual void Draw() { } internal static int Count; }
class Middle : Base { }
class Leaf : Middle { public override void Draw() { } }
class Box<T> { internal T Value; internal static void Fill() { } }
class Made { public Made() { } }
struct Cell<T> { }
struct Row { Cell<Row> cell; }
struct Core<T> { }
struct Shell<T> { Core<T> core; }
struct Nut { Shell<Nut> shell; }
struct Plain { }
ref struct OnStack { }
enum Size { Small }
delegate void Handler(int value);
class Source {
    internal static List<Leaf> Leaves() => null;
    internal static void Takes(IEnumerable<IShape> shapes) { }
    internal static T Make<T>() where T : new() => new T();
    internal static Size Size() => 0;
    internal static void Handle(int value) { }
    internal static void Any<T>() { }
}
class Users {
    static void Converts() => Source.Takes(Source.Leaves());
    static int Reads() => Base.Count;
    static int Unboxes(Box<int> box) => box.Value;
    static void Fills() => Box<int>.Fill();
    static object Makes() => Source.Make<Made>();
    static object Creates() => new Middle();
    static int Measures() => (int)Source.Size() + 1;
    static Handler Binds() => new Handler(Source.Handle);
    static object Boxes(Plain plain) => plain;
    static void Instantiates() => Source.Any<int>();
    static int Sums(int count) { int sum = 0; for (int i = 0; i < count; i++) sum += i * 1000; return sum; }
}"#;

fn set_field(module: &mut Module, owner: &str, name: &str, change: impl FnOnce(&mut rows::Field)) {
    module.update(module.find_field(type_named(module, owner), name).unwrap(), change);
}

fn set_method(module: &mut Module, name: &str, change: impl FnOnce(&mut rows::MethodDef)) {
    module.update(method_named(module, name), change);
}

fn set_type(module: &mut Module, name: &str, change: impl FnOnce(&mut rows::TypeDef)) {
    module.update(type_named(module, name), change);
}

fn make_private(row: &mut rows::MethodDef) {
    row.flags = row.flags & !access::MASK | access::PRIVATE;
}

/// Puts instructions in front of `Sums`, which leaves its own code as it is.
fn prepend(module: &mut Module, edit: impl FnOnce(&mut Body)) {
    let method = method_named(module, "Users::Sums");
    let mut body = module.body(method).unwrap();
    let own = std::mem::take(&mut body.items);
    edit(&mut body);
    body.items.extend(own);
    module.set_body(method, &body).unwrap();
}

/// The member that it breaks, and the edit.
type Fault = (&'static str, fn(&mut Module));

const FAULTS: &[Fault] = &[
    ("Users::Reads", |it| set_field(it, "Base", "Count", |row| row.flags &= !field::STATIC)),
    ("Users::Reads", |it| {
        let signature = it.add_blob(&TypeSig::STRING.encode_as_field());
        set_field(it, "Base", "Count", |row| row.signature = signature);
    }),
    ("Users::Unboxes", |it| {
        let name = it.add_string("Other");
        set_field(it, "Box`1", "Value", |row| row.name = name);
    }),
    ("Users::Measures", |it| {
        let long = TypeSig::Primitive(weft_model::signature::Primitive::Int64);
        let signature = it.add_blob(&long.encode_as_field());
        set_field(it, "Size", "value__", |row| row.signature = signature);
    }),
    ("Row", |it| {
        it.add_field(type_named(it, "Cell`1"), "inner", access::PRIVATE, &TypeSig::TypeParam(0));
    }),
    // The struct that comes to contain itself does not name the one that changes.
    ("Nut", |it| {
        it.add_field(type_named(it, "Core`1"), "inner", access::PRIVATE, &TypeSig::TypeParam(0));
    }),
    ("Users::Fills", |it| set_method(it, "Box`1::Fill", make_private)),
    ("Users::Fills", |it| it.remove(method_named(it, "Box`1::Fill"))),
    ("Users::Makes", |it| set_method(it, "Made::.ctor", make_private)),
    ("Leaf::Draw", |it| set_method(it, "Base::Draw", |row| row.flags |= method::FINAL)),
    ("Users::Binds", |it| {
        let signature =
            it.add_blob(&MethodSig::new_instance(TypeSig::VOID, [TypeSig::STRING]).encode());
        set_method(it, "Handler::Invoke", |row| row.signature = signature);
    }),
    ("Base", |it| {
        let flags = access::PUBLIC | method::VIRTUAL | method::ABSTRACT | method::NEW_SLOT;
        let signature = MethodSig::new_instance(TypeSig::VOID, []);
        it.add_method(type_named(it, "IShape"), "Area", flags, &signature);
    }),
    ("Leaf", |it| set_type(it, "Middle", |row| row.flags |= type_def::SEALED)),
    ("Users::Creates", |it| set_type(it, "Middle", |row| row.flags |= type_def::ABSTRACT)),
    ("Plain", |it| {
        let name = it.get(type_named(it, "Plain")).name;
        set_type(it, "Made", |row| row.name = name);
    }),
    // The method names neither that type nor a member of it.
    ("Users::Converts", |it| {
        let (id, _) = it.rows_about::<rows::InterfaceImpl>(type_named(it, "Base")).next().unwrap();
        it.remove(id);
    }),
    ("Users::Instantiates", |it| {
        let (id, _) = it.generic_params(method_named(it, "Source::Any")).next().unwrap();
        it.update(id, |row| row.flags |= generic_param::REFERENCE_TYPE);
    }),
    ("Users::Boxes", |it| {
        let namespace = "System.Runtime.CompilerServices";
        let mark = it.find_attribute(type_named(it, "OnStack"), namespace, "IsByRefLikeAttribute");
        let constructor: Token = it.get(mark.unwrap()).constructor;
        it.add_attribute(type_named(it, "Plain"), constructor, attribute::NO_ARGUMENTS);
    }),
    ("Users::Sums", |it| prepend(it, |body| _ = body.emit(Op::Ldnull, ()))),
    ("Users::Sums", |it| {
        prepend(it, |body| _ = body.emit(Op::Ldnull, ()).emit(Op::Stloc, weft_model::il::Local(0)));
    }),
    ("Users::Sums", |it| {
        let method = method_named(it, "Users::Sums");
        let mut body = it.body(method).unwrap();
        let is_factor = |it: &Item| *it == Item::Instruction(Instruction::new(Op::LdcI4, 1000));
        let at = body.items.iter().position(is_factor).unwrap();
        body.items[at] = Item::Instruction(Instruction::new(Op::Ldnull, ()));
        it.set_body(method, &body).unwrap();
    }),
    ("Users::Sums", |it| {
        prepend(it, |body| _ = body.emit(Op::Nop, ()));
        set_method(it, "Users::Sums", |row| row.impl_flags |= method_impl::NATIVE);
    }),
    // The runtime lets only catch handlers and filters share a try block.
    ("Users::Sums", |it| {
        prepend(it, |body| {
            let (start, after) = (body.here(), body.new_label());
            let protected = Span { start, end: body.emit(Op::Leave, after).here() };
            for kind in [HandlerKind::Fault, HandlerKind::Finally] {
                let handler =
                    Span { start: body.here(), end: body.emit(Op::Endfinally, ()).here() };
                body.handlers.push(Handler { kind, protected, handler });
            }
            body.place(after);
        });
    }),
    // The symbols put the end of a scope inside an instruction of the kept code.
    ("Users::Sums", |it| {
        prepend(it, |body| _ = body.emit(Op::Nop, ()));
        let method = method_named(it, "Users::Sums");
        let mut code = it.raw_body(method).unwrap().unwrap().instructions().flatten();
        let inside = code.find(|it| it.written == Op::LdcI4).unwrap().offset + 1;
        let symbols = &mut it.image.symbols.as_mut().unwrap().metadata;
        let (scope, _) = symbols.rows_about::<rows::LocalScope>(method).next().unwrap();
        symbols.update(scope, |row| row.length = inside - row.start);
    }),
];

#[test]
fn it_finds_what_a_check_of_everything_does() {
    require!(Dotnet);
    let input = open(&Compile::source("Uses.cs", PROGRAM).library().release().build());
    let references = references();
    for (number, (member, edit)) in FAULTS.iter().enumerate() {
        let mut edited = input.clone();
        edit(&mut edited);
        let [changed, all] =
            [Extent::Changed, Extent::All].map(|it| verify_edit(&input, &edited, &references, it));
        let is_expected = |it: &Finding| it.is_error() && it.member.as_deref() == Some(member);
        assert!(changed.findings.iter().any(is_expected), "{number}, {member}: {changed:#?}");
        assert_eq!(changed.findings, all.findings, "{number}, {member}");
        assert!(
            changed.work.methods * 2 < all.work.methods,
            "{number}, {member}: {:?}",
            changed.work
        );
    }
}

#[test]
fn it_catches_the_mutants_of_an_edit_that_the_jit_rejects() {
    require!(Dotnet);
    let mut mutations = Command::new(env!("CARGO_BIN_EXE_mutations"));
    let ran = mutations.args(["--sample", "--parts", "edits,declarations"]).run().success();
    for kind in [
        "injected code",
        "a seam",
        "a region",
        "a branch",
        "the locals",
        "shifted code",
        "an added handler",
        "a remapped token",
    ] {
        assert!(ran.stdout.contains(&format!("{kind}: caught")), "{ran}");
    }
}
