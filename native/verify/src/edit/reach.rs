//! Follows the changes to all that depends on them, and so finds the checks that cover an edit.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{
    Home, MethodId, Module, NoReferences, Resolver, Table, Token, TypeDefId, TypeRefId, rows,
};

use super::changes::{AffectsAll, Changes};
use crate::{Job, limits};

/// How many bodies a thread searches at least.
const SEARCHED_TOGETHER: usize = 4096;

pub(crate) struct Plan {
    pub jobs: Vec<Job>,
    /// How many bodies were searched for tokens that have changed their meaning.
    pub searched: usize,
}

impl Plan {
    pub fn for_all(module: &Module) -> Self {
        Self { jobs: Job::all(module), searched: 0 }
    }

    pub fn for_edit(input: &Module, edited: &Module) -> Self {
        let plan = Changes::read(input, edited).and_then(Changes::plan);
        plan.unwrap_or_else(|AffectsAll| Self::for_all(edited))
    }
}

impl Changes<'_> {
    fn plan(mut self) -> Result<Plan, AffectsAll> {
        use Table::{AssemblyRef, ModuleRef, TypeDef, TypeRef, TypeSpec};
        let edited = self.edited;
        let kinds_of_type = [AssemblyRef, ModuleRef, TypeDef, TypeRef, TypeSpec];
        if kinds_of_type.into_iter().any(|table| self.stale.has_any_of(table)) {
            self.spread_among_types()?;
            self.spread_to_members();
        }
        if !self.bases.is_empty() || !self.member_owners.is_empty() {
            let hierarchy = Hierarchy::new(edited);
            self.types.extend(hierarchy.with_derived(&self.bases));
            self.spread_by_name(&hierarchy);
        }
        let mut searched = 0;
        if !self.stale.is_empty() {
            self.spread_to_rows();
            searched = self.search_bodies();
        }
        if !self.type_names.is_empty() {
            let is_twin =
                |row: rows::TypeDef| self.type_names.contains(edited.string_bytes(row.name));
            self.types.extend(edited.rows().filter(|&(_, row)| is_twin(row)).map(|(id, _)| id));
        }

        let rewritten = edited.changed_methods().map(|(method, _)| method);
        let mut jobs: Vec<Job> = self.rows.iter().copied().map(Job::Row).collect();
        jobs.extend(self.types.iter().copied().map(Job::Type));
        jobs.extend(self.methods.iter().copied().map(Job::Body));
        jobs.extend(rewritten.filter(|it| !self.methods.contains(it)).map(Job::Rewritten));
        jobs.sort_by_key(|job| job.place());
        jobs.dedup();
        Ok(Plan { jobs, searched })
    }

    /// A value can reach code that never names its type. But that code names a member or a type that leads to it.
    fn spread_among_types(&mut self) -> Result<(), AffectsAll> {
        let edited = self.edited;
        let (before, after) = (own_type_refs(self.input), own_type_refs(edited));
        for (&reference, definition) in &before {
            if after.get(&reference) != Some(definition) {
                self.stale.insert(reference);
            }
        }
        let is_delegate =
            |&id: &TypeDefId| edited.is_type(edited.get(id).extends, "System", "MulticastDelegate");
        let of_delegates: Vec<MethodId> =
            edited.ids().filter(is_delegate).flat_map(|id| edited.methods(id)).collect();
        // Through these a struct can come to contain itself, although it names nothing that changed.
        let is_generic_struct = |&id: &TypeDefId| {
            edited.is_value_type(id) && edited.generic_params(id).next().is_some()
        };
        let of_structs = edited.ids().filter(is_generic_struct).flat_map(|id| {
            edited.fields(id).map(move |field| (id.token(), edited.signature_blob(field.token())))
        });

        // Each pair is a row, and one that it depends on.
        let mut links: Vec<(Token, Token)> = Vec::new();
        links.extend(after.iter().map(|(reference, id)| (reference.token(), id.token())));
        links.extend(edited.rows::<rows::TypeRef>().map(|(id, row)| (id.token(), row.scope)));
        links.extend(parents(edited).map(|(id, parent)| (id.token(), parent)));
        let nestings = edited.rows::<rows::NestedClass>();
        links.extend(nestings.map(|(_, row)| (row.nested.token(), row.enclosing.token())));
        let constraints = edited.rows::<rows::GenericParamConstraint>();
        links.extend(constraints.map(|(_, row)| (edited.get(row.owner).owner, row.constraint)));
        let specs = edited.rows::<rows::TypeSpec>();
        let signatures: Vec<(Token, &[u8])> = specs
            .map(|(id, row)| (id.token(), edited.blob(row.signature)))
            .chain(of_delegates.iter().map(|&method| {
                (edited.declaring_type(method).token(), edited.signature_blob(method.token()))
            }))
            .chain(of_structs)
            .collect();

        for _ in 0..limits::SPREADING_ROUNDS {
            let mut has_spread = false;
            for &(row, dependency) in &links {
                has_spread |= self.stale.contains(dependency) && self.outdate(row);
            }
            for &(row, blob) in &signatures {
                has_spread |= self.stale.may_be_in_signature(blob) && self.outdate(row);
            }
            if !has_spread {
                return Ok(());
            }
        }
        Err(AffectsAll)
    }

    fn spread_to_members(&mut self) {
        let edited = self.edited;
        for table in [Table::Field, Table::MethodDef, Table::MemberRef, Table::StandAloneSig] {
            for token in edited.tokens(table) {
                let (owner, _) = edited.member_parts(token).unwrap_or_default();
                if self.stale.contains(owner)
                    || self.stale.may_be_in_signature(edited.signature_blob(token))
                {
                    self.stale.insert(token);
                }
            }
        }
        for (id, row) in edited.rows::<rows::MethodSpec>() {
            if self.stale.may_be_in_signature(edited.blob(row.instantiation)) {
                self.stale.insert(id);
            }
        }
    }

    /// A `MemberRef` finds its member by name, in the type that it names or in a base.
    fn spread_by_name(&mut self, hierarchy: &Hierarchy<'_>) {
        let edited = self.edited;
        let owners = hierarchy.with_derived(&self.member_owners);
        if owners.is_empty() {
            return;
        }
        for (id, row) in edited.rows::<rows::MemberRef>() {
            if hierarchy.own_type(row.parent).is_some_and(|it| owners.contains(&it))
                && self.member_names.contains(edited.string_bytes(row.name))
                && self.input.contains(id.token())
            {
                self.stale.insert(id);
            }
        }
    }

    /// Finds the rows that name a stale one, and the checks of all that are stale themselves.
    fn spread_to_rows(&mut self) {
        let (input, edited) = (self.input, self.edited);
        for (id, row) in edited.rows::<rows::MemberRef>() {
            if self.stale.contains(row.parent) {
                self.stale.insert(id);
            }
        }
        for (id, row) in edited.rows::<rows::MethodSpec>() {
            if self.stale.contains(row.method) {
                self.stale.insert(id);
            }
        }
        let stale = &self.stale;
        let overrides = edited.rows::<rows::MethodImpl>().map(|(_, row)| row);
        let overrides =
            overrides.filter(|it| stale.contains(it.body) || stale.contains(it.declaration));
        self.types.extend(overrides.map(|row| row.class));

        let types = || stale.of_table(Table::TypeDef).filter_map(Token::id);
        // An attribute's arguments can name an enum in text.
        let has_enum = types().any(|id| input.is_enum(id) || edited.is_enum(id));
        let attributes = edited.rows::<rows::CustomAttribute>();
        let attributes = attributes.filter(|(_, row)| has_enum || stale.contains(row.constructor));
        self.rows.extend(attributes.map(|(id, _)| id.token()));
        for table in [Table::TypeRef, Table::TypeSpec, Table::MemberRef, Table::MethodSpec] {
            self.rows.extend(stale.of_table(table));
        }

        self.types.extend(types());
        let members = stale.of_table(Table::Field).chain(stale.of_table(Table::MethodDef));
        self.types.extend(members.filter_map(|member| edited.member_parts(member)?.0.id()));
        self.methods.extend(stale.of_table(Table::MethodDef).filter_map(Token::id));
    }

    /// Returns how many there are.
    fn search_bodies(&mut self) -> usize {
        let (edited, stale) = (self.edited, &self.stale);
        let methods: Vec<MethodId> = edited.ids().filter(|&it| edited.has_body(it)).collect();
        let is_user = |&method: &MethodId| {
            edited.raw_body(method).ok().flatten().is_some_and(|it| stale.may_be_in_body(it.bytes))
        };
        let users = methods.par_iter().with_min_len(SEARCHED_TOGETHER).copied().filter(is_user);
        self.methods.extend(users.collect::<Vec<_>>());
        methods.len()
    }
}

