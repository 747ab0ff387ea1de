//! What a constructor does before and after the call of its base, which is where its advice usually starts.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::method;
use weft_model::il::{Flow, Instruction, Item, Op, Operand};
use weft_model::{Home, MethodId, Module, TypeDefId};
use weft_toolkit::source::FieldRole;
use weft_toolkit::wrap::{self, Point};

use super::advice::Passing;
use super::binder::Invocation;
use super::member::{Member, Reach};

pub(super) struct Constructor {
    owner: TypeDefId,
    is_static: bool,
    calls_sibling: bool,
    /// It has initialisers that can read its parameters, or no code of its own after the base call.
    is_primary: bool,
    /// A field has the value of an argument by the time of the base call, perhaps that of a closure.
    copies_arguments: bool,
    /// Counted from zero, without `this`.
    read_before_base_call: FxHashSet<usize>,
    /// By the names of fields, and those of setters.
    assigned: FxHashMap<String, Assigned>,
    may_throw: bool,
    /// It calls a method of its own type or passes a field by reference, and so may assign any member.
    may_assign_unseen: bool,
}

/// When a member gets its value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Assigned {
    BeforeAdvice,
    /// Before anything in the body can throw.
    AtOnce,
    Later,
    Never,
}

impl Constructor {
    /// `None` for any other method.
    pub fn read(module: &Module, method: MethodId) -> weft_model::Result<Option<Self>> {
        if !matches!(module.string(module.get(method).name), ".ctor" | ".cctor") {
            return Ok(None);
        }
        let (owner, body) = (module.declaring_type(method), module.body(method)?);
        let is_static = module.is_static(method);
        let has_base_call = !is_static && !module.is_value_type(owner);
        let start = wrap::end_of_base_call(module, method, &body).filter(|_| has_base_call);
        let (before, after) = body.items.split_at(start.unwrap_or(0));
        let mut new = Self {
            owner,
            is_static,
            calls_sibling: false,
            is_primary: false,
            copies_arguments: false,
            read_before_base_call: FxHashSet::default(),
            assigned: FxHashMap::default(),
            may_throw: false,
            may_assign_unseen: false,
        };
        instructions(before).for_each(|it| new.note_before_base_call(module, it));
        instructions(after).for_each(|it| new.note_in_body(module, it));
        let is_empty = instructions(after).all(|it| matches!(it.op, Op::Nop | Op::Ret));
        new.is_primary |= is_empty && !new.calls_sibling;
        Ok(Some(new))
    }

    fn note_before_base_call(&mut self, module: &Module, instruction: Instruction) {
        let (is_own, name) = self.member_named_by(module, instruction);
        match (instruction.op, instruction.operand) {
            (Op::Ldarg | Op::Ldarga, Operand::Variable(number @ 1..)) => {
                self.read_before_base_call.insert(usize::from(number) - 1);
            }
            (Op::Stfld | Op::Ldflda, _) => {
                let may_be_argument = !self.read_before_base_call.is_empty();
                self.copies_arguments |= may_be_argument;
                self.is_primary |= may_be_argument && is_own;
                self.assigned.extend(is_own.then(|| (name.to_owned(), Assigned::BeforeAdvice)));
            }
            (Op::Call, _) => self.calls_sibling |= is_own && name == ".ctor",
            _ => {}
        }
    }

    fn note_in_body(&mut self, module: &Module, instruction: Instruction) {
        let (is_own, name) = self.member_named_by(module, instruction);
        let is_call = instruction.op.flow() == Flow::Call;
        let is_setter = is_call && name.starts_with("set_");
        if is_setter || matches!(instruction.op, Op::Stfld | Op::Stsfld) {
            let when = if self.may_throw { Assigned::Later } else { Assigned::AtOnce };
            self.assigned.entry(name.to_owned()).or_insert(when);
        }
        self.may_assign_unseen |=
            is_own && (is_call || matches!(instruction.op, Op::Ldflda | Op::Ldsflda));
        self.may_throw |= is_call && !(is_setter && is_own) || instruction.op == Op::Throw;
    }

