//! Finds a type's members by name, and its methods by their parameters, in a time that does not grow with the type.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use crate::signature::MethodSig;
use crate::{MethodId, Module, Table, Token, TypeDefId};

/// Up to this many members of one kind, a search is quicker than an index.
const SMALL_TYPE: usize = 64;

/// What an index goes by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Name(Table),
    NameAndParameters,
}

/// Covers the large types that have been asked about. A copy starts empty.
#[derive(Debug, Default)]
pub(crate) struct MemberIndex(Mutex<FxHashMap<Key, Entries>>);

#[derive(Debug, Default)]
struct Entries {
    types: FxHashSet<TypeDefId>,
    by_hash: FxHashMap<(TypeDefId, u64), Vec<Token>>,
    /// How many rows the table had when this was last brought up to date.
    rows: u32,
}

impl Clone for MemberIndex {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Module {
    /// The fields, methods, properties or events that have this name, in their order.
    pub fn members_named(&self, owner: TypeDefId, table: Table, name: &str) -> Vec<Token> {
        self.find_members(owner, Key::Name(table), name, || FxBuildHasher.hash_one(name))
    }

    /// The methods with this name whose parameters are those of `like`, a signature of `home`. Types are compared by
    /// name and modifiers are ignored, so the caller judges the few that are left.
    pub fn overloads(
        &self,
        owner: TypeDefId,
        name: &str,
        home: &Module,
        like: &MethodSig,
    ) -> Vec<MethodId> {
        let wanted = home.hash_of_parameters(name, like);
        let found = self.find_members(owner, Key::NameAndParameters, name, || wanted);
        let fitting =
            found.into_iter().filter(|&it| self.hash_of(Key::NameAndParameters, it) == wanted);
        fitting.filter_map(Token::id).collect()
    }

    /// Gives a field, a method, a property, an event, a parameter or a reference to a member another name.
    pub fn rename_member(&mut self, member: Token, name: &str) {
        let Some(table) = member.table() else { return };
        if let Some(column) = table.column_names().iter().position(|&it| it == "name") {
            let name = self.add_string(name);
            self.set_cell(table, member.row(), column, name.0);
        }
    }

    /// What the index knows a member by, if there is an index.
    pub(crate) fn indexed_identity(&mut self, row: Token) -> Option<u64> {
        if self.member_index.0.get_mut().is_ok_and(|index| index.is_empty()) {
            return None;
        }
        let (_, name) = self.declared_member(row)?;
        Some(FxBuildHasher.hash_one((self.string_bytes(name), self.signature_blob(row))))
    }

    /// Starts the index afresh if an edit has given the member another name or signature.
    pub(crate) fn reindex_member(&mut self, row: Token, known_as: Option<u64>) {
        if known_as.is_some() && known_as != self.indexed_identity(row) {
            self.member_index = MemberIndex::default();
        }
    }

    fn find_members(
        &self,
        owner: TypeDefId,
        key: Key,
        name: &str,
        hash: impl FnOnce() -> u64,
    ) -> Vec<Token> {
        let table = if let Key::Name(table) = key { table } else { Table::MethodDef };
        let has_name = |&member: &Token| {
            self.declared_member(member).is_some_and(|(_, it)| self.string_is(it, name))
        };
        if self.members_in(owner, table).nth(SMALL_TYPE).is_none() {
            return self.members_in(owner, table).filter(has_name).collect();
        }

        let mut index = self.member_index.0.lock().unwrap_or_else(PoisonError::into_inner);
        let rows = self.row_count(table);
        let entries = index.entry(key).or_insert_with(|| Entries { rows, ..Entries::default() });
        let added = (std::mem::replace(&mut entries.rows, rows) + 1..=rows)
            .map(|row| Token::new(table, row));
        let added = added.filter_map(|member| Some((self.declared_member(member)?.0, member)));
        let mut missing: Vec<_> =
            added.filter(|(owner, _)| entries.types.contains(owner)).collect();
        if entries.types.insert(owner) {
            missing.extend(self.members_in(owner, table).map(|member| (owner, member)));
        }
        for (owner, member) in missing {
            entries.by_hash.entry((owner, self.hash_of(key, member))).or_default().push(member);
        }
        let found = entries.by_hash.get(&(owner, hash())).into_iter().flatten().copied();
        found.filter(|&member| self.contains(member)).filter(has_name).collect()
    }

    /// A type's fields, methods, properties or events.
    pub fn members_in(
        &self,
        owner: TypeDefId,
        table: Table,
    ) -> Box<dyn Iterator<Item = Token> + '_> {
        match table {
            Table::Field => Box::new(self.fields(owner).map(Token::from)),
            Table::Property => Box::new(self.properties(owner).map(Token::from)),
            Table::Event => Box::new(self.events(owner).map(Token::from)),
            _ => Box::new(self.methods(owner).map(Token::from)),
        }
    }

    fn hash_of(&self, key: Key, member: Token) -> u64 {
        let name = self.string(self.declared_member(member).unwrap_or_default().1);
        match key {
            Key::Name(_) => FxBuildHasher.hash_one(name),
            Key::NameAndParameters => {
                self.method_sig(member).map_or(0, |it| self.hash_of_parameters(name, &it))
            }
        }
    }

    fn hash_of_parameters(&self, name: &str, signature: &MethodSig) -> u64 {
        let mut hasher = FxHasher::default();
        (name, signature.generic_count).hash(&mut hasher);
        for parameter in signature.fixed_params() {
            let name_of = |token| self.type_name_parts(token).map(|(_, it)| self.string_bytes(it));
            parameter.unmodified().map_tokens(name_of).hash(&mut hasher);
        }
        hasher.finish()
    }
}
