//! Aspects that are written, but advise nothing or less than they seem to.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{method, type_def};
use weft_model::{
    Definition, Diagnostic, Home, MethodId, Module, Table, Token, TypeDefId, Unresolved,
};
use weft_toolkit::types::Names;

use super::advice::{Binding, Input, Kind};
use super::application::{Application, Progress};
use super::choose::Chooser;
use super::place::member_of;
use super::targets::{Target, Written};
use super::{codes, constructor, describe, location};

/// An aspect of the edited module, which is idle unless weaving gives it a method.
pub(super) struct Idle<'r> {
    application: Rc<Application<'r>>,
    /// The first abstract method that it would take.
    abstract_method: Option<MethodId>,
    /// It has `Inherit`, and stands on something that can be overridden, implemented or derived from.
    can_have_heirs: bool,
    /// Its `Members` do not take the member that it stands on.
    is_left_out: bool,
    has_unused_include: bool,
}

impl<'r> Idle<'r> {
    /// Reports the patterns that match nothing.
    pub fn new(
        module: &Module,
        chooser: &Chooser<'_, 'r>,
        application: &Rc<Application<'r>>,
        said: &mut Vec<Diagnostic>,
    ) -> Self {
        let Application { parent, include, has_own_patterns, .. } = &**application;
        let can_have_heirs = application.is_inherited() && is_open(module, *parent);
        let methods = methods_of(module, *parent);
        // Patterns and types can tell the heirs of a member from it, but `Members` cannot.
        let is_left_out = parent.table() != Some(Table::TypeDef)
            && application.members != 0
            && !methods.is_empty()
            && !application.has_patterns()
            && application.filters.is_empty()
            && !methods.iter().any(|&it| chooser.would_select(application, it));
        // An inherited aspect's patterns may be meant for other assemblies.
        for pattern in application.unmatched_patterns().filter(|_| !can_have_heirs) {
            let warning = codes::UNUSED_PATTERN.warning(format!(
                "The pattern '{pattern}' of [{}] matches no method that has code. A pattern is a whole name, such \
                 as 'Shop.Cart.Add', with * for any run of characters, such as 'Shop.*'.",
                application.aspect.name
            ));
            said.push(warning.at(location(module, *parent)));
        }
        Self {
            application: application.clone(),
            can_have_heirs,
            is_left_out,
            has_unused_include: !can_have_heirs
                && has_own_patterns[0]
                && include.unmatched().next().is_some(),
            abstract_method: methods.into_iter().find(|&it| {
                module.get(it).flags & method::ABSTRACT != 0
                    && chooser.would_select(application, it)
            }),
        }
    }

    /// Call it once all is woven.
    pub fn report(&self, module: &Module) -> Option<Diagnostic> {
        let Application { aspect, parent, .. } = &*self.application;
        let problem = self.problem(module)?;
        let message = format!("[{}] on {} {problem}.", aspect.name, describe(module, *parent));
        Some(codes::NO_EFFECT.warning(message).at(location(module, *parent)))
    }

    fn seems_meant_for_base(&self, module: &Module) -> bool {
        let application = &*self.application;
        let base = application.parent.id().map(|it: TypeDefId| module.get(it).extends);
        base.is_some_and(|it| !it.is_null() && !module.is_framework_type(it))
            && !self.can_have_heirs
            && !application.names_constructors()
            && !application.has_patterns()
            && !takes_an_argument(application)
    }

    fn problem(&self, module: &Module) -> Option<String> {
        let application = &*self.application;
        let (parent, progress) = (application.parent, application.outcome.progress.get());
        let is_class = parent.id().is_some_and(|it| !module.is_interface(it));
        if let Some(method) = self.abstract_method
            && !application.is_inherited()
        {
            return Some(format!(
                "does not advise the implementations of {}, which has no code of its own. Add Inherit = true, or \
                 mark that member [NoAspects]",
                describe(module, method.token())
            ));
        }
        if progress == Progress::Constructors && self.seems_meant_for_base(module) {
            return Some(
                "advises only constructors, since the methods that a class inherits get only the aspects of its \
                 base. Put it on the base class, override those methods, or set Members = Members.Constructors"
                    .to_owned(),
            );
        }
        if progress >= Progress::Constructors || self.has_unused_include {
            return None;
        }
        if self.can_have_heirs && !self.is_left_out {
            let may_be_for_others =
                (is_class || application.has_patterns()) && is_exported(module, parent);
            if may_be_for_others || !application.outcome.has_heirs.get() {
                return None;
            }
        }
        // One line can serve many projects, and not each has something to advise.
        let is_blanket =
            matches!(parent.table(), Some(Table::Assembly | Table::Module)) || parent.is_null();
        let reason = match progress {
            Progress::Nowhere if is_blanket => return None,
            Progress::Selected if is_blanket && application.include.is_empty() => return None,
            Progress::Nowhere if self.is_left_out && self.can_have_heirs => LEFT_OUT,
            Progress::Nowhere if !application.aspect.advises_calls => {
                no_value_to_advise(application)
            }
            Progress::Nowhere => nothing_to_advise(module, parent),
            Progress::Reached if !application.filters.is_empty() => {
                return Some(format!(
                    "has no effect, because {} leaves out every member that its other settings take. Widen that",
                    application.filters.names().collect::<Vec<_>>().join(" with ")
                ));
            }
            Progress::Reached => LEFT_OUT,
            _ => no_advice_fits(application),
        };
        Some(format!("has no effect, because {reason}"))
    }
}

