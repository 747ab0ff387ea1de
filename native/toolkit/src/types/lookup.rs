//! Which member of a class stands for an interface's method, by the rules of C#.

use weft_model::flags::{generic_param, param};
use weft_model::{MethodId, Unresolved};

use super::{Instance, Method, Parameter, Signature, Type, Types};

/// A method of an interface, which a class can implement, or one of a base class, which it can override.
pub struct Slot<'r> {
    pub method: Method<'r>,
    pub name: String,
    pub signature: Signature<'r>,
    pub parameters: Vec<Parameter<'r>>,
}

impl<'r> Slot<'r> {
    pub fn new(
        types: Types<'_, 'r>,
        interface: &Instance<'r>,
        id: MethodId,
    ) -> Result<Self, Unresolved> {
        let method = Method { owner: interface.clone(), id };
        Ok(Self {
            name: types.method_name(&method).to_owned(),
            signature: types.method_signature(&method)?,
            parameters: types.parameters_in(interface, id.token())?,
            method,
        })
    }

    /// Unlike the runtime, C# takes a method that is not virtual too. Those of `System.Object` are passed over.
    pub fn find_in(
        &self,
        types: Types<'_, 'r>,
        class: &Instance<'r>,
    ) -> Result<Found<'r>, Unresolved> {
        let (mut is_listed, mut otherwise) = (false, Found::Nothing);
        for part in types.lineage(class)?.iter().filter(|it| types.signature(it) != Type::OBJECT) {
            is_listed |= types.listed_interfaces(part)?.contains(&self.method.owner);
            if let Some(method) = types.explicit_override(part, &self.method)? {
                return Ok(Found::Explicit(method));
            }
            let is_public =
                |it: &Method<'r>| types.module(part.definition.home).visibility(it.id).is_public();
            for method in types.namesakes(part, &self.method)?.into_iter().filter(is_public) {
                match difference(types, &method, self)? {
                    Some(difference) => otherwise = Found::Unfit(difference),
                    None if is_listed => return Ok(Found::Implicit(method)),
                    None => return Ok(Found::Fitting(method)),
                }
            }
        }
        Ok(otherwise)
    }
}

pub enum Found<'r> {
    /// The class or a base names the slot in an explicit implementation.
    Explicit(Method<'r>),
    /// A public method that fits, and that the class has listed the interface for.
    Implicit(Method<'r>),
    /// A public method that fits, in a class that does not list the interface.
    Fitting(Method<'r>),
    /// A public method with the slot's name and parameters, which differs in the way that the text says.
    Unfit(&'static str),
    Nothing,
}

fn difference<'r>(
    types: Types<'_, 'r>,
    method: &Method<'r>,
    slot: &Slot<'r>,
) -> Result<Option<&'static str>, Unresolved> {
    let (offered, wanted) = (types.method_signature(method)?, &slot.signature);
    let parameters = types.parameters_in(&method.owner, method.id.token())?;
    Ok(Some(if offered.result.unmodified() != wanted.result.unmodified() {
        "its type differs"
    } else if offered.result != wanted.result {
        "it differs in `init` or `readonly`"
    } else if directions(types, method, wanted) != directions(types, &slot.method, wanted) {
        "it differs in `ref`, `in` or `out`"
    } else if !parameters.iter().zip(&slot.parameters).all(|(it, slot)| asks_no_more(it, slot)) {
        "its type parameters are more constrained"
    } else {
        return Ok(None);
    }))
}

/// The by-reference parameters that are `in` or `out`.
fn directions<'r>(
    types: Types<'_, 'r>,
    method: &Method<'r>,
    signature: &Signature<'r>,
) -> Vec<(u16, u16)> {
    let module = types.module(method.owner.definition.home);
    let is_by_reference = |sequence: u16| {
        let of = signature.params.get(usize::from(sequence).wrapping_sub(1));
        matches!(of.map(Type::unmodified), Some(Type::ByRef(_)))
    };
    let rows = module.params(method.id).map(|id| module.get(id));
    rows.map(|row| (row.sequence, row.flags & (param::IN | param::OUT)))
        .filter(|&(sequence, flags)| {
            matches!(flags, param::IN | param::OUT) && is_by_reference(sequence)
        })
        .collect()
}

fn asks_no_more<'r>(offered: &Parameter<'r>, wanted: &Parameter<'r>) -> bool {
    // Allowing ref structs is the one flag that widens.
    let demands = |of: &Parameter<'r>| of.flags ^ generic_param::ALLOWS_REF_STRUCT;
    demands(offered) & !demands(wanted) == 0
        && offered.constraints.iter().all(|constraint| wanted.constraints.contains(constraint))
}
