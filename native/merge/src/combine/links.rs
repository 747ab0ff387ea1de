//! Leads each reference to a merged type or member to its copy.

use rustc_hash::FxHashMap;
use weft_model::attribute::TypeName;
use weft_model::signature::convention;
use weft_model::{Definition, Module, Table, Token, TypeDefId, rows};

use super::{Combiner, Plan, Result};
use crate::pool::{MAIN, outermost_name};

/// The convention of a method with variable arguments, each call of which needs its reference.
const VARIABLE_ARGUMENTS: u8 = 5;

impl Combiner<'_> {
    pub(super) fn link(&mut self) -> Result<()> {
        for (part, _, module) in self.parts() {
            for id in module.ids::<rows::AssemblyRef>() {
                if self.plan.part_named(module.referenced_name(id).name).is_some() {
                    self.cloners[part].bind(id, Token::new(Table::Module, 1));
                } else if part == MAIN {
                    self.cloners[part].map(&mut self.target, id.token())?;
                }
            }
        }
        self.link_types()?;
        self.link_members();
        Ok(())
    }

    /// Libraries for other frameworks reach one type through other facades. All get the reference of the first that has one,
    /// so that equal signatures have equal bytes.
    fn link_types(&mut self) -> Result<()> {
        let (pool, mut references) = (self.plan.pool, FxHashMap::default());
        for (part, member, module) in self.parts() {
            for reference in module.tokens(Table::TypeRef) {
                let definition = pool.resolve(member, reference).ok();
                let copy = definition.and_then(|it| self.copy_of(pool.at(it.home)?, it.id));
                let known = copy.or_else(|| references.get(&definition?).copied());
                let counterpart = match known {
                    Some(known) => known,
                    None if module.enclosing(reference).is_some() => continue,
                    None => match self.through_forwarders(module, reference)? {
                        Some(scope) => {
                            let (namespace, name) = outermost_name(module, reference);
                            self.target.type_ref(scope, namespace, name).token()
                        }
                        None => self.cloners[part].map(&mut self.target, reference)?,
                    },
                };
                references.extend(definition.map(|it| (it, counterpart)));
                self.cloners[part].bind(reference, counterpart);
            }
        }
        Ok(())
    }

    /// The reference to the assembly outside, for a type that a merged one only forwards.
    fn through_forwarders(&mut self, module: &Module, reference: Token) -> Result<Option<Token>> {
        let start = module.assembly_of(reference).and_then(|it| self.plan.pool.named(it.name));
        let name = outermost_name(module, reference);
        start.map_or(Ok(None), |start| self.scope_outside(start, name))
    }

    fn scope_outside(&mut self, start: usize, name: (&str, &str)) -> Result<Option<Token>> {
        let plan = self.plan;
        let is_merged = |it| plan.part_of(it).is_some();
        let way = plan.pool.way_out(start, name, is_merged).filter(|_| is_merged(start));
        let way = way.and_then(|(member, id)| Some((plan.part_of(member)?, id)));
        way.map(|(part, id)| self.cloners[part].map(&mut self.target, id.token())).transpose()
    }

    /// A member of a generic type is still reached through a reference, whose signature the cloner maps.
    fn link_members(&mut self) {
        let (pool, resolver) = (self.plan.pool, self.plan.pool.resolver());
        for (part, member, module) in self.parts() {
            for (id, row) in module.rows::<rows::MemberRef>() {
                let parent = self.cloners[part].counterpart(row.parent).and_then(Token::table);
                if row.parent.table() != Some(Table::TypeRef) || parent != Some(Table::TypeDef) {
                    continue;
                }
                let home = pool.home(member);
                let found = match module.blob(row.signature).first().map(|it| it & convention::KIND)
                {
                    Some(VARIABLE_ARGUMENTS) => continue,
                    Some(convention::FIELD) => {
                        resolver.resolve_field(home, id.token()).map(|it| (it.home, it.id.token()))
                    }
                    _ => {
                        resolver.resolve_method(home, id.token()).map(|it| (it.home, it.id.token()))
                    }
                };
                let copy = found
                    .ok()
                    .and_then(|(home, definition)| self.copy_of(pool.at(home)?, definition));
                let is_plain = |&copy: &Token| {
                    let (owner, _) = self.target.declared_member(copy).unwrap_or_default();
                    self.target.generic_params(owner).next().is_none()
                };
                if let Some(copy) = copy.filter(is_plain) {
                    self.cloners[part].bind(id, copy);
                }
            }
        }
    }

    /// Only those of the main assembly, whose name lives on. Returns the copies of the types that it now has itself.
    pub(super) fn copy_forwarders(&mut self) -> Result<Vec<TypeDefId>> {
        let (pool, main) = (self.plan.pool, self.plan.pool.member(MAIN));
        let mut own = Vec::new();
        for (id, row) in main.rows::<rows::ExportedType>() {
            let (namespace, name) = outermost_name(main, id.token());
            let outermost = main.nesting(id).last().unwrap_or_default();
            let library = row
                .implementation
                .id()
                .and_then(|it| self.plan.part_named(main.referenced_name(it).name));
            if library.is_none() {
                if outermost == id.token() || self.cloners[MAIN].counterpart(outermost).is_some() {
                    self.cloners[MAIN].map(&mut self.target, id.token())?;
                }
            } else if let Some(implementation) = self.scope_outside(MAIN, (namespace, name))? {
                let (namespace, name) =
                    (self.target.add_string(namespace), self.target.add_string(name));
                let copy =
                    self.target.add(rows::ExportedType { namespace, name, implementation, ..row });
                self.cloners[MAIN].bind(id, copy);
            } else if let Ok(Definition { home, id }) =
                pool.resolver().find_type(pool.home(MAIN), namespace, name)
            {
                own.extend(
                    pool.at(home).and_then(|it| self.copy_of(it, id)?.id::<rows::TypeDef>()),
                );
            }
        }
        Ok(own)
    }

    /// Where libraries ask for several versions of an assembly that the main one does not name, the newest serves all.
    pub(super) fn raise_versions(&mut self) {
        let main = self.plan.pool.member(MAIN);
        for (_, _, module) in self.parts().skip(1) {
            for id in module.ids::<rows::AssemblyRef>() {
                let wanted = module.referenced_name(id);
                let Some(copy) = self.target.find_assembly_ref(wanted.name) else { continue };
                let given = self.target.referenced_name(copy);
                if given.version < wanted.version
                    && given.token() == wanted.token()
                    && main.find_assembly_ref(wanted.name).is_none()
                {
                    let [major, minor, build, revision] = wanted.version.0;
                    self.target.update(copy, |row| {
                        *row = rows::AssemblyRef { major, minor, build, revision, ..*row }
                    });
                }
            }
        }
    }
}

/// The name after the merge, for a type of another assembly that an attribute of `member` names.
pub(super) fn respell(plan: Plan<'_>, member: usize, name: &TypeName) -> Option<TypeName> {
    let (pool, mut new) = (plan.pool, name.clone());
    let is_merged = |it| plan.part_of(it).is_some();
    let definition = pool.resolver().resolve_type_name(pool.home(member), name).ok();
    if let Some((home, id)) =
        definition.and_then(|it| Some((pool.at(it.home).filter(|&it| is_merged(it))?, it.id)))
    {
        let outermost = pool.member(home).nesting(id).last()?.id()?;
        if let Some(moved) = plan.names.new_name(pool, (home, outermost)) {
            *new.path.first_mut()? = moved;
        }
        new.assembly = None;
    } else {
        let start = pool.named(name.assembly_simple_name()?).filter(|&it| is_merged(it))?;
        let (last, next) = pool.way_out(start, name.parts().next()?, is_merged)?;
        new.assembly = Some(pool.member(last).referenced_name(next).to_string());
    }
    Some(new)
}
