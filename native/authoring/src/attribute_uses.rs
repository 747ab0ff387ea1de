//! The uses of an attribute class keep their arguments when the class changes, and reflection then throws on them.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::attribute::{ArgumentType, NamedArgument, TypeName};
use weft_model::flags::{field, semantics};
use weft_model::{CustomAttributeId, Home, MethodId, Table, Token, TypeDefId, Unresolved};
use weft_toolkit::types::TypeDefinition;

use crate::attributes::attribute_name;
use crate::libraries::Library;
use crate::protocol::Kind;
use crate::wire::Handle;
use crate::{Call, codes};

#[derive(Default)]
pub(crate) struct Reshaped {
    types: FxHashSet<TypeDefId>,
    /// Each with the signature that it had, and the number of attributes when it last changed.
    constructors: FxHashMap<MethodId, (Vec<u8>, u32)>,
}

impl Call<'_> {
    /// Call it before a type, or a member of one, changes or goes.
    pub(crate) fn note_reshaping(&mut self, changed: Token) {
        let owner = self.module.declared_member(changed).map(|(owner, _)| owner);
        self.run.reshaped.types.extend(owner.or(changed.id()));
    }

    /// Call it before the method gets another signature.
    pub(crate) fn note_new_parameters(&mut self, method: MethodId, signature: &[u8]) {
        let old = self.module.signature_blob(method.token());
        if old != signature && self.module.is_instance_constructor(method) {
            let known = self.run.reshaped.constructors.entry(method).or_insert((old.to_vec(), 0));
            known.1 = self.module.row_count(Table::CustomAttribute);
        }
    }

    pub(crate) fn check_attribute_uses(&mut self) {
        if self.run.reshaped.types.is_empty() {
            return;
        }
        let (mut by_class, mut faults) = (FxHashMap::default(), Vec::new());
        for id in self.module.ids() {
            let class = self.module.generic_definition(self.module.attribute_type(id));
            let lineage = by_class.entry(class).or_insert_with(|| self.reshaped_lineage(class));
            if !lineage.is_empty() {
                faults.extend(self.fault_of_use(id, lineage).map(|it| (id, it)));
            }
        }
        for (id, fault) in faults {
            let parent = self.module.get(id).parent;
            let is_param = parent.table() == Some(Table::Param);
            let parent = self.module.owner_of(parent).filter(|_| is_param).unwrap_or(parent);
            let message = format!(
                "After the enhancer {}, the {} on {} {fault}, so reflection could not read it. Remove each use, and Add one that fits.",
                self.run.name,
                attribute_name(self.module, id),
                self.module.row_name(parent)
            );
            let location = self.location(Handle::new(Kind::Type, Library::OWN.row(parent), 0));
            self.fail(codes::NO_LONGER_FITS, message, location.ok().flatten());
        }
    }
}

impl<'a> Call<'a> {
    /// The class and its bases, if one of them has changed.
    fn reshaped_lineage(&self, class: Token) -> Vec<TypeDefinition<'a>> {
        let Some(id) = self.own_type(class) else { return Vec::new() };
        let all = self.resolver().ancestry(TypeDefinition { home: Home::Own, id });
        // With a reference missing, the verifier has its say.
        let all: Vec<_> = all.collect::<Result<_, _>>().unwrap_or_default();
        let has_changed =
            all.iter().any(|it| it.home == Home::Own && self.run.reshaped.types.contains(&it.id));
        if has_changed { all } else { Vec::new() }
    }

    fn fault_of_use(
        &self,
        id: CustomAttributeId,
        lineage: &[TypeDefinition<'a>],
    ) -> Option<String> {
        let unfit = || "has arguments that its constructor no longer takes".to_owned();
        let called = self.resolver().resolve_method(Home::Own, self.module.get(id).constructor);
        let called = called.ok()?.id;
        // Bytes that were written for one type can often be read as another.
        if let Some((old, older_uses)) = self.run.reshaped.constructors.get(&called)
            && id.row() <= *older_uses
            && old != self.module.signature_blob(called.token())
        {
            return Some(unfit());
        }
        let named = match self.resolver().attribute_arguments(Home::Own, id) {
            Ok(arguments) => arguments.named,
            Err(cause) => return matches!(cause, Unresolved::Malformed(_)).then(unfit),
        };
        let lost = named.iter().find(|it| !lineage.iter().any(|&class| self.takes(class, it)))?;
        let kind = if lost.is_field { "field" } else { "property with a setter" };
        Some(format!("sets {}, which is no longer a public {kind} of the value's type", lost.name))
    }

    fn takes(&self, class: TypeDefinition<'a>, argument: &NamedArgument) -> bool {
        let module = self.resolver().module(class.home);
        let found = if argument.is_field {
            let field = module.find_field(class.id, &argument.name).map(Token::from);
            field.map(|it| (it, module.field_type(it)))
        } else {
            module.find_property(class.id, &argument.name).and_then(|it| {
                let setter = module.accessor(it, semantics::SETTER)?;
                Some((setter.token(), module.method_sig(it.token()).map(|it| it.result)))
            })
        };
        let Some((member, Ok(declared))) = found else { return false };
        let has_type = match self.resolver().argument_type(class.home, &declared) {
            Ok(declared) => is_same(&declared, &argument.argument_type),
            // A type parameter stands for what each use gives.
            Err(Unresolved::Malformed(_)) => module.generic_params(class.id).next().is_some(),
            Err(_) => true,
        };
        has_type
            && module.visibility(member).is_public()
            && module.member_flags(member) & field::STATIC == 0
    }
}

/// A blob names an enum with its assembly.
fn is_same(declared: &ArgumentType, written: &ArgumentType) -> bool {
    use ArgumentType::{Enum, Vector};
    match (declared, written) {
        (Vector(declared), Vector(written)) => is_same(declared, written),
        (Enum { name: declared, .. }, Enum { name: written, .. }) => {
            TypeName::parse(written).is_ok_and(|it| it.path.join("+") == *declared)
        }
        _ => declared == written,
    }
}
