//! Finds the types of a copy that may break a rule which their originals kept.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use weft_image::metadata::{BlobFormat, Column};
use weft_model::flags::{access, method, type_def};
use weft_model::signature::map_blob_tokens;
use weft_model::{Blob, Error, Id, Module, Str, Table, Token, TypeDefId, limits};

use crate::copies::Original;

/// The tables that the check of a type reads.
const DECLARATIONS: [Table; 9] = [
    Table::MethodDef,
    Table::Field,
    Table::TypeDef,
    Table::InterfaceImpl,
    Table::MethodImpl,
    Table::GenericParam,
    Table::GenericParamConstraint,
    Table::ClassLayout,
    Table::FieldLayout,
];

/// Those that differ from their originals, or have none.
pub(crate) fn changed_types(copy: &Module, originals: &[Original<'_>]) -> FxHashSet<TypeDefId> {
    let rows = DECLARATIONS.into_par_iter().flat_map(|it| untrue_rows(copy, originals, it));
    rows.filter_map(|it| type_around(copy, it)).collect()
}

/// The changed ones with those below them, and those whose place beside the types of another original matters.
pub(crate) fn doubtful_types(
    copy: &Module,
    originals: &[Original<'_>],
    changed: &FxHashSet<TypeDefId>,
) -> FxHashSet<TypeDefId> {
    let mut homes = FxHashMap::<TypeDefId, usize>::default();
    for (home, original) in originals.iter().enumerate() {
        let twins = original.module.tokens(Table::TypeDef).filter_map(|it| original.twin(it)?.id());
        homes.extend(twins.map(|it| (it, home)));
    }
    let base = |&it: &TypeDefId| copy.generic_definition(copy.get(it).extends).id();
    let is_doubtful = |&id: &TypeDefId| {
        let ancestry = || std::iter::successors(Some(id), base).take(limits::TYPE_NESTING);
        let interfaces = |it| copy.interfaces(it).filter_map(|it| copy.generic_definition(it).id());
        ancestry().flat_map(|it| interfaces(it).chain([it])).any(|it| changed.contains(&it))
            || has_lost_name(copy, id)
            || ancestry().any(|it| homes.get(&it) != homes.get(&id)) && overrides_narrowly(copy, id)
    };
    copy.ids().filter(is_doubtful).collect()
}

/// The rows that are no true copy, and the types that lack a row.
fn untrue_rows(copy: &Module, originals: &[Original<'_>], table: Table) -> Vec<Token> {
    let mut is_true = vec![false; copy.row_count(table) as usize + 1];
    let mut untrue = Vec::new();
    for original in originals {
        let mut comparer = Comparer { original, copy, table, blobs: FxHashMap::default() };
        for row in original.module.tokens(table) {
            match original.twin(row).filter(|&it| it.table() == Some(table) && copy.contains(it)) {
                Some(twin) if comparer.is_same(row, twin) => is_true[twin.row() as usize] = true,
                _ => untrue.extend(
                    type_around(original.module, row).and_then(|it| original.twin(it.token())),
                ),
            }
        }
    }
    untrue.extend(copy.tokens(table).filter(|it| !is_true[it.row() as usize]));
    untrue
}

struct Comparer<'a> {
    original: &'a Original<'a>,
    copy: &'a Module,
    table: Table,
    /// The signatures that have been found the same.
    blobs: FxHashMap<Blob, Blob>,
}

impl Comparer<'_> {
    fn is_same(&mut self, row: Token, twin: Token) -> bool {
        let Self { original, copy, table, .. } = *self;
        let source = original.module;
        let are_twins = |old: Token, new: Token| {
            old.is_null() && new.is_null() || original.twin(old) == Some(new)
        };
        let owner = |module: &Module, of| module.owner_of(of).unwrap_or_default();
        let has_same_cells = table.columns().iter().enumerate().all(|(column, kind)| {
            let cells =
                || (source.cell(table, row.row(), column), copy.cell(table, twin.row(), column));
            match kind {
                Column::List(_) => true,
                Column::Rva => {
                    source.has_body(Id::new(row.row())) == copy.has_body(Id::new(twin.row()))
                }
                Column::Index(_) | Column::Coded(_) => are_twins(
                    source.target(table, row.row(), column),
                    copy.target(table, twin.row(), column),
                ),
                Column::Str => {
                    let (old, new) = cells();
                    source.string_bytes(Str(old)) == copy.string_bytes(Str(new))
                }
                Column::Blob => {
                    let (old, new) = cells();
                    self.is_same_blob(table.blob_formats()[column], Blob(old), Blob(new))
                }
                Column::U16 | Column::U32 | Column::Guid => {
                    let (old, new) = cells();
                    // All that used a public type is now in its assembly.
                    let was_public =
                        table == Table::TypeDef && old & type_def::VISIBILITY == type_def::PUBLIC;
                    new == old || was_public && new == old & !type_def::VISIBILITY
                }
            }
        });
        has_same_cells && are_twins(owner(source, row), owner(copy, twin))
    }

    fn is_same_blob(&mut self, format: BlobFormat, old: Blob, new: Blob) -> bool {
        if self.blobs.get(&old) == Some(&new) {
            return true;
        }
        let original = self.original;
        let mut twin = |token| original.twin(token).ok_or(None::<Error>);
        let mapped = map_blob_tokens(format, original.module.blob(old), &mut twin);
        let is_same = mapped.is_ok_and(|it| it == self.copy.blob(new));
        self.blobs.extend(is_same.then_some((old, new)));
        is_same
    }
}

/// The type itself, or the one that the row is a part of.
fn type_around(module: &Module, row: Token) -> Option<TypeDefId> {
    std::iter::successors(Some(row), |&it| module.owner_of(it)).find_map(Token::id)
}

fn has_lost_name(module: &Module, id: TypeDefId) -> bool {
    let row = module.get(id);
    module.enclosing(id).is_none()
        && module.find_type(module.string(row.namespace), module.string(row.name)) != Some(id)
}

/// Whether it has an override without access for its assembly, which an overridden method may only have in another.
fn overrides_narrowly(module: &Module, id: TypeDefId) -> bool {
    module.methods(id).map(|it| module.get(it).flags).any(|flags| {
        let includes_assembly = matches!(
            flags & access::MASK,
            access::ASSEMBLY | access::FAMILY_OR_ASSEMBLY | access::PUBLIC
        );
        flags & (method::VIRTUAL | method::NEW_SLOT) == method::VIRTUAL && !includes_assembly
    })
}
