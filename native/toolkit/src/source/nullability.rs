//! Whether the source lets a value be null. C# and F# record that in attributes; Visual Basic does not say.

use weft_model::attribute::Value;
use weft_model::flags::{generic_param, semantics};
use weft_model::signature::TypeSig;
use weft_model::{
    FieldId, MethodId, Module, ParamId, PropertyId, Result, Token, TypeDefId, Viewer, limits, rows,
};

const COMPILER_SERVICES: &str = "System.Runtime.CompilerServices";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nullability {
    /// It was compiled without nullable reference types.
    Oblivious,
    NotNull,
    /// Also a type parameter that can stand for a nullable type.
    Nullable,
}

/// Of the outer type of one field, property, parameter or result, with the attributes of
/// `System.Diagnostics.CodeAnalysis` taken into account.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Annotation {
    /// By the type alone: whether it has a `?`.
    pub written: Nullability,
    /// What may be put in.
    pub input: Nullability,
    /// What may come out.
    pub output: Nullability,
}

impl Annotation {
    pub fn of_field(module: &Module, field: FieldId) -> Result<Self> {
        let member = Member { module, owner: module.declaring_type(field), token: field.token() };
        Ok(member.annotation(field.token(), &module.field_type(field.token())?))
    }

    /// `sequence` counts parameters from one; zero is the result.
    pub fn of_parameter(module: &Module, method: MethodId, sequence: u16) -> Result<Self> {
        let signature = module.method_sig(method.token())?;
        let of = usize::from(sequence).checked_sub(1).and_then(|it| signature.params.get(it));
        let row = module.params(method).find(|&id| module.get(id).sequence == sequence);
        Ok(Self::of_row(module, method, row.unwrap_or_default(), of.unwrap_or(&signature.result)))
    }

    /// The same for a caller that has the parameter's type and its row, which is null if there is none.
    pub fn of_row(module: &Module, method: MethodId, row: ParamId, declared: &TypeSig) -> Self {
        Member::of_method(module, method).annotation(row.token(), declared)
    }

    /// Compilers put a property's annotations on its accessors too. Where one is missing, the other speaks for it.
    pub fn of_property(module: &Module, property: PropertyId) -> Result<Self> {
        let of_getter = module
            .accessor(property, semantics::GETTER)
            .map(|it| Self::of_parameter(module, it, 0));
        let of_setter = module
            .accessor(property, semantics::SETTER)
            .map(|it| Self::of_parameter(module, it, module.call_shape(it.token())?.params as u16));
        let (of_getter, of_setter) = (of_getter.transpose()?, of_setter.transpose()?);
        Ok(Self {
            written: of_getter.or(of_setter).map_or(Nullability::Oblivious, |it| it.written),
            input: of_setter.or(of_getter).map_or(Nullability::Oblivious, |it| it.input),
            output: of_getter.or(of_setter).map_or(Nullability::Oblivious, |it| it.output),
        })
    }
}

impl Nullability {
    /// Of the `T` in the `Task<T>` or `ValueTask<T>` that a method returns, where that is no value type. `row` is
    /// that of the method's result.
    pub fn of_task_result(module: &Module, method: MethodId, row: ParamId, of: &TypeSig) -> Self {
        let member = Member::of_method(module, method);
        match member.written_at(row.token(), 1) {
            Self::NotNull => member.of_type_parameter(of, 0),
            other => other,
        }
    }
}

/// A field or a method.
#[derive(Clone, Copy)]
struct Member<'m> {
    module: &'m Module,
    owner: TypeDefId,
    token: Token,
}

impl<'m> Member<'m> {
    fn of_method(module: &'m Module, method: MethodId) -> Self {
        Self { module, owner: module.declaring_type(method), token: method.token() }
    }

