//! Which member of a class stands for an interface's method, by the rules of C#.

use rustc_hash::FxHashSet;
use weft_model::flags::{generic_param, param};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Definition, MethodId, Token, Unresolved};

use crate::types::{Instance, Method, Parameter, Types};

/// A method of an interface, which a class can implement, or one of a base class, which it can override.
pub(crate) struct Slot<'r> {
    pub interface: Instance<'r>,
    pub method: Method<'r>,
    pub name: String,
    /// Catalogued.
    pub signature: MethodSig,
    pub parameters: Vec<Parameter>,
}

impl<'r> Slot<'r> {
    pub fn new(
        types: Types<'_, 'r>,
        interface: &Instance<'r>,
        id: MethodId,
    ) -> Result<Self, Unresolved> {
        let home = interface.definition.home;
        let module = types.module(home);
        Ok(Self {
            interface: interface.clone(),
            method: Definition { home, id },
            name: module.string(module.get(id).name).to_owned(),
            signature: types.member_in(interface, id.token())?,
            parameters: types.parameters_in(interface, id.token())?,
        })
    }
}

pub(crate) enum Found<'r> {
    /// The class already implements the slot with a member of its own or of a base. The method is `None` if it does
    /// so explicitly.
    Implemented(Instance<'r>, Option<Method<'r>>),
    /// A public method that fits, in a class that does not list the interface.
    Fitting(Instance<'r>, Method<'r>),
    /// A public method with the slot's name and parameters, which differs in the way that the text says.
    Unfit(&'static str),
    Nothing,
}

/// A class and its bases, each with the interfaces that it lists itself.
pub(crate) struct Lineage<'r>(Vec<(Instance<'r>, FxHashSet<Instance<'r>>)>);

impl<'r> Lineage<'r> {
    pub fn new(types: Types<'_, 'r>, class: &Instance<'r>) -> Result<Self, Unresolved> {
        let with_interfaces = |class: Instance<'r>| {
            let listed = types.interfaces(std::slice::from_ref(&class))?;
            Ok((class, listed.into_iter().collect()))
        };
        types.lineage(class)?.into_iter().map(with_interfaces).collect::<Result<_, _>>().map(Self)
    }

    pub fn implements(&self, interface: &Instance<'r>) -> bool {
        self.nearest_to_list(interface).is_some()
    }

    pub fn nearest_to_list(&self, interface: &Instance<'r>) -> Option<&Instance<'r>> {
        self.0.iter().find(|(_, listed)| listed.contains(interface)).map(|(class, _)| class)
    }

    pub fn find(&self, types: Types<'_, 'r>, slot: &Slot<'r>) -> Result<Found<'r>, Unresolved> {
        let (mut is_listed, mut otherwise) = (false, Found::Nothing);
        for (class, listed) in &self.0 {
            is_listed |= listed.contains(&slot.interface);
            let members = types.members(class.definition);
            let Some(candidates) = members.0.get(&slot.name) else { continue };
            for &declaration in &candidates.explicit {
                if declares(types, class, declaration, slot)? {
                    return Ok(Found::Implemented(class.clone(), None));
                }
            }
            for &id in &candidates.public {
                let method = Definition { home: class.definition.home, id };
                match fit(types, class, method, slot)? {
                    Found::Nothing => {}
                    unfit @ Found::Unfit(_) => otherwise = unfit,
                    _ if is_listed => return Ok(Found::Implemented(class.clone(), Some(method))),
                    fitting => return Ok(fitting),
                }
            }
        }
        Ok(otherwise)
    }
}

fn declares<'r>(
    types: Types<'_, 'r>,
    class: &Instance<'r>,
    declaration: Token,
    slot: &Slot<'r>,
) -> Result<bool, Unresolved> {
    let home = class.definition.home;
    let Some((parent, _)) = types.module(home).member_parts(declaration) else { return Ok(false) };
    Ok(types.instance(&types.type_in(class, parent)?).as_ref() == Some(&slot.interface)
        && types.member_of(home, declaration, &slot.interface.arguments)? == slot.signature)
}

fn fit<'r>(
    types: Types<'_, 'r>,
    class: &Instance<'r>,
    method: Method<'r>,
    slot: &Slot<'r>,
) -> Result<Found<'r>, Unresolved> {
    let (offered, wanted) = (types.member_in(class, method.id.token())?, &slot.signature);
    // Only a virtual method marks its `in` parameters with a modifier.
    let parameter_types = |of: &MethodSig| -> Vec<TypeSig> {
        of.params.iter().map(|it| it.unmodified().clone()).collect()
    };
    if (offered.convention, offered.generic_count) != (wanted.convention, wanted.generic_count)
        || parameter_types(&offered) != parameter_types(wanted)
    {
        return Ok(Found::Nothing);
    }
    let parameters = types.parameters_in(class, method.id.token())?;
    Ok(if offered.result.unmodified() != wanted.result.unmodified() {
        Found::Unfit("its type differs")
    } else if offered.result != wanted.result {
        Found::Unfit("it differs in `init` or `readonly`")
    } else if directions(types, method, wanted) != directions(types, slot.method, wanted) {
        Found::Unfit("it differs in `ref`, `in` or `out`")
    } else if !parameters.iter().zip(&slot.parameters).all(|(it, slot)| asks_no_more(it, slot)) {
        Found::Unfit("its type parameters are more constrained")
    } else {
        Found::Fitting(class.clone(), method)
    })
}

/// The by-reference parameters that are `in` or `out`.
fn directions<'r>(
    types: Types<'_, 'r>,
    method: Method<'r>,
    signature: &MethodSig,
) -> Vec<(u16, u16)> {
    let module = types.module(method.home);
    let is_by_reference = |sequence: u16| {
        let of = signature.params.get(usize::from(sequence).wrapping_sub(1));
        matches!(of.map(TypeSig::unmodified), Some(TypeSig::ByRef(_)))
    };
    let rows = module.params(method.id).map(|id| module.get(id));
    rows.map(|row| (row.sequence, row.flags & (param::IN | param::OUT)))
        .filter(|&(sequence, flags)| {
            matches!(flags, param::IN | param::OUT) && is_by_reference(sequence)
        })
        .collect()
}

fn asks_no_more(offered: &Parameter, wanted: &Parameter) -> bool {
    // Allowing ref structs is the one flag that widens.
    let demands = |of: &Parameter| of.flags ^ generic_param::ALLOWS_REF_STRUCT;
    demands(offered) & !demands(wanted) == 0
        && offered.constraints.iter().all(|constraint| wanted.constraints.contains(constraint))
}
