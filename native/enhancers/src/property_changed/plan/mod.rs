//! Decides what a class gains and what each of its setters will do.

mod setter;

use rustc_hash::FxHashSet;
use weft_model::flags::{semantics, type_def};
use weft_model::signature::TypeSig;
use weft_model::{Diagnostic, Home, MethodId, Token, TypeDefId, Unresolved, rows};
use weft_toolkit::Failure;
use weft_toolkit::types::{Instance, Method, Types};

pub(super) use self::setter::{Notice, Reader, Setter, Value, names_field};
use super::class::{Class, Project, location};
use super::dependents::Dependents;
use super::invoker::{self, Invoker};
use super::marks::{ADD_INTERFACE, NAMESPACE};
use super::{codes, hooks, properties, selection};

#[derive(Default)]
pub(super) struct Plan<'r> {
    pub adds_event: bool,
    pub invoker: Option<Invoker<'r>>,
    /// The setter of `IsChanged`.
    pub flag: Option<Method<'r>>,
    pub setters: Vec<Setter<'r>>,
    /// The user's methods in this module whose last two parameters get the values before and after.
    pub takers_of_values: Vec<MethodId>,
}

impl Plan<'_> {
    pub fn adds_members(&self) -> bool {
        self.adds_event || matches!(self.invoker, Some(Invoker::Added(_)))
    }
}

/// `None` if the class stays as it is.
pub(super) fn make<'r>(
    types: Types<'_, 'r>,
    project: &Project<'r>,
    id: TypeDefId,
    said: &mut Vec<Diagnostic>,
) -> Result<Option<Plan<'r>>, Failure> {
    let planned = Class::new(types, project, id).and_then(|class| {
        let plan = plan(&class)?;
        said.append(&mut class.said.borrow_mut());
        Ok(plan)
    });
    let module = types.resolver.own;
    match planned {
        Ok(plan) => Ok(plan),
        Err(Unresolved::Malformed(error)) => Err(error.into()),
        Err(cause) => {
            let mark = project.marks.on(id);
            let has_setter =
                module.properties(id).any(|it| module.accessor(it, semantics::SETTER).is_some());
            if mark.adds_interface || has_setter && !mark.does_not_notify {
                let warning = codes::UNRESOLVED.warning(format!(
                    "{} stays as it is, because {cause}. Add the reference to the project, or on the command \
                     line with -r; or mark the class [DoNotNotify].",
                    module.dotted_name(id)
                ));
                said.push(warning.at(location(module, id.token())));
            }
            Ok(None)
        }
    }
}

fn plan<'r>(class: &Class<'_, 'r>) -> Result<Option<Plan<'r>>, Unresolved> {
    let (types, marks, own) = (class.types, &class.project.marks, &class.lineage[0]);
    let mut adds_event =
        marks.on(class.id).adds_interface && !selection::has_interface(types, own.definition)?;
    if let (true, Some(base)) = (adds_event, class.lineage.get(1)) {
        adds_event = !selection::notifies(types, marks, base.definition)?;
    }
    if adds_event && !can_take_event(class) {
        return Ok(None);
    }
    let mut plan = Plan { adds_event, ..Plan::default() };
    if selection::is_excluded(class)? || class.module.is_reference_assembly() {
        return Ok(Some(plan));
    }

    let mixins = selection::mixins(types, own)?;
    let mut notifies = false;
    for holder in [own].into_iter().chain(&mixins) {
        notifies |= selection::notifies(types, marks, holder.definition)?;
    }
    if !notifies && unenhanced_base(class).is_none() {
        warn_of_idle_attributes(class, |_| {
            Some("the class does not implement INotifyPropertyChanged. Add the interface")
        });
        return Ok(None);
    }

    let properties = properties::read(class)?;
    // A ref struct cannot be the sender.
    if notifies && !class.module.has_compiler_attribute(class.id, "IsByRefLikeAttribute") {
        plan.invoker = invoker::find(class, adds_event, &mixins)?;
    }
    let Some(invoker) = &plan.invoker else {
        if let Some(first) = properties.iter().find(|it| it.notifying_setter(class).is_some()) {
            class.report(first.id, lacks_invoker(class, &mixins));
        }
        return Ok(Some(plan));
    };

    let named = hooks::Named::find(class);
    let hooks =
        properties.iter().map(|it| hooks::of(class, &named, it)).collect::<Result<_, _>>()?;
    let dependents = Dependents::find(class, &properties)?;
    let mut planner = setter::Planner {
        class,
        invoker,
        properties: &properties,
        dependents,
        hooks,
        called_hooks: FxHashSet::default(),
    };
    plan.setters = planner.setters()?;
    hooks::warn_of_idle(class, &named, &planner.called_hooks)?;
    warn_of_idle_attributes(class, |member| {
        let is_field = member.id::<rows::Field>().is_some();
        is_field.then_some("it stands on a field. Move it to the property")
    });
    let hooks = planner.hooks.iter().flatten().filter(|it| it.arguments != hooks::Arguments::None);
    plan.takers_of_values = hooks.map(|it| it.method).chain(invoker.taker_of_values()).collect();
    plan.flag = find_flag(class)?;
    Ok(Some(plan))
}

