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
use weft_toolkit::build::Cursor;

use super::Contract;
use super::stack::{self, AddressUse};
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

    fn rewrite(&self, module: &Module, method: MethodId, body: &mut Body) -> Result<()> {
        let too_early = stack::accesses_before_construction(module, method, body)?;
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
            let notifier = stored.notifier(module, instruction.op, cursor.following())?;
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
    fn notifier(&self, module: &Module, op: Op, following: &[Item]) -> Result<Option<MethodId>> {
        let is_scalar = matches!(self.member.kind, Kind::Scalar { .. });
        let usage = match op {
            Op::Stfld => AddressUse::Write,
            Op::Ldfld => AddressUse::Read,
            _ => stack::use_of_address(module, following, is_scalar)?,
        };
        Ok(match usage {
            AddressUse::Read => {
                self.notifiers.reading.filter(|_| self.member.is_exposed_by_reading())
            }
            AddressUse::Write => Some(self.notifiers.writing),
            AddressUse::Unknown => Some(self.notifiers.addressing),
        })
    }
}
