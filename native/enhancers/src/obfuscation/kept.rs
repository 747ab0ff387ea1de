//! The names that must stay, each with the first reason that was found.

use rustc_hash::FxHashMap;
use weft_model::{MethodId, Module, Str, Table, Token, TypeDefId};

macro_rules! reasons {
    ($($name:ident => $text:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(super) enum Reason {
            $($name,)*
        }

        impl Reason {
            pub const ALL: &'static [Self] = &[$(Self::$name),*];

            pub fn text(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }
        }
    };
}

reasons! {
    Public => "visible to other assemblies",
    Fixed => "fixed by the format",
    Friends => "visible to friend assemblies",
    Excluded => "excluded by ObfuscationAttribute",
    Runtime => "known by name to the runtime or a compiler",
    Interop => "bound to native code",
    Accessor => "the target of an UnsafeAccessor",
    EnumMember => "an enum member",
    Anonymous => "part of an anonymous type",
    Serialized => "serialised or bound by name",
    Expression => "used in an expression tree",
    FSharp => "needed by F# reflection",
    Persistent => "part of a persistence mapping",
    Category => "names a log category or translations",
    Resource => "named by a resource",
    Literal => "named by a string",
    Override => "overrides or implements a name that stays",
    UnknownBase => "may override a member of a type that is not among the references",
}

impl Reason {
    /// Whether the name counts among the non-public ones, which users expect to be renamed.
    pub fn is_notable(self) -> bool {
        !matches!(self, Self::Public | Self::Fixed)
    }
}

pub(super) struct Kept<'m> {
    pub module: &'m Module,
    reasons: FxHashMap<Token, Reason>,
}

impl<'m> Kept<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, reasons: FxHashMap::default() }
    }

    pub fn reason(&self, token: impl Into<Token>) -> Option<Reason> {
        self.reasons.get(&token.into()).copied()
    }

    pub fn count_hidden(&self) -> usize {
        let notable = self.reasons.iter().filter(|(_, reason)| reason.is_notable());
        notable.filter(|&(&token, _)| name_of(self.module, token) != Str(0)).count()
    }

    /// Keeps one name and no other.
    pub fn keep(&mut self, token: impl Into<Token>, reason: Reason) {
        self.reasons.entry(token.into()).or_insert(reason);
    }

    /// Keeps a type's full name, which takes those of the types around it.
    pub fn keep_type(&mut self, id: TypeDefId, reason: Reason) {
        self.module.nesting(id).for_each(|part| self.keep(part, reason));
    }

    /// Keeps a member's name with those of its parameters, or with its accessors.
    pub fn keep_member(&mut self, member: Token, reason: Reason) {
        self.keep(member, reason);
        if let Some(method) = member.id() {
            self.keep_parameters(method, reason);
        }
        self.module
            .accessors(member)
            .for_each(|(_, accessor)| self.keep_member(accessor.token(), reason));
    }

    pub fn keep_parameters(&mut self, method: MethodId, reason: Reason) {
        let module = self.module;
        module.params(method).for_each(|param| self.keep(param, reason));
        module.generic_params(method).for_each(|(param, _)| self.keep(param, reason));
    }

    /// Keeps a type and its members, but not its nested types.
    pub fn keep_whole_type(&mut self, id: TypeDefId, reason: Reason) {
        self.keep_type(id, reason);
        self.module.generic_params(id).for_each(|(param, _)| self.keep(param, reason));
        members(self.module, id).for_each(|member| self.keep_member(member, reason));
    }
}

/// A type's fields, methods, properties and events.
pub(super) fn members(module: &Module, id: TypeDefId) -> impl Iterator<Item = Token> {
    let fields_and_methods =
        module.fields(id).map(Token::from).chain(module.methods(id).map(Token::from));
    fields_and_methods
        .chain(module.properties(id).map(Token::from))
        .chain(module.events(id).map(Token::from))
}

/// The tables whose rows have a name that can change.
pub(super) const NAMED_TABLES: [Table; 7] = [
    Table::TypeDef,
    Table::Field,
    Table::MethodDef,
    Table::Property,
    Table::Event,
    Table::Param,
    Table::GenericParam,
];

/// Every row that has a name that can change.
pub(super) fn named_rows(module: &Module) -> impl Iterator<Item = Token> {
    let rows = NAMED_TABLES
        .into_iter()
        .flat_map(|table| (1..=module.row_count(table)).map(move |row| Token::new(table, row)));
    rows.filter(|&token| {
        module.contains(token) && !module.string_bytes(name_of(module, token)).is_empty()
    })
}

fn name_column(table: Table) -> Option<usize> {
    table.column_names().iter().position(|&column| column == "name")
}

pub(super) fn name_of(module: &Module, token: Token) -> Str {
    let cell =
        token.table().and_then(|table| Some(module.cell(table, token.row(), name_column(table)?)));
    Str(cell.unwrap_or(0))
}
