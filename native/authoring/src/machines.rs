//! Entry and exit code of async methods and iterators.
//!
//! It was assembled for the method that starts the state machine, and runs in that machine. So arguments become
//! fields, as do the locals that entry and exit code share, and the method's type parameters become the machine's.

use std::collections::{BTreeMap, BTreeSet};

use weft_model::il::{Body, HandlerKind, Instruction, Item, Local, Op, Operand};
use weft_model::signature::TypeSig;
use weft_model::{Home, Id, MethodId, Module, Table, Token, rows};
use weft_toolkit::Failure;
use weft_toolkit::source::StateMachine;
use weft_toolkit::types::{Index, Scope, Storage};
use weft_toolkit::wrap::{self, Place, Point, Site};

use crate::Call;
use crate::bodies::OpenBody;
use crate::hooks::{Hook, Hooks, When, slots};
use crate::listing::is_local;
use crate::wire::{Refusal, Reply};

const POINTS: [(Point, When); 3] =
    [(Point::Entry, When::Entry), (Point::Success, When::Return), (Point::Exit, When::Exit)];

impl Call<'_> {
    pub(crate) fn write_with_machine(
        &mut self,
        method: MethodId,
        open: &OpenBody,
        hooks: &Hooks,
        machine: StateMachine,
    ) -> Reply<()> {
        let body = &open.body;
        check(body, hooks)?;
        self.module.set_body(method, body)?;
        let types = self.module.local_types(&body.locals)?;
        let mut call = wrap::Call::open(self.resolver(), method, Some(machine))?;
        let (result, exception) = (hooks.used(open.result), hooks.used(open.exception));
        let mut seen: BTreeSet<u16> = result.into_iter().chain(exception).map(|it| it.0).collect();
        let mut variables = BTreeMap::new();
        for slot in POINTS.iter().flat_map(|&(_, when)| hooks.slots(when)) {
            if !seen.insert(slot) && !variables.contains_key(&slot) {
                let of = &types[usize::from(slot)];
                self.check_is_field_type(method, of)?;
                variables.insert(slot, call.variable(of.clone()));
            }
        }

        let mut points: Vec<_> =
            POINTS.iter().filter(|it| hooks.has(it.1)).map(|it| it.0).collect();
        points.extend(result.map(|_| Point::Success));
        points.extend(exception.map(|_| Point::Exception));
        Ok(call.wrap(self.module, &points, &mut |site, point| {
            site.body.init_locals = true;
            let kept = match point {
                Point::Success => result,
                Point::Exception => exception,
                _ => None,
            };
            let kept = kept.and_then(|it| variables.get(&it.0)).map(|&it| site.variable(it));
            let outcome = site.value().zip(kept);
            if let Some((value, kept)) = &outcome {
                site.load(value);
                site.store(kept);
            }
            let Some(&(_, when)) = POINTS.iter().find(|it| it.0 == point && hooks.has(it.1)) else {
                return Ok(());
            };
            let mut store = |slot: u16| match variables.get(&slot) {
                Some(&variable) => Store::Field(site.variable(variable)),
                None => Store::Local(site.body.add_local(site.map(&types[usize::from(slot)]))),
            };
            let stores = hooks.slots(when).into_iter().map(|slot| (slot, store(slot))).collect();
            for hook in hooks.at(when) {
                translate(hook, site, &stores)?.append_to(site.body, &body.switches);
            }
            if let Some((value, kept)) = &outcome {
                site.load(kept);
                site.store(value);
            }
            Ok(())
        })?)
    }

    fn check_is_field_type(&self, method: MethodId, of: &TypeSig) -> Reply<()> {
        let index = Index::new(self.references);
        let types = index.types(self.module);
        let storage = Scope::new(types, method)?.storage(&types.of(Home::Own, of)?);
        if matches!(storage, Storage::Anywhere | Storage::Pointer)
            && !matches!(of, TypeSig::Pinned(_))
        {
            return Ok(());
        }
        let of = self.module.describe(of);
        Err(refused(&format!(
            "cannot share a local of type {of}, which lives only on the stack. Use another type"
        )))
    }
}

