//! What one setter compares, calls and raises.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use weft_model::flags::semantics;
use weft_model::il::{Op, Operand};
use weft_model::{FieldId, Home, MethodId, Module, Token, Unresolved, UserString};
use weft_toolkit::types::{Method, Scope, Storage, Type};

use crate::property_changed::class::{Class, Project, is_override};
use crate::property_changed::codes;
use crate::property_changed::dependents::{Dependent, Dependents};
use crate::property_changed::equality::{self, Comparison};
use crate::property_changed::hooks::{Arguments, Hook};
use crate::property_changed::invoker::{EVENT_ARGUMENTS, Invoker};
use crate::property_changed::properties::Property;
use crate::property_changed::selection::{self, COMPONENT_MODEL};

pub(super) const FLAG: &str = "IsChanged";

type Result<T> = std::result::Result<T, Unresolved>;

pub struct Setter<'r> {
    pub method: MethodId,
    pub field: Option<FieldId>,
    /// The old value and how to compare the new one with it; `None` if an equal value notifies too.
    pub check: Option<(Value<'r>, Arc<Comparison<'r>>)>,
    pub sets_flag: bool,
    /// The dependents, and last the property itself.
    pub notices: Vec<Notice<'r>>,
}

/// What happens for one property that has changed.
pub struct Notice<'r> {
    pub name: String,
    pub hooks: Vec<Hook>,
    /// False where the setter's own code does that.
    pub is_raised: bool,
    /// `None` if neither a hook nor the invoker has a use for it.
    pub value: Option<Value<'r>>,
}

pub struct Value<'r> {
    pub of: Type<'r>,
    pub reader: Reader<'r>,
    /// False for a span or a pointer, in whose place null is passed.
    pub is_boxable: bool,
}

pub enum Reader<'r> {
    Field(FieldId),
    Getter {
        method: Method<'r>,
        returns_reference: bool,
    },
    /// The property cannot be read, so its type's default stands in.
    Default,
}

pub(super) struct Planner<'a, 'm, 'r> {
    pub class: &'a Class<'m, 'r>,
    pub invoker: &'a Invoker<'r>,
    pub properties: &'a [Property<'m>],
    pub dependents: Dependents,
    /// In the order of `properties`.
    pub hooks: Vec<Vec<Hook>>,
    pub called_hooks: FxHashSet<MethodId>,
}

