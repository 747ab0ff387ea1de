//! Win32 resources (version information, icons, manifests), as a PE section and as a `.res` file.

mod res;
mod section;
#[cfg(test)]
mod tests;

use crate::{Error, Result};

/// The resources of an image, in the order of its resource tree.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Win32Resources {
    resources: Vec<Resource>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Resource {
    kind: Name,
    name: Name,
    language: u16,
    code_page: u32,
    data: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Name {
    /// UTF-16, which need not be well-formed.
    Text(Vec<u16>),
    Id(u16),
}

impl Win32Resources {
    pub fn is_empty(&self) -> bool {
        self.resources.is_empty()
    }

    pub fn len(&self) -> usize {
        self.resources.len()
    }

    /// A table of the tree counts its entries in 16 bits.
    fn check_count(count: usize) -> Result<()> {
        if count > u16::MAX.into() {
            return Err(Error::limit(format!("there are more than {} Win32 resources", u16::MAX)));
        }
        Ok(())
    }
}

impl Name {
    fn text(&self) -> &[u16] {
        match self {
            Self::Text(text) => text,
            Self::Id(_) => &[],
        }
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{:?}", String::from_utf16_lossy(text)),
            Self::Id(id) => write!(f, "{id}"),
        }
    }
}