    fn annotation(self, row: Token, declared: &TypeSig) -> Annotation {
        use Nullability::NotNull;
        let of = match declared.unmodified() {
            TypeSig::ByRef(inner) => inner.unmodified(),
            other => other,
        };
        let is_wrapper =
            of.token().is_some_and(|it| self.module.is_type(it, "System", "Nullable`1"));
        let is_struct_parameter =
            self.parameter(of).is_some_and(|(_, it)| it.flags & generic_param::VALUE_TYPE != 0);
        let written = match of.is_value_type() || is_struct_parameter {
            true if is_wrapper => Nullability::Nullable,
            true => return Annotation { written: NotNull, input: NotNull, output: NotNull },
            false => self.written(row),
        };
        let declared = if written == NotNull { self.of_type_parameter(of, 0) } else { written };
        let has = |name| {
            self.module.find_attribute(row, "System.Diagnostics.CodeAnalysis", name).is_some()
        };
        let choose = |is_not_null, is_nullable| match (is_not_null, is_nullable) {
            (true, _) => Nullability::NotNull,
            (_, true) => Nullability::Nullable,
            _ => declared,
        };
        Annotation {
            written,
            input: choose(has("DisallowNullAttribute"), has("AllowNullAttribute")),
            output: choose(
                has("NotNullAttribute"),
                has("MaybeNullAttribute") || has("MaybeNullWhenAttribute"),
            ),
        }
    }

    /// A `T` is not null if one of its constraints says so. Any other type without `?` never is.
    fn of_type_parameter(self, of: &TypeSig, depth: u32) -> Nullability {
        let Some((id, row)) = self.parameter(of).filter(|_| depth < limits::SIGNATURE_NESTING)
        else {
            return Nullability::NotNull;
        };
        let scope = Self { token: row.owner, ..self };
        let own = scope.written(id.token());
        let mut constraints = self.module.rows_about::<rows::GenericParamConstraint>(id).peekable();
        if row.flags & generic_param::VALUE_TYPE != 0 || own == Nullability::NotNull {
            return Nullability::NotNull;
        } else if constraints.peek().is_none() {
            return own;
        }
        let mut weakest = Nullability::Nullable;
        for (id, row) in constraints {
            match (scope.written(id.token()), self.module.type_of(row.constraint)) {
                (Nullability::NotNull, Ok(bound)) if self.parameter(&bound).is_some() => {
                    return scope.of_type_parameter(&bound, depth + 1);
                }
                (Nullability::NotNull, _) => return Nullability::NotNull,
                (Nullability::Oblivious, _) => weakest = Nullability::Oblivious,
                (Nullability::Nullable, _) => {}
            }
        }
        weakest
    }

    fn parameter(self, of: &TypeSig) -> Option<(weft_model::GenericParamId, rows::GenericParam)> {
        self.module.type_parameter(self.token, of)
    }

    fn written(self, row: Token) -> Nullability {
        self.written_at(row, 0)
    }

    /// What the row's own attribute says, or else the nearest context. `part` counts the types as they are spelt.
    fn written_at(self, row: Token, part: usize) -> Nullability {
        let module = self.module;
        let own = module.find_attribute(row, COMPILER_SERVICES, "NullableAttribute");
        let mut scopes = [self.token].into_iter().chain(module.nesting(self.owner));
        let attribute = own.or_else(|| {
            scopes.find_map(|it| {
                module.find_attribute(it, COMPILER_SERVICES, "NullableContextAttribute")
            })
        });
        let arguments = attribute
            .filter(|_| !self.is_left_out())
            .and_then(|it| module.plain_arguments(it).ok());
        let flag = match arguments.as_ref().and_then(|it| it.fixed.first()) {
            Some(Value::Vector(Some(flags))) => flags.get(part),
            other => other,
        };
        match flag.and_then(Value::as_integer) {
            Some(1) => Nullability::NotNull,
            Some(2) => Nullability::Nullable,
            _ => Nullability::Oblivious,
        }
    }

    /// With the feature `nullablePublicOnly`, a context is there for the members that other assemblies see.
    fn is_left_out(self) -> bool {
        let module = self.module;
        let marker = module.find_attribute(
            weft_model::ModuleId::new(1),
            COMPILER_SERVICES,
            "NullablePublicOnlyAttribute",
        );
        marker.and_then(|it| module.plain_arguments(it).ok()).is_some_and(|arguments| {
            let sees_internals = arguments.first_integer() == Some(1);
            let viewer = Viewer { is_inside: false, is_derived: true, sees_internals };
            !(module.is_exposed(self.owner, sees_internals)
                && module.visibility(self.token).admits(viewer))
        })
    }
}
