//! The message that the logger gets: a format, and the values of the call that fill it.

use weft_model::il::Op;
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, Home, MethodId, Module, References};
use weft_toolkit::Failure;
use weft_toolkit::types::{Scope, Storage, Types};
use weft_toolkit::wrap::{Call, Frame, Place, Site};

use super::format::Format;
use super::selection::Target;
use super::{calls, codes};

pub(super) struct Message {
    text: String,
    /// Each value, by its number among the arguments in IL.
    values: Vec<(u16, Conversion)>,
}

/// How a value becomes an object.
#[derive(Clone, Copy)]
enum Conversion {
    None,
    Box,
    Pointer,
    /// A ref struct cannot be boxed, so the timed method itself calls that. Here is the method, if it is the module's.
    ToString(Option<MethodId>),
}

impl Message {
    pub fn bind<'r>(
        types: Types<'_, 'r>,
        target: &Target,
        call: &Call<'r>,
        format: &str,
    ) -> Result<Self, Failure> {
        let refused = |reason: String| {
            let text = format!("The format of [Time] on {} {reason}.", target.name);
            Failure::Refused(codes::BAD_FORMAT.error(text))
        };
        let Format { text, names } = Format::parse(format).ok_or_else(|| {
            refused("has a brace without its partner. Write {{ or }} for a brace itself".to_owned())
        })?;
        let module = types.resolver.own;
        let frame = Frame::new(module, target.method)?;
        let mut values = Vec::new();
        for name in names {
            let number = argument_number(module, target, call, name).map_err(refused)?;
            let Some(declared) = frame.arguments.get(usize::from(number)) else { continue };
            let conversion = conversion(types, target, declared)?.ok_or_else(|| {
                refused(format!(
                    "has {{{name}}}, which can be neither boxed nor turned into text. Remove it, or override \
                     ToString in its type"
                ))
            })?;
            if let Conversion::ToString(Some(own)) = conversion
                && calls::reached_from(types.resolver, own, |_| None)
                    .contains(&(target.method, false))
            {
                return Err(refused(format!(
                    "has {{{name}}}, whose ToString runs this method again without end. Remove it"
                )));
            }
            values.push((number, conversion));
        }
        Ok(Self { text, values })
    }

    /// Pushes the text, and an array of its values or null.
    pub fn push(&self, site: &mut Site<'_>, references: &dyn References) -> Result<(), Failure> {
        site.body.emit(Op::Ldstr, site.module.literal(&self.text)?);
        if self.values.is_empty() {
            site.body.emit(Op::Ldnull, ());
            return Ok(());
        }
        let object = site.module.framework_type(references, FrameworkType::OBJECT)?;
        site.body.emit(Op::LdcI4, self.values.len() as i32).emit(Op::Newarr, object);
        for (index, &(number, conversion)) in (0..).zip(&self.values) {
            let Some(place) = site.numbered(number) else { continue };
            site.body.emit(Op::Dup, ()).emit(Op::LdcI4, index);
            conversion.push(site, place);
            site.body.emit(Op::StelemRef, ());
        }
        Ok(())
    }
}

/// The error is the rest of a sentence about the format.
fn argument_number(
    module: &Module,
    target: &Target,
    call: &Call<'_>,
    name: &str,
) -> Result<u16, String> {
    let rows = module.params(target.method).map(|id| module.get(id));
    let parameters: Vec<_> = rows
        .map(|row| (row.sequence, module.string(row.name)))
        .filter(|&(sequence, name)| sequence > 0 && !name.is_empty())
        .collect();
    let is_static = module.is_static(target.method);
    // A lambda's own instance is the compiler's closure.
    if name == "this" && call.can_use_this() && !target.is_inner {
        return Ok(0);
    }
    if let Some((sequence, _)) = parameters.iter().find(|&&(_, it)| it == name) {
        return Ok(sequence - u16::from(is_static));
    }
    let names: Vec<_> = parameters.iter().map(|(_, name)| format!("{{{name}}}")).collect();
    Err(match name {
        "this" if is_static => "has {this}, but the method is static. Remove it".to_owned(),
        "this" => "has {this}, which is out of reach when that call ends. Remove it".to_owned(),
        _ if names.is_empty() => format!("has {{{name}}}, but there are no parameters. Remove it"),
        _ => format!("has {{{name}}}, which is no parameter. Use one of: {}", names.join(", ")),
    })
}

fn conversion(
    types: Types<'_, '_>,
    target: &Target,
    declared: &TypeSig,
) -> Result<Option<Conversion>, Failure> {
    let declared = match declared.unmodified() {
        TypeSig::ByRef(inner) => inner.unmodified(),
        other => other,
    };
    match declared {
        TypeSig::Pointer(_) | TypeSig::FunctionPointer(_) => return Ok(Some(Conversion::Pointer)),
        TypeSig::TypeParam(_) | TypeSig::MethodParam(_) => {}
        _ if declared.is_value_type() => {}
        _ => return Ok(Some(Conversion::None)),
    }
    let of = types.of(Home::Own, declared)?;
    if Scope::new(types, target.method)?.storage(&of) == Storage::Anywhere {
        return Ok(Some(Conversion::Box));
    }
    Ok(of.token().and_then(|definition| {
        let (module, signature) = (types.module(definition.home), to_string());
        let method: MethodId =
            *module.overloads(definition.id, "ToString", module, &signature).first()?;
        Some(Conversion::ToString((definition.home == Home::Own).then_some(method)))
    }))
}

fn to_string() -> MethodSig {
    MethodSig::new_instance(TypeSig::STRING, [])
}

impl Conversion {
    fn push(self, site: &mut Site<'_>, place: Place) {
        let place = site.readable(place);
        match self {
            Self::None => site.load(&place),
            Self::Box => {
                site.load(&place);
                site.emit_typed(Op::Box, &place.of);
            }
            Self::Pointer => {
                site.load(&place);
                site.body.emit(Op::ConvI, ());
                site.emit_typed(Op::Box, &TypeSig::NATIVE_INT);
            }
            Self::ToString(_) => {
                let owner = site.module.type_token(&place.of);
                site.address(&place);
                site.body.emit(Op::Call, site.module.method_ref(owner, "ToString", &to_string()));
            }
        }
    }
}
