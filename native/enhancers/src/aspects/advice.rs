//! One method of an aspect: when it runs, and what its parameters ask for.

use std::cell::OnceCell;

use weft_model::attribute::Value;
use weft_model::flags::{method, param};
use weft_model::{Definition, MethodId, Module, ParamId, Token, Unresolved, rows};
use weft_toolkit::source::{Annotation, Nullability};
use weft_toolkit::types::{Instance, MethodDefinition, Parameter, Signature, Type, Types};
use weft_toolkit::wrap::Point;

use super::literal::Literal;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    OnEntry,
    OnArgument,
    OnSuccess,
    OnException,
    OnYield,
    OnExit,
    Around,
    OnValue,
    OnGet,
    OnRaise,
}

impl Kind {
    const ALL: [Self; 10] = [
        Self::OnEntry,
        Self::OnArgument,
        Self::OnSuccess,
        Self::OnException,
        Self::OnYield,
        Self::OnExit,
        Self::Around,
        Self::OnValue,
        Self::OnGet,
        Self::OnRaise,
    ];

    /// The kinds that a method's attributes name.
    pub fn all_of(module: &Module, method: Token) -> impl Iterator<Item = Self> {
        module.attributes(method).filter_map(|attribute| {
            Self::named(weft_attribute_name(module, module.attribute_type(attribute))?)
        })
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| format!("{kind:?}") == name)
    }

    pub fn is_about_values(self) -> bool {
        matches!(self, Self::OnValue | Self::OnGet)
    }

    /// `None` also where that depends on the value.
    pub fn point(self) -> Option<Point> {
        match self {
            Self::OnEntry | Self::OnArgument | Self::OnRaise => Some(Point::Entry),
            Self::OnSuccess => Some(Point::Success),
            Self::OnException => Some(Point::Exception),
            Self::OnYield => Some(Point::Yield),
            Self::OnExit => Some(Point::Exit),
            Self::Around | Self::OnValue | Self::OnGet => None,
        }
    }
}

pub(super) const BINDINGS: [&str; 15] = [
    "AdvisedValue",
    "AdvisedName",
    "AdvisedAttribute",
    "AdvisedNullable",
    "AspectService",
    "MethodName",
    "Method",
    "This",
    "Member",
    "Argument",
    "ArgumentName",
    "Arguments",
    "Result",
    "Thrown",
    "State",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Binding {
    MethodName,
    Method,
    This,
    Member(Option<String>),
    /// By type or, in `[OnArgument]`, each in turn.
    Argument,
    ArgumentNamed(String),
    ArgumentAt(i64),
    ArgumentName,
    Arguments,
    Result,
    Thrown,
    State,
    Value,
    Name,
    Attribute,
    Nullable,
    Service,
    /// No attribute, which is right only for the call that around advice takes.
    Unmarked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Passing {
    Value,
    In,
    /// `ref` or `out`.
    Ref,
}

pub(super) struct Input<'r> {
    pub name: String,
    pub binding: Binding,
    /// Without `ref`. Its `!!n` are the advice's own.
    pub of: Type<'r>,
    pub passing: Passing,
    /// What it gets where the binding has no match.
    pub default: Option<Literal<'r>>,
    /// It has a default value, or a nullable annotation.
    pub is_optional: bool,
}

/// What the `TCall` of around advice must implement.
pub(super) struct CallParameter<'r> {
    pub input: usize,
    pub number: u32,
    pub is_async: bool,
    /// The second argument of `IAsyncCall<T, TValueTask>`, if that is the interface.
    pub value_task: Option<Type<'r>>,
    /// The `T` of `ICall<T>`.
    pub result: Type<'r>,
}

pub(super) struct Advice<'r> {
    pub kind: Kind,
    pub name: String,
    pub owner: Instance<'r>,
    pub method: MethodDefinition<'r>,
    pub is_static: bool,
    pub signature: Signature<'r>,
    pub type_parameters: Vec<Parameter<'r>>,
    pub inputs: Vec<Input<'r>>,
    pub call: Option<CallParameter<'r>>,
    /// How the edited module calls it.
    pub token: OnceCell<Token>,
    /// Its copy that takes the aspect's fields as [constants](super::constants), if it can have one.
    pub taking_constants: OnceCell<Option<MethodId>>,
}

impl<'r> Advice<'r> {
    pub fn read(
        types: Types<'_, 'r>,
        owner: &Instance<'r>,
        method: MethodDefinition<'r>,
        kind: Kind,
    ) -> Result<Self, Unresolved> {
        let module = types.module(method.home);
        let signature = types.member_in(owner, method.id.token())?;
        let type_parameters = types.parameters_in(owner, method.id.token())?;
        let mut inputs = Vec::new();
        for (sequence, declared) in (1..).zip(&signature.params) {
            let id = module.params(method.id).find(|&id| module.get(id).sequence == sequence);
            inputs.push(Input::read(
                types,
                Definition { home: method.home, id: id.unwrap_or_default() },
                declared,
            )?);
        }
        let call = inputs.iter().enumerate().find_map(|(index, input)| {
            let (Binding::Unmarked, &Type::MethodParam(number)) = (&input.binding, &input.of)
            else {
                return None;
            };
            type_parameters.get(number as usize)?.constraints.iter().find_map(|constraint| {
                let is_async = ["IAsyncCall`1", "IAsyncCall`2"]
                    .iter()
                    .any(|it| types.is(constraint, "Weft", it));
                let result = constraint.arguments().first()?.clone();
                (is_async || types.is(constraint, "Weft", "ICall`1")).then_some(CallParameter {
                    input: index,
                    number,
                    is_async,
                    value_task: constraint.arguments().get(1).cloned(),
                    result,
                })
            })
        });
        let row = module.get(method.id);
        Ok(Self {
            kind,
            name: module.string(row.name).to_owned(),
            owner: owner.clone(),
            method,
            is_static: row.flags & method::STATIC != 0,
            signature,
            type_parameters,
            inputs,
            call: call.filter(|_| kind == Kind::Around),
            token: OnceCell::new(),
            taking_constants: OnceCell::new(),
        })
    }