impl<'m, 'r: 'm> Planner<'_, 'm, 'r> {
    pub fn setters(&mut self) -> Result<Vec<Setter<'r>>> {
        let (class, mut setters) = (self.class, Vec::new());
        for (place, property) in self.properties.iter().enumerate() {
            if let Some(method) = property.notifying_setter(class) {
                setters.extend(self.setter(&Scope::new(class.types, method)?, place, method)?);
            } else if !property.mark.also_notifies.is_empty() {
                let message = format!(
                    "[AlsoNotifyFor] on {}.{} has no effect, because that has no setter that notifies. Put \
                     [DependsOn] on the other property, or remove the attribute.",
                    class.name(),
                    property.name
                );
                class.warn(codes::IDLE_ATTRIBUTE, property.id, &message);
            }
        }
        Ok(setters)
    }

    fn setter(
        &mut self,
        scope: &Scope<'m, 'r>,
        place: usize,
        method: MethodId,
    ) -> Result<Option<Setter<'r>>> {
        let (class, property) = (self.class, &self.properties[place]);
        let base_notifies = calls_notifying_base(class, method)?;
        if property.field.is_none() && property.getter.is_none() {
            if !base_notifies {
                let message = format!(
                    "{}.{} does not notify, because it has neither a getter nor a field with its value. Add a \
                     getter, or [DoNotNotify].",
                    class.name(),
                    property.name
                );
                class.warn(codes::NO_OLD_VALUE, property.id, &message);
            }
            return Ok(None);
        }

        let (announced, uses) = (announced_names(class, method)?, class.uses(method)?);
        let mut notices = Vec::new();
        for dependent in self.dependents.of(place).into_iter().chain([Dependent::Own(place)]) {
            let (name, mut hooks) = self.name_and_hooks(dependent);
            self.called_hooks.extend(hooks.iter().map(|it| it.method));
            hooks.retain(|it| !it.is_implied || !uses.calls.contains(&it.method));
            let is_announced = announced.iter().any(|it| it == name)
                || base_notifies && dependent == Dependent::Own(place);
            let needs_value = !is_announced && self.passes_values()
                || hooks.iter().any(|it| it.arguments != Arguments::None);
            let value = needs_value.then(|| self.value(scope, dependent)).transpose()?;
            let notice = Notice { name: name.to_owned(), hooks, is_raised: !is_announced, value };
            if !self.fits_invoker(scope, &notice)? {
                class.report(property.id, codes::CONSTRAINT.warning(format!(
                    "The setter of {}.{} does not raise {name}, because the invoker's constraints rule out that \
                     property's type. Loosen them, or mark the property [DoNotNotify].",
                    class.name(),
                    property.name
                )));
                notices.push(Notice { is_raised: false, ..notice });
            } else {
                notices.push(notice);
            }
        }

        let mut check = self.check(scope, place, method)?;
        let reads_values = notices.last().is_some_and(|it| it.value.is_some());
        let checks_by_getter =
            matches!(check, Some((Value { reader: Reader::Getter { .. }, .. }, _)));
        if (reads_values || checks_by_getter) && getter_sets(class, property, method)? {
            let cause =
                format!("The getter of {}.{} calls the setter", class.name(), property.name);
            if reads_values {
                class.report(property.id, codes::RECURSION.error(format!(
                    "{cause}, which must call the getter for the value before. Let the getter store to a field, \
                     or mark the property [DoNotNotify]."
                )));
                return Ok(None);
            }
            let message = format!(
                "{cause}, so that cannot call the getter to compare, and notifies of equal values too. Give the \
                 property a field, or [DoNotCheckEquality]."
            );
            class.warn(codes::RECURSION, property.id, &message);
            check = None;
        }
        let sets_flag = property.name != FLAG && !property.mark.does_not_set_changed;
        Ok(Some(Setter { method, field: property.field, check, sets_flag, notices }))
    }

    fn name_and_hooks(&self, dependent: Dependent) -> (&'m str, Vec<Hook>) {
        match dependent {
            Dependent::Own(place) => (self.properties[place].name, self.hooks[place].clone()),
            Dependent::Inherited(base, id) => {
                let module = self.class.types.module(self.class.lineage[base].definition.home);
                (module.string(module.get(id).name), Vec::new())
            }
        }
    }

    /// Whether the invoker takes the values, or at least their type.
    fn passes_values(&self) -> bool {
        self.invoker.form().takes_values() || self.generic_invoker().is_some()
    }

    fn generic_invoker(&self) -> Option<&Method<'r>> {
        let Invoker::Existing(method, _) = self.invoker else { return None };
        let module = self.class.types.module(method.owner.definition.home);
        module.generic_params(method.id).next().map(|_| method)
    }

    fn fits_invoker(&self, scope: &Scope<'m, 'r>, notice: &Notice<'r>) -> Result<bool> {
        let (Some(invoker), Some(value), true) =
            (self.generic_invoker(), &notice.value, notice.is_raised)
        else {
            return Ok(true);
        };
        let argument = [if value.is_boxable { value.of.clone() } else { Type::OBJECT }];
        let parameters = self.class.types.parameters_in(&invoker.owner, invoker.id.token())?;
        parameters.first().map_or(Ok(true), |it| scope.satisfies(&argument[0], it, &argument))
    }

    fn value(&self, scope: &Scope<'m, 'r>, dependent: Dependent) -> Result<Value<'r>> {
        let (class, types) = (self.class, self.class.types);
        let (owner, id, field) = match dependent {
            Dependent::Own(place) => {
                (&class.lineage[0], self.properties[place].id, self.properties[place].field)
            }
            Dependent::Inherited(base, id) => (&class.lineage[base], id, None),
        };
        let (module, signature) =
            (types.module(owner.definition.home), types.member_in(owner, id.token())?);
        let (of, returns_reference) = match signature.result.unmodified() {
            Type::ByRef(inner) => ((**inner).clone(), true),
            plain => (plain.clone(), false),
        };
        let getter = module.accessor(id, semantics::GETTER).filter(|&it| !module.is_static(it));
        let getter = getter.map(|id| Method { owner: owner.clone(), id });
        let reader = match getter.filter(|it| signature.params.is_empty() && class.can_call(it)) {
            Some(method) => Reader::Getter { method, returns_reference },
            None => field.map_or(Reader::Default, Reader::Field),
        };
        Ok(Value { is_boxable: scope.storage(&of) == Storage::Anywhere, of, reader })
    }

    fn check(
        &self,
        scope: &Scope<'m, 'r>,
        place: usize,
        setter: MethodId,
    ) -> Result<Option<(Value<'r>, Arc<Comparison<'r>>)>> {
        let (class, property) = (self.class, &self.properties[place]);
        let Project { options, marks, .. } = class.project;
        let mut own = class.lineage.iter().take_while(|it| it.definition.home == Home::Own);
        if !options.checks_equality
            || property.mark.does_not_check
            || own.any(|it| marks.on(it.definition.id).does_not_check)
        {
            return Ok(None);
        }
        let mut old = self.value(scope, Dependent::Own(place))?;
        // A field that only the code ties to the property may hold the value in another unit.
        if let Some(field) = property.field
            && (!property.is_field_inferred || stores_value_as_it_is(class.module, setter, field)?)
        {
            old.reader = Reader::Field(field);
        }
        let comparison = equality::of_property(scope, class.project, &old.of)?;
        Ok((!matches!(*comparison, Comparison::Never)).then_some((old, comparison)))
    }
}

