//! The class that keeps an advised method's aspect instance and `MethodBase`.
//!
//! Its static constructor runs once for each generic instantiation, on the first call, and apart from the user's.

use weft_model::flags::{access, field, type_def};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    FieldId, FrameworkType, INJECTED_PREFIX, MethodId, Module, Table, Token, Unresolved,
};
use weft_toolkit::Failure;
use weft_toolkit::build::TypeBuilder;
use weft_toolkit::types::Index;
use weft_toolkit::wrap::{Companion, Site};

use super::application::Application;
use super::constants;
use super::creation::Creation;
use super::immutable::is_immutable;
use super::plan::Plan;

const READ_ONLY: u16 = access::ASSEMBLY | field::STATIC | field::INIT_ONLY;

#[derive(Clone, Copy, Default)]
pub(super) struct Statics {
    pub aspect: FieldId,
    pub method: FieldId,
}

impl Statics {
    /// `member` is the method itself, or the property, the field or the event that it serves.
    pub fn add<'r>(
        index: &Index<'r>,
        module: &mut Module,
        (advised, member): (MethodId, Token),
        application: &Application<'r>,
        plan: &Plan<'_, 'r>,
    ) -> Result<Self, Failure> {
        let mut statics = Self::default();
        let mut needs_instance = plan.needs_instance();
        let instances = &application.outcome.instances;
        let is_kept = application.aspect.advises_values
            && (member == advised.token() || !is_generic(module, advised));
        if is_kept && let Some(&known) = instances.borrow().get(&member) {
            (statics.aspect, needs_instance) = (known, false);
        }
        if needs_instance
            && let Some(shared) = shared_instance(index, module, advised, application)?
        {
            (statics.aspect, needs_instance) = (shared, false);
        }
        if !needs_instance && !plan.needs_reflection() {
            return Ok(statics);
        }
        let holder = Companion::add_static_class(module, index.references, advised, "Aspect")?;
        let mut body = Body::default();
        let keep = |module: &mut Module, body: &mut Body, name, of: TypeSig| {
            let field = module.add_field(holder.id, name, READ_ONLY, &of);
            body.emit(Op::Stsfld, holder.member_from_inside(module, field));
            field
        };
        if plan.needs_reflection() {
            let of = reflect(index, module, &mut body, advised, &holder)?;
            statics.method = keep(module, &mut body, "Method", of);
        }
        if needs_instance {
            let of = construct(index, module, &mut body, application)?;
            statics.aspect = keep(module, &mut body, "Instance", of);
            instances.borrow_mut().extend(is_kept.then_some((member, statics.aspect)));
        }
        TypeBuilder::new(module, holder.id).initializer(body.emit(Op::Ret, ()))?;
        Ok(statics)
    }

    /// Returns a field that holds an attribute's instance.
    pub fn add_attribute<'r>(
        index: &Index<'r>,
        module: &mut Module,
        advised: MethodId,
        creation: Creation<'_, 'r>,
    ) -> Result<FieldId, Failure> {
        let holder = Companion::add_static_class(module, index.references, advised, "Attribute")?;
        let mut body = Body::default();
        let of = creation.emit(index, module, &mut body)?;
        let field = module.add_field(holder.id, "Instance", READ_ONLY, &of);
        body.emit(Op::Stsfld, holder.member_from_inside(module, field)).emit(Op::Ret, ());
        TypeBuilder::new(module, holder.id).initializer(&body)?;
        Ok(field)
    }

    pub fn load(site: &mut Site<'_>, advised: MethodId, field: FieldId) {
        let mut arguments = site.module.own_type_arguments(site.module.declaring_type(advised));
        arguments.extend(site.method_arguments());
        if !arguments.is_empty() && !is_generic(site.module, site.module.declaring_type(field)) {
            arguments.clear();
        }
        site.body.emit(Op::Ldsfld, site.module.member_on(field, &arguments));
    }
}

fn is_generic(module: &Module, owner: impl Into<Token>) -> bool {
    module.generic_params(owner.into()).next().is_some()
}

/// Code that serves many instantiations has to call the runtime for a static field of a generic class. So where it makes
/// no difference, they get one instance, in a class that is not generic. Advice on values gets one for its [`constants`].
fn shared_instance<'r>(
    index: &Index<'r>,
    module: &mut Module,
    advised: MethodId,
    application: &Application<'r>,
) -> Result<Option<FieldId>, Failure> {
    let has_instantiations =
        is_generic(module, advised) || is_generic(module, module.declaring_type(advised));
    if !module.is_optimised() || !has_instantiations && !application.aspect.advises_values {
        return Ok(None);
    }
    let known = &application.outcome.shared_instance;
    if known.get().is_none() && is_immutable(index.types(module), application) {
        let base = index.importer(module).framework_type(FrameworkType::OBJECT)?;
        let name = format!("{INJECTED_PREFIX}Aspect{}", module.row_count(Table::TypeDef));
        let flags = type_def::NESTED_ASSEMBLY | type_def::ABSTRACT | type_def::SEALED;
        let holder =
            module.add_nested_type(application.aspect.class.definition.id, &name, flags, base);
        let mut body = Body::default();
        let of = construct(index, module, &mut body, application)?;
        let field = module.add_field(holder, "Instance", READ_ONLY, &of);
        body.emit(Op::Stsfld, field);
        if application.aspect.advises_values {
            constants::add_twins(module, application.aspect.class.definition.id, field, &mut body)?;
        }
        TypeBuilder::new(module, holder).initializer(body.emit(Op::Ret, ()))?;
        known.get_or_init(|| Some(field));
    }
    Ok(*known.get_or_init(|| None))
}

/// Pushes the `MethodBase`, and returns that type.
fn reflect(
    index: &Index<'_>,
    module: &mut Module,
    body: &mut Body,
    advised: MethodId,
    holder: &Companion,
) -> Result<TypeSig, Failure> {
    let class = index.importer(module).framework_type(FrameworkType {
        namespace: "System.Reflection",
        name: "MethodBase",
        assemblies: &["System.Reflection"],
    })?;
    let mut handle = |name| {
        index
            .importer(module)
            .framework_type(FrameworkType::core("System", name))
            .map(TypeSig::ValueType)
    };
    let signature = MethodSig::new_static(
        TypeSig::Class(class),
        [handle("RuntimeMethodHandle")?, handle("RuntimeTypeHandle")?],
    );
    let owner = module.self_type(module.declaring_type(advised));
    body.emit(Op::Ldtoken, holder.method_from_inside(module, advised))
        .emit(Op::Ldtoken, module.type_token(&owner));
    body.emit(Op::Call, module.method_ref(class, "GetMethodFromHandle", &signature));
    Ok(TypeSig::Class(class))
}

/// Pushes a new instance of the attribute, and returns its type.
fn construct<'r>(
    index: &Index<'r>,
    module: &mut Module,
    body: &mut Body,
    application: &Application<'r>,
) -> Result<TypeSig, Failure> {
    let missing =
        || Unresolved::Member { owner: application.aspect.name.clone(), name: ".ctor".to_owned() };
    application.creation().ok_or_else(missing)?.emit(index, module, body)
}
