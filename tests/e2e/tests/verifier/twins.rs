//! Code that was sound around one method is not taken to be sound around another that it does not fit.

use weft_e2e::{Compile, require};
use weft_model::il::{Body, Item, Label, Local, Op, Operand};
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Module, NoReferences, Resolver, UserString};
use weft_toolkit::wrap::{Hooks, wrap};
use weft_verify::{Extent, verify_edit};

use crate::{method_named, open, references, type_named};

const PROGRAM: &str = r#"
class Generic<T> { static void Plain() { } }
class First {
    static void Hidden() { }
    static void Plain() { }
    static void Takes(int value) { }
    static int Number() => 1;
    static int Counts() { int it = 0; System.Threading.Interlocked.Increment(ref it); return it; }
}
class Second {
    static void Plain() { }
    static string Text() => "";
    static int Measures() { string it = ""; System.Threading.Volatile.Write(ref it, ""); return 1; }
    Second() { }
}"#;

/// Adds code to an empty body, which the method's own code then follows.
fn prepend(body: &mut Body, edit: impl FnOnce(&mut Body, Label)) {
    let (own, start) = (std::mem::take(&mut body.items), body.new_label());
    edit(body, start);
    body.place(start).items.extend(own);
}

/// `success` gets the local that holds the result.
fn enclose(module: &Module, method: MethodId, body: &mut Body, success: fn(&mut Body, Local)) {
    let success = |body: &mut Body, result: Option<Local>| success(body, result.unwrap());
    let exit = |body: &mut Body, ()| _ = body.emit(Op::Nop, ());
    let hooks = Hooks { success: Some(&success), exit: Some(&exit), ..Hooks::default() };
    wrap(Resolver::new(module, &NoReferences), method, body, hooks).unwrap();
}

fn may_return_nothing(_: &mut Module, _: MethodId, body: &mut Body) {
    prepend(body, |it, own| _ = it.emit(Op::LdcI4, 0).emit(Op::Brfalse, own).emit(Op::Ret, ()));
}

fn is_first(module: &Module, method: MethodId) -> bool {
    module.declaring_type(method) == type_named(module, "First")
}

/// A method that the edit fits, a later one that it breaks, and the edit.
type Twins = (&'static str, &'static str, fn(&mut Module, MethodId, &mut Body));

const TWINS: &[Twins] = &[
    ("First::Plain", "Second::Plain", |module, _, body| {
        prepend(body, |it, _| _ = it.emit(Op::Call, method_named(module, "First::Hidden").token()));
    }),
    ("Generic`1::Plain", "Second::Plain", |module, _, body| {
        let parameter = module.type_token(&TypeSig::TypeParam(0));
        prepend(body, |it, _| _ = it.emit(Op::Sizeof, parameter).emit(Op::Pop, ()));
    }),
    ("First::Takes", "Second::Plain", |_, _, body| {
        prepend(body, |it, _| _ = it.load_argument(0).emit(Op::Pop, ()));
    }),
    ("First::Counts", "Second::Measures", |_, _, body| {
        prepend(body, |it, _| _ = it.emit(Op::LdcI4, 0).emit(Op::Stloc, Local(0)));
    }),
    ("First::Plain", "Second::Plain", |module, method, body| {
        let is_first = is_first(module, method);
        let added = body.add_local(if is_first { TypeSig::INT32 } else { TypeSig::STRING });
        prepend(body, |it, _| _ = it.emit(Op::LdcI4, 0).emit(Op::Stloc, added));
    }),
    ("First::Plain", "Second::Plain", |module, method, body| {
        let literal = UserString(if is_first(module, method) { 1 } else { 0xFF_FFFF });
        prepend(body, |it, _| _ = it.emit(Op::Ldstr, Operand::String(literal)).emit(Op::Pop, ()));
    }),
    ("First::Plain", "Second::Text", may_return_nothing),
    ("First::Plain", "Second::.ctor", may_return_nothing),
    ("First::Number", "Second::Text", |_, _, body| {
        prepend(body, |it, own| {
            it.emit(Op::LdcI4, 0).emit(Op::Brfalse, own).emit(Op::LdcI4, 0).emit(Op::Ret, ());
        });
    }),
    ("First::Number", "Second::Text", |module, method, body| {
        enclose(module, method, body, |_, _| ());
        body.locals.added = vec![TypeSig::INT32];
    }),
    ("First::Number", "Second::Text", |module, method, body| {
        enclose(module, method, body, |it, result| {
            it.emit(Op::Ldloc, result).emit(Op::Neg, ()).emit(Op::Pop, ());
        });
    }),
    // A number reaches the last `ret` by a branch.
    ("First::Number", "Second::Text", |module, method, body| {
        enclose(module, method, body, |_, _| ());
        let last = body.items.iter().rposition(|it| matches!(it, Item::Instruction(_))).unwrap();
        let ret = body.new_label();
        body.items.insert(last, Item::Label(ret));
        prepend(body, |it, _| {
            it.emit(Op::LdcI4, 0).emit(Op::Dup, ()).emit(Op::Brtrue, ret).emit(Op::Pop, ());
        });
    }),
];

#[test]
fn the_same_code_is_judged_for_each_method() {
    require!(Dotnet);
    let input = open(&Compile::source("Twins.cs", PROGRAM).library().release().build());
    let references = references();
    for (number, &(sound, broken, edit)) in TWINS.iter().enumerate() {
        let mut edited = input.clone();
        let methods = [sound, broken].map(|name| method_named(&input, name));
        assert!(methods.is_sorted_by_key(|it| it.row()), "{number}");
        for method in methods {
            let mut body = edited.body(method).unwrap();
            body.min_stack = 8;
            edit(&mut edited, method, &mut body);
            edited.set_body(method, &body).unwrap();
        }
        let verdict = verify_edit(&input, &edited, &references, Extent::Changed);
        let errors = verdict.findings.iter().filter(|it| it.is_error());
        let mut members: Vec<_> = errors.filter_map(|it| it.member.as_deref()).collect();
        members.dedup();
        assert_eq!((members, verdict.work.methods_in_part), (vec![broken], 1), "{number}");
    }
}
