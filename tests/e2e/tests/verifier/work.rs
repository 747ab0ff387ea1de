//! A check costs what the edit does. These tests count the work, since time would depend on the machine.

use weft_e2e::{Compile, require};
use weft_model::flags::{access, field, method, method_impl, type_def};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{MethodId, Module, Resolver};
use weft_toolkit::wrap::{Hooks, wrap};
use weft_verify::{Extent, Work, verify_edit};

use crate::{method_named, open, references, type_named};

const CLASSES: usize = 40;
/// `Long`, `Short` and a constructor in each.
const METHODS: usize = CLASSES * 3;
/// Two in front, two for the original code, two in the handler and two behind it.
const AROUND_ONE_METHOD: usize = 8;

fn source() -> Compile {
    let class = |number: usize| {
        let next = (number + 1) % CLASSES;
        format!(
            "public class C{number} {{
               internal static int Short(int a) => a + 1;
               internal static int Long(int a) {{
                 for (int i = 0; i < a; i++) {{ try {{ if (a % 7 == i) return C{next}.Short(i); }} catch (System.Exception) {{ a--; }} }}
                 switch (a) {{ case 0: return 5; case 1: return 7; case 2: return 9; }}
                 return a * a; }} }}\n"
        )
    };
    Compile::source("Many.cs", (0..CLASSES).map(class).collect::<String>()).library().release()
}

fn enclose(module: &mut Module, method: MethodId) {
    let hook = |body: &mut Body, ()| _ = body.emit(Op::Nop, ());
    let entry = |body: &mut Body, ()| _ = body.emit(Op::Ldnull, ()).emit(Op::Pop, ());
    let hooks = Hooks { entry: Some(&entry), exit: Some(&hook), ..Hooks::default() };
    let mut body = module.body(method).unwrap();
    wrap(Resolver::new(module, &weft_model::NoReferences), method, &mut body, hooks).unwrap();
    module.set_body(method, &body).unwrap();
}

#[test]
fn the_work_is_bounded_by_the_edit() {
    require!(Dotnet);
    let (input, references) = (open(&source().build()), references());
    let work_of = |extent, edit: &dyn Fn(&mut Module)| {
        let mut edited = input.clone();
        edit(&mut edited);
        let verdict = verify_edit(&input, &edited, &references, extent);
        assert_eq!(verdict.findings, []);
        verdict.work
    };
    let work = |edit: &dyn Fn(&mut Module)| work_of(Extent::Changed, edit);
    let [long, short] = ["C7::Long", "C7::Short"].map(|name| method_named(&input, name));
    let class = type_named(&input, "C7");
    let length = |method| input.raw_body(method).unwrap().unwrap().instructions().count();
    let nothing = Work::default();

    assert_eq!(work(&|_| ()), nothing);
    let one_method =
        Work { methods: 1, methods_in_part: 1, instructions: AROUND_ONE_METHOD, ..nothing };
    assert!(length(long) > 4 * AROUND_ONE_METHOD);
    assert_eq!(work(&|it| enclose(it, long)), one_method);

    // The same code around other methods is decoded only once.
    let in_each_class = work(&|it| {
        (0..CLASSES).for_each(|n| enclose(it, method_named(&input, &format!("C{n}::Long"))))
    });
    assert_eq!(in_each_class, Work { methods: CLASSES, methods_in_part: CLASSES, ..one_method });

    let whole = work_of(Extent::All, &|it| enclose(it, long));
    assert_eq!((whole.methods, whole.methods_in_part), (METHODS, 0));

    let one_flag = Work { methods: 1, instructions: length(short), types: 1, ..nothing };
    assert_eq!(
        work(&|it| it.update(short, |row| row.impl_flags |= method_impl::NO_INLINING)),
        one_flag
    );
    let with_access = |access| {
        move |it: &mut Module| {
            it.update(short, |row| row.flags = row.flags & !access::MASK | access)
        }
    };
    assert_eq!(work(&with_access(access::PUBLIC)), one_flag);
    assert_eq!(
        work(&|it| it.update(class, |row| row.flags |= type_def::SEALED)),
        Work { types: 1, ..nothing }
    );

    assert_eq!(work(&|it| it.update(class, |row| row.flags |= type_def::SERIALIZABLE)), nothing);

    // Callers can notice this one, so the one that there is gets checked.
    let renamed = work(&|it| {
        let name = it.add_string("Renamed");
        it.update(short, |row| row.name = name);
    });
    let instructions = length(short) + length(long);
    assert_eq!(renamed, Work { methods: 2, instructions, types: 1, searched: METHODS, ..nothing });

    let with_members = work(&|it| {
        enclose(it, long);
        it.add_field(class, "added", access::PRIVATE | field::STATIC, &TypeSig::INT32);
        let signature = MethodSig::new_static(TypeSig::VOID, []);
        let added = it.add_method(class, "Added", access::PRIVATE | method::STATIC, &signature);
        it.set_body(added, Body::default().emit(Op::Ret, ())).unwrap();
    });
    assert_eq!(
        with_members,
        Work { methods: 2, instructions: AROUND_ONE_METHOD + 1, types: 1, ..one_method }
    );
}

#[test]
fn a_trace_has_none_of_the_compilers_code_checked() {
    require!(Dotnet);
    let library = source().build();
    let said = |flags: &[&str]| {
        library.copy().enhance(&[&["--trace", "--json"], flags].concat()).success().stdout
    };
    let unchecked = |count: usize| format!("In {count}, the compiler's code was unchanged");
    let (one, all) = (said(&["--include", "C7.Long"]), said(&["--include", "*.Long"]));
    assert!(one.contains(&unchecked(1)), "{one}");
    assert!(all.contains(&unchecked(CLASSES)), "{all}");
    let everything = said(&["--verify", "all"]);
    assert!(
        everything.contains("Verified") && !everything.contains("was unchanged"),
        "{everything}"
    );
}
