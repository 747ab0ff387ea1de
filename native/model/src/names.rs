//! The names of types and members, and finding types by name.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{
    Error, ExportedTypeId, MethodId, Module, Result, Str, Table, Token, TypeDefId, TypeRefId,
    limits, rows,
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

/// ``Cart`1`` as `Cart` and `` `1 ``.
pub fn split_arity(name: &str) -> (&str, &str) {
    let is_arity = |&at: &usize| at > 0 && name[at + 1..].parse::<u16>().is_ok();
    name.split_at(name.rfind('`').filter(is_arity).unwrap_or(name.len()))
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
        let mut parts: Vec<_> = self.nesting(token).map(|part| self.qualified_name(part)).collect();
        parts.reverse();
        parts.join("+")
    }

    /// A type's namespace and name, without the types around it.
    pub(crate) fn qualified_name(&self, token: Token) -> String {
        let Some((namespace, name)) = self.type_name_parts(token) else { return token.to_string() };
        match self.string(namespace) {
            "" => self.string(name).to_owned(),
            namespace => format!("{namespace}.{}", self.string(name)),
        }
    }

    /// Whether a reference looks for its type in this module, or in its assembly.
    pub fn refers_to_own_type(&self, reference: TypeRefId) -> bool {
        let outermost = self.nesting(reference).last().and_then(Token::id).unwrap_or(reference);
        let scope = self.get(outermost).scope;
        match scope.id() {
            Some(assembly) => self.is_assembly(self.referenced_name(assembly).name),
            None => scope.table() != Some(Table::ModuleRef),
        }
    }

    /// The name as C# spells it, without type parameters, such as `Shop.Cart.Line`.
    pub fn dotted_name(&self, token: impl Into<Token>) -> String {
        let name = self.type_name(token);
        name.split('+').map(|part| split_arity(part).0).collect::<Vec<_>>().join(".")
    }

    /// The name as metadata spells it, such as ``Shop.Cart`1::get_Total``.
    pub fn method_name(&self, method: MethodId) -> String {
        let name = self.string(self.get(method).name);
        format!("{}::{name}", self.type_name(self.declaring_type(method)))
    }

    /// A row as a message names it: a type, a member, an assembly, or else the nearest of those that it belongs to.
    pub fn row_name(&self, token: Token) -> String {
        let member = self.declared_member(token).map(|(owner, name)| (owner.token(), name));
        if let Some((owner, name)) = member.or_else(|| self.member_parts(token)) {
            return format!("{}::{}", self.type_name(owner), self.string(name));
        }
        let Some(table) = token.table() else { return token.to_string() };
        let name_column = table.column_names().iter().position(|&it| it == "name");
        let name = name_column.map_or("", |it| self.string(Str(self.cell(table, token.row(), it))));
        match table {
            Table::TypeDef | Table::TypeRef | Table::TypeSpec | Table::ExportedType => {
                self.type_name(token)
            }
            Table::Assembly => format!("the assembly {name}"),
            Table::Module => format!("the module {name}"),
            Table::AssemblyRef | Table::ModuleRef | Table::File => {
                format!("the reference to {name}")
            }
            Table::ManifestResource => format!("the resource {name}"),
            _ => self.owner_of(token).map_or_else(|| token.to_string(), |it| self.row_name(it)),
        }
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
            self.contains(token)
                && self.is_type(token, namespace, name)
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
    }

    /// Keeps the index of types right after a row of any table was added.
    pub(crate) fn index_added(&mut self, token: Token) {
        let Some(nesting) = token.id::<rows::NestedClass>().map(|id| self.get(id)) else {
            return self.index_changed(token);
        };
        if let Some(index) = self.types.get_mut() {
            index.nested.entry(nesting.enclosing).or_default().push(nesting.nested);
        }
        self.index_changed(nesting.nested.token());
    }

    /// An entry under a type's old name does no harm, since lookups compare the names.
    pub(crate) fn index_changed(&mut self, token: Token) {
        match token.table() {
            Some(Table::NestedClass) => _ = self.types.take(),
            Some(Table::TypeDef | Table::ExportedType) if self.types.get().is_some() => {
                let hash = self.hash_of_type(token);
                let listed = self.types.get_mut().map(|it| it.added.entry(hash).or_default());
                listed
                    .filter(|it| it.last() != Some(&token))
                    .into_iter()
                    .for_each(|it| it.push(token));
            }
            _ => {}
        }
    }

    /// Takes a type that is about to be removed off the list of those nested in its enclosing one.
    pub(crate) fn unindex_nested(&mut self, id: TypeDefId) {
        let (enclosing, index) = (self.enclosing_type(id), self.types.get_mut());
        if let Some(siblings) =
            enclosing.zip(index).and_then(|(it, index)| index.nested.get_mut(&it))
        {
            siblings.retain(|&sibling| sibling != id);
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
