//! The signature's slot in a PE file, and the digest that it signs.

use std::ops::Range;

use bytes::Bytes;
use object::pe::{IMAGE_DIRECTORY_ENTRY_SECURITY, ImageDataDirectory};

use super::{HashAlgorithm, PublicKey};
use crate::flags::runtime::STRONG_NAME_SIGNED;
use crate::pe::{Layout, update_checksum};
use crate::{Error, Pieces, Result};

/// From the start of the CLI header.
const RUNTIME_FLAGS_OFFSET: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SigningState {
    Unsigned,
    /// It has a public key and room for a signature.
    DelaySigned,
    /// The same, but it claims to be signed, so that runtimes that do not check will load it.
    PublicSigned,
    /// It has a signature, which may or may not hold.
    Signed,
}

impl SigningState {
    /// `public_key` is that of the image's Assembly row.
    pub fn of(file: &[u8], layout: &Layout, public_key: &[u8]) -> Self {
        let slot = layout.range(layout.strong_name).unwrap_or_default();
        if public_key.is_empty() {
            Self::Unsigned
        } else if layout.headers.runtime_flags & STRONG_NAME_SIGNED == 0 {
            Self::DelaySigned
        } else if file[slot].iter().all(|&byte| byte == 0) {
            Self::PublicSigned
        } else {
            Self::Signed
        }
    }
}

impl std::fmt::Display for SigningState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Unsigned => "unsigned",
            Self::DelaySigned => "delay-signed",
            Self::PublicSigned => "public-signed",
            Self::Signed => "signed",
        })
    }
}

/// An image that is final but for its signature.
pub struct UnsignedImage {
    file: Pieces,
    slot: Range<usize>,
    key: PublicKey,
    digest: Vec<u8>,
}

impl UnsignedImage {
    /// Marks the image as signed and takes its digest. Any Authenticode signature is dropped,
    /// since it covers the slot.
    pub fn new(file: impl Into<Pieces>, key: &PublicKey) -> Result<Self> {
        let mut file = file.into();
        let layout = Layout::read(&file)?;
        let slot = slot(&layout, key).ok_or_else(|| {
            let size = key.modulus_size();
            Error::malformed(format!("it has no room for a signature of {size} bytes"))
        })?;
        let flags = layout.headers.runtime_flags | STRONG_NAME_SIGNED;
        file.overwrite(layout.cli_header_offset + RUNTIME_FLAGS_OFFSET, &flags.to_le_bytes());
        drop_authenticode(&mut file, &layout);
        let digest = digest(&file, &layout, key.algorithm())?;
        Ok(Self { file, slot, key: key.clone(), digest })
    }

    pub fn algorithm(&self) -> HashAlgorithm {
        self.key.algorithm()
    }

    pub fn digest(&self) -> &[u8] {
        &self.digest
    }

    /// Stores a big-endian signature of the digest. Fails if another key made it.
    pub fn sign(mut self, signature: &[u8]) -> Result<Pieces> {
        if signature.len() != self.slot.len() || !self.key.verifies(&self.digest, signature) {
            return Err(Error::malformed("the signature does not fit the assembly's public key"));
        }
        let reversed: Vec<u8> = signature.iter().rev().copied().collect();
        self.file.overwrite(self.slot.start, &reversed);
        update_checksum(&mut self.file)?;
        Ok(self.file)
    }
}

/// Whether the image's signature was made with `key`.
pub fn verify(file: &Bytes, layout: &Layout, key: &PublicKey) -> bool {
    slot(layout, key).is_some_and(|slot| {
        let signature: Vec<u8> = file[slot].iter().rev().copied().collect();
        digest(&file.clone().into(), layout, key.algorithm())
            .is_ok_and(|digest| key.verifies(&digest, &signature))
    })
}

/// The part of the slot that a signature fills. Keys below 1024 bits leave some of it unused.
fn slot(layout: &Layout, key: &PublicKey) -> Option<Range<usize>> {
    let slot = layout.range(layout.strong_name).filter(|slot| slot.len() >= key.modulus_size())?;
    Some(slot.start..slot.start + key.modulus_size())
}

/// The headers without what Authenticode changes later, then the sections without the slot.
fn digest(file: &Pieces, layout: &Layout, algorithm: HashAlgorithm) -> Result<Vec<u8>> {
    let cut_short = || Error::malformed("the PE headers are cut short");
    let mut headers = file.head().get(..layout.section_table_end).ok_or_else(cut_short)?.to_vec();
    for field in [layout.checksum_offset..layout.checksum_offset + 4, security_entry(layout)] {
        headers.get_mut(field).ok_or_else(cut_short)?.fill(0);
    }
    let slot = layout.range(layout.strong_name).unwrap_or_default();
    let mut parts = vec![headers.as_slice()];
    for Range { start, end } in layout.sections.iter().map(|section| section.file_range.clone()) {
        parts.extend(file.slices(start..slot.start.clamp(start, end)));
        parts.extend(file.slices(slot.end.clamp(start, end)..end));
    }
    Ok(algorithm.hash(&parts))
}

fn security_entry(layout: &Layout) -> Range<usize> {
    let size = size_of::<ImageDataDirectory>();
    let start = layout.directories_offset + IMAGE_DIRECTORY_ENTRY_SECURITY * size;
    start..start + size
}

fn drop_authenticode(file: &mut Pieces, layout: &Layout) {
    if !layout.has_authenticode() {
        return;
    }
    file.overwrite(security_entry(layout).start, &[0; size_of::<ImageDataDirectory>()]);
    // This one directory holds a file offset instead of an address.
    let certificates = layout.directories[IMAGE_DIRECTORY_ENTRY_SECURITY];
    let (start, size) = (certificates.rva as usize, certificates.size as usize);
    let follows_the_sections =
        layout.sections.iter().all(|section| section.file_range.end <= start);
    if follows_the_sections && start.saturating_add(size) == file.len() {
        *file = file.part(0..start).unwrap_or_default();
    }
}