    /// Whether the operand is a member of the constructor's own type, and its name.
    fn member_named_by<'m>(&self, module: &'m Module, instruction: Instruction) -> (bool, &'m str) {
        module.member_parts(instruction.token()).map_or((false, ""), |(parent, name)| {
            (module.generic_definition(parent) == self.owner.token(), module.string(name))
        })
    }

    /// Whether the advice would get an argument too late if it ran after the base constructor.
    /// `is_direct` if the aspect stands on the constructor itself, and so may not be on a sibling.
    pub fn needs_early(&self, invocation: &Invocation<'_, '_>, is_direct: bool) -> bool {
        let sibling_is_advised = self.calls_sibling && !is_direct && !self.copies_arguments;
        (self.is_primary || invocation.advice.kind.is_about_values())
            && self.read_first(invocation).next().is_some()
            || !sibling_is_advised && self.changed_too_late(invocation).is_some()
    }

    /// An argument that the advice can change or is about, and that is used before the base constructor has returned.
    pub fn changed_too_late(&self, invocation: &Invocation<'_, '_>) -> Option<usize> {
        let is_about_values = invocation.advice.kind.is_about_values();
        self.read_first(invocation)
            .find(|it| it.1 == Passing::Ref || is_about_values)
            .map(|it| it.0)
    }

    fn read_first(
        &self,
        invocation: &Invocation<'_, '_>,
    ) -> impl Iterator<Item = (usize, Passing)> {
        let is_at_entry = invocation.point == Some(Point::Entry);
        let arguments = invocation.arguments().into_iter();
        arguments
            .filter(move |(index, _)| is_at_entry && self.read_before_base_call.contains(index))
    }

    /// Whether advice at that point can find the member without its value.
    pub fn may_lack(&self, module: &Module, member: &Member<'_>, point: Point) -> bool {
        match (self.when_assigned(module, member), point) {
            (Assigned::BeforeAdvice, _) => false,
            (_, Point::Entry) => true,
            (Assigned::AtOnce, _) | (Assigned::Later, Point::Success) => false,
            (Assigned::Never, Point::Exception) => self.may_throw,
            _ => true,
        }
    }

    fn when_assigned(&self, module: &Module, member: &Member<'_>) -> Assigned {
        if member.is_static != self.is_static || self.calls_sibling {
            return Assigned::BeforeAdvice;
        }
        let name = &member.name;
        let (fields, is_stored) = match member.access {
            Reach::Field(field) if field.home == Home::Own => {
                (vec![module.string(module.get(field.id).name)], true)
            }
            Reach::Getter(getter) if getter.home == Home::Own => {
                (fields_read_by(module, getter.id), is_automatic(module, getter.id))
            }
            _ => (vec![name.as_str()], false),
        };
        let assigned = |name: &str| self.assigned.get(name).copied();
        let as_fields = fields.into_iter().filter_map(assigned).max();
        if let Some(when) = as_fields.into_iter().chain(assigned(&format!("set_{name}"))).min() {
            return when;
        }
        let is_own =
            member.owner.definition.home == Home::Own && member.owner.definition.id == self.owner;
        // The default of a value type may well be what the member is meant to start with.
        if !is_own || !is_stored || member.of.is_value_type() {
            Assigned::BeforeAdvice
        } else if self.may_assign_unseen {
            Assigned::Later
        } else {
            Assigned::Never
        }
    }
}

fn instructions(items: &[Item]) -> impl Iterator<Item = Instruction> {
    items.iter().filter_map(|item| match item {
        Item::Instruction(instruction) => Some(*instruction),
        _ => None,
    })
}

fn fields_read_by(module: &Module, getter: MethodId) -> Vec<&str> {
    let Ok(Some(body)) = module.raw_body(getter) else { return Vec::new() };
    let code = body.instructions().flatten().map(|it| it.instruction);
    code.filter(|it| matches!(it.op, Op::Ldfld | Op::Ldsfld))
        .filter_map(|it| Some(module.string(module.member_parts(it.token())?.1)))
        .collect()
}

fn is_automatic(module: &Module, getter: MethodId) -> bool {
    module.get(getter).flags & method::ABSTRACT == 0
        && module.has_compiler_attribute(getter, "CompilerGeneratedAttribute")
}

/// The auto-properties that a constructor sets from its arguments without their setters, each with that constructor.
pub(super) fn initialised_from_arguments(
    module: &Module,
    owner: TypeDefId,
) -> FxHashMap<&str, MethodId> {
    let mut found = FxHashMap::default();
    for constructor in module.methods(owner).filter(|&it| module.is_instance_constructor(it)) {
        let Ok(Some(body)) = module.raw_body(constructor) else { continue };
        let code: Vec<_> = body.instructions().flatten().map(|it| it.instruction).collect();
        for [value, store] in code.array_windows() {
            if (value.op, store.op) == (Op::Ldarg, Op::Stfld)
                && let Some((_, field)) = module.member_parts(store.token())
                && let Some(field) = module.find_field(owner, module.string(field))
                && let FieldRole::Backing(name) = FieldRole::of(module, field)
            {
                found.insert(name, constructor);
            }
        }
    }
    found
}
