//! Makes each access to an advised field call its gate.
//!
//! The access itself stays where it is, so it keeps its prefixes and its right to a private or read-only field.

mod addresses;

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{method, semantics};
use weft_model::il::{Body, Instruction, Item, Local, Op, Operand};
use weft_model::signature::TypeSig;
use weft_model::{
    Diagnostic, FieldId, INJECTED_PREFIX, Location, MethodId, Module, Table, Token, TypeDefId, rows,
};
use weft_toolkit::build::{Follower, Trail};
use weft_toolkit::types::Index;
use weft_toolkit::wrap::accesses_before_construction;
use weft_toolkit::{Failure, Reload};

use super::AdvisedField;
use super::edits::{Code, Edits};
use super::gate::{Form, Gates};
use super::raise;
use crate::aspects::advice::Kind;
use crate::aspects::records::is_record;
use crate::aspects::reload::add_accessors;

/// What a compiler writes for a record. These copy or compare the values that are stored.
const OF_RECORDS: [&str; 4] = [".ctor", "Equals", "GetHashCode", "CompareTo"];

/// Returns how many fields have got advice.
pub fn advise_fields<'r>(
    index: &Index<'r>,
    module: &mut Module,
    fields: &[AdvisedField<'r>],
    aspect_classes: &FxHashSet<TypeDefId>,
    (said, reload): (&mut Vec<Diagnostic>, &mut Reload),
) -> Result<usize, Failure> {
    let mut gates = Vec::new();
    for advised in fields {
        gates.extend(
            Some(Gates::plan(index.types(module), advised, said)?).filter(|it| !it.is_idle()),
        );
    }
    if gates.is_empty() {
        return Ok(0);
    }
    gates.iter().try_for_each(|it| add_accessors(module, reload, it.advised))?;
    let places = places_by_token(module, &gates);
    for method in module.ids().collect::<Vec<MethodId>>() {
        let Some(raw) = module.raw_body(method)? else { continue };
        if !raw.instructions().flatten().any(|it| places.contains_key(&it.instruction.token())) {
            continue;
        }
        let (body, mut types) =
            (module.body(method)?, module.nesting(module.declaring_type(method)));
        let is_in_aspect = types.any(|it| it.id().is_some_and(|it| aspect_classes.contains(&it)));
        drop(types);
        let unconstructed = accesses_before_construction(module, method, &body)?;
        let rewriter = Rewriter {
            index,
            module,
            said,
            method,
            body,
            is_in_aspect,
            unconstructed,
            assigned: FxHashSet::default(),
            old_values: FxHashMap::default(),
            follower: OnceCell::new(),
            binds_members: OnceCell::new(),
            edits: Edits::default(),
        };
        rewriter.rewrite(&places, &mut gates)?;
    }
    reload.settle(module);
    Ok(gates.iter().filter(|it| it.is_used()).count())
}

/// A field of a generic type has a token for each instantiation.
fn places_by_token(module: &Module, gates: &[Gates<'_, '_>]) -> FxHashMap<Token, usize> {
    let mut places: FxHashMap<_, _> =
        gates.iter().zip(0..).map(|(it, place)| (it.advised.field.token(), place)).collect();
    for (id, row) in module.rows::<rows::MemberRef>() {
        let owner = module.generic_definition(row.parent).id();
        let field: Option<FieldId> =
            owner.and_then(|it| module.find_field(it, module.string(row.name)));
        if let Some(&place) = field.and_then(|it| places.get(&it.token())) {
            places.insert(id.token(), place);
        }
    }
    places
}

struct Rewriter<'a, 'r> {
    index: &'a Index<'r>,
    module: &'a mut Module,
    said: &'a mut Vec<Diagnostic>,
    method: MethodId,
    /// It gets locals at once, and code at the end.
    body: Body,
    is_in_aspect: bool,
    /// The positions at which a constructor accesses a field of an object that is not there yet.
    unconstructed: FxHashSet<usize>,
    /// The fields that the code has assigned so far.
    assigned: FxHashSet<FieldId>,
    /// By its type, where a struct is kept during a change in place.
    old_values: FxHashMap<TypeSig, Local>,
    follower: OnceCell<Follower>,
    /// Whether an expression tree here assigns to members.
    binds_members: OnceCell<bool>,
    edits: Edits,
}

