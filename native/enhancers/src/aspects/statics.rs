//! The class that keeps an advised method's aspect instance and `MethodBase`.
//!
//! Its static constructor runs once for each generic instantiation, on the first call, and apart from the user's.

use weft_model::flags::{access, field, method, semantics};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    Definition, FieldId, FrameworkType, MethodId, Module, Resolver, Token, Unresolved,
};

use super::application::Application;
use super::literal::{Literal, argument_type};
use super::plan::Plan;
use crate::Failure;
use crate::types::Importer;
use crate::types::Types;
use crate::wrap::{Companion, Site};

#[derive(Clone, Copy, Default)]
pub(super) struct Statics {
    pub aspect: FieldId,
    pub method: FieldId,
}

impl Statics {
    pub fn add<'r>(
        importer: Importer<'_, 'r>,
        module: &mut Module,
        advised: MethodId,
        application: &Application<'r>,
        plan: &Plan<'_, 'r>,
    ) -> Result<Self, Failure> {
        let mut statics = Self::default();
        if !plan.needs_instance() && !plan.needs_reflection() {
            return Ok(statics);
        }
        let holder = Companion::add_static_class(module, importer.references, advised, "Aspect")?;
        let mut body = Body::default();
        let keep = |module: &mut Module, body: &mut Body, name, of: TypeSig| {
            let field = module.add_field(
                holder.id,
                name,
                access::ASSEMBLY | field::STATIC | field::INIT_ONLY,
                &of,
            );
            body.emit(Op::Stsfld, holder.member_from_inside(module, field));
            field
        };
        if plan.needs_reflection() {
            let of = reflect(importer, module, &mut body, advised, &holder)?;
            statics.method = keep(module, &mut body, "Method", of);
        }
        if plan.needs_instance() {
            let of = construct(importer, module, &mut body, application)?;
            statics.aspect = keep(module, &mut body, "Instance", of);
        }
        let flags = access::PRIVATE
            | method::STATIC
            | method::HIDE_BY_SIG
            | method::SPECIAL_NAME
            | method::RT_SPECIAL_NAME;
        let initializer = module.add_method(
            holder.id,
            ".cctor",
            flags,
            &MethodSig::new_static(TypeSig::VOID, []),
        );
        module.set_body(initializer, body.emit(Op::Ret, ()))?;
        Ok(statics)
    }

    pub fn load(site: &mut Site<'_>, advised: MethodId, field: FieldId) {
        let mut arguments = site.module.own_type_arguments(site.module.declaring_type(advised));
        arguments.extend(site.method_arguments());
        site.body.emit(Op::Ldsfld, site.module.member_on(field, &arguments));
    }
}

/// Pushes the `MethodBase`, and returns that type.
fn reflect(
    importer: Importer<'_, '_>,
    module: &mut Module,
    body: &mut Body,
    advised: MethodId,
    holder: &Companion,
) -> Result<TypeSig, Failure> {
    let class = importer.core(
        module,
        FrameworkType {
            namespace: "System.Reflection",
            name: "MethodBase",
            assemblies: &["System.Reflection"],
        },
    )?;
    let mut handle =
        |name| importer.core(module, FrameworkType::core("System", name)).map(TypeSig::ValueType);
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
    importer: Importer<'_, 'r>,
    module: &mut Module,
    body: &mut Body,
    application: &Application<'r>,
) -> Result<TypeSig, Failure> {
    let Application { aspect, home, arguments, .. } = application;
    let missing =
        |name: &str| Unresolved::Member { owner: aspect.name.clone(), name: name.to_owned() };
    let constructor = application.constructor.ok_or_else(|| missing(".ctor"))?;
    let signature = importer.types(module).member_in(&aspect.class, constructor.id.token())?;
    for (value, of) in arguments.fixed.iter().zip(&signature.params) {
        Literal::of_argument(importer.types(module), *home, value, of)?
            .emit(importer, module, body)?;
    }
    body.emit(Op::Newobj, importer.method(module, constructor, &aspect.class)?);

    for named in &arguments.named {
        let types = Types {
            resolver: Resolver::new(module, importer.references),
            catalog: importer.catalog,
        };
        let of = argument_type(types, *home, &named.argument_type)?;
        let literal = Literal::of_argument(types, *home, &named.value, &of)?;
        let found = aspect.lineage.iter().find_map(|owner| {
            Some((
                owner,
                assignee(types.module(owner.definition.home), owner.definition.id, &named.name)?,
            ))
        });
        let (owner, member) = found.ok_or_else(|| missing(&named.name))?;
        literal.emit(importer, module, body.emit(Op::Dup, ()))?;
        let home = owner.definition.home;
        match (member.id(), member.id()) {
            (Some(id), _) => {
                body.emit(Op::Stfld, importer.field(module, Definition { home, id }, owner)?)
            }
            (_, id) => body.emit(
                Op::Callvirt,
                importer.method(module, Definition { home, id: id.unwrap_or_default() }, owner)?,
            ),
        };
    }
    let class = importer.types(module).signature(&aspect.class);
    Ok(importer.signature(module, &class)?)
}

/// The field of that name, or the setter of the property.
fn assignee(module: &Module, class: weft_model::TypeDefId, name: &str) -> Option<Token> {
    let property = module.properties(class).find(|&it| module.string_is(module.get(it).name, name));
    let setter =
        property.and_then(|it| module.accessors(it).find(|&(role, _)| role == semantics::SETTER));
    setter.map(|(_, it)| it.token()).or_else(|| module.find_field(class, name).map(Token::from))
}
