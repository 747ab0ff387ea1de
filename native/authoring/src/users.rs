//! Finds the rows that name a definition of the edited module in text, and so must follow when it changes.
//!
//! Ask before the change, while those rows still lead to it. Each is looked at once in a run.

use rustc_hash::FxHashMap;
use weft_model::{Home, MemberRefId, Table, Token, TypeDefId, rows};

use crate::Call;
use crate::libraries::Library;

#[derive(Default)]
pub(crate) struct Users {
    /// By member, or by outermost type.
    by_definition: FxHashMap<Token, Vec<Token>>,
    /// How many rows of each table that covers.
    covered: FxHashMap<Table, u32>,
}

impl Call<'_> {
    /// Code names a member of a generic type by a reference.
    pub(crate) fn references_to(&mut self, member: Token) -> Vec<MemberRefId> {
        for reference in self.new_rows(Table::MemberRef) {
            let (parent, _) = self.module.member_parts(reference).unwrap_or_default();
            if self.own_type(self.module.generic_definition(parent)).is_some()
                && let Ok(found) = self.resolve_member(Library::OWN.row(reference))
                && found.library == Library::OWN
            {
                self.run.users.by_definition.entry(found.token).or_default().push(reference);
            }
        }
        self.known_users(member).into_iter().filter_map(Token::id).collect()
    }

    /// The references, attributes, permissions and marshalling descriptors that name the type, or another within the
    /// same outermost one.
    pub(crate) fn rows_naming(&mut self, id: TypeDefId) -> Vec<Token> {
        use Table::{CustomAttribute, DeclSecurity, FieldMarshal, TypeRef};
        for table in [TypeRef, CustomAttribute, DeclSecurity, FieldMarshal] {
            for row in self.new_rows(table) {
                let mut named: Vec<_> = self.own_type(row).into_iter().collect();
                // Nothing is changed, so nothing can fail.
                _ = self.resolver().map_named_types(row, &mut |name| {
                    named.extend(self.module.own_named_type(name));
                });
                for outermost in named.into_iter().filter_map(|it| self.module.nesting(it).last()) {
                    self.run.users.by_definition.entry(outermost).or_default().push(row);
                }
            }
        }
        self.known_users(self.module.nesting(id).last().unwrap_or_default())
    }

    pub(crate) fn own_type(&self, token: Token) -> Option<TypeDefId> {
        let Some(reference) = token.id::<rows::TypeRef>() else { return token.id() };
        if !self.module.refers_to_own_type(reference) {
            return None;
        }
        let found = self.resolver().resolve_type(Home::Own, token).ok();
        found.filter(|it| it.home == Home::Own).map(|it| it.id)
    }

    fn new_rows(&mut self, table: Table) -> Vec<Token> {
        let count = self.module.row_count(table);
        let covered = self.run.users.covered.insert(table, count).unwrap_or(0);
        let rows = (covered + 1..=count).map(|row| Token::new(table, row));
        rows.filter(|&it| self.module.contains(it)).collect()
    }

    fn known_users(&self, definition: Token) -> Vec<Token> {
        let all = self.run.users.by_definition.get(&definition).into_iter().flatten();
        all.copied().filter(|&it| self.module.contains(it)).collect()
    }
}
