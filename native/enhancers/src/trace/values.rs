//! How each argument and result of a method is shown.

use rustc_hash::FxHashSet;
use weft_model::flags::param;
use weft_model::il::Op;
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Home, MethodId, Token};
use weft_toolkit::Failure;
use weft_toolkit::types::{Scope, Storage, Types};
use weft_toolkit::wrap::{Call, Place, Point, Site};

#[derive(Clone)]
pub(super) enum Form {
    Object,
    Pointer,
    Span,
    /// What stands in for the value.
    Text(String),
}

pub(super) struct Argument {
    pub position: usize,
    pub name: String,
    pub form: Form,
}

pub(super) struct Values {
    pub arguments: Vec<Argument>,
    pub result: Option<Form>,
    pub item: Option<Form>,
}

impl Values {
    /// `hidden` has the parameters and results that `[NoTrace]` stood on.
    pub fn of<'r>(
        types: Types<'_, 'r>,
        method: MethodId,
        call: &Call<'r>,
        hidden: &FxHashSet<Token>,
    ) -> Result<Self, Failure> {
        let (module, scope) = (types.resolver.own, Scope::new(types, method)?);
        let row_of = |sequence| {
            module.params(method).find(|&id| usize::from(module.get(id).sequence) == sequence)
        };
        let form = |sequence, declared: &TypeSig| -> Result<Form, Failure> {
            if row_of(sequence).is_some_and(|id| hidden.contains(&id.token())) {
                return Ok(Form::Text("<hidden>".to_owned()));
            }
            let declared =
                if let TypeSig::ByRef(inner) = declared.unmodified() { inner } else { declared }
                    .unmodified();
            if matches!(
                declared,
                TypeSig::Class(_)
                    | TypeSig::Vector(_)
                    | TypeSig::Instance { is_value_type: false, .. }
            ) {
                return Ok(Form::Object);
            }
            let of = types.of(Home::Own, declared)?;
            Ok(match scope.storage(&of) {
                Storage::Anywhere => Form::Object,
                Storage::Pointer => Form::Pointer,
                _ if ["Span`1", "ReadOnlySpan`1"]
                    .iter()
                    .any(|name| types.is(&of, "System", name)) =>
                {
                    Form::Span
                }
                _ => Form::Text(format!("<{}>", module.describe(declared))),
            })
        };
        let mut arguments = Vec::new();
        for (position, declared) in module.method_sig(method.token())?.params.iter().enumerate() {
            let row = module.get(row_of(position + 1).unwrap_or_default());
            let (name, is_reference) =
                (module.string(row.name), matches!(declared.unmodified(), TypeSig::ByRef(_)));
            // The nameless kind is a local function's closure.
            if !is_reference
                || !name.is_empty() && row.flags & (param::IN | param::OUT) != param::OUT
            {
                let name = if name.is_empty() { format!("arg{position}") } else { name.to_owned() };
                arguments.push(Argument { position, name, form: form(position + 1, declared)? });
            }
        }
        let value = |point| call.value_type(module, point)?.map(|of| form(0, &of)).transpose();
        Ok(Self { arguments, result: value(Point::Success)?, item: value(Point::Yield)? })
    }
}

impl Form {
    /// Pushes the two arguments of `Describe`.
    pub fn push(&self, site: &mut Site<'_>, place: Place) -> Result<(), Failure> {
        if let Self::Text(text) = self {
            site.body.emit(Op::Ldstr, site.module.literal(text)?).emit(Op::LdcI4, 0);
            return Ok(());
        }
        let place = site.readable(place);
        match self {
            Self::Span => {
                site.address(&place);
                let parent = site.module.type_token(&place.of);
                site.body.emit(
                    Op::Call,
                    site.module.method_ref(
                        parent,
                        "ToString",
                        &MethodSig::new_instance(TypeSig::STRING, []),
                    ),
                );
            }
            Self::Pointer => {
                site.load(&place);
                site.body.emit(Op::ConvI, ());
                site.emit_typed(Op::Box, &TypeSig::NATIVE_INT);
            }
            _ => {
                site.load(&place);
                if !matches!(place.of, TypeSig::Class(_) | TypeSig::Vector(_)) {
                    site.emit_typed(Op::Box, &place.of);
                }
            }
        }
        site.body.emit(Op::LdcI4, i32::from(matches!(self, Self::Object)));
        Ok(())
    }
}
