//! One `PropertyChangedEventArgs` for each name, in static fields that the JIT can treat as constants.

use rustc_hash::FxHashMap;
use weft_model::flags::{access, field};
use weft_model::il::{Body, Op};
use weft_model::signature::TypeSig;
use weft_model::{FieldId, Module, TypeDefId};
use weft_toolkit::build::TypeBuilder;

use super::{ARGUMENTS_TYPE, Emitter, Result, constructor};

/// The first use of a name makes all the objects of its class, so a large program does not start with all of them.
const NAMES_PER_CLASS: usize = 256;

#[derive(Default)]
pub(super) struct Cache {
    fields: FxHashMap<String, FieldId>,
    /// The class that has room, with its static constructor so far.
    open: Option<(TypeDefId, Body)>,
}

impl Cache {
    pub fn close(&mut self, module: &mut Module) -> Result<()> {
        if let Some((class, mut body)) = self.open.take() {
            TypeBuilder::new(module, class).initializer(body.emit(Op::Ret, ()))?;
        }
        Ok(())
    }
}

impl Emitter<'_, '_> {
    pub(super) fn event_arguments(&mut self, module: &mut Module, name: &str) -> Result<FieldId> {
        if let Some(&known) = self.arguments.fields.get(name) {
            return Ok(known);
        }
        let (class, mut body) = match self.arguments.open.take() {
            Some(open) => open,
            None => {
                let number = self.arguments.fields.len() / NAMES_PER_CLASS;
                (self.add_class(module, &format!("EventArguments{number}"))?.id, Body::default())
            }
        };
        let of = self.framework_type(module, ARGUMENTS_TYPE)?;
        let flags = access::ASSEMBLY | field::STATIC | field::INIT_ONLY;
        let field = module.add_field(class, name, flags, &TypeSig::Class(of));
        body.emit(Op::Ldstr, module.literal(name)?)
            .emit(Op::Newobj, constructor(module, of, [TypeSig::STRING]))
            .emit(Op::Stsfld, field);

        let cache = &mut self.arguments;
        cache.open = Some((class, body));
        cache.fields.insert(name.to_owned(), field);
        if cache.fields.len().is_multiple_of(NAMES_PER_CLASS) {
            cache.close(module)?;
        }
        Ok(field)
    }
}