    pub fn is_uniform(&self) -> bool {
        use Binding::{Method, MethodName, Service, State, Thrown};
        self.kind.point().is_some()
            && !matches!(self.kind, Kind::OnArgument | Kind::OnRaise)
            && self.type_parameters.is_empty()
            && self
                .inputs
                .iter()
                .all(|it| matches!(it.binding, MethodName | Method | Thrown | State | Service))
    }

    /// Only around advice returns a struct that is not the call's result.
    pub fn returns_value_task(&self) -> bool {
        self.call.as_ref().is_some_and(|it| it.is_async)
            && self.signature.result.unmodified().is_value_type()
    }

    /// The parameter that takes the current argument or value.
    pub fn subject(&self) -> Option<&Input<'r>> {
        self.input(if self.kind == Kind::OnArgument { &Binding::Argument } else { &Binding::Value })
    }

    pub fn input(&self, binding: &Binding) -> Option<&Input<'r>> {
        self.inputs.iter().find(|input| input.binding == *binding)
    }
}

impl<'r> Input<'r> {
    fn read(
        types: Types<'_, 'r>,
        parameter: Definition<'r, rows::Param>,
        declared: &Type<'r>,
    ) -> Result<Self, Unresolved> {
        let (module, id) = (types.module(parameter.home), parameter.id);
        let (of, passing) = passing(module, id, declared);
        let mut binding = Binding::Unmarked;
        for attribute in module.attributes(id) {
            let Some(name) = weft_attribute_name(module, module.attribute_type(attribute)) else {
                continue;
            };
            let arguments = types.resolver.attribute_arguments(parameter.home, attribute)?;
            let text = arguments.fixed.first().and_then(Value::as_str).map(str::to_owned);
            let position = arguments.fixed.first().and_then(Value::as_integer);
            binding = match name {
                "MethodName" => Binding::MethodName,
                "Method" => Binding::Method,
                "This" => Binding::This,
                "Member" => Binding::Member(text),
                "Argument" => text
                    .map(Binding::ArgumentNamed)
                    .or(position.map(Binding::ArgumentAt))
                    .unwrap_or(Binding::Argument),
                "ArgumentName" => Binding::ArgumentName,
                "Arguments" => Binding::Arguments,
                "Result" => Binding::Result,
                "Thrown" => Binding::Thrown,
                "State" => Binding::State,
                "AdvisedValue" => Binding::Value,
                "AdvisedName" => Binding::Name,
                "AdvisedAttribute" => Binding::Attribute,
                "AdvisedNullable" => Binding::Nullable,
                "AspectService" => Binding::Service,
                _ => continue,
            };
        }
        let constant = module.row_about::<rows::Constant>(id);
        let default = constant.and_then(|row| {
            Literal::of_constant(module.blob(row.value), row.element_type as u8, &of)
        });
        let annotation =
            Annotation::of_parameter(module, module.owner(id), module.get(id).sequence);
        Ok(Self {
            name: module.string(module.get(id).name).to_owned(),
            binding,
            of,
            passing,
            is_optional: default.is_some()
                || annotation.is_ok_and(|it| it.written == Nullability::Nullable),
            default,
        })
    }
}

/// The names, without `Attribute`, of the bindings on a parameter.
pub(super) fn bindings_on(module: &Module, parameter: ParamId) -> impl Iterator<Item = &str> {
    let names = module.attributes(parameter);
    names
        .filter_map(|it| weft_attribute_name(module, module.attribute_type(it)))
        .filter(|name| BINDINGS.contains(name))
}

/// A parameter's type without `ref`, and how it is passed.
pub(super) fn passing<'r>(
    module: &Module,
    parameter: ParamId,
    declared: &Type<'r>,
) -> (Type<'r>, Passing) {
    let Type::ByRef(of) = declared.unmodified() else {
        return (declared.unmodified().clone(), Passing::Value);
    };
    let is_marked =
        |name| module.find_attribute(parameter, "System.Runtime.CompilerServices", name).is_some();
    let is_read_only = !parameter.token().is_null()
        && (module.get(parameter).flags & (param::IN | param::OUT) == param::IN
            || is_marked("IsReadOnlyAttribute"));
    (of.unmodified().clone(), if is_read_only { Passing::In } else { Passing::Ref })
}

/// `This` for `Weft.ThisAttribute`.
pub(super) fn weft_attribute_name(module: &Module, of: Token) -> Option<&str> {
    let (namespace, name) = module.type_name_parts(of)?;
    module.string(name).strip_suffix("Attribute").filter(|_| module.string_is(namespace, "Weft"))
}