const LEFT_OUT: &str = "Members, Include and Exclude leave out every method. Widen them. The methods that a class \
                        inherits get only the aspects of its base";

fn nothing_to_advise(module: &Module, parent: Token) -> &'static str {
    let has_code = methods_of(module, parent).into_iter().any(|it| module.has_body(it));
    match parent.table() {
        Some(Table::Param) => {
            "only [OnValue] advice applies to a parameter or a result. Give the aspect that, or put it on the method, \
             or on a primary constructor with [method: ...]"
        }
        Some(Table::Field) => {
            "only [OnValue] and [OnGet] advice applies to a field. Make the field a property, or give the aspect that"
        }
        Some(Table::TypeDef)
            if parent.id().is_some_and(|it| module.is_interface(it)) && !has_code =>
        {
            "the interface itself declares no member that it takes. Put it, with Inherit = true, on the interfaces \
             that declare the members, or on a base class"
        }
        Some(Table::TypeDef) if !has_code => {
            "the type has no code. Put it on the methods that are to be advised"
        }
        Some(Table::MethodDef | Table::Property | Table::Event) if !has_code => {
            "an extern member has no code to advise. Call it from a method, and put the aspect there"
        }
        _ if has_code => {
            "[NoAspects] keeps it out, or it stands in an aspect's class, whose methods take only other aspects that \
             are written on them. Remove it, or move it"
        }
        _ => "aspects apply to methods. Put it on a method, a property, an event or a type",
    }
}

