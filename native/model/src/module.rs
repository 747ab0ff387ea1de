use std::ops::{Deref, DerefMut};

use once_cell::sync::OnceCell;
use rustc_hash::FxHashMap;
use weft_image::{Image, Metadata, symbols::Symbols};

use crate::new_bodies::NewBodies;
use crate::{Bytes, FieldId, MethodId, Result, intern::Interned, names::TypeIndex};

/// An assembly or a netmodule. It dereferences to its [`Metadata`].
#[derive(Debug, Clone)]
pub struct Module {
    pub image: Image,
    pub(crate) new_bodies: NewBodies,
    pub(crate) new_field_data: FxHashMap<FieldId, Vec<u8>>,
    pub(crate) types: OnceCell<TypeIndex>,
    is_optimised: OnceCell<bool>,
    pub(crate) interned: Interned,
    pub(crate) editor: &'static str,
}

impl Module {
    pub fn read(file: Bytes) -> Result<Self> {
        Self::from_image(Image::read(file)?)
    }

    pub fn from_image(image: Image) -> Result<Self> {
        let module = Self {
            image,
            new_bodies: NewBodies::default(),
            new_field_data: FxHashMap::default(),
            types: OnceCell::new(),
            is_optimised: OnceCell::new(),
            interned: Interned::default(),
            editor: "",
        };
        module.check_nesting()?;
        Ok(module)
    }

    pub fn symbols(&self) -> Option<&Symbols> {
        self.image.symbols.as_ref()
    }

    /// Whether the JIT will optimise this module's code, as it does unless `DebuggableAttribute` forbids it.
    pub fn is_optimised(&self) -> bool {
        *self.is_optimised.get_or_init(|| {
            let find = |id| self.find_attribute(id, "System.Diagnostics", "DebuggableAttribute");
            let value = self.assembly_id().and_then(find).map(|it| self.blob(self.get(it).value));
            // Both of its constructors put "tracking" and "no optimisation" into these bytes.
            !matches!(value, Some(&[_, _, tracking, disabled, ..]) if tracking & 1 != 0 && disabled != 0)
        })
    }

    /// Names the enhancer that the following edits come from, so that a finding can name it.
    pub fn set_editor(&mut self, enhancer: &'static str) {
        self.editor = enhancer;
    }

    /// The methods with a new body, each with the enhancer that last set it.
    pub fn changed_methods(&self) -> impl Iterator<Item = (MethodId, &'static str)> {
        self.new_bodies.editors()
    }
}

impl Deref for Module {
    type Target = Metadata;

    #[inline]
    fn deref(&self) -> &Metadata {
        &self.image.metadata
    }
}

impl DerefMut for Module {
    #[inline]
    fn deref_mut(&mut self) -> &mut Metadata {
        &mut self.image.metadata
    }
}
