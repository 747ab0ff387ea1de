//! Copies definitions within a module, or from one into another.
//!
//! The schema says what belongs to a row and what each of its cells holds, so one path serves every table. Copying takes
//! two steps, since definitions refer to each other: [`Cloner::declare`] adds the rows, and [`Cloner::finish`] fills in
//! all that points somewhere. Between them a copy can be renamed, and those who use it follow.

mod contents;
mod counterparts;
mod references;
mod symbols;
mod type_names;

use std::collections::VecDeque;

pub use counterparts::Counterparts;
pub(crate) use references::too_many_type_specs;
use rustc_hash::{FxHashMap, FxHashSet};
use weft_image::metadata::{BlobFormat, Column};

use crate::attribute::TypeName;
use crate::flags::type_def;
use crate::mentions::OwnMembers;
use crate::signature::TypeSig;
use crate::{
    Blob, DocumentId, Error, Guid, Home, Module, References, Str, Table, Token, TypeDefId,
    Unresolved,
};

type Result<T> = std::result::Result<T, Unresolved>;

/// The most columns that a table has.
const WIDEST_ROW: usize = 9;
/// Of how many types one thread lists the parts while another adds those of the last ones.
const LISTED_TOGETHER: usize = 64;

/// Gives the path and the assembly by which the target knows a type that the source names in text, if they are others.
pub type Respelling<'r> = &'r (dyn Fn(&TypeName) -> Option<TypeName> + Sync);

#[derive(Debug, Clone, Default)]
pub struct CloneOptions {
    /// Methods get neither a body nor symbols.
    pub omit_bodies: bool,
    /// Types of other assemblies are looked up in the target's references, as a source that was built for another
    /// framework needs. Otherwise the target gets the source's references.
    pub retarget: bool,
    /// What the copies have in place of `!n`, in the target's terms.
    pub type_arguments: Vec<TypeSig>,
    /// The same for `!!n`.
    pub method_arguments: Vec<TypeSig>,
}

/// Copies from one source. Every call must get the same target, which several cloners can share.
///
/// Where a copy refers to something that was neither copied nor [bound](Self::bind), it refers to the original, if need be
/// through a reference to the source's assembly. Symbols are copied if both modules have some.
pub struct Cloner<'r> {
    source: Home<'r>,
    references: &'r dyn References,
    options: CloneOptions,
    /// What stands in the target for each row of the source that has been seen.
    counterparts: Counterparts,
    respelling: Option<Respelling<'r>>,
    /// The copy of each blob that `finish` has mapped, by table, offset and, for an attribute, constructor.
    blobs: FxHashMap<(Table, Blob, Token), Blob>,
    /// The originals and copies that wait for `finish`.
    unfinished: VecDeque<(Token, Token)>,
    /// Members that went into a generic type from a plain one, so that code has no type arguments to reach them with.
    unreachable: FxHashSet<Token>,
    own_members: OwnMembers,
    /// The references that this cloner added to the target.
    added_references: FxHashSet<Token>,
    /// The target's documents by name and checksum.
    documents: Option<FxHashMap<(String, Vec<u8>), DocumentId>>,
    /// Set while symbols are copied, which are no reason to refer to the source's assembly.
    is_in_symbols: bool,
    /// How many `TypeSpec`s are being copied, one within the other.
    type_spec_depth: usize,
}

impl<'r> Cloner<'r> {
    /// [`Home::Own`] copies within the target.
    pub fn new(source: Home<'r>, references: &'r dyn References, options: CloneOptions) -> Self {
        let mut counterparts = Counterparts::default();
        for singleton in [Table::Module, Table::Assembly].map(|table| Token::new(table, 1)) {
            counterparts.insert(singleton, singleton);
        }
        Self {
            source,
            references,
            options,
            counterparts,
            respelling: None,
            blobs: FxHashMap::default(),
            unfinished: VecDeque::new(),
            unreachable: FxHashSet::default(),
            own_members: OwnMembers::default(),
            added_references: FxHashSet::default(),
            documents: None,
            is_in_symbols: false,
            type_spec_depth: 0,
        }
    }

    /// Has the copies use a row of the target in place of one of the source. An `AssemblyRef` that is bound to the
    /// target's `Module` row says that the target now holds that assembly's types, under the same names.
    pub fn bind(&mut self, original: impl Into<Token>, counterpart: impl Into<Token>) {
        self.counterparts.insert(original.into(), counterpart.into());
    }

    /// The row that the original was copied as, or bound to.
    pub fn counterpart(&self, original: impl Into<Token>) -> Option<Token> {
        self.counterparts.get(original.into())
    }

    /// Does for the types of other assemblies that attributes name in text what [`bind`](Self::bind) does for rows.
    pub fn respell_with(&mut self, respelling: Respelling<'r>) {
        self.respelling = Some(respelling);
    }

