//! Gives each object its state, and tells that state of every access to a stored field.
//!
//! The access itself stays where it is, with a call before it. So it keeps its prefixes and its right
//! to a private or read-only field.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{access, field, method, method_impl};
use weft_model::il::{Body, Instruction, Item, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{INJECTED_PREFIX, MethodId, Module, Result, Token, TypeDefId, rows};
use weft_toolkit::Failure;
use weft_toolkit::build::{Consumer, Cursor, Follower, Trail};
use weft_toolkit::wrap::accesses_before_construction;

use super::Contract;
use crate::persistence::classes::{Kind, Member, Model, Role};

/// The static methods of the topmost class that pass an access on to an object's state.
#[derive(Clone, Copy)]
struct Notifiers {
    reading: Option<MethodId>,
    writing: MethodId,
    addressing: MethodId,
}

struct StoredField<'a> {
    member: &'a Member,
    number: i32,
    notifiers: Notifiers,
}

/// What code does with a stored field.
#[derive(Clone, Copy)]
enum Use {
    Read,
    Write,
    /// Its address may be kept, and written through at any time. So every later save looks at the field.
    Unknown,
}

struct Interception<'a> {
    /// By each token that names the field.
    fields: FxHashMap<Token, StoredField<'a>>,
    /// The tokens of `object.MemberwiseClone`.
    clones: FxHashSet<Token>,
    cloning: Token,
}

pub(super) fn add(
    module: &mut Module,
    contract: &Contract<'_>,
    model: &Model,
) -> Result<(), Failure> {
    let methods: Vec<MethodId> = module.ids().collect();
    let cloning = contract.method(module, ("ObjectState", "Cloning"))?;
    let mut interception =
        Interception { fields: FxHashMap::default(), clones: FxHashSet::default(), cloning };
    let mut by_holder = FxHashMap::default();
    for (index, holder) in model.holders.iter().enumerate() {
        let notifiers = match (holder.role, holder.base) {
            (Role::Value, _) => continue,
            (Role::ReportingValue, _) => {
                let [changing] =
                    add_state(module, contract, holder.id, "IReportingValue", ["Changing"])?;
                Notifiers { reading: None, writing: changing, addressing: changing }
            }
            (Role::Class, Some(base)) => by_holder[&base],
            (Role::Class, None) => {
                let names = ["Reading", "Writing", "Addressing"];
                let [reading, writing, addressing] =
                    add_state(module, contract, holder.id, "IPersistent", names)?;
                Notifiers { reading: Some(reading), writing, addressing }
            }
        };
        by_holder.insert(index, notifiers);
        for (number, member) in (holder.first_number as i32..).zip(&holder.members) {
            interception
                .fields
                .insert(member.field.token(), StoredField { member, number, notifiers });
        }
    }
    interception.add_references(module);

    let mut jobs = Vec::new();
    for method in methods {
        let Some(body) = module.raw_body(method)? else { continue };
        if body.instructions().flatten().any(|it| interception.concerns(it.instruction)) {
            jobs.push((method, ()));
        }
    }
    Ok(module.edit_bodies(&jobs, |module, method, (), body| {
        interception.rewrite(module, method, body)
    })?)
}

