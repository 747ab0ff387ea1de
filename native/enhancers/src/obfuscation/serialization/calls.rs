//! Which methods call a library, and which call each other.

use rustc_hash::FxHashMap;
use weft_model::attribute::TypeName;
use weft_model::il::Op;
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Home, MethodId, Module, Resolver, Token, rows};

use super::handed::Handed;
use super::libraries::{LISTING_METHODS, Reads, library_of};
use crate::Failure;
use crate::obfuscation::kept::{Kept, Reason};

/// Whether what a method is given could be of any type.
pub(super) fn passes_on(module: &Module, method: MethodId) -> bool {
    let is_open = |param: &TypeSig| match param.unmodified() {
        TypeSig::Primitive(Primitive::Object) | TypeSig::TypeParam(_) => true,
        &TypeSig::Class(token) => {
            ["Type", "Delegate"].iter().any(|name| module.is_type(token, "System", name))
        }
        _ => false,
    };
    module.string_is(module.get(method).name, "MoveNext")
        || module.generic_params(module.declaring_type(method)).next().is_some()
        || module
            .method_sig(method.token())
            .is_ok_and(|it| it.generic_count > 0 || it.params.iter().any(is_open))
}

/// The method of this module that a token calls.
pub(super) fn own_method(resolver: Resolver<'_, '_>, token: Token) -> Option<MethodId> {
    let (owner, _) = resolver.own.member_parts(token)?;
    resolver.own.generic_definition(owner).id::<rows::TypeDef>()?;
    resolver.resolve_method(Home::Own, token).ok().filter(|it| it.home == Home::Own).map(|it| it.id)
}

#[derive(Clone, Copy)]
enum Callee {
    Own(MethodId),
    Library(Reads),
    /// In an assembly that we know nothing about.
    Unknown,
    Framework,
}

#[derive(Default)]
pub(super) struct Calls {
    callees: FxHashMap<Token, Callee>,
    pub callers: FxHashMap<MethodId, Vec<MethodId>>,
    pub to_libraries: Vec<(MethodId, Reads)>,
}

impl Calls {
    pub fn scan(
        &mut self,
        resolver: Resolver<'_, '_>,
        method: MethodId,
        kept: &mut Kept<'_>,
        handed: &mut Handed<'_>,
    ) -> Result<(), Failure> {
        let module = resolver.own;
        let Some(body) = module.raw_body(method)? else { return Ok(()) };
        for decoded in body.instructions() {
            let instruction = decoded?.instruction;
            let token = instruction.token();
            match instruction.op {
                Op::Ldtoken => keep_in_expression(resolver, token, kept),
                Op::Call | Op::Callvirt | Op::Newobj => {
                    match *self.callees.entry(token).or_insert_with(|| classify(resolver, token)) {
                        Callee::Own(callee) => self.callers.entry(callee).or_default().push(method),
                        Callee::Library(reads) => self.to_libraries.push((method, reads)),
                        Callee::Unknown => module
                            .method_arguments(token)?
                            .iter()
                            .for_each(|it| handed.add_if_data(it)),
                        Callee::Framework => {}
                    }
                }
                _ => {}
            }
        }
        // The body of an async method is called by the method that names its state machine.
        let machine = module.attributes(method).filter_map(|it| module.attribute_text(it));
        let machine =
            machine.filter_map(|name| module.find_named_type(&TypeName::parse(name).ok()?));
        for step in machine.filter_map(|machine| module.find_method(machine, "MoveNext")) {
            self.callers.entry(step).or_default().push(method);
        }
        Ok(())
    }
}

fn classify(resolver: Resolver<'_, '_>, token: Token) -> Callee {
    let module = resolver.own;
    if let Some(own) = own_method(resolver, token) {
        return Callee::Own(own);
    }
    let Some((owner, name)) = module.member_parts(token) else { return Callee::Framework };
    let outermost = module.nesting(module.generic_definition(owner)).last();
    let namespace = outermost
        .and_then(|it| module.type_name_parts(it))
        .map_or("System", |(it, _)| module.string(it));
    let is_framework =
        namespace.split('.').next() == Some("System") || namespace.starts_with("Microsoft.FSharp");
    match library_of(module, owner) {
        Some(reads) => Callee::Library(reads),
        None if LISTING_METHODS.contains(&module.string(name)) => Callee::Library(Reads::Data),
        None if is_framework => Callee::Framework,
        None => Callee::Unknown,
    }
}

/// Query providers turn the members in an expression tree into column names.
fn keep_in_expression(resolver: Resolver<'_, '_>, token: Token, kept: &mut Kept<'_>) {
    let module = resolver.own;
    if let Some(getter) = own_method(resolver, token) {
        let mut properties = module.properties(module.declaring_type(getter));
        if let Some(property) =
            properties.find(|&it| module.accessors(it).any(|(_, accessor)| accessor == getter))
        {
            kept.keep_member(property.token(), Reason::Expression);
        }
    }
}