    pub fn into_counterparts(self) -> Counterparts {
        self.counterparts
    }

    /// Adds a copy of a row and of all its [parts](Module::parts) to `owner`. A type that is not to be nested, a resource
    /// and an assembly have none. Accessors are no parts of their property or event, and need a call of their own.
    pub fn declare(
        &mut self,
        target: &mut Module,
        original: impl Into<Token>,
        owner: Option<Token>,
    ) -> Result<Token> {
        self.declare_with(target, original, owner, |_, _| true)
    }

    /// The same, with only the parts that `keep` accepts. It gets the source, and a part at any depth.
    pub fn declare_with(
        &mut self,
        target: &mut Module,
        original: impl Into<Token>,
        owner: Option<Token>,
        mut keep: impl FnMut(&Module, Token) -> bool,
    ) -> Result<Token> {
        let (original, source) = (original.into(), self.source(target));
        // They are listed first, since a type can be copied into itself.
        let parts =
            parts_below(source, original, |part| self.can_hold(target, part) && keep(source, part));
        self.add_with_parts(target, original, owner, &parts)
    }

    /// [Declares](Self::declare) many types without an owner, on two threads.
    pub fn declare_types(&mut self, target: &mut Module, originals: &[TypeDefId]) -> Result<()> {
        let Home::Foreign(source) = self.source else {
            return originals.iter().try_for_each(|&it| self.declare(target, it, None).map(drop));
        };
        let holds_symbols = self.holds_symbols(target);
        let keep = |part: Token| holds_symbols || !is_symbol(part);
        let list = |id: &TypeDefId| (id.token(), parts_below(source, id.token(), keep));
        let mut listed: Vec<(Token, Vec<_>)> = Vec::new();
        for next in originals.chunks(LISTED_TOGETHER).chain([&[][..]]) {
            let add = || {
                listed.iter().try_for_each(|(original, parts)| {
                    self.add_with_parts(target, *original, None, parts).map(drop)
                })
            };
            let (added, next) = rayon::join(add, || next.iter().map(list).collect());
            added?;
            listed = next;
        }
        Ok(())
    }

    /// Adds copies of a row's parts to the row that it is bound to: the members of one type to another, or the attributes
    /// of the source's assembly or module to the target's.
    pub fn declare_parts(&mut self, target: &mut Module, original: impl Into<Token>) -> Result<()> {
        let original = original.into();
        let owner = Some(self.map(target, original)?);
        for part in self.source(target).parts(original) {
            if self.can_hold(target, part) {
                self.declare(target, part, owner)?;
            }
        }
        Ok(())
    }

    /// Makes the cells of the row that the original is bound to copies of the original's. Its parts and owner stay.
    pub fn overwrite(&mut self, target: &mut Module, original: Token) -> Result<()> {
        let (table, copy) = (self.table_of(target, original)?, self.map(target, original)?);
        for column in (0..table.columns().len()).filter(|&column| is_plain(table, column)) {
            let text = |of: &Module, row: Token| {
                let metadata =
                    of.holder(table).filter(|_| matches!(table.columns()[column], Column::Str))?;
                Some(metadata.string_bytes(Str(metadata.cell(table, row.row(), column))).to_owned())
            };
            // Adding the same name again would make the heap grow in each run.
            if text(target, copy).is_none_or(|it| Some(it) != text(self.source(target), original)) {
                let cell = self.plain_cell(target, table, original.row(), column);
                target.set_cell(table, copy.row(), column, cell);
            }
        }
        self.unfinished.push_back((original, copy));
        Ok(())
    }

    /// Gives the copies their signatures, base types, attribute arguments, bodies, data and symbols.
    /// After an error the target is of no use.
    pub fn finish(&mut self, target: &mut Module) -> Result<()> {
        // Rows may have been bound or renamed since the last time.
        self.blobs.clear();
        while let Some((original, copy)) = self.unfinished.pop_front() {
            self.fill(target, original, copy).map_err(|cause| match cause {
                Unresolved::Malformed(error) => {
                    let name = self.source(target).row_name(original);
                    error.within(format_args!("the copy of {name}")).into()
                }
                other => other,
            })?;
        }
        Ok(())
    }

