use std::ops::Deref;

use once_cell::sync::OnceCell;
use rustc_hash::FxHashMap;
use weft_image::{Image, Metadata, symbols::Symbols};

use crate::member_index::MemberIndex;
use crate::new_bodies::NewBodies;
use crate::{
    Bytes, FieldId, Pieces, Result, Table, Token, intern::Interned, names::TypeIndex, rows,
};

/// What every compiler has written since .NET Framework 4.
pub const USUAL_METADATA_VERSION: &str = "v4.0.30319";

/// `DebuggingModes.Default` and `DisableOptimizations`, of which the runtime needs both.
const UNOPTIMISED: i64 = 0x101;

/// An assembly or a netmodule. It dereferences to its [`Metadata`], for reading.
#[derive(Debug, Clone)]
pub struct Module {
    pub image: Image,
    pub(crate) new_bodies: NewBodies,
    pub(crate) new_field_data: FxHashMap<FieldId, Vec<u8>>,
    pub(crate) types: OnceCell<TypeIndex>,
    pub(crate) member_index: MemberIndex,
    is_optimised: OnceCell<bool>,
    pub(crate) interned: Interned,
    /// The name of each removed row for which nobody has yet looked whether it is still used.
    pub(crate) unchecked_removals: FxHashMap<Token, String>,
    pub(crate) editor: &'static str,
}

impl Module {
    pub fn read(file: Bytes) -> Result<Self> {
        Self::from_image(Image::read(file)?)
    }

    /// Reads what [`write_pieces`](Self::write_pieces) gave, without joining it.
    pub fn read_pieces(file: Pieces) -> Result<Self> {
        Self::from_image(Image::read_pieces(file)?)
    }

    pub fn from_image(image: Image) -> Result<Self> {
        let module = Self::around(image);
        module.check_nesting()?;
        Ok(module)
    }

    /// A netmodule with nothing but the type `<Module>`.
    pub fn new(file_name: &str) -> Self {
        Self::with_global_type(Image::new(Metadata::new(USUAL_METADATA_VERSION)), file_name)
    }

    /// The same, in this module's file: with its headers, Win32 resources and kind of symbols.
    pub fn emptied(&self, file_name: &str) -> Self {
        Self::with_global_type(self.image.emptied(), file_name)
    }

    fn with_global_type(image: Image, file_name: &str) -> Self {
        let mut module = Self::around(image);
        let (name, mvid) = (module.add_string(file_name), module.add_guid([0; 16]));
        module.add(rows::Module { name, mvid, ..Default::default() });
        module.add_type("", "<Module>", 0, Token::NULL);
        module
    }

    fn around(image: Image) -> Self {
        Self {
            image,
            new_bodies: NewBodies::default(),
            new_field_data: FxHashMap::default(),
            types: OnceCell::new(),
            member_index: MemberIndex::default(),
            is_optimised: OnceCell::new(),
            interned: Interned::default(),
            unchecked_removals: FxHashMap::default(),
            editor: "",
        }
    }

    pub fn symbols(&self) -> Option<&Symbols> {
        self.image.symbols.as_ref()
    }

    /// The metadata that holds the table: the assembly's or, if there are any, that of the symbols.
    pub(crate) fn holder(&self, table: Table) -> Option<&Metadata> {
        if table.is_debug() { self.symbols().map(|it| &it.metadata) } else { Some(self) }
    }

    pub(crate) fn holder_mut(&mut self, table: Table) -> Option<&mut Metadata> {
        match table.is_debug() {
            true => self.image.symbols.as_mut().map(|it| &mut it.metadata),
            false => Some(&mut self.image.metadata),
        }
    }

    /// Frees the memory that only further edits would need.
    pub fn end_edits(&mut self) {
        self.interned = Interned::default();
        self.image.metadata.forget_added_entries();
    }

    /// Whether the JIT will optimise this module's code, as it does unless `DebuggableAttribute` forbids it.
    pub fn is_optimised(&self) -> bool {
        *self.is_optimised.get_or_init(|| {
            let find = |id| self.find_attribute(id, "System.Diagnostics", "DebuggableAttribute");
            let arguments = self.assembly_id().and_then(find).map(|it| self.plain_arguments(it));
            let values = arguments.into_iter().flatten().flat_map(|it| it.fixed);
            match values.filter_map(|it| it.as_integer()).collect::<Vec<_>>()[..] {
                [modes] => modes & UNOPTIMISED != UNOPTIMISED,
                [is_tracking, is_optimiser_off] => is_tracking == 0 || is_optimiser_off == 0,
                _ => true,
            }
        })
    }
}

impl Deref for Module {
    type Target = Metadata;

    #[inline]
    fn deref(&self) -> &Metadata {
        &self.image.metadata
    }
}