/// Each type with its base, and with each interface that it lists.
fn parents(module: &Module) -> impl Iterator<Item = (TypeDefId, Token)> {
    let interfaces = module.rows::<rows::InterfaceImpl>().map(|(_, it)| (it.class, it.interface));
    module.rows::<rows::TypeDef>().map(|(id, row)| (id, row.extends)).chain(interfaces)
}

/// The references by which a module names its own types.
fn own_type_refs(module: &Module) -> FxHashMap<TypeRefId, TypeDefId> {
    let resolver = Resolver::new(module, &NoReferences);
    let resolve = |id: TypeRefId| Some((id, resolver.resolve_type(Home::Own, id.token()).ok()?.id));
    module.ids().filter_map(resolve).collect()
}

/// Which of a module's types derive from which.
struct Hierarchy<'a> {
    module: &'a Module,
    references: FxHashMap<TypeRefId, TypeDefId>,
    /// Each base or interface with a type that lists it, sorted.
    derived: Vec<(TypeDefId, TypeDefId)>,
}

impl<'a> Hierarchy<'a> {
    fn new(module: &'a Module) -> Self {
        let mut hierarchy = Self { module, references: own_type_refs(module), derived: Vec::new() };
        let links =
            parents(module).filter_map(|(id, parent)| Some((hierarchy.own_type(parent)?, id)));
        hierarchy.derived = links.collect();
        hierarchy.derived.sort_unstable();
        hierarchy
    }

    fn own_type(&self, token: Token) -> Option<TypeDefId> {
        let token = self.module.generic_definition(token);
        token.id().or_else(|| self.references.get(&token.id()?).copied())
    }

    fn with_derived(&self, types: &FxHashSet<TypeDefId>) -> FxHashSet<TypeDefId> {
        let (mut all, mut pending) = (types.clone(), Vec::from_iter(types.iter().copied()));
        while let Some(base) = pending.pop() {
            let links = &self.derived[self.derived.partition_point(|&(it, _)| it < base)..];
            let derived = links.iter().take_while(|&&(it, _)| it == base).map(|&(_, it)| it);
            pending.extend(derived.filter(|&it| all.insert(it)));
        }
        all
    }
}
