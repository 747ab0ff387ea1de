//! Which types convert to which, and which can stand for a generic parameter.

use weft_model::flags::{generic_param, type_def};
use weft_model::signature::Primitive;
use weft_model::{Definition, MethodId, TypeDefId, Unresolved, limits};

use super::{Instance, Parameter, Type, Types};

/// Where values of a type can be kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Anywhere,
    /// A ref struct, or a type parameter that allows one.
    Stack,
    /// It can be a field, but neither a type argument nor boxed.
    Pointer,
    /// `TypedReference` and its kin, which can only be locals and arguments.
    Restricted,
}

/// The inside of one method of the edited module, which gives `!n` and `!!n` their meaning.
pub struct Scope<'m, 'r> {
    pub types: Types<'m, 'r>,
    pub host: TypeDefId,
    of_type: Vec<Parameter<'r>>,
    of_method: Vec<Parameter<'r>>,
}

impl<'m, 'r: 'm> Scope<'m, 'r> {
    pub fn new(types: Types<'m, 'r>, method: MethodId) -> Result<Self, Unresolved> {
        let host = types.resolver.own.declaring_type(method);
        let of_method = types.parameters_in(&types.own(host), method.token())?;
        Ok(Self { of_method, ..Self::of_type(types, host)? })
    }

    /// The inside of a type, where there is no `!!n`.
    pub fn of_type(types: Types<'m, 'r>, host: TypeDefId) -> Result<Self, Unresolved> {
        let of_type = types.parameters_in(&types.own(host), host.token())?;
        Ok(Self { types, host, of_type, of_method: Vec::new() })
    }

    fn parameter(&self, of: &Type<'r>) -> Option<&Parameter<'r>> {
        match *of {
            Type::TypeParam(number) => self.of_type.get(number as usize),
            Type::MethodParam(number) => self.of_method.get(number as usize),
            _ => None,
        }
    }

    fn has_flag(&self, of: &Type<'r>, flag: u16) -> bool {
        self.parameter(of).is_some_and(|parameter| parameter.flags & flag != 0)
    }

    pub fn storage(&self, of: &Type<'r>) -> Storage {
        let is_restricted = |name| self.types.is(of, "System", name);
        match of.unmodified() {
            Type::Pointer(_) | Type::FunctionPointer(_) => Storage::Pointer,
            Type::Primitive(Primitive::TypedReference) | Type::ByRef(_) => Storage::Restricted,
            _ if ["ArgIterator", "RuntimeArgumentHandle"].into_iter().any(is_restricted) => {
                Storage::Restricted
            }
            of if self.has_flag(of, generic_param::ALLOWS_REF_STRUCT) => Storage::Stack,
            of if of.is_value_type() && self.is_marked_by_ref_like(of) => Storage::Stack,
            _ => Storage::Anywhere,
        }
    }

    fn is_marked_by_ref_like(&self, of: &Type<'r>) -> bool {
        of.token().is_some_and(|it| {
            self.types.module(it.home).has_compiler_attribute(it.id, "IsByRefLikeAttribute")
        })
    }

    /// Whether a value needs `box` to become an object. That does nothing to a reference in a type parameter.
    pub fn needs_box(&self, of: &Type<'r>) -> bool {
        of.is_value_type() || self.parameter(of).is_some()
    }

    fn is_reference_type(&self, of: &Type<'r>) -> bool {
        let is_class = |constraint: &Type<'r>| {
            let class = Instance::of(constraint).map(|it| it.definition);
            class.is_some_and(|it| !self.types.module(it.home).is_interface(it.id))
                && !["ValueType", "Enum", "Object"]
                    .iter()
                    .any(|it| self.types.is(constraint, "System", it))
        };
        match self.parameter(of) {
            Some(it) => {
                it.flags & generic_param::REFERENCE_TYPE != 0 || it.constraints.iter().any(is_class)
            }
            None => !of.is_value_type() && self.storage(of) == Storage::Anywhere,
        }
    }

    /// The classes and interfaces that a value of the type is, once it is boxed.
    pub fn supertypes(&self, of: &Type<'r>) -> Result<Vec<Instance<'r>>, Unresolved> {
        let (mut pending, mut found) = (vec![of.clone()], Vec::new());
        for _ in 0..limits::TYPE_NESTING {
            let Some(next) = pending.pop() else { break };
            let core = |name| self.types.core("System", name, Vec::new());
            let mut starts = Vec::new();
            match &next {
                Type::Primitive(primitive) => starts.push(core(primitive.type_name())?),
                Type::Array(..) => starts.push(core("Array")?),
                Type::Vector(element) => {
                    let list = |name| {
                        self.types.core(
                            "System.Collections.Generic",
                            name,
                            vec![(**element).clone()],
                        )
                    };
                    starts.push(core("Array")?);
                    starts.extend(["IList`1", "IReadOnlyList`1"].into_iter().flat_map(list));
                }
                other => starts.extend(Instance::of(other)),
            }
            pending.extend(self.parameter(&next).into_iter().flat_map(|it| it.constraints.clone()));
            for start in &starts {
                found.extend_from_slice(&self.types.supertypes(start)?);
            }
        }
        Ok(found)
    }

    /// By identity, as a reference or by boxing.
    pub fn converts(&self, from: &Type<'r>, to: &Type<'r>) -> Result<bool, Unresolved> {
        Ok(from == to
            || self.storage(from) == Storage::Anywhere
                && !to.is_value_type()
                && self.is_a(from, to, 0)?)
    }

    fn is_a(&self, from: &Type<'r>, to: &Type<'r>, depth: usize) -> Result<bool, Unresolved> {
        if from == to || *to == Type::OBJECT || self.types.is(to, "System", "Object") {
            return Ok(true);
        }
        // Variance can lead in a circle.
        if depth > limits::TYPE_NESTING {
            return Ok(false);
        }
        let is_narrower = |from: &Type<'r>, to: &Type<'r>| {
            Ok(from == to || self.is_reference_type(from) && self.is_a(from, to, depth + 1)?)
        };
        if let (Type::Vector(from), Type::Vector(to)) = (from, to) {
            return is_narrower(from, to);
        }
        let Some(wanted) = Instance::of(to) else {
            return Ok(self.parameter(from).is_some_and(|it| it.constraints.contains(to)));
        };
        let Definition { home, id } = wanted.definition;
        for offered in self.supertypes(from)?.iter().filter(|it| it.definition == wanted.definition)
        {
            let pairs = offered.arguments.iter().zip(&wanted.arguments);
            let mut fits = true;
            for ((offered, wanted), (_, row)) in
                pairs.zip(self.types.module(home).generic_params(id))
            {
                fits &= match row.flags & generic_param::VARIANCE {
                    generic_param::COVARIANT => is_narrower(offered, wanted)?,
                    generic_param::CONTRAVARIANT => is_narrower(wanted, offered)?,
                    _ => offered == wanted,
                };
            }
            if fits {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether `argument` can stand for a parameter of a method that gets `arguments` as its `!!n`.
    pub fn satisfies(
        &self,
        argument: &Type<'r>,
        parameter: &Parameter<'r>,
        arguments: &[Type<'r>],
    ) -> Result<bool, Unresolved> {
        let asks = |flag| parameter.flags & flag != 0;
        let is_plain_struct = argument.is_value_type()
            && !self.types.is(argument, "System", "Nullable`1")
            || self.has_flag(argument, generic_param::VALUE_TYPE);
        let can_be_stored = match self.storage(argument) {
            Storage::Anywhere => true,
            Storage::Stack => asks(generic_param::ALLOWS_REF_STRUCT),
            Storage::Pointer | Storage::Restricted => false,
        };
        let mut fits = can_be_stored
            && (!asks(generic_param::REFERENCE_TYPE) || self.is_reference_type(argument))
            && (!asks(generic_param::VALUE_TYPE) || is_plain_struct)
            && (!asks(generic_param::DEFAULT_CONSTRUCTOR) || self.can_be_created(argument));
        for constraint in &parameter.constraints {
            let is_implied = is_plain_struct && self.types.is(constraint, "System", "ValueType");
            fits = fits
                && (is_implied
                    || self.is_a(
                        argument,
                        constraint.instantiate(&[], arguments)?.unmodified(),
                        0,
                    )?);
        }
        Ok(fits)
    }

    fn can_be_created(&self, of: &Type<'r>) -> bool {
        let flags = generic_param::DEFAULT_CONSTRUCTOR | generic_param::VALUE_TYPE;
        let has_constructor = |Instance { definition: Definition { home, id }, .. }| {
            let module = self.types.module(home);
            module.get(id).flags & type_def::ABSTRACT == 0
                && module
                    .default_constructor(id)
                    .is_some_and(|it| module.visibility(it).is_public())
        };
        of.is_value_type()
            || *of == Type::OBJECT
            || self.has_flag(of, flags)
            || Instance::of(of).is_some_and(has_constructor)
    }
}