/// One instruction that names an advised field.
struct Access<'g, 'a, 'r> {
    gates: &'g mut Gates<'a, 'r>,
    position: usize,
    instruction: Instruction,
    /// The field's type and its owner, as this method spells them.
    of: TypeSig,
    owner: TypeSig,
    /// Keeps the object, once advice has asked for it.
    instance: Option<Local>,
}

/// The call of a gate, whose other arguments are on the stack.
#[derive(Clone, Copy)]
struct GateCall {
    gate: Token,
    instance: Option<Local>,
}

impl GateCall {
    fn emit(self, code: &mut Code) -> &mut Code {
        self.instance.inspect(|&it| _ = code.emit(Op::Ldloc, it));
        code.emit(Op::Call, self.gate)
    }
}

impl<'r> Rewriter<'_, 'r> {
    fn rewrite(
        mut self,
        places: &FxHashMap<Token, usize>,
        gates: &mut [Gates<'_, 'r>],
    ) -> Result<(), Failure> {
        for position in 0..self.body.items.len() {
            let Item::Instruction(instruction) = self.body.items[position] else { continue };
            let Some(gates) = places.get(&instruction.token()).map(|&it| &mut gates[it]) else {
                continue;
            };
            if self.is_exempt(gates.advised) {
                continue;
            }
            let parent = self.module.member_parts(instruction.token()).unwrap_or_default().0;
            let owner = self.module.type_of(parent)?;
            let of = self
                .module
                .field_type(gates.advised.field.token())?
                .unmodified()
                .substitute(owner.arguments(), &[]);
            let access = &mut Access { gates, position, instruction, of, owner, instance: None };
            let is_event = access.gates.advised.member.table() == Some(Table::Event);
            match instruction.op {
                Op::Stfld | Op::Stsfld => self.store(access)?,
                Op::Ldfld | Op::Ldsfld if is_event => self.raise(access)?,
                Op::Ldflda | Op::Ldsflda if is_event => self.lose_handlers(access),
                Op::Ldfld | Op::Ldsfld => self.load(access)?,
                Op::Ldflda | Op::Ldsflda => self.address(access)?,
                Op::Ldtoken => self.reflect(access),
                _ => {}
            }
        }
        if !self.edits.is_empty() {
            self.edits.apply(&mut self.body);
            self.module.set_body(self.method, &self.body)?;
        }
        Ok(())
    }

    /// The method whose code this is. Of what Weft has added, only a body that it has moved is the user's.
    fn author(&self) -> Option<MethodId> {
        let (module, row) = (&*self.module, self.module.get(self.method));
        let Some(name) = module.string(row.name).strip_prefix(INJECTED_PREFIX) else {
            return Some(self.method);
        };
        // The null guards mark the async bodies that they move.
        let name = name.strip_suffix("$Async").unwrap_or(name);
        let is_moved_from = |it: &MethodId| {
            row.flags & method::VIRTUAL == 0
                && module.signature_blob(it.token()) == module.signature_blob(self.method.token())
        };
        let namesakes =
            module.members_named(module.declaring_type(self.method), Table::MethodDef, name);
        namesakes.into_iter().filter_map(Token::id).find(is_moved_from)
    }

    /// The method's semantics, if it is an accessor of the member that the field stores.
    fn role(&self, advised: &AdvisedField<'r>) -> Option<u16> {
        let author = self.author()?;
        self.module.accessors(advised.member).find(|it| it.1 == author).map(|it| it.0)
    }

    /// Setters have the advice themselves, and other code only moves values that have had it.
    fn is_exempt(&self, advised: &AdvisedField<'r>) -> bool {
        let (module, owner) = (&*self.module, self.module.declaring_type(self.method));
        let name = module.string(module.get(self.method).name);
        if Reload::loads_or_stores(name) {
            return advised.member != advised.field.token();
        }
        // What another enhancer has added can raise an event, though.
        let Some(method) = self.author() else {
            return advised.member.table() != Some(Table::Event);
        };
        self.role(advised).is_some_and(|it| it != semantics::GETTER)
            || owner == module.declaring_type(advised.field)
                && OF_RECORDS.contains(&name)
                && module.has_compiler_attribute(method, "CompilerGeneratedAttribute")
    }

    /// A getter has the advice itself, and advice would call itself.
    fn reads_as_stored(&self, access: &Access<'_, '_, 'r>) -> bool {
        self.is_in_aspect || self.role(access.gates.advised).is_some()
    }

    fn is_before_base_call(&self, access: &Access<'_, '_, 'r>) -> bool {
        self.unconstructed.contains(&access.position)
            && !self.module.is_value_type(self.module.declaring_type(self.method))
    }

    /// `None` if there is no such advice. If it needs the object, this keeps that just before the access.
    fn gate(
        &mut self,
        access: &mut Access<'_, '_, 'r>,
        kind: Kind,
        takes_address: bool,
    ) -> Result<Option<GateCall>, Failure> {
        if kind == Kind::OnGet && self.reads_as_stored(access) {
            return Ok(None);
        }
        for (_, application, reason) in access.gates.unfit.iter().filter(|it| it.0 == kind) {
            let reason = format!("this code uses the property's field, and {reason}");
            access.gates.warn_of(
                self.module,
                application,
                &reason,
                self.line(access.position),
                self.said,
            );
        }
        let mut takes_instance = access.gates.advice(kind).any(|it| it.needs_this());
        if takes_instance && self.is_before_base_call(access) {
            let reason = "an initialiser runs before the object is there for [This] or [Member]; assign it in a \
                          constructor's body";
            access.gates.warn(
                self.module,
                |it, advice| it == kind && advice.needs_this(),
                reason,
                self.line(access.position),
                self.said,
            );
            takes_instance = false;
        }
        if !access.gates.advice(kind).any(|it| takes_instance || !it.needs_this()) {
            return Ok(None);
        }
        if takes_instance && access.instance.is_none() {
            let instance = *access.instance.insert(self.body.add_local(access.owner.clone()));
            let value = (access.instruction.op == Op::Stfld)
                .then(|| self.body.add_local(access.of.clone()));
            let code = &mut self.edits.at(access.position).before;
            value.inspect(|&it| _ = code.emit(Op::Stloc, it));
            code.emit(Op::Dup, ()).emit(Op::Stloc, instance);
            value.inspect(|&it| _ = code.emit(Op::Ldloc, it));
        }
        let gate = access.gates.get(
            self.index,
            self.module,
            Form { kind, takes_address, takes_instance },
        )?;
        let gate = self.module.member_on(gate, access.owner.arguments());
        Ok(Some(GateCall { gate, instance: access.instance.filter(|_| takes_instance) }))
    }

    fn load(&mut self, access: &mut Access<'_, '_, 'r>) -> Result<(), Failure> {
        if let Some(call) = self.gate(access, Kind::OnGet, false)? {
            call.emit(&mut self.edits.at(access.position).after);
        }
        Ok(())
    }

    fn store(&mut self, access: &mut Access<'_, '_, 'r>) -> Result<(), Failure> {
        let value = self
            .instructions_before(access.position)
            .find(|it| !matches!(it.op, Op::ConvI8 | Op::ConvI | Op::ConvU));
        let is_default = value.is_some_and(|it| {
            it.op == Op::Ldnull
                || matches!(it.op, Op::LdcI4 | Op::LdcR4 | Op::LdcR8) && is_zero(it.operand)
        });
        let keeps_default =
            is_default && self.is_initialiser(access) && !self.is_branched_to(access.position);
        self.assigned.insert(access.gates.advised.field);
        if keeps_default {
            return Ok(());
        }
        let Some(call) = self.gate(access, Kind::OnValue, false)? else { return Ok(()) };
        let parameter = value.and_then(|it| self.declaring_parameter(access, it));
        let code = call.emit(&mut self.edits.at(access.position).before);
        parameter.inspect(|&it| _ = code.emit(Op::Dup, ()).emit(Op::Starg, it));
        Ok(())
    }

    /// Whether the store may be one that C# adds, or leaves out in some builds, if its value is the type's default.
    fn is_initialiser(&self, access: &Access<'_, '_, 'r>) -> bool {
        let (module, field) = (&*self.module, access.gates.advised.field);
        let is_in_place = match access.instruction.op {
            Op::Stsfld | Op::Ldsflda => {
                module.string_is(module.get(self.method).name, ".cctor")
                    && module.declaring_type(self.method) == module.declaring_type(field)
            }
            _ => {
                self.is_before_base_call(access)
                    || self.unconstructed.contains(&access.position)
                        && !self.starts_statement(access.position)
            }
        };
        is_in_place && !self.assigned.contains(&field)
    }

    /// Whether the store is a statement with a line of its own. It takes `this` and a constant, or only `this`.
    fn starts_statement(&self, position: usize) -> bool {
        let mut before = self.body.items[..position].iter().rev();
        before.find(|it| matches!(it, Item::Instruction(it) if it.op == Op::Ldarg));
        matches!(before.find(|it| !matches!(it, Item::Label(_))), Some(Item::Source(span)) if !span.is_hidden())
    }

    fn is_branched_to(&self, position: usize) -> bool {
        let mut before = self.body.items[..position]
            .iter()
            .rev()
            .take_while(|it| !matches!(it, Item::Instruction(_)));
        before.any(|it| matches!(it, Item::Label(_)))
    }

    /// The parameter of a positional record that this store takes its property from. The base's arguments and the other
    /// initialisers use that parameter, and should see the same value.
    fn declaring_parameter(
        &self,
        access: &Access<'_, '_, 'r>,
        value: Instruction,
    ) -> Option<Operand> {
        let (Op::Ldarg, Operand::Variable(number)) = (value.op, value.operand) else { return None };
        let module = &*self.module;
        let (_, name) = module.declared_member(access.gates.advised.member)?;
        let mut rows = module.params(self.method).map(|it| module.get(it));
        let is_namesake =
            rows.any(|it| it.sequence == number && module.string_is(it.name, module.string(name)));
        let declared = module
            .method_sig(self.method.token())
            .ok()?
            .params
            .into_iter()
            .nth(usize::from(number).checked_sub(1)?)?;
        (is_namesake
            && is_record(module, module.declaring_type(self.method))
            && declared == access.of
            && self.is_before_base_call(access)
            && !self.is_branched_to(access.position))
        .then_some(value.operand)
    }

    fn instructions_before(&self, position: usize) -> impl Iterator<Item = Instruction> {
        self.body.items[..position].iter().rev().filter_map(|item| match item {
            Item::Instruction(it) if it.op != Op::Volatile => Some(*it),
            _ => None,
        })
    }

    /// That of the nearest statement before the item. `None` without symbols.
    fn line(&self, position: usize) -> Option<Location> {
        self.module.symbols()?;
        let span = self.body.items[..position].iter().rev().find_map(|item| match item {
            Item::Source(span) if !span.is_hidden() => Some(*span),
            _ => None,
        });
        self.module.location_of_span(span?)
    }

    fn warn(&mut self, access: &Access<'_, '_, 'r>, kinds: &[Kind], reason: &str) {
        let reads_as_stored = self.reads_as_stored(access);
        let misses = |kind| kinds.contains(&kind) && !(kind == Kind::OnGet && reads_as_stored);
        if kinds.iter().any(|&it| access.gates.has(it)) {
            access.gates.warn(
                self.module,
                |kind, _| misses(kind),
                reason,
                self.line(access.position),
                self.said,
            );
        }
    }

    /// An expression tree names a field by its handle.
    fn reflect(&mut self, access: &Access<'_, '_, 'r>) {
        let binds = |it: Instruction| {
            self.module.member_parts(it.token()).is_some_and(|(owner, name)| {
                self.module.string_is(name, "Bind")
                    && self.module.is_type(owner, "System.Linq.Expressions", "Expression")
            })
        };
        let kinds = [Kind::OnGet, Kind::OnValue];
        let kinds =
            &kinds[..if *self.binds_members.get_or_init(|| self.body.instructions().any(binds)) {
                2
            } else {
                1
            }];
        self.warn(access, kinds, "an expression tree uses the field by reflection, where no advice runs; make it a property");
    }

    fn follow(&self, access: &Access<'_, '_, 'r>) -> weft_model::Result<Option<Trail>> {
        self.follower.get_or_init(|| Follower::new(&self.body)).follow(
            self.module,
            &self.body,
            access.position,
        )
    }

    fn raise(&mut self, access: &mut Access<'_, '_, 'r>) -> Result<(), Failure> {
        let (calls, escapes) = raise::calls(self.module, self.follow(access)?);
        for position in calls {
            if let Some(call) = self.gate(access, Kind::OnRaise, false)? {
                let edit = self.edits.at(position);
                edit.is_removed = true;
                call.emit(&mut edit.after);
            }
        }
        if escapes {
            self.lose_handlers(access);
        }
        Ok(())
    }

    fn lose_handlers(&mut self, access: &Access<'_, '_, 'r>) {
        self.warn(access, &[Kind::OnRaise], "its handlers are passed on, and no advice runs where they are called; raise it with ?.Invoke(...)");
    }
}

fn is_zero(constant: Operand) -> bool {
    [Operand::from(0), Operand::Single(0), Operand::Double(0)].contains(&constant)
}
