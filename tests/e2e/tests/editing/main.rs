//! Copying, removing and mirroring definitions through `weft_model`, judged by running the results.

mod cloning;
// The references of the fuzzers serve here too.
#[path = "../../../../fuzz/src/framework.rs"]
mod framework;
mod removal;
mod surface;
mod writing;

use weft_e2e::cloning::save;
use weft_e2e::{Assembly, Compile, Run, weft};
use weft_model::attribute::TypeName;
use weft_model::{Module, Token, TypeDefId};

fn library() -> Assembly {
    let library = Compile::fixture("editing/Library.cs").library();
    library.file("note.txt", "a resource").flag("-resource:note.txt").build()
}

#[track_caller]
fn type_named(module: &Module, name: &str) -> TypeDefId {
    module.find_named_type(&TypeName::parse(name).unwrap()).expect(name)
}

/// A field, method, property or event, as `Type::name`.
#[track_caller]
fn member_named(module: &Module, name: &str) -> Token {
    let owner = type_named(module, name.split_once("::").unwrap().0);
    let mut members = module.parts(owner.token()).into_iter();
    members.find(|&member| module.row_name(member) == name).expect(name)
}

/// A copy of the folder in which `module` has taken the assembly's place, and has passed the verifier.
#[track_caller]
fn replaced(assembly: &Assembly, module: &Module) -> Assembly {
    let copy = assembly.copy();
    save(module, &copy.path()).unwrap();
    weft().arg("verify").arg(copy.path()).run().success();
    copy
}
