//! Nested types that serve one method, and so repeat its generic parameters and those of its type.

use weft_model::flags::{access, generic_param, method, type_def};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    FieldId, FrameworkType, INJECTED_PREFIX, MethodId, Module, References, Result, Table, Token,
    TypeDefId, rows,
};

use crate::Failure;

/// A state machine has this form too.
#[derive(Clone)]
pub struct Companion {
    pub id: TypeDefId,
    /// Its type arguments where the method names it.
    outside: Vec<TypeSig>,
    /// Its type arguments where its own code does.
    inside: Vec<TypeSig>,
    /// How many of them belong to the method's type.
    of_type: usize,
}

impl Companion {
    pub fn existing(module: &Module, method: MethodId, id: TypeDefId) -> Self {
        let mut outside = module.own_type_arguments(module.declaring_type(method));
        let of_type = outside.len();
        outside.extend((0..module.generic_params(method).count() as u32).map(TypeSig::MethodParam));
        let inside = (0..outside.len() as u32).map(TypeSig::TypeParam).collect();
        Self { id, outside, inside, of_type }
    }

    pub fn add_struct(
        module: &mut Module,
        references: &dyn References,
        method: MethodId,
        purpose: &str,
    ) -> Result<Self, Failure> {
        let base = module.framework_type(references, FrameworkType::VALUE_TYPE)?;
        Ok(Self::add(module, method, purpose, type_def::BEFORE_FIELD_INIT, base)?)
    }

    pub fn add_static_class(
        module: &mut Module,
        references: &dyn References,
        method: MethodId,
        purpose: &str,
    ) -> Result<Self, Failure> {
        let base = module.framework_type(references, FrameworkType::OBJECT)?;
        Ok(Self::add(module, method, purpose, type_def::ABSTRACT, base)?)
    }

    fn add(
        module: &mut Module,
        method: MethodId,
        purpose: &str,
        flags: u32,
        base: Token,
    ) -> Result<Self> {
        let owner = module.declaring_type(method);
        let name = format!("{INJECTED_PREFIX}{purpose}{}", module.row_count(Table::TypeDef));
        let flags = flags | type_def::NESTED_PRIVATE | type_def::SEALED;
        let id = module.add_nested_type(owner, &name, flags, base);
        let companion = Self::existing(module, method, id);
        for from in [owner.token(), method.token()] {
            copy_generic_params(module, from, id.token(), companion.method_arguments())?;
        }
        Ok(companion)
    }

    pub fn generic_count(&self) -> usize {
        self.inside.len()
    }

    /// What stands for the method's `!!0`, `!!1` and so on inside.
    pub fn method_arguments(&self) -> &[TypeSig] {
        &self.inside[self.of_type..]
    }

    /// A type in the method's terms, as code inside spells it.
    pub fn map(&self, of: &TypeSig) -> TypeSig {
        of.substitute(&[], self.method_arguments())
    }

    pub fn type_from_outside(&self, module: &Module) -> TypeSig {
        module.type_sig(self.id).with_arguments(self.outside.clone())
    }

    pub fn member_from_outside(&self, module: &mut Module, member: impl Into<Token>) -> Token {
        module.member_on(member, &self.outside)
    }

    pub fn member_from_inside(&self, module: &mut Module, member: impl Into<Token>) -> Token {
        module.member_on(member, &self.inside)
    }

    /// How code inside names the method that it serves, or a sibling with the same generic parameters.
    pub fn method_from_inside(&self, module: &mut Module, method: MethodId) -> Token {
        let token = module.member_on(method, &self.inside[..self.of_type]);
        match self.method_arguments() {
            [] => token,
            arguments => module.method_spec(token, arguments).token(),
        }
    }

    /// `of` is in the method's terms. A number keeps the name apart from those of earlier edits.
    pub fn add_field(&self, module: &mut Module, purpose: &str, of: &TypeSig) -> FieldId {
        let name = format!("{INJECTED_PREFIX}{purpose}{}", module.fields(self.id).count());
        module.add_field(self.id, &name, access::ASSEMBLY, &self.map(of))
    }

    /// Implements an interface that has one method. Both are in the terms of the code inside.
    pub fn implement(
        &self,
        module: &mut Module,
        interface: &TypeSig,
        name: &str,
        signature: &MethodSig,
    ) -> MethodId {
        let interface = module.type_token(interface);
        module.add(rows::InterfaceImpl { class: self.id, interface });
        let flags = method::FINAL | method::VIRTUAL | method::NEW_SLOT | method::HIDE_BY_SIG;
        module.add_method(self.id, name, access::PUBLIC | flags, signature)
    }

    /// The format allows no struct without a size.
    pub fn give_size_if_empty(&self, module: &mut Module) {
        if module.fields(self.id).next().is_none() {
            module.update(self.id, |row| row.flags |= type_def::SEQUENTIAL_LAYOUT);
            module.add(rows::ClassLayout { packing: 0, size: 1, parent: self.id });
        }
    }
}

/// Appends the generic parameters of `from` to those of `to`, with their constraints and attributes.
pub fn copy_generic_params(
    module: &mut Module,
    from: Token,
    to: Token,
    method_arguments: &[TypeSig],
) -> Result<()> {
    copy_generic_params_as(module, from, to, &[], method_arguments)
}

/// The same where the constraints must spell `!n` in another way too.
pub fn copy_generic_params_as(
    module: &mut Module,
    from: Token,
    to: Token,
    type_arguments: &[TypeSig],
    method_arguments: &[TypeSig],
) -> Result<()> {
    for (original, row) in module.generic_params(from).collect::<Vec<_>>() {
        let name = module.string(row.name).to_owned();
        let owner = module.add_generic_param(to, &name, row.flags & !generic_param::VARIANCE);
        let constraints: Vec<_> =
            module.rows_about::<rows::GenericParamConstraint>(original).collect();
        for (_, rows::GenericParamConstraint { constraint, .. }) in constraints {
            let mapped = module.type_of(constraint)?.substitute(type_arguments, method_arguments);
            let constraint = module.type_token(&mapped);
            module.add(rows::GenericParamConstraint { owner, constraint });
        }
        for attribute in module.attributes(original).collect::<Vec<_>>() {
            let row = rows::CustomAttribute { parent: owner.token(), ..module.get(attribute) };
            module.add(row);
        }
    }
    Ok(())
}
