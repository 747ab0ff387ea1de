//! The members of `<Module>`, and the one initialiser that now runs all.

use weft_model::flags::{access, field, method};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{INJECTED_PREFIX, MethodId, Table, Token, TypeDefId};

use super::{Combiner, Result};
use crate::pool::MAIN;

const GLOBALS: TypeDefId = TypeDefId::new(1);
const CONSTRUCTOR: u16 = method::SPECIAL_NAME | method::RT_SPECIAL_NAME;

/// The new initialiser, and the old ones in the order in which it calls them.
pub(super) type Initializers = Option<(MethodId, Vec<MethodId>)>;

impl Combiner<'_> {
    pub(super) fn declare_globals(&mut self) -> Result<Initializers> {
        let mut initializers = Vec::new();
        for (part, member, module) in self.parts() {
            let (cloner, target) = (&mut self.cloners[part], &mut self.target);
            let library = self.plan.pool.name(member);
            let members = [Table::Field, Table::MethodDef]
                .into_iter()
                .flat_map(|it| module.members_in(GLOBALS, it));
            let name_of =
                |it: Token| module.string(module.declared_member(it).unwrap_or_default().1);
            let is_taken = |&it: &Token| {
                it.table().is_some_and(|table| {
                    !target.members_named(GLOBALS, table, name_of(it)).is_empty()
                })
            };
            let taken: Vec<Token> = members.filter(is_taken).collect();
            cloner.bind(GLOBALS, GLOBALS);
            cloner.declare_parts(target, GLOBALS)?;
            for original in taken {
                let copy = cloner.counterpart(original).unwrap_or_default();
                target.rename_member(copy, &format!("<{library}>{}", name_of(original)));
            }
            let initializer =
                module.find_method(GLOBALS, ".cctor").and_then(|it| cloner.counterpart(it)?.id());
            initializers.extend(initializer.map(|it| (part, library, it)));
        }
        if initializers.len() < 2 {
            return Ok(None);
        }

        initializers.sort_by_key(|&(part, ..)| part == MAIN);
        let target = &mut self.target;
        for &(_, library, id) in &initializers {
            target.rename_member(
                MethodId::token(id),
                &format!("{INJECTED_PREFIX}Initialize {library}"),
            );
            target.update(id, |row| row.flags &= !CONSTRUCTOR);
        }
        // Only a constructor may set such a field.
        for id in Vec::from_iter(target.fields(GLOBALS)) {
            target.update(id, |row| row.flags &= !field::INIT_ONLY);
        }
        let flags = access::PRIVATE | method::STATIC | method::HIDE_BY_SIG | CONSTRUCTOR;
        let all =
            target.add_method(GLOBALS, ".cctor", flags, &MethodSig::new_static(TypeSig::VOID, []));
        Ok(Some((all, initializers.into_iter().map(|(.., id)| id).collect())))
    }

    /// A body is encoded by the signatures of what it calls, which the copies have only when they are finished.
    pub(super) fn call_initializers(&mut self, initializers: Initializers) -> Result<()> {
        let Some((all, each)) = initializers else { return Ok(()) };
        let mut body = Body::default();
        for initializer in each {
            body.emit(Op::Call, initializer);
        }
        Ok(self.target.set_body(all, body.emit(Op::Ret, ()))?)
    }

    /// The initialiser of a library that was prepared for hot reload starts an agent, which knows methods by their old tokens.
    pub(super) fn retire_reload_agents(&mut self) -> Result<()> {
        for (_, member, module) in self.parts() {
            let handler = module.find_type("", &format!("{INJECTED_PREFIX}HotReload"));
            let start = handler.and_then(|it| module.find_method(it, "Start"));
            if let Some(start) = start.and_then(|it| self.copy_of(member, it)?.id()) {
                self.target.set_body(start, Body::default().emit(Op::Ret, ()))?;
            }
        }
        Ok(())
    }
}
