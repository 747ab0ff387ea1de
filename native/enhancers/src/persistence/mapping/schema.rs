//! The tables that a mapping describes, and where each member is in them.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::FieldId;
use weft_model::signature::{Primitive, TypeSig};

use super::form::Converter;
use crate::persistence::classes::{DeleteRule, Scalar};

#[derive(Default)]
pub(in crate::persistence) struct Schema {
    pub tables: Vec<Table>,
    /// In the order of the model's classes.
    pub classes: Vec<ClassMapping>,
    pub sqlite_guids: GuidForm,
    /// The members that share their column with a relation.
    pub foreign_key_members: FxHashSet<FieldId>,
}

/// The numbers are those of `GuidForm` in the library.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::persistence) enum GuidForm {
    #[default]
    Upper = 0,
    Lower = 1,
    Bytes = 2,
}

/// Columns are named by their place in `columns`.
#[derive(Default)]
pub(in crate::persistence) struct Table {
    pub name: String,
    /// Empty if the mapping says outright that there is none.
    pub schema: Option<String>,
    /// A class's table starts with its key.
    pub columns: Vec<Column>,
    pub key: Vec<usize>,
    pub is_key_generated: bool,
    /// Whether the entry stands for a counter in the table. An old one may be for a table that never gets a new row.
    pub needs_counter: bool,
    /// Weft neither creates nor writes it.
    pub is_read_only: bool,
    pub version_column: Option<usize>,
    pub class_column: Option<usize>,
    /// A link table has two: to the owner, and to the item.
    pub foreign_keys: Vec<ForeignKey>,
    pub indexes: Vec<Index>,
}

pub(in crate::persistence) struct Column {
    pub name: String,
    pub scalar: Scalar,
    /// The type of its values, after any converter.
    pub of: TypeSig,
    /// The mapping's own SQL type for each dialect.
    pub sql_types: [Option<String>; 3],
    pub max_length: Option<i32>,
    pub is_required: bool,
    pub source: Source,
    /// The table and the column of the key that it holds.
    pub refers: Option<(usize, usize)>,
}

/// Where a column's values come from.
#[derive(PartialEq, Eq)]
pub(in crate::persistence) enum Source {
    Member,
    /// From the database in a new row, perhaps by this expression.
    Insert(Option<String>),
    /// Only from the database, perhaps by this expression.
    Database(Option<String>),
}

pub(in crate::persistence) struct ForeignKey {
    /// In the order of the target's key.
    pub columns: Vec<usize>,
    pub target: usize,
    pub on_delete: Option<DeleteRule>,
}

pub(in crate::persistence) struct Index {
    pub name: Option<String>,
    pub columns: Vec<usize>,
    pub is_unique: bool,
}

pub(in crate::persistence) struct ClassMapping {
    pub table: usize,
    pub class_value: String,
    /// By path. A value object without a column of its own is missing.
    pub members: FxHashMap<String, Storage>,
}

/// `is_checked` has a save refuse null, also where the column must take it for the sake of other classes.
pub(in crate::persistence) enum Storage {
    Value {
        column: usize,
        converter: Option<Converter>,
        is_checked: bool,
    },
    /// One of a table's foreign keys. For a list, the table is that of the items.
    Keys {
        table: usize,
        foreign_key: usize,
        is_checked: bool,
    },
    Inverse(String),
    /// A table of the owner, the item and perhaps the position.
    Link(usize),
}

impl Schema {
    /// A column, then the key that it holds, then the key that this one holds, and so on.
    pub fn origins<'a>(&'a self, column: &'a Column) -> impl Iterator<Item = &'a Column> {
        let next =
            |it: &&'a Column| it.refers.map(|(table, column)| &self.tables[table].columns[column]);
        std::iter::successors(Some(column), next).take(crate::persistence::limits::KEY_COLUMNS)
    }
}

impl Table {
    pub fn schema(&self) -> Option<&str> {
        self.schema.as_deref().filter(|it| !it.is_empty())
    }

    /// What the library knows it by. No name has a tab.
    pub fn id(&self) -> String {
        self.schema().map_or_else(|| self.name.clone(), |schema| format!("{schema}\t{}", self.name))
    }
}

impl Column {
    pub fn new(name: &str, scalar: Scalar, of: TypeSig) -> Self {
        Self {
            name: name.to_owned(),
            scalar,
            of,
            sql_types: [None, None, None],
            max_length: None,
            is_required: false,
            source: Source::Member,
            refers: None,
        }
    }

    /// For a version or a position.
    pub fn counter(name: &str) -> Self {
        Self {
            is_required: true,
            ..Self::new(name, Scalar::Int64, TypeSig::Primitive(Primitive::Int64))
        }
    }
}