/// Where a hook's local is kept in the machine.
enum Store {
    Field(Place),
    Local(Local),
}

/// Refuses what has a meaning only in the method that starts the machine.
fn check(body: &Body, hooks: &Hooks) -> Reply<()> {
    let of_starter = slots(body.instructions());
    for hook in hooks.all() {
        if !slots(hook.instructions()).is_disjoint(&of_starter) {
            return Err(refused(
                "cannot share a local with the method's instructions. Give each its own",
            ));
        }
        for it in hook.instructions() {
            if matches!(it.op, Op::Ret | Op::Jmp | Op::Arglist) {
                let name = it.op.mnemonic();
                return Err(refused(&format!(
                    "cannot use {name}. Let the code run to its end, or throw"
                )));
            }
            if body.targets(&it).iter().any(|&label| !hook.items.contains(&Item::Label(label))) {
                return Err(refused(
                    "cannot branch to the method's instructions. End the code with a label of its own",
                ));
            }
        }
    }
    Ok(())
}

fn refused(clause: &str) -> Refusal {
    Refusal::Operation(format!(
        "The entry and exit code of an async method or an iterator runs in its state machine, and so {clause}."
    ))
}

/// The hook as the site must spell it. Its labels are still its own.
fn translate(
    hook: &Hook,
    site: &mut Site<'_>,
    stores: &BTreeMap<u16, Store>,
) -> Result<Hook, Failure> {
    let arguments = site.method_arguments();
    let start = site.body.items.len();
    for &item in &hook.items {
        let Item::Instruction(Instruction { op, operand }) = item else {
            site.body.items.push(item);
            continue;
        };
        match operand {
            Operand::Token(token) => {
                _ = site.body.emit(op, substitute(site.module, token, &arguments)?)
            }
            Operand::Variable(slot) if is_local(op) => match &stores[&slot] {
                Store::Field(place) => access(site, op, place),
                Store::Local(local) => _ = site.body.emit(op, *local),
            },
            Operand::Variable(number) => {
                // A struct's `this` is an address, and the machine has a copy of the struct.
                let op = if op == Op::Ldarg && site.is_by_ref(number) { Op::Ldarga } else { op };
                site.numbered(number).inspect(|place| access(site, op, place));
            }
            _ => site.body.items.push(item),
        }
    }
    let mut handlers = hook.handlers.clone();
    for handler in &mut handlers {
        if let HandlerKind::Catch(token) = &mut handler.kind {
            *token = substitute(site.module, *token, &arguments)?;
        }
    }
    Ok(Hook { items: site.body.items.split_off(start), handlers })
}

fn access(site: &mut Site<'_>, op: Op, place: &Place) {
    match op {
        Op::Ldarg | Op::Ldloc => site.load(place),
        Op::Ldarga | Op::Ldloca => site.address(place),
        _ => site.store(place),
    }
}

/// The operand with `arguments` in the place of `!!0`, `!!1` and so on.
fn substitute(
    module: &mut Module,
    token: Token,
    arguments: &[TypeSig],
) -> weft_model::Result<Token> {
    let map = |of: &TypeSig| of.substitute(&[], arguments);
    Ok(match token.table() {
        _ if arguments.is_empty() => token,
        Some(Table::TypeSpec) => module.type_token(&map(&module.type_of(token)?)),
        // The `!!0` in its signature is the named method's own.
        Some(Table::MemberRef) => {
            let row: rows::MemberRef = module.get(Id::new(token.row()));
            let (name, signature) =
                (module.string(row.name).to_owned(), module.signature_blob(token).to_vec());
            let parent = substitute(module, row.parent, arguments)?;
            module.member_ref(parent, &name, &signature).token()
        }
        Some(Table::MethodSpec) => {
            let own: Vec<_> = module.method_arguments(token)?.iter().map(map).collect();
            let method = substitute(module, module.uninstantiated(token), arguments)?;
            module.method_spec(method, &own).token()
        }
        Some(Table::StandAloneSig) => {
            let signature = module.method_sig(token)?.substitute(&[], arguments);
            module.stand_alone_sig(&signature.encode()).token()
        }
        _ => token,
    })
}
