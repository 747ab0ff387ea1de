//! The tables that a mapping describes, and where each member is in them.

use rustc_hash::FxHashMap;

use crate::persistence::classes::Scalar;

#[derive(Default)]
pub(in crate::persistence) struct Schema {
    pub tables: Vec<Table>,
    /// In the order of the model's classes.
    pub classes: Vec<ClassMapping>,
    pub sqlite_guids: GuidForm,
}

/// The numbers are those of `GuidForm` in the library.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::persistence) enum GuidForm {
    #[default]
    Upper = 0,
    Lower = 1,
    Bytes = 2,
}

#[derive(Default)]
pub(in crate::persistence) struct Table {
    pub name: String,
    /// A class's table starts with its key.
    pub columns: Vec<Column>,
    /// The two columns that are the key of a link table.
    pub link_key: Option<[usize; 2]>,
    pub is_key_generated: bool,
    pub key_member: Option<String>,
    pub version_column: Option<String>,
    pub class_column: Option<String>,
}

#[derive(Clone)]
pub(in crate::persistence) struct Column {
    pub name: String,
    pub scalar: Scalar,
    /// The mapping's own SQL type for each dialect.
    pub sql_types: [Option<String>; 2],
    pub is_required: bool,
    pub index: Index,
    /// The table whose keys the column holds.
    pub references: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::persistence) enum Index {
    None,
    Plain,
    Unique,
}

pub(in crate::persistence) struct ClassMapping {
    pub table: usize,
    pub class_value: String,
    /// By path. The key is missing, and so is a value object without a column of its own.
    pub members: FxHashMap<String, Storage>,
}

pub(in crate::persistence) enum Storage {
    /// For a list, a column of the items' table.
    Column(Column),
    Inverse(String),
    /// A table of the owner, the item and perhaps the position.
    Link(usize),
}

impl Column {
    pub fn new(name: &str, scalar: Scalar, is_required: bool) -> Self {
        let name = name.to_owned();
        Self {
            name,
            scalar,
            sql_types: [None, None],
            is_required,
            index: Index::None,
            references: None,
        }
    }
}
