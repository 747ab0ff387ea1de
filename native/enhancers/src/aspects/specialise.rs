//! Gives a generic method a copy of its around advice, which names the call's struct.
//!
//! Instantiations over reference types share their machine code. There the JIT cannot tell which `Proceed` a `TCall`
//! has: it looks that up in each call, and inlines nothing.

use weft_model::flags::{access, generic_param, method, method_impl, type_def};
use weft_model::il::{Body, Instruction, Item, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    CloneOptions, Cloner, Definition, Home, INJECTED_PREFIX, MethodId, Module, References, Table,
    Token, Unresolved,
};
use weft_toolkit::Failure;
use weft_toolkit::types::{Access, Index, Type, Types};
use weft_toolkit::wrap::copy_generic_params_as;

use super::advice::{Advice, BINDINGS, Kind, weft_attribute_name};
use super::around::Proceeding;
use super::aspect::has_aspect;

/// In bytes of IL. Longer advice would hardly notice the gain, and its copies would bloat the assembly.
pub(super) const LONGEST_ADVICE: usize = 256;

/// Around advice as one method calls it.
pub(super) struct Specialisation<'a, 'r> {
    pub index: &'a Index<'r>,
    pub advised: MethodId,
    pub advice: &'a Advice<'r>,
    /// The advice's type arguments, in the advised method's terms.
    pub arguments: &'a [TypeSig],
    pub proceeding: &'a Proceeding,
}

impl<'r> Specialisation<'_, 'r> {
    /// What to call in place of the advice. `None` if a copy would gain nothing, or could behave otherwise.
    pub fn add(&self, module: &mut Module) -> Result<Option<Token>, Failure> {
        let outside = self.proceeding.call.of.arguments();
        let types = self.index.types(module);
        if outside.is_empty() || !self.is_worth_copying(types)? || !self.sees_all_types(types)? {
            return Ok(None);
        }

        // The copy has the generic parameters of the advised method's type, and then those of that method.
        let (host, owner) = (module.declaring_type(self.advised), self.advice.owner.definition.id);
        let inside: Vec<_> = (0..outside.len() as u32).map(TypeSig::MethodParam).collect();
        let (of_type, of_method) = inside.split_at(module.generic_params(host).count());
        let in_copy = |of: &TypeSig| of.substitute(of_type, of_method);
        let copy = copy_advice(
            module,
            self.index.references,
            self.advice,
            Some(self.arguments.iter().map(in_copy).collect()),
        )?;
        let signature =
            MethodSig { generic_count: inside.len() as u32, ..module.method_sig(copy.token())? };
        let (blob, kept) =
            (module.add_blob(&signature.encode()), method::STATIC | method::HIDE_BY_SIG);
        let flags = module.get(copy).flags & kept;
        module.update(copy, |it| (it.signature, it.flags) = (blob, flags | access::PRIVATE));

        let call = in_copy(&self.proceeding.call.of);
        let proceed = module.member_on(self.proceeding.proceed, &inside);
        let mut body = module.body(copy)?;
        for at in calls_of_proceed(module, &body, &call).into_iter().rev() {
            body.items.splice(at..at + 2, [Item::Instruction(Instruction::new(Op::Call, proceed))]);
        }
        module.set_body(copy, &body)?;
        let holder = module.declaring_type(self.proceeding.proceed);
        module.update(holder, |it| {
            it.flags = it.flags & !type_def::VISIBILITY | type_def::NESTED_ASSEMBLY
        });

        // The copy keeps the advice's name, for stack traces and the trace. So it is private, or friends would see it.
        let name = format!("{INJECTED_PREFIX}{}", self.advice.name);
        let entrance = module.add_method(owner, &name, flags | access::ASSEMBLY, &signature);
        module.update(entrance, |it| it.impl_flags |= method_impl::AGGRESSIVE_INLINING);
        for to in [copy, entrance] {
            for from in [host.token(), self.advised.token()] {
                copy_generic_params_as(module, from, to.token(), of_type, of_method)?;
            }
        }
        let mut body = Body::default();
        for number in 0..signature.params.len() + usize::from(signature.has_implicit_this()) {
            body.load_argument(number as u16);
        }
        body.emit(Op::Call, module.method_spec(copy.token(), &inside)).emit(Op::Ret, ());
        module.set_body(entrance, &body)?;
        Ok(Some(module.method_spec(entrance.token(), outside).token()))
    }

    fn is_worth_copying(&self, types: Types<'_, 'r>) -> Result<bool, Failure> {
        let (module, advice) = (types.resolver.own, self.advice);
        let Definition { home, id } = advice.method;
        let Some(call) = advice.call.as_ref().filter(|it| !it.is_async) else { return Ok(false) };
        if home != Home::Own
            || !module.is_optimised()
            || !advice.owner.arguments.is_empty()
            || module.get(id).flags & method::VIRTUAL != 0
            || has_aspect(types, id)
            || module.raw_body(id)?.is_none_or(|it| it.code.len() > LONGEST_ADVICE)
        {
            return Ok(false);
        }
        let body = module.body(id)?;
        // Only as a type parameter may a ref struct stand in a `box`.
        let may_box_ref_struct = body.instructions().any(|it| it.op == Op::Box)
            && advice
                .type_parameters
                .iter()
                .any(|it| it.flags & generic_param::ALLOWS_REF_STRUCT != 0);
        let call = TypeSig::MethodParam(call.number);
        Ok(!may_box_ref_struct && !calls_of_proceed(module, &body, &call).is_empty())
    }

    /// Whether the aspect's class may name all that the copy would.
    fn sees_all_types(&self, types: Types<'_, 'r>) -> Result<bool, Unresolved> {
        let host = types.own(types.resolver.own.declaring_type(self.advised));
        let mut named = vec![Type::Class(host.definition)];
        for of in self.arguments.iter().filter(|&it| *it != self.proceeding.call.of) {
            named.push(types.of(Home::Own, of)?);
        }
        for owner in [host.definition.id.token(), self.advised.token()] {
            named.extend(
                types.parameters_in(&host, owner)?.into_iter().flat_map(|it| it.constraints),
            );
        }
        let access = Access { types, host: self.advice.owner.definition.id };
        Ok(named.iter().flat_map(|it| it.tokens()).all(|it| access.to_type(it)))
    }
}

