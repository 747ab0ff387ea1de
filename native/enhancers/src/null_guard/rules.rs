//! Which values may be null, in each mode.

use std::fmt;

use weft_model::flags::generic_param;
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Home, Module, Resolver, rows};
use weft_toolkit::source::{Annotation, Nullability, is_fsharp};

use super::explicit::Marks;
use super::member::{Member, Value, has_any, referent};

const FSHARP: &str = "Microsoft.FSharp.Core";
/// `CompilationRepresentationFlags.UseNullAsTrueValue`
const NULL_IS_A_CASE: i64 = 8;
const ALLOW_NULL: [&str; 2] = ["AllowNullAttribute", "CanBeNullAttribute"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Nullable,
    Explicit,
    Implicit,
    /// Implicit for want of a sign of another mode. The compiler may then still have recorded a `?` on single members.
    ImplicitByDefault,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nullable => "nullable",
            Self::Explicit => "explicit",
            Self::Implicit | Self::ImplicitByDefault => "implicit",
        })
    }
}

impl Mode {
    pub fn detect(module: &Module) -> Self {
        let has_context = |id| module.has_compiler_attribute(id, "NullableContextAttribute");
        if module.ids::<rows::TypeDef>().any(has_context) {
            return Self::Nullable;
        }
        let says_not_null = |row| has_any(module, row, &["NotNullAttribute"]);
        let mut rows = (module.ids::<rows::MethodDef>().map(|id| id.token()))
            .chain(module.ids::<rows::Param>().map(|id| id.token()))
            .chain(module.ids::<rows::Property>().map(|id| id.token()));
        if module.find_assembly_ref("JetBrains.Annotations").is_some() && rows.any(says_not_null) {
            return Self::Explicit;
        }
        Self::ImplicitByDefault
    }

    /// `marks` are asked only in explicit mode.
    pub fn forbids_null(self, member: &Member<'_>, marks: &Marks, value: Value) -> bool {
        // Only nullable mode checks a `ref` on its way out.
        if let Value::Output(position) = value
            && self != Self::Nullable
            && !member.is_out(position)
        {
            return false;
        }
        match self {
            Self::Nullable => {
                annotated(member, value) == Nullability::NotNull && !has_own_mark(member, value)
            }
            Self::Explicit if member.property_of(value).is_some() => {
                marks.forbid_null(member, value)
                    && !has_any(member.module, member.row(value), &ALLOW_NULL)
            }
            Self::Explicit => marks.forbid_null(member, value),
            Self::Implicit => !is_marked_nullable(member, value),
            Self::ImplicitByDefault => {
                !is_marked_nullable(member, value)
                    && annotated(member, value) != Nullability::Nullable
            }
        }
    }
}

fn annotated(member: &Member<'_>, value: Value) -> Nullability {
    let (module, method) = (member.module, member.method);
    let (row, of) = (member.row(value), member.declared_type(value));
    let says_maybe_null = || {
        module
            .find_attribute(row, "NullGuard.CodeAnalysis", "MaybeNullTaskResultAttribute")
            .is_some()
    };
    match value {
        Value::Argument(_) => Annotation::of_row(module, method, row, of).input,
        Value::Output(_) | Value::Result => Annotation::of_row(module, method, row, of).output,
        Value::Awaited if says_maybe_null() => Nullability::Nullable,
        Value::Awaited => Nullability::of_task_result(module, method, row, of),
    }
}

/// NullGuard's own `[AllowNull]`, which unlike the framework's also speaks of what comes out.
fn has_own_mark(member: &Member<'_>, value: Value) -> bool {
    let property = member.property_of(value).map(|id| id.token());
    let mut rows = [member.row(value).token()].into_iter().chain(property);
    rows.any(|row| member.module.find_attribute(row, "NullGuard", "AllowNullAttribute").is_some())
}

fn is_marked_nullable(member: &Member<'_>, value: Value) -> bool {
    // ReSharper's annotations of a result stand on the method.
    let on_method: &[&str] = match value {
        Value::Result => &["CanBeNullAttribute"],
        Value::Awaited => &["CanBeNullAttribute", "ItemCanBeNullAttribute"],
        Value::Argument(_) | Value::Output(_) => &[],
    };
    let module = member.module;
    has_any(module, member.row(value), &ALLOW_NULL)
        || has_any(module, member.method, on_method)
        || member.property_of(value).is_some_and(|it| has_any(module, it, &ALLOW_NULL))
}

/// Tells the types in which null means "no value".
pub(super) struct NullableTypes<'m, 'r> {
    resolver: Resolver<'m, 'r>,
    uses_fsharp: bool,
    is_fsharp: bool,
}

impl<'m, 'r: 'm> NullableTypes<'m, 'r> {
    pub fn new(resolver: Resolver<'m, 'r>) -> Self {
        let module = resolver.own;
        let is_fsharp = is_fsharp(module);
        let uses_fsharp = is_fsharp || module.find_assembly_ref("FSharp.Core").is_some();
        Self { resolver, uses_fsharp, is_fsharp }
    }

    pub fn include(&self, member: &Member<'_>, value: Value) -> bool {
        let declared = referent(member.declared_type(value));
        match declared {
            TypeSig::Primitive(it) => matches!(it, Primitive::String | Primitive::Object),
            TypeSig::Vector(_) | TypeSig::Array(..) => true,
            TypeSig::Class(_) | TypeSig::Instance { is_value_type: false, .. } => {
                !self.uses_fsharp || !self.has_null_case(declared)
            }
            // In F#, it can stand for `unit` or an option.
            _ if self.is_fsharp => false,
            _ => (member.module.type_parameter(member.method, declared))
                .is_some_and(|(_, row)| row.flags & generic_param::VALUE_TYPE == 0),
        }
    }

    /// F# stores `()`, `None` and the like as null.
    fn has_null_case(&self, of: &TypeSig) -> bool {
        let token = of.token().unwrap_or_default();
        let is_any =
            |names: [&str; 2]| names.iter().any(|it| self.resolver.own.is_type(token, FSHARP, it));
        is_any(["Unit", "FSharpOption`1"])
            || self.resolver.resolve_type(Home::Own, token).is_ok_and(|definition| {
                let module = self.resolver.module(definition.home);
                module
                    .find_attribute(definition.id, FSHARP, "CompilationRepresentationAttribute")
                    .and_then(|it| module.plain_arguments(it).ok()?.first_integer())
                    .is_some_and(|flags| flags & NULL_IS_A_CASE != 0)
            })
    }
}
