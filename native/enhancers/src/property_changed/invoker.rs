//! The method that a setter calls to raise the event.

use weft_model::flags::{access, field, method};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FieldId, Home, MethodId, Module, Table, Token, Unresolved, rows};
use weft_toolkit::Failure;
use weft_toolkit::types::{Instance, Method};

use super::class::{Class, location};
use super::codes;
use super::selection::COMPONENT_MODEL;
use super::uses::only;

pub(super) const HANDLER: &str = "PropertyChangedEventHandler";
pub(super) const EVENT_ARGUMENTS: &str = "PropertyChangedEventArgs";
pub(super) const ADD_HANDLER: &str = "add_PropertyChanged";

/// An invoker's parameters, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    NameAndValues,
    NameAndObjects,
    SenderAndArguments,
    Arguments,
    Name,
}

impl Form {
    pub fn takes_values(self) -> bool {
        matches!(self, Self::NameAndValues | Self::NameAndObjects)
    }

    fn of(module: &Module, signature: &MethodSig) -> Option<Self> {
        let is_arguments = |it: &TypeSig| {
            it.token().is_some_and(|it| module.is_type(it, COMPONENT_MODEL, EVENT_ARGUMENTS))
        };
        let (text, object, any) = (&TypeSig::STRING, &TypeSig::OBJECT, &TypeSig::MethodParam(0));
        match &signature.params[..] {
            _ if !signature.has_implicit_this() || signature.generic_count > 1 => None,
            [name, old, new] if [name, old, new] == [text, any, any] => Some(Self::NameAndValues),
            [name, old, new] if [name, old, new] == [text, object, object] => {
                Some(Self::NameAndObjects)
            }
            [sender, it] if sender == object && is_arguments(it) => Some(Self::SenderAndArguments),
            [it] if is_arguments(it) => Some(Self::Arguments),
            [name] if name == text => Some(Self::Name),
            _ => None,
        }
    }
}

pub(super) enum Invoker<'r> {
    Existing(Method<'r>, Form),
    Added(AddedInvoker),
}

pub(super) struct AddedInvoker {
    /// What holds the event's handlers; `None` if Weft adds the event too.
    pub handlers: Option<FieldId>,
    pub interceptor: Option<Interceptor>,
    /// The user's method that raises the event for the interceptor.
    pub inner: Option<MethodId>,
}

impl AddedInvoker {
    pub fn form(&self) -> Form {
        self.interceptor.map_or(Form::Arguments, |it| it.form)
    }
}

impl Invoker<'_> {
    pub fn form(&self) -> Form {
        match self {
            Self::Existing(_, form) => *form,
            Self::Added(added) => added.form(),
        }
    }

    /// The user's method in this module that gets the values before and after.
    pub fn taker_of_values(&self) -> Option<MethodId> {
        let method = match self {
            Self::Existing(it, _) => (it.owner.definition.home == Home::Own).then_some(it.id),
            Self::Added(added) => added.interceptor.map(|it| it.method),
        };
        method.filter(|_| self.form().takes_values())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Interceptor {
    pub method: MethodId,
    /// What it takes besides the object and the action.
    pub form: Form,
}

/// `None` if the class has no way to raise the event.
pub(super) fn find<'r>(
    class: &Class<'_, 'r>,
    gains_event: bool,
    mixins: &[Instance<'r>],
) -> Result<Option<Invoker<'r>>, Unresolved> {
    let (types, options) = (class.types, &class.project.options);
    let names = || options.invoker_names.iter().map(String::as_str);
    for part in class.lineage.iter() {
        let mut offered = named_like_invokers(class, part);
        // An explicit implementation is private, and has the name of its interface in front.
        for (owner, name) in names().filter_map(|it| it.rsplit_once('.')) {
            for interface in types.listed_interfaces(part)?.iter() {
                let (home, id) = (interface.definition.home, interface.definition.id);
                let named = methods(class, interface, name);
                offered.extend(named.filter(|_| types.module(home).dotted_name(id) == owner));
            }
        }
        if let Some(invoker) = best(class, offered)? {
            return Ok(Some(invoker));
        }
    }

    let handlers = if gains_event { None } else { handlers_field(class)? };
    if gains_event || handlers.is_some() {
        let interceptor = class.project.interceptor;
        let inner = interceptor.and_then(|_| {
            let name = format!("Inner{}", names().next()?);
            let signature = MethodSig::new_instance(TypeSig::VOID, [TypeSig::STRING]);
            let mut found = class.module.overloads(class.id, &name, class.module, &signature);
            found
                .pop()
                .filter(|it| class.module.method_sig(it.token()).is_ok_and(|it| it == signature))
        });
        return Ok(Some(Invoker::Added(AddedInvoker { handlers, interceptor, inner })));
    }

    // The event lies out of reach, as a mixin's does. An interface may still lead to it.
    let mut offered = Vec::new();
    for holder in class.lineage[..1].iter().chain(mixins) {
        for interface in types.supertypes(holder)?.iter().filter(|it| types.is_interface(it)) {
            offered.extend(names().flat_map(|name| methods(class, interface, name)));
        }
    }
    best(class, offered)
}

