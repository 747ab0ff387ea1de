//! A hierarchy within the limits is enhanced, and one past them is refused with the limit's number.

use camino::Utf8PathBuf;
use weft_e2e::{
    Assembly, Compile, Framework, Ran, Run, require, weft, weft_persistence, weft_runtime, write,
};

const INHERITED: &str = ".custom instance void [Aspects]SeenAttribute::.ctor() = { property bool Inherit = bool(true) }";
const PERSISTENT: &str =
    ".custom instance void [Weft.Persistence]Weft.Persistence.PersistentAttribute::.ctor() = { }";
const OBJECT: &str = "[System.Runtime]System.Object";
const METHOD: &str = ".method public virtual instance void Run() { ret }";

fn enhance(first: &str, link: impl Fn(usize) -> String, count: usize, flags: &[&str]) -> Ran {
    let (_folder, input) = assemble(first, link, count);
    weft().arg("enhance").arg(input).args(flags).run()
}

/// `link` gives the text of each type after the first, which is number 0.
fn assemble(first: &str, link: impl Fn(usize) -> String, count: usize) -> (Assembly, Utf8PathBuf) {
    let aspect = "public class SeenAttribute : Weft.AspectAttribute { [Weft.OnEntry] public static void Enter() { } }";
    let aspects =
        Compile::source("Aspects.cs", aspect).library().reference(&weft_runtime(Framework::Net10));
    let folder: Assembly = aspects.beside(&weft_persistence()).build();
    let (text, input) = (folder.folder().join("Deep.il"), folder.folder().join("Deep.dll"));
    let types: String = (1..=count).map(link).collect();
    write(&text, format!(
        ".assembly extern System.Runtime {{ .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }}
         .assembly extern Aspects {{ }} .assembly extern Weft.Persistence {{ }} .assembly Deep {{ }} {first} {types}"
    ));
    weft().arg("asm").arg(text).arg("-o").arg(&input).arg("--no-verify").run().success();
    (folder, input)
}

#[test]
fn a_chain_of_base_classes() {
    require!(Dotnet);
    let link = |n: usize| format!(".class C{n} extends C{} {{ {METHOD} }}\n", n - 1);
    for (mark, flags) in [(INHERITED, &[][..]), (PERSISTENT, &[]), ("", &["--obfuscate"])] {
        let first = format!(
            ".class C0 extends {OBJECT} {{ {mark} {} }}",
            METHOD.replace("virtual", "virtual newslot")
        );
        enhance(&first, link, 100, flags).success();
        enhance(&first, link, 1100, flags).exits_with(1).says("more than 1024 base types");
    }
}

#[test]
fn a_chain_of_interfaces() {
    require!(Dotnet);
    let link = |n: usize| format!(".class interface abstract I{n} implements I{} {{ }}\n", n - 1);
    let first = |last: usize| {
        format!(
            ".class interface abstract I0 {{ {INHERITED} .method public abstract virtual newslot instance void Run() {{ }} }}
             .class C extends {OBJECT} implements I{last} {{ {METHOD} }}"
        )
    };
    enhance(&first(500), link, 500, &[]).success().says("advised 1 method");
    enhance(&first(5000), link, 5000, &[]).exits_with(1).says("more than 2048 interfaces");
}

#[test]
fn type_arguments_that_grow_with_each_base() {
    require!(Dotnet);
    let first = format!(
        ".class G`2<A, B> extends {OBJECT} {{ }} .class C0`1<T> extends {OBJECT} {{ {INHERITED} {} }}",
        METHOD.replace("virtual", "virtual newslot")
    );
    for (argument, limit) in [
        ("class G`2<!0, !0>", "more than 10000 parts"),
        ("!0[][][][][][][][]", "more than 256 levels"),
    ] {
        let link = |n: usize| {
            format!(".class C{n}`1<T> extends class C{}`1<{argument}> {{ {METHOD} }}\n", n - 1)
        };
        enhance(&first, link, 8, &[]).success().says("advised 9 methods");
        enhance(&first, link, 60, &[]).exits_with(1).says(limit);
    }
}

#[test]
fn a_cycle_is_called_one() {
    require!(Dotnet);
    let first = format!(".class C0 extends C2 {{ {INHERITED} {METHOD} }}");
    let link = |n: usize| format!(".class C{n} extends C{} {{ {METHOD} }}\n", n - 1);
    enhance(&first, link, 2, &[]).exits_with(1).says("inherits from itself");
}

#[test]
fn the_verifier_tells_many_overloads_apart() {
    require!(Dotnet);
    let each = |count: usize, text: &str| -> String {
        (1..=count).map(|n| text.replace('#', &n.to_string())).collect()
    };
    let first = |implemented: usize, called: usize| {
        format!(
            ".class interface abstract I`1<X> {{ {} }}
             .class C extends {OBJECT} implements class I`1<string> {{ {} .method void Call() {{ {} ret }} }}",
            each(40, ".method public abstract virtual newslot instance void Visit(class T#, !0) { }"),
            each(implemented, ".method public virtual instance void Visit(class T#, string) { ret }"),
            each(called, "ldarg.0 ldnull ldnull callvirt instance void class I`1<string>::Visit(class T#, !0) "),
        )
    };
    let verify = |first: String| {
        let (_folder, input) =
            assemble(&first, |n| format!(".class T{n} extends {OBJECT} {{ }}"), 41);
        weft().arg("verify").arg(input).run()
    };
    verify(first(40, 40)).success().says("0 errors, 0 warnings");
    verify(first(39, 40)).exits_with(1).says("does not implement").says("T40").says("1 error,");
    verify(first(40, 41)).exits_with(1).says("does not exist").says("T41").says("1 error,");
}
