//! After a merge a type is only compared with its original. That must not hide a fault of the copy.

use weft_e2e::cloning::{declare_definitions, load, shell_of};
use weft_e2e::{Compile, require};
use weft_model::flags::{method, type_def};
use weft_model::{Module, Table, Token};
use weft_verify::{Extent, Source, verify_copies};

const SOURCE: &str =
    "public class Base { public virtual int Get() => 1; public long Other() => 2; }
    public class Derived : Base { public override int Get() => 3; }
    public interface IRun { int Run(); }
    public class Explicit : IRun { int IRun.Run() => 4; }
    public class Implicit : IRun { public int Run() => 5; }";

fn method_of(module: &Module, class: &str, name: &str) -> weft_model::MethodId {
    module.find_method(module.find_type("", class).unwrap(), name).unwrap()
}

#[test]
fn a_type_that_differs_from_its_original_is_checked_with_those_below_it() {
    require!(Dotnet);
    let (module, references) =
        (load(&Compile::source("Types.cs", SOURCE).library().cached()), crate::references());
    let mut copy = shell_of(&module);
    let mut cloner = declare_definitions(&module, &mut copy, &references).unwrap();
    cloner.finish(&mut copy).unwrap();
    let counterparts = cloner.into_counterparts();
    let sources = [Source { module: &module, counterparts: &counterparts }];
    let verdict = verify_copies(&copy, &sources, &references, Extent::Changed);
    assert_eq!((verdict.work.types, verdict.findings.len()), (0, 0));

    type Fault = fn(&mut Module);
    let faults: [(&str, Fault); 7] = [
        ("a sealed base", |it| {
            it.update(it.find_type("", "Base").unwrap(), |row| row.flags |= type_def::SEALED)
        }),
        ("a final method", |it| {
            it.update(method_of(it, "Base", "Get"), |row| row.flags |= method::FINAL)
        }),
        ("a lost override", |it| it.remove(Token::new(Table::MethodImpl, 1))),
        ("another name", |it| it.rename_member(method_of(it, "Implicit", "Run").token(), "Walk")),
        ("another interface", |it| it.rename_member(method_of(it, "IRun", "Run").token(), "Walk")),
        ("another signature", |it| {
            let signature = it.get(method_of(it, "Base", "Other")).signature;
            it.update(method_of(it, "Implicit", "Run"), |row| row.signature = signature)
        }),
        ("a name that is taken", |it| {
            it.rename_type(it.find_type("", "Base").unwrap(), "", "Derived")
        }),
    ];
    for (fault, damage) in faults {
        let mut damaged = copy.clone();
        damage(&mut damaged);
        let errors = |extent| {
            let findings = verify_copies(&damaged, &sources, &references, extent).findings;
            Vec::from_iter(
                findings.iter().filter(|it| it.is_error()).map(|it| (it.subject, it.code)),
            )
        };
        let found = errors(Extent::Changed);
        assert!(!found.is_empty() && found == errors(Extent::All), "{fault}: {found:?}");
    }
}