/// A copy beside the advice, which is no advice itself. With `method_arguments`, it has no generic parameters yet.
pub(super) fn copy_advice<'r>(
    module: &mut Module,
    references: &'r dyn References,
    advice: &Advice<'r>,
    method_arguments: Option<Vec<TypeSig>>,
) -> Result<MethodId, Failure> {
    let (original, owner, stays_generic) =
        (advice.method.id, advice.owner.definition.id, method_arguments.is_none());
    let options = CloneOptions {
        method_arguments: method_arguments.unwrap_or_default(),
        ..CloneOptions::default()
    };
    let mut cloner = Cloner::new(Home::Own, references, options);
    let copy = cloner.declare_with(module, original, Some(owner.token()), |module, part| {
        let name = part.id().and_then(|it| weft_attribute_name(module, module.attribute_type(it)));
        (stays_generic || part.table() != Some(Table::GenericParam))
            && name.is_none_or(|it| Kind::named(it).is_none() && !BINDINGS.contains(&it))
    })?;
    // Advice that calls itself may do so with other type arguments.
    cloner.bind(original, original);
    cloner.finish(module)?;
    Ok(MethodId::new(copy.row()))
}

/// The places among the items of each `constrained.` that, with the next item, calls `Proceed` on a `call`.
fn calls_of_proceed(module: &Module, body: &Body, call: &TypeSig) -> Vec<usize> {
    let is_proceed = |callee| {
        module.member_parts(callee).is_some_and(|(parent, name)| {
            module.string_is(name, "Proceed")
                && module.is_type(module.generic_definition(parent), "Weft", "ICall`1")
        })
    };
    let places = body.items.array_windows().enumerate().filter(|(_, pair)| {
        let [Item::Instruction(prefix), Item::Instruction(callee)] = pair else { return false };
        (prefix.op, callee.op) == (Op::Constrained, Op::Callvirt)
            && module.type_of(prefix.token()).is_ok_and(|it| it == *call)
            && is_proceed(callee.token())
    });
    places.map(|(at, _)| at).collect()
}
