//! Finds the bodies that an edit moved into methods of their own, as around advice does.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::il::OperandKind;
use weft_model::{Home, MethodId, Module, Resolver, Token, TypeDefId};

use super::alignment::Listing;

/// For each added method among `targets` that took over the body of one of `sources`, that source.
///
/// The two have the same type and signature, the added one has all of the code, and it is called in the source's
/// place: by the source, or by an added type, through which advice proceeds. Any other method is new code.
pub(super) fn origins(
    input: &Module,
    edited: Resolver<'_, '_>,
    sources: impl Iterator<Item = MethodId>,
    targets: impl Iterator<Item = MethodId>,
) -> FxHashMap<Token, Token> {
    let module = edited.own;
    let shape = |it: MethodId| (module.declaring_type(it), module.signature_blob(it.token()));
    let mut by_shape = FxHashMap::<_, Vec<_>>::default();
    for source in sources.filter(|it| input.contains(it.token())) {
        by_shape.entry(shape(source)).or_default().push((source, Listing::new(input, source)));
    }
    let added_types = module.ids().filter(|it: &TypeDefId| !input.contains(it.token()));
    let proceeded_to: FxHashSet<_> =
        added_types.flat_map(|it| module.methods(it)).flat_map(|it| callees(edited, it)).collect();

    let mut origins = FxHashMap::default();
    for target in targets.filter(|it| !input.contains(it.token())) {
        let Some(sources) = by_shape.get_mut(&shape(target)) else { continue };
        let code = Listing::new(module, target);
        let is_origin = |(source, old): &(MethodId, Listing)| {
            old.is_kept_in(&code)
                && (proceeded_to.contains(&target) || callees(edited, *source).contains(&target))
        };
        // A short body can be part of a longer one by chance.
        let fitting = (0..sources.len()).rev().filter(|&at| is_origin(&sources[at]));
        if let Some(at) = fitting.max_by_key(|&at| sources[at].1.size()) {
            origins.insert(target.token(), sources.remove(at).0.token());
        }
    }
    origins
}

/// The methods of its own module that a method calls or points to.
fn callees(resolver: Resolver<'_, '_>, method: MethodId) -> Vec<MethodId> {
    let Ok(Some(body)) = resolver.own.raw_body(method) else { return Vec::new() };
    let instructions = body.instructions().map_while(Result::ok).map(|it| it.instruction);
    instructions
        .filter(|it| it.op.operand() == OperandKind::Method && resolver.own.contains(it.token()))
        .filter_map(|it| resolver.resolve_method(Home::Own, it.token()).ok())
        .filter(|callee| callee.home == Home::Own)
        .map(|callee| callee.id)
        .collect()
}