/// Returns a notifier for each of the named methods of `ObjectState`.
fn add_state<const N: usize>(
    module: &mut Module,
    contract: &Contract<'_>,
    class: TypeDefId,
    interface: &'static str,
    names: [&'static str; N],
) -> Result<[MethodId; N], Failure> {
    let state_type = TypeSig::Class(contract.type_token(module, "ObjectState")?);
    let name = format!("{INJECTED_PREFIX}state");
    let state =
        module.add_field(class, &name, access::PRIVATE | field::NOT_SERIALIZED, &state_type);

    contract.add_interface(module, class, interface)?;
    let getter = contract.implement(module, class, (interface, "get_State"), false)?;
    module.set_body(
        getter,
        Body::default().load_argument(0).emit(Op::Ldfld, state).emit(Op::Ret, ()),
    )?;
    let setter = contract.implement(module, class, (interface, "set_State"), false)?;
    let mut body = Body::default();
    module.set_body(
        setter,
        body.load_argument(0).load_argument(1).emit(Op::Stfld, state).emit(Op::Ret, ()),
    )?;

    let signature = MethodSig::new_static(TypeSig::VOID, [module.type_sig(class), TypeSig::INT32]);
    let mut notifiers = [MethodId::new(0); N];
    for (notifier, name) in notifiers.iter_mut().zip(names) {
        let target = contract.method(module, ("ObjectState", name))?;
        let flags = access::ASSEMBLY | method::STATIC | method::HIDE_BY_SIG;
        let id = module.add_method(class, &format!("{INJECTED_PREFIX}{name}"), flags, &signature);
        module.update(id, |row| row.impl_flags = method_impl::AGGRESSIVE_INLINING);
        let mut body = Body::default();
        body.load_argument(0).load_argument(0).emit(Op::Ldfld, state).load_argument(1);
        module.set_body(id, body.emit(Op::Call, target).emit(Op::Ret, ()))?;
        *notifier = id;
    }
    Ok(notifiers)
}

impl Interception<'_> {
    /// Compilers name a field of their own module by its definition, but IL text need not.
    fn add_references(&mut self, module: &Module) {
        for (id, row) in module.rows::<rows::MemberRef>() {
            if module.string_is(row.name, "MemberwiseClone")
                && module.is_type(row.parent, "System", "Object")
            {
                self.clones.insert(id.token());
            }
            let field =
                row.parent.id().and_then(|owner| module.find_field(owner, module.string(row.name)));
            if let Some(stored) = field.and_then(|field| self.fields.get(&field.token())) {
                self.fields.insert(id.token(), StoredField { ..*stored });
            }
        }
    }

    fn concerns(&self, instruction: Instruction) -> bool {
        let stored = || self.fields.get(&instruction.token());
        match instruction.op {
            Op::Ldfld => stored().is_some_and(|it| it.member.is_exposed_by_reading()),
            Op::Ldflda | Op::Stfld => stored().is_some(),
            Op::Call | Op::Callvirt => self.clones.contains(&instruction.token()),
            _ => false,
        }
    }

    /// By the position of the instruction that takes each. Compilers take one for as little as `price.ToString()`.
    fn uses_of_addresses(&self, module: &Module, body: &Body) -> Result<FxHashMap<usize, Use>> {
        let (mut uses, mut follower) = (FxHashMap::default(), None);
        for (position, item) in body.items.iter().enumerate() {
            if let Item::Instruction(instruction @ Instruction { op: Op::Ldflda, .. }) = item
                && let Some(stored) = self.fields.get(&instruction.token())
            {
                let follower = follower.get_or_insert_with(|| Follower::new(body));
                let trail = follower.follow(module, body, position)?;
                uses.insert(position, stored.use_of_address(module, trail)?);
            }
        }
        Ok(uses)
    }

    fn rewrite(&self, module: &Module, method: MethodId, body: &mut Body) -> Result<()> {
        let too_early = accesses_before_construction(module, method, body)?;
        let addresses = self.uses_of_addresses(module, body)?;
        let (mut cursor, mut spills) = (Cursor::new(body), FxHashMap::default());
        while let Some(instruction) = cursor.advance() {
            if !self.concerns(instruction) || too_early.contains(&cursor.position()) {
                continue;
            }
            let Some(stored) = self.fields.get(&instruction.token()) else {
                if !cursor.unit().any(|(_, it)| it.op == Op::Constrained) {
                    cursor.before().emit(Op::Dup, ()).emit(Op::Call, self.cloning);
                }
                continue;
            };
            let notifier = stored.notifier(match instruction.op {
                Op::Stfld => Use::Write,
                Op::Ldfld => Use::Read,
                _ => addresses.get(&cursor.position()).copied().unwrap_or(Use::Unknown),
            });
            let (of, body) = (&stored.member.field_type, cursor.before());
            let value = (instruction.op == Op::Stfld)
                .then(|| *spills.entry(of).or_insert_with(|| body.add_local(of.clone())));
            value.inspect(|&value| _ = body.emit(Op::Stloc, value));
            if let Some(notifier) = notifier {
                body.emit(Op::Dup, ()).emit(Op::LdcI4, stored.number).emit(Op::Call, notifier);
            }
            value.inspect(|&value| _ = body.emit(Op::Ldloc, value));
        }
        Ok(())
    }
}

impl StoredField<'_> {
    fn notifier(&self, usage: Use) -> Option<MethodId> {
        match usage {
            Use::Read => self.notifiers.reading.filter(|_| self.member.is_exposed_by_reading()),
            Use::Write => Some(self.notifiers.writing),
            Use::Unknown => Some(self.notifiers.addressing),
        }
    }

    fn use_of_address(&self, module: &Module, trail: Option<Trail>) -> Result<Use> {
        let Some(Trail { consumers, is_kept: false, .. }) = trail else { return Ok(Use::Unknown) };
        if let [Consumer { instruction, is_part: false, .. }] = consumers[..]
            && instruction.op == Op::Initobj
        {
            return Ok(Use::Write);
        }
        for Consumer { instruction, operand, .. } in consumers {
            let only_reads = match instruction.op {
                Op::Ldfld | Op::Ldobj | Op::Pop => true,
                Op::Call | Op::Callvirt => {
                    operand == 0 && self.is_kept_by(module, instruction.token())?
                }
                _ => false,
            };
            if !only_reads {
                return Ok(Use::Unknown);
            }
        }
        Ok(Use::Read)
    }

    /// Whether a method that is called on the field's address leaves its value alone.
    fn is_kept_by(&self, module: &Module, callee: Token) -> Result<bool> {
        let (owner, name) = module.member_parts(callee).unwrap_or_default();
        let is_read_only = |it: Token| module.has_compiler_attribute(it, "IsReadOnlyAttribute");
        let is_immutable = matches!(self.member.kind, Kind::Scalar { .. });
        Ok(module.call_shape(callee)?.has_implicit_this
            && !module.string_is(name, ".ctor")
            && (is_immutable || is_read_only(callee) || is_read_only(owner)))
    }
}
