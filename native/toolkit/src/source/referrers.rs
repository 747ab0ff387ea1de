//! Finds out by data flow which method each piece of generated code belongs to.
//! Names do not say: Visual Basic and F# leave the method out, and C# does not tell overloads apart.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{INJECTED_PREFIX, MethodId, Token, TypeDefId, rows};

use super::generated::is_fsharp_closure;
use super::{Role, Source};

/// For each lambda, local function and step, the first method on the way from a member that refers to it.
pub(super) fn find(source: &Source<'_>) -> FxHashMap<MethodId, MethodId> {
    let module = source.module;
    let mut generated = GeneratedCode::default();
    let (mut members, mut moved) = (Vec::new(), FxHashMap::default());
    let key = |method: MethodId, name| {
        (module.declaring_type(method), name, module.signature_blob(method.token()))
    };
    for method in module.ids::<rows::MethodDef>() {
        let owner = module.declaring_type(method);
        let name = source.method_text(method);
        match source.role(method) {
            Role::Member => members.push(method),
            Role::Plumbing => {
                moved.extend(name.strip_prefix(INJECTED_PREFIX).map(|it| (key(method, it), method)))
            }
            role if role == Role::Step || is_fsharp_closure(source.type_text(owner)) => {
                generated.by_type.entry(owner).or_default().push(method);
            }
            _ => {
                generated.by_name.insert((owner, name), method);
            }
        }
    }
    let mut referrers = FxHashMap::default();
    let mut seen_tokens = FxHashSet::default();
    for member in members {
        let mut pending = vec![member];
        while let Some(method) = pending.pop() {
            let code = moved.get(&key(method, source.method_text(method))).copied();
            // A body that cannot be read is reported by whoever edits it.
            let Ok(Some(body)) = module.raw_body(code.unwrap_or(method)) else { continue };
            let tokens = body.instructions().flatten().map(|decoded| decoded.instruction.token());
            for token in tokens.filter(|&token| !token.is_null() && seen_tokens.insert(token)) {
                for &target in generated.reached_by(source, token) {
                    if let Entry::Vacant(entry) = referrers.entry(target) {
                        entry.insert(method);
                        pending.push(target);
                    }
                }
            }
        }
    }
    referrers
}

#[derive(Default)]
struct GeneratedCode<'m> {
    /// Methods that are referred to one by one.
    by_name: FxHashMap<(TypeDefId, &'m str), MethodId>,
    /// Methods that run through an instance of their type.
    by_type: FxHashMap<TypeDefId, Vec<MethodId>>,
}

impl<'m> GeneratedCode<'m> {
    fn reached_by(&self, source: &Source<'m>, token: Token) -> &[MethodId] {
        let module = source.module;
        let member = module.member_parts(token);
        let Some((owner, name)) =
            member.and_then(|(owner, name)| Some((module.generic_definition(owner).id()?, name)))
        else {
            return &[];
        };
        let by_name = || self.by_name.get(&(owner, module.string(name))).map(std::slice::from_ref);
        by_name().or(self.by_type.get(&owner).map(Vec::as_slice)).unwrap_or_default()
    }
}
