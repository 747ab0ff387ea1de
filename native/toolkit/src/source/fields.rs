//! What a field is in the source: the user's own, or one that a compiler made for a member.

use weft_model::flags::{method, semantics};
use weft_model::{FieldId, INJECTED_PREFIX, Module, PropertyId};

/// Each has the name that the source uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldRole<'m> {
    Declared(&'m str),
    /// It holds the value of an automatic property, or of one that uses C#'s `field`.
    Backing(&'m str),
    /// It keeps a parameter of a primary constructor.
    Captured(&'m str),
    /// It holds the handlers of an event.
    Event(&'m str),
    /// Anything else that a compiler or Weft added.
    Generated,
}

impl<'m> FieldRole<'m> {
    pub fn of(module: &'m Module, field: FieldId) -> Self {
        let name = module.string(module.get(field).name);
        if name.starts_with(INJECTED_PREFIX) {
            return Self::Generated;
        }
        if let Some(bracketed) = name.strip_prefix('<') {
            return match bracketed.rsplit_once('>') {
                Some((property, "k__BackingField" | "i__Field")) => Self::Backing(property),
                Some((parameter, "P")) => Self::Captured(parameter),
                _ => Self::Generated,
            };
        }
        if let Some(property) = name.strip_suffix('@') {
            return Self::Backing(property);
        }
        let is_event = |name| module.find_event(module.declaring_type(field), name).is_some();
        if is_event(name) {
            return Self::Event(name);
        }
        if !module.has_compiler_attribute(field, "CompilerGeneratedAttribute") {
            return Self::Declared(name);
        }
        // These two are Visual Basic's.
        match name.strip_suffix("Event").filter(|event| is_event(event)) {
            Some(event) => Self::Event(event),
            None => name.strip_prefix('_').map_or(Self::Generated, Self::Backing),
        }
    }

    pub fn name(self) -> Option<&'m str> {
        match self {
            Self::Declared(name)
            | Self::Backing(name)
            | Self::Captured(name)
            | Self::Event(name) => Some(name),
            Self::Generated => None,
        }
    }
}

/// The field that a compiler made to hold the property's value.
pub fn backing_field(module: &Module, property: PropertyId) -> Option<FieldId> {
    let (owner, name) = module.declared_member(property.token())?;
    let name = module.string(name);
    let spellings = [
        format!("<{name}>k__BackingField"),
        format!("<{name}>i__Field"),
        format!("_{name}"),
        format!("{name}@"),
    ];
    let mut fields = spellings.iter().filter_map(|spelling| module.find_field(owner, spelling));
    fields.find(|&field| FieldRole::of(module, field) == FieldRole::Backing(name))
}

/// Whether the getter can only return the property's field: the compiler wrote it, and nothing can override it.
pub fn has_plain_getter(module: &Module, property: PropertyId) -> bool {
    module.accessor(property, semantics::GETTER).is_some_and(|getter| {
        module.get(getter).flags & (method::VIRTUAL | method::FINAL) != method::VIRTUAL
            && module.has_compiler_attribute(getter, "CompilerGeneratedAttribute")
    })
}