/// A base class has gained all that it will, so its answer is kept.
fn named_like_invokers<'r>(class: &Class<'_, 'r>, owner: &Instance<'r>) -> Vec<Method<'r>> {
    let (module, project) = (class.types.module(owner.definition.home), class.project);
    let search = || -> Vec<MethodId> {
        let is_named =
            |&id: &MethodId| project.options.is_invoker(module.string(module.get(id).name));
        module.methods(owner.definition.id).filter(is_named).collect()
    };
    let found = match owner.definition == class.lineage[0].definition {
        true => search(),
        false => project.invokers.get_or(&owner.definition, search),
    };
    found.into_iter().map(|id| Method { owner: owner.clone(), id }).collect()
}

fn methods<'r>(
    class: &Class<'_, 'r>,
    owner: &Instance<'r>,
    name: &str,
) -> impl Iterator<Item = Method<'r>> {
    let module = class.types.module(owner.definition.home);
    let named = module.members_named(owner.definition.id, Table::MethodDef, name);
    named.into_iter().filter_map(Token::id).map(|id| Method { owner: owner.clone(), id })
}

/// One that heirs can call too wins, then the best form, then the first declared.
fn best<'r>(
    class: &Class<'_, 'r>,
    offered: Vec<Method<'r>>,
) -> Result<Option<Invoker<'r>>, Unresolved> {
    let mut fitting = Vec::new();
    for method in offered {
        let module = class.types.module(method.owner.definition.home);
        let is_hidden =
            class.types.is_interface(&method.owner) && !class.access().to_instance(&method.owner);
        if let Some(form) = Form::of(module, &module.method_sig(method.id.token())?)
            && class.can_call(&method)
            && !is_hidden
        {
            let visibility = module.get(method.id).flags & access::MASK;
            fitting.push((matches!(visibility, access::PRIVATE | access::ASSEMBLY), form, method));
        }
    }
    let best =
        fitting.into_iter().min_by_key(|(is_closed, form, it)| (*is_closed, *form, it.id.row()));
    Ok(best.map(|(_, form, method)| Invoker::Existing(method, form)))
}

/// The one field of the class in which the event's `add` accessor keeps handlers: a delegate, or an F# `Event`.
fn handlers_field(class: &Class<'_, '_>) -> Result<Option<FieldId>, Unresolved> {
    let module = class.module;
    let mut explicit = module.rows_about::<rows::MethodImpl>(class.id).map(|(_, row)| row);
    let explicit = explicit.find(|row| {
        module
            .member_parts(row.declaration)
            .is_some_and(|(_, it)| module.string_is(it, ADD_HANDLER))
    });
    let accessor = match explicit {
        Some(row) => Some(class.types.resolver.resolve_method(Home::Own, row.body)?.id),
        None => module.find_method(class.id, ADD_HANDLER),
    };
    let Some(accessor) = accessor else { return Ok(None) };

    let is = |of: &TypeSig, namespace, name| {
        of.token().is_some_and(|it| module.is_type(it, namespace, name))
    };
    let holds_handlers = |&id: &FieldId| {
        let Ok(of) = module.field_type(id.token()) else { return false };
        let is_fsharp = is(&of, "Microsoft.FSharp.Control", "FSharpEvent`2");
        let handler = of.arguments().first().filter(|_| is_fsharp).unwrap_or(&of);
        module.get(id).flags & field::STATIC == 0 && is(handler, COMPONENT_MODEL, HANDLER)
    };
    let reached = class.reach(accessor)?;
    let fields = reached.iter().flat_map(|it| it.reads.iter().chain(&it.stores));
    Ok(only(fields.copied().filter(holds_handlers)))
}

pub(super) fn find_interceptor(module: &Module) -> Result<Option<Interceptor>, Failure> {
    const NAME: &str = "PropertyChangedNotificationInterceptor";
    let is_interceptor = |&id: &_| {
        let row: rows::TypeDef = module.get(id);
        module.string_is(row.name, NAME) && module.enclosing_type(id).is_none()
    };
    let Some(owner) = module.ids().find(is_interceptor) else { return Ok(None) };
    let named = module.members_named(owner, Table::MethodDef, "Intercept");
    for id in named.iter().filter_map(|it| it.id::<rows::MethodDef>()) {
        let signature = module.method_sig(id.token())?;
        let [target, action, rest @ ..] = &signature.params[..] else { continue };
        let fits = module.get(id).flags & (access::MASK | method::STATIC)
            == access::PUBLIC | method::STATIC
            && signature.generic_count == 0
            && *target == TypeSig::OBJECT
            && action.token().is_some_and(|it| module.is_type(it, "System", "Action"));
        if let Some(form @ (Form::Name | Form::NameAndObjects)) =
            Form::of(module, &MethodSig::new_instance(TypeSig::VOID, rest))
            && fits
        {
            return Ok(Some(Interceptor { method: id, form }));
        }
    }
    let error = codes::UNFIT_INTERCEPTOR.error(format!(
        "{NAME} needs a public static method Intercept(object target, Action raise, string propertyName), \
         which may also take (object before, object after). Declare it, or rename the class."
    ));
    Err(error.at(location(module, named.first().copied().unwrap_or(owner.token()))).into())
}