fn no_value_to_advise(application: &Application<'_>) -> &'static str {
    if application.aspect.has(Kind::OnValue) {
        "[OnValue] advice needs a field, a property that can be set, or a parameter or the result of a method with \
         code, and it finds none there that [NoAspects] leaves to it. Move it, or use [OnGet] to see what is read"
    } else if application.aspect.has(Kind::OnGet) {
        "[OnGet] advice needs a field or a property that can be read. Move it, or use [OnValue]"
    } else {
        "[OnRaise] advice needs an event. Put it on one, or on a type that has one"
    }
}

fn no_advice_fits(application: &Application<'_>) -> &'static str {
    let has = |kind| application.aspect.has(kind);
    let takes_member = |input: &Input| matches!(input.binding, Binding::Member(_));
    if application.aspect.advises_values {
        "no value there fits its advice. Widen the type or the constraints of the [AdvisedValue] parameter, or remove \
         the aspect"
    } else if has(Kind::OnArgument) {
        "no incoming argument fits its [OnArgument] advice. Widen the type or the constraints of the [Argument] \
         parameter, or remove the aspect"
    } else if has(Kind::OnYield) {
        "[OnYield] advice runs only in an iterator. Return the items with 'yield return', or take them in \
         [OnSuccess] advice"
    } else if application.aspect.advice.iter().flat_map(|it| &it.inputs).any(takes_member) {
        "its advice would get a [Member] through the getter that it advises. Take the field, or remove the aspect"
    } else {
        "around advice cannot enclose a constructor, and there is no other method. Remove the aspect"
    }
}

fn takes_an_argument(application: &Application<'_>) -> bool {
    let mut inputs = application.aspect.advice.iter().flat_map(|it| &it.inputs);
    inputs.any(|it| {
        matches!(it.binding, Binding::Argument | Binding::ArgumentAt(_) | Binding::ArgumentNamed(_))
    })
}

fn methods_of(module: &Module, parent: Token) -> Vec<MethodId> {
    match parent.table() {
        Some(Table::TypeDef) => parent.id().into_iter().flat_map(|it| module.methods(it)).collect(),
        Some(Table::Property | Table::Event) => {
            module.accessors(parent).map(|(_, it)| it).collect()
        }
        _ => member_of(module, parent).id().into_iter().collect(),
    }
}

/// Whether it can be overridden, implemented or derived from.
fn is_open(module: &Module, parent: Token) -> bool {
    let is_sealed = |id: TypeDefId| module.get(id).flags & type_def::SEALED != 0;
    if let Some(class) = parent.id().filter(|&it| !module.is_interface(it)) {
        return !is_sealed(class);
    }
    methods_of(module, parent).into_iter().any(|it| {
        module.get(it).flags & (method::VIRTUAL | method::FINAL) == method::VIRTUAL
            && !is_sealed(module.declaring_type(it))
    })
}

/// Whether another assembly may see the type, or the member's type.
fn is_exported(module: &Module, parent: Token) -> bool {
    let owner = parent.id().or_else(|| Some(module.declared_member(member_of(module, parent))?.0));
    owner.is_none_or(|it| module.is_exposed(it, module.friends().next().is_some()))
}

/// A primary constructor stores its argument in a property's field, so advice on the setter never sees that value.
pub(super) fn bypassed_setters(module: &Module, targets: &[Target<'_>]) -> Vec<Diagnostic> {
    let is_on_member = |it: &Application<'_>| {
        it.home == Home::Own
            && matches!(it.parent.table(), Some(Table::Property | Table::MethodDef))
    };
    if !targets.iter().flat_map(|it| &it.applications).any(|it| is_on_member(it)) {
        return Vec::new();
    }
    let constructors = targets.iter().filter(|it| module.is_instance_constructor(it.method));
    let advised: FxHashSet<_> = constructors
        .flat_map(|target| target.applications.iter().map(|it| (target.method, &it.aspect.class)))
        .collect();
    let (mut by_type, mut said) = (FxHashMap::default(), Vec::new());
    for target in targets {
        let Some(name) = module.string(module.get(target.method).name).strip_prefix("set_") else {
            continue;
        };
        for application in &target.applications {
            let Application { aspect, parent, .. } = &**application;
            if !is_on_member(application) || !takes_an_argument(application) {
                continue;
            }
            let owner = module.declaring_type(target.method);
            let initialised = by_type
                .entry(owner)
                .or_insert_with(|| constructor::initialised_from_arguments(module, owner));
            if initialised.get(name).is_some_and(|&it| !advised.contains(&(it, &aspect.class))) {
                let warning = codes::ARGUMENT_MISSED.warning(format!(
                    "[{0}] on {1} does not see the value that the primary constructor gives {name}, since that does \
                     not call the setter. Also write [method: {0}] on the type.",
                    aspect.name,
                    describe(module, *parent)
                ));
                said.push(warning.at(location(module, target.method.token())));
            }
        }
    }
    said
}

/// An aspect on an interface leaves out the members of the interfaces that it extends.
pub(super) fn missed_base_interface<'r>(
    written: &mut Written<'_, 'r>,
    application: &Application<'r>,
) -> Result<Option<Diagnostic>, Unresolved> {
    let (types, own, parent) = (written.types, written.types.resolver.own, application.parent);
    let interface = parent.id().filter(|&it| own.is_interface(it) && is_open(own, parent));
    let Some(interface) =
        interface.filter(|_| application.is_inherited() && application.include.is_empty())
    else {
        return Ok(None);
    };
    for base in types.listed_interfaces(&types.own(interface))?.iter() {
        let Definition { home, id } = base.definition;
        let module = types.module(home);
        if module.assembly_name().is_some_and(|it| it.is_framework())
            || !is_open(module, id.token())
        {
            continue;
        }
        let on = written.in_module(home)?;
        let members =
            module.methods(id).map(Token::from).chain(module.properties(id).map(Token::from));
        let mut uses = members.chain([id.token()]).filter_map(|it| on.get(&it)).flatten();
        if !uses.any(|it| it.aspect.class == application.aspect.class) {
            let warning = codes::NO_EFFECT.warning(format!(
                "[{}] on {} does not advise the members that it inherits from {}. Put it on that interface too or, \
                 to leave those out, only on single members.",
                application.aspect.name,
                describe(own, parent),
                Names { types, host: interface }.instance(base)
            ));
            return Ok(Some(warning.at(location(own, parent))));
        }
    }
    Ok(None)
}