fn stores_value_as_it_is(module: &Module, setter: MethodId, field: FieldId) -> Result<bool> {
    let mut has_value = false;
    for decoded in module.raw_body(setter)?.iter().flat_map(|body| body.instructions()) {
        let instruction = decoded?.instruction;
        if has_value
            && instruction.op == Op::Stfld
            && names_field(module, instruction.token(), field)
        {
            return Ok(true);
        }
        has_value = (instruction.op, instruction.operand) == (Op::Ldarg, Operand::Variable(1));
    }
    Ok(false)
}

/// Whether the token is that of the field, in any instance of its class.
pub fn names_field(module: &Module, token: Token, field: FieldId) -> bool {
    module.member_parts(token).is_some_and(|(owner, name)| {
        module.generic_definition(owner) == module.declaring_type(field).token()
            && module.string_bytes(name) == module.string_bytes(module.get(field).name)
    })
}

/// The places in the lineage of the bases whose method of that name `caller` calls.
fn base_calls(class: &Class<'_, '_>, caller: MethodId, like: MethodId) -> Result<Vec<usize>> {
    let (module, uses) = (class.module, class.uses(caller)?);
    let name = module.string(module.get(like).name);
    let callees = uses.outside_calls.iter().map(|it| it.token());
    let namesakes = callees
        .filter(|&it| module.member_parts(it).is_some_and(|(_, it)| module.string_is(it, name)));
    Ok(namesakes.filter_map(|it| class.place_of(it)).map(|(place, _)| place).collect())
}

fn calls_notifying_base(class: &Class<'_, '_>, setter: MethodId) -> Result<bool> {
    if !is_override(class.module, setter) {
        return Ok(false);
    }
    base_calls(class, setter, setter)?.first().map_or(Ok(false), |&place| {
        selection::notifies(class.types, &class.project.marks, class.lineage[place].definition)
    })
}

fn getter_sets(class: &Class<'_, '_>, property: &Property<'_>, setter: MethodId) -> Result<bool> {
    let Some(getter) = property.getter else { return Ok(false) };
    Ok(class.uses(getter)?.calls.contains(&setter)
        || is_override(class.module, setter) && !base_calls(class, getter, setter)?.is_empty())
}

/// The literals that the setter passes to an invoker, as they are or in new event arguments.
fn announced_names(class: &Class<'_, '_>, setter: MethodId) -> Result<Vec<String>> {
    let (module, mut names) = (class.module, Vec::new());
    let mut stack: Vec<Option<UserString>> = Vec::new();
    for decoded in module.raw_body(setter)?.iter().flat_map(|body| body.instructions()) {
        let instruction = decoded?.instruction;
        let (pops, pushes) = module.stack_effect(instruction)?;
        let taken = stack.split_off(stack.len().saturating_sub(pops as usize));
        let mut literals = taken.into_iter().flatten();
        let pushed =
            match (instruction.op, instruction.operand, module.member_parts(instruction.token())) {
                (_, Operand::String(literal), _) => Some(literal),
                (Op::Newobj, _, Some((owner, _)))
                    if module.is_type(owner, COMPONENT_MODEL, EVENT_ARGUMENTS) =>
                {
                    literals.next()
                }
                (Op::Call | Op::Callvirt, _, Some((_, name)))
                    if class.project.options.is_invoker(module.string(name)) =>
                {
                    for literal in literals {
                        let units: Vec<_> = module.user_string(literal)?.collect();
                        names.push(String::from_utf16_lossy(&units));
                    }
                    None
                }
                _ => None,
            };
        stack.extend((0..pushes).map(|_| pushed));
    }
    Ok(names)
}