fn can_take_event(class: &Class<'_, '_>) -> bool {
    const STATIC: u32 = type_def::ABSTRACT | type_def::SEALED;
    let (module, id) = (class.module, class.id);
    let flags = module.get(id).flags;
    let fault = if flags & STATIC == STATIC {
        "a static class has no instances. Remove `static`"
    } else if flags & (type_def::EXPLICIT_LAYOUT | type_def::IMPORT) != 0
        || module.is_value_type(id)
    {
        "its fixed layout has no place for the event. Implement the interface yourself"
    } else if module.find_method(id, invoker::ADD_HANDLER).is_some()
        || module.find_field(id, "PropertyChanged").is_some()
    {
        "it has a member PropertyChanged already. Remove that, or list the interface on the class"
    } else {
        return true;
    };
    let message = format!(
        "{} cannot get INotifyPropertyChanged from [AddINotifyPropertyChangedInterface]: {fault}.",
        class.name()
    );
    class.report(id, codes::UNFIT_CLASS.error(message));
    false
}

/// A base in another assembly that still has the attribute. Fody leaves reference assemblies so.
fn unenhanced_base(class: &Class<'_, '_>) -> Option<String> {
    let bases = class.lineage.iter().map(|it| it.definition).filter(|it| it.home != Home::Own);
    bases.map(|it| (class.types.module(it.home), it.id)).find_map(|(module, id)| {
        module.find_attribute(id, NAMESPACE, ADD_INTERFACE).map(|_| module.dotted_name(id))
    })
}

fn lacks_invoker<'r>(class: &Class<'_, 'r>, mixins: &[Instance<'r>]) -> Diagnostic {
    let name = &class.project.options.invoker_names[0];
    let fault = if let Some(base) = unenhanced_base(class) {
        format!(
            "its base class {base} has not been enhanced. Reference Weft.PropertyChanged in that project too"
        )
    } else if mixins.is_empty() {
        format!(
            "it has no invoker that it can call, and no field with the event's handlers. Give it or its base class a method \
             {name}(string) that raises the event, or name the existing one in the setting EventInvokerNames"
        )
    } else {
        format!(
            "a mixin holds its event. Declare a method {name}(string) that raises it in an interface of the mixin"
        )
    };
    codes::NO_INVOKER.warning(format!(
        "The setters of {} do not notify, because {fault}. [DoNotNotify] on the class silences this.",
        class.name()
    ))
}

fn warn_of_idle_attributes(class: &Class<'_, '_>, fault: impl Fn(Token) -> Option<&'static str>) {
    let module = class.module;
    let fields = module.fields(class.id).map(Token::from);
    for member in module.properties(class.id).map(Token::from).chain(fields) {
        if let Some(attribute) = class.project.marks.on(member).request()
            && let Some(fault) = fault(member)
            && let Some((_, name)) = module.declared_member(member)
        {
            let message = format!(
                "[{attribute}] on {}.{} has no effect, because {fault}, or remove the attribute.",
                class.name(),
                module.string(name)
            );
            class.warn(codes::IDLE_ATTRIBUTE, member, &message);
        }
    }
}

/// The public setter of the nearest `bool IsChanged`.
fn find_flag<'r>(class: &Class<'_, 'r>) -> Result<Option<Method<'r>>, Unresolved> {
    for owner in class.lineage.iter().filter(|_| class.project.options.sets_is_changed) {
        let module = class.types.module(owner.definition.home);
        let Some(property) = module.find_property(owner.definition.id, setter::FLAG) else {
            continue;
        };
        let setter = module.accessor(property, semantics::SETTER);
        let Some(id) = setter.filter(|&it| module.visibility(it).is_public()) else { continue };
        if !module.is_static(id) && module.method_sig(id.token())?.params == [TypeSig::BOOLEAN] {
            return Ok(Some(Method { owner: owner.clone(), id }));
        }
        if *owner == class.lineage[0] {
            let message = format!(
                "{}.IsChanged is not set when other properties change. Make it an instance property of the \
                 type bool, or rename it.",
                class.name()
            );
            class.warn(codes::UNFIT_FLAG, property, &message);
        }
    }
    Ok(None)
}
