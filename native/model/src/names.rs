//! The names of types and members, and finding types by name.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{
    Error, ExportedTypeId, MethodId, Module, Result, Str, Table, Token, TypeDefId, limits, rows,
};

/// Defined and exported types by a hash of their names, and nested types by the enclosing one.
#[derive(Debug, Clone, Default)]
pub(crate) struct TypeIndex {
    by_name: Vec<(u64, Token)>,
    added: FxHashMap<u64, Vec<Token>>,
    nested: FxHashMap<TypeDefId, Vec<TypeDefId>>,
}

fn name_hash(enclosing: Token, namespace: &[u8], name: &[u8]) -> u64 {
    FxBuildHasher.hash_one((enclosing, namespace, name))
}

impl Module {
    /// The namespace and name of a `TypeDef`, `TypeRef` or `ExportedType`.
    #[inline]
    pub fn type_name_parts(&self, token: impl Into<Token>) -> Option<(Str, Str)> {
        let token = token.into();
        if let Some(id) = token.id::<rows::TypeRef>() {
            let row = self.get(id);
            Some((row.namespace, row.name))
        } else if let Some(id) = token.id::<rows::TypeDef>() {
            let row = self.get(id);
            Some((row.namespace, row.name))
        } else {
            token
                .id::<rows::ExportedType>()
                .map(|id| self.get(id))
                .map(|row| (row.namespace, row.name))
        }
    }

    /// Whether the token is a type of that name, in whatever assembly.
    pub fn is_type(&self, token: impl Into<Token>, namespace: &str, name: &str) -> bool {
        self.type_name_parts(token).is_some_and(|parts| {
            self.string_is(parts.1, name) && self.string_is(parts.0, namespace)
        })
    }

    /// The type that a `TypeDef`, `TypeRef` or `ExportedType` is nested in.
    pub fn enclosing(&self, token: impl Into<Token>) -> Option<Token> {
        let token = token.into();
        let outer = match token.table()? {
            Table::TypeDef => self.row_about::<rows::NestedClass>(token)?.enclosing.token(),
            Table::TypeRef => self.get(token.id::<rows::TypeRef>()?).scope,
            Table::ExportedType => self.get(token.id::<rows::ExportedType>()?).implementation,
            _ => return None,
        };
        (outer.table() == token.table()).then_some(outer)
    }

    pub fn enclosing_type(&self, nested: TypeDefId) -> Option<TypeDefId> {
        self.enclosing(nested)?.id()
    }

    /// A type and those around it, from the inside out.
    pub fn nesting(&self, token: impl Into<Token>) -> impl Iterator<Item = Token> {
        std::iter::successors(Some(token.into()), |&inner| self.enclosing(inner))
            .take(limits::TYPE_NESTING + 1)
    }

    pub fn nested_types(&self, enclosing: TypeDefId) -> &[TypeDefId] {
        self.type_index().nested.get(&enclosing).map_or(&[], Vec::as_slice)
    }

    /// The name as metadata spells it, such as ``Shop.Cart`1+Line``. A `TypeSpec` shows its arguments.
    pub fn type_name(&self, token: impl Into<Token>) -> String {
        let token = token.into();
        if token.id::<rows::TypeSpec>().is_some() {
            return self.type_of(token).map_or_else(|_| token.to_string(), |it| self.describe(&it));
        }
        let mut parts: Vec<String> = self
            .nesting(token)
            .map(|part| match self.type_name_parts(part) {
                None => part.to_string(),
                Some((namespace, name)) => match self.string(namespace) {
                    "" => self.string(name).to_owned(),
                    namespace => format!("{namespace}.{}", self.string(name)),
                },
            })
            .collect();
        parts.reverse();
        parts.join("+")
    }

    /// The name as metadata spells it, such as ``Shop.Cart`1::get_Total``.
    pub fn method_name(&self, method: MethodId) -> String {
        let name = self.string(self.get(method).name);
        format!("{}::{name}", self.type_name(self.declaring_type(method)))
    }

    /// A type of this module that is not nested.
    pub fn find_type(&self, namespace: &str, name: &str) -> Option<TypeDefId> {
        self.types_named(Token::NULL, namespace, name).find_map(Token::id)
    }

    pub fn find_nested_type(
        &self,
        enclosing: TypeDefId,
        namespace: &str,
        name: &str,
    ) -> Option<TypeDefId> {
        self.types_named(enclosing.token(), namespace, name).find_map(Token::id)
    }

    /// A type that this assembly forwards, or has in another of its modules.
    pub fn find_exported_type(&self, namespace: &str, name: &str) -> Option<ExportedTypeId> {
        self.types_named(Token::NULL, namespace, name).find_map(Token::id)
    }

    fn types_named(
        &self,
        enclosing: Token,
        namespace: &str,
        name: &str,
    ) -> impl Iterator<Item = Token> {
        let index = self.type_index();
        let hash = name_hash(enclosing, namespace.as_bytes(), name.as_bytes());
        let start = index.by_name.partition_point(|&(other, _)| other < hash);
        let read = index.by_name[start..].iter().take_while(move |&&(other, _)| other == hash);
        let added = index.added.get(&hash).into_iter().flatten();
        read.map(|(_, token)| token).chain(added).copied().filter(move |&token| {
            self.is_type(token, namespace, name)
                && self.enclosing(token).unwrap_or_default() == enclosing
        })
    }

    fn type_index(&self) -> &TypeIndex {
        self.types.get_or_init(|| {
            let mut index = TypeIndex::default();
            let defined = self.ids::<rows::TypeDef>().map(Token::from);
            let exported = self.ids::<rows::ExportedType>().map(Token::from);
            index.by_name =
                defined.chain(exported).map(|token| (self.hash_of_type(token), token)).collect();
            index.by_name.sort_unstable();
            for (_, row) in self.rows::<rows::NestedClass>() {
                index.nested.entry(row.enclosing).or_default().push(row.nested);
            }
            index
        })
    }

    fn hash_of_type(&self, token: Token) -> u64 {
        let (namespace, name) = self.type_name_parts(token).unwrap_or_default();
        let enclosing = self.enclosing(token).unwrap_or_default();
        name_hash(enclosing, self.string_bytes(namespace), self.string_bytes(name))
    }

    pub fn rename_type(&mut self, id: TypeDefId, namespace: &str, name: &str) {
        let (namespace, name) = (self.add_string(namespace), self.add_string(name));
        self.update(id, |row| *row = rows::TypeDef { namespace, name, ..*row });
        self.types.take();
    }

    /// Makes a type that was just added findable.
    pub(crate) fn index_type(&mut self, id: TypeDefId, enclosing: Option<TypeDefId>) {
        let hash = self.hash_of_type(id.token());
        if let Some(index) = self.types.get_mut() {
            index.added.entry(hash).or_default().push(id.token());
            if let Some(enclosing) = enclosing {
                index.nested.entry(enclosing).or_default().push(id);
            }
        }
    }

    pub(crate) fn check_nesting(&self) -> Result<()> {
        let nested = self.rows::<rows::NestedClass>().map(|(_, row)| row.nested.token());
        let referenced = self.ids::<rows::TypeRef>().map(Token::from);
        let exported = self.ids::<rows::ExportedType>().map(Token::from);
        let mut types = nested.chain(referenced).chain(exported);
        match types.find(|&token| self.nesting(token).count() > limits::TYPE_NESTING) {
            Some(token) => Err(Error::limit(format!(
                "type {token} is nested in a cycle, or more than {} levels deep",
                limits::TYPE_NESTING
            ))),
            None => Ok(()),
        }
    }
}
