//! Whose code is being checked, and whether that has mattered.

use std::cell::Cell;

use weft_model::{MethodId, TypeDefId};

/// A type and a method. Either can be null.
#[derive(Default)]
pub(crate) struct Scope {
    owner: TypeDefId,
    method: MethodId,
    has_mattered: Cell<bool>,
}

impl Scope {
    pub fn new(owner: TypeDefId, method: MethodId) -> Self {
        Self { owner, method, has_mattered: Cell::new(false) }
    }

    #[inline]
    pub fn owner(&self) -> TypeDefId {
        self.has_mattered.set(true);
        self.owner
    }

    #[inline]
    pub fn method(&self) -> MethodId {
        self.has_mattered.set(true);
        self.method
    }

    pub fn set_method(&mut self, method: MethodId) {
        self.method = method;
    }

    /// If not, every answer given in this scope holds in any other.
    pub fn has_mattered(&self) -> bool {
        self.has_mattered.get()
    }
}
