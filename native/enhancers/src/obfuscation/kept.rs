//! The names that must stay, each with the first cause that was found.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::method;
use weft_model::{CustomAttributeId, Location, MethodId, Module, Str, Table, Token, TypeDefId};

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
    NameRead => "code reads its name",
    Escapes => "handed to a library that Weft does not know",
    Returned => "can reach other assemblies through the public API",
    FSharp => "needed by F# reflection",
    Persistent => "part of a persistence mapping",
    Resource => "named by a resource",
    Trimming => "named for the trimmer",
    Literal => "named by a string",
    Override => "overrides or implements a name that stays",
    UnknownBase => "may override a member of a type that is not among the references",
}

impl Reason {
    /// Whether the name counts among the non-public ones, which users expect to be renamed.
    pub fn is_notable(self) -> bool {
        !matches!(self, Self::Public | Self::Fixed)
    }

    /// Whether the runtime or Weft's own code would fail without the name, so that no attribute can have it renamed.
    pub fn is_binding(self) -> bool {
        use Reason::*;
        matches!(self, Fixed | Runtime | Interop | Accessor | Persistent | Override | UnknownBase)
    }

    pub fn at(self, site: Site) -> Cause {
        Cause { reason: self, site }
    }
}

/// What in the program asks for a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Site {
    /// The declaration that has the name.
    Itself,
    /// A call, or without a callee a string.
    Code {
        method: MethodId,
        offset: u32,
        callee: Token,
    },
    Attribute(CustomAttributeId),
    /// A type and its base class or interface.
    Supertype(TypeDefId, Token),
    Declaration(Token),
    /// A member, and a generic type that it names.
    Instance(Token, Token),
    /// An index of [`Kept::files`].
    File(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Cause {
    pub reason: Reason,
    pub site: Site,
}

impl From<Reason> for Cause {
    fn from(reason: Reason) -> Self {
        reason.at(Site::Itself)
    }
}

pub(super) struct Kept<'m> {
    pub module: &'m Module,
    causes: FxHashMap<Token, Cause>,
    /// The names that an attribute wants renamed.
    forced: FxHashSet<Token>,
    /// The resources and files that name something, in words, and where they do.
    pub files: Vec<(String, Option<Location>)>,
}

impl<'m> Kept<'m> {
    pub fn new(module: &'m Module, forced: FxHashSet<Token>) -> Self {
        Self { module, causes: FxHashMap::default(), forced, files: Vec::new() }
    }

    pub fn cause(&self, token: impl Into<Token>) -> Option<Cause> {
        self.causes.get(&token.into()).copied()
    }

    pub fn reason(&self, token: impl Into<Token>) -> Option<Reason> {
        self.cause(token).map(|cause| cause.reason)
    }

    pub fn count_hidden(&self) -> usize {
        let notable = self.causes.iter().filter(|(_, cause)| cause.reason.is_notable());
        notable.filter(|&(&token, _)| name_of(self.module, token) != Str(0)).count()
    }

    pub fn file(&mut self, words: String, location: Option<Location>) -> Site {
        self.files.push((words, location));
        Site::File(self.files.len() - 1)
    }

    /// Keeps one name and no other.
    pub fn keep(&mut self, token: impl Into<Token>, cause: impl Into<Cause>) {
        let (token, cause) = (token.into(), cause.into());
        if cause.reason.is_binding() || !self.forced.contains(&token) {
            self.causes.entry(token).or_insert(cause);
        }
    }

    /// Keeps a type's full name, which takes those of the types around it.
    pub fn keep_type(&mut self, id: TypeDefId, cause: impl Into<Cause> + Copy) {
        self.module.nesting(id).for_each(|part| self.keep(part, cause));
    }

    /// Keeps a member's name with those of its parameters, or with its accessors.
    pub fn keep_member(&mut self, member: Token, cause: impl Into<Cause> + Copy) {
        self.keep(member, cause);
        if let Some(method) = member.id() {
            self.keep_parameters(method, cause);
        }
        self.module
            .accessors(member)
            .for_each(|(_, accessor)| self.keep_member(accessor.token(), cause));
    }

    /// Keeps a field or a property. Reflection gets from a property to its accessors without their names, but a proxy
    /// that overrides one goes the other way.
    pub fn keep_data(&mut self, member: Token, cause: impl Into<Cause> + Copy) {
        let module = self.module;
        self.keep(member, cause);
        for (_, accessor) in module.accessors(member) {
            if module.get(accessor).flags & method::VIRTUAL != 0 {
                self.keep(accessor, cause);
            }
        }
    }

    pub fn keep_parameters(&mut self, method: MethodId, cause: impl Into<Cause> + Copy) {
        let module = self.module;
        module.params(method).for_each(|param| self.keep(param, cause));
        module.generic_params(method).for_each(|(param, _)| self.keep(param, cause));
    }

    /// Keeps a type and its members, but not its nested types.
    pub fn keep_whole_type(&mut self, id: TypeDefId, cause: impl Into<Cause> + Copy) {
        self.keep_type(id, cause);
        self.module.generic_params(id).for_each(|(param, _)| self.keep(param, cause));
        members(self.module, id).for_each(|member| self.keep_member(member, cause));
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

/// A type's base class and the interfaces that it lists.
pub(super) fn supertypes(module: &Module, id: TypeDefId) -> impl Iterator<Item = Token> {
    [module.get(id).extends].into_iter().filter(|it| !it.is_null()).chain(module.interfaces(id))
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