    fn source<'a>(&self, target: &'a Module) -> &'a Module
    where
        'r: 'a,
    {
        match self.source {
            Home::Own => target,
            Home::Foreign(source) => source,
        }
    }

    fn table_of(&self, target: &Module, original: Token) -> Result<Table> {
        let source = self.source(target);
        let exists = |&table: &Table| source.holder(table).is_some_and(|it| it.contains(original));
        let missing = || Error::invalid_edit(format!("the source has no row {original}")).into();
        original.table().filter(exists).ok_or_else(missing)
    }

    fn can_hold(&self, target: &Module, part: Token) -> bool {
        !is_symbol(part) || self.holds_symbols(target)
    }

    fn holds_symbols(&self, target: &Module) -> bool {
        target.symbols().is_some() && !self.options.omit_bodies
    }

    fn add_with_parts(
        &mut self,
        target: &mut Module,
        original: Token,
        owner: Option<Token>,
        parts: &[(Token, Token)],
    ) -> Result<Token> {
        let copy = self.add_row(target, original, owner)?;
        self.fit_to_owner(target, original, copy);
        for &(part, owner) in parts {
            self.add_row(target, part, self.counterpart(owner))?;
        }
        Ok(copy)
    }

    fn add_row(
        &mut self,
        target: &mut Module,
        original: Token,
        owner: Option<Token>,
    ) -> Result<Token> {
        let table = self.table_of(target, original)?;
        let cells = &mut [0; WIDEST_ROW][..table.columns().len()];
        for (column, cell) in cells.iter_mut().enumerate().filter(|&(it, _)| is_plain(table, it)) {
            *cell = self.plain_cell(target, table, original.row(), column);
        }
        let copy = target.add_part(table, cells, owner).ok_or_else(|| {
            let owner = owner.map_or("no owner".to_owned(), |it| target.row_name(it));
            let name = self.source(target).row_name(original);
            Error::invalid_edit(format!(
                "a copy of the {table:?} row of {name} cannot belong to {owner}"
            ))
        })?;
        self.counterparts.insert(original, copy);
        // The most numerous rows point nowhere.
        if table != Table::Param {
            self.unfinished.push_back((original, copy));
        }
        Ok(copy)
    }

    fn plain_cell(&self, target: &mut Module, table: Table, row: u32, column: usize) -> u32 {
        let cell = self.source(target).holder(table).map_or(0, |it| it.cell(table, row, column));
        let Home::Foreign(source) = self.source else { return cell };
        let Some((from, to)) = source.holder(table).zip(target.holder_mut(table)) else { return 0 };
        match table.columns()[column] {
            Column::Str => to.add_string_bytes(from.string_bytes(Str(cell))).0,
            Column::Blob => to.add_blob(from.blob(Blob(cell))).0,
            Column::Guid if cell != 0 => to.add_guid(from.guid(Guid(cell))).0,
            _ => cell,
        }
    }

    /// Nested types have visibilities of their own, and no namespace.
    fn fit_to_owner(&mut self, target: &mut Module, original: Token, copy: Token) {
        let source = self.source(target);
        let is_generic = |module: &Module, member| {
            let owner = module.member_parts(member).map(|(owner, _)| owner);
            owner.is_some_and(|it| module.generic_params(it).next().is_some())
        };
        if is_generic(target, copy) && !is_generic(source, original) {
            self.unreachable.insert(original);
        }
        let Some(id): Option<TypeDefId> = copy.id() else { return };
        let is_nested = target.enclosing(id).is_some();
        if is_nested == source.enclosing(original).is_some() {
            return;
        }
        target.update(id, |row| {
            let visibility = match row.flags & type_def::VISIBILITY {
                type_def::PUBLIC => type_def::NESTED_PUBLIC,
                type_def::NOT_PUBLIC => type_def::NESTED_ASSEMBLY,
                type_def::NESTED_PUBLIC => type_def::PUBLIC,
                _ => type_def::NOT_PUBLIC,
            };
            (row.flags, row.namespace) = (row.flags & !type_def::VISIBILITY | visibility, Str(0));
        });
    }
}

fn is_symbol(row: Token) -> bool {
    row.table().is_some_and(Table::is_debug)
}

/// The parts at any depth that `keep` accepts, each with its owner, which stands before it.
fn parts_below(
    source: &Module,
    root: Token,
    mut keep: impl FnMut(Token) -> bool,
) -> Vec<(Token, Token)> {
    let (mut parts, mut owner, mut next) = (Vec::new(), root, 0);
    loop {
        let kept = source.parts(owner).into_iter().filter(|&part| keep(part));
        parts.extend(kept.map(|part| (part, owner)));
        let Some(&(part, _)) = parts.get(next) else { return parts };
        (owner, next) = (part, next + 1);
    }
}

/// Whether a column's cells mean the same in any module, once the heaps have what they point at.
fn is_plain(table: Table, column: usize) -> bool {
    match table.columns()[column] {
        Column::U16 | Column::U32 | Column::Str | Column::Guid => true,
        Column::Blob => table.blob_formats()[column] == BlobFormat::Plain,
        Column::Rva | Column::List(_) | Column::Index(_) | Column::Coded(_) => false,
    }
}
