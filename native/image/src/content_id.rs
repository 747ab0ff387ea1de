use sha2::{Digest, Sha256};
use twox_hash::XxHash3_128;

use crate::Pieces;

/// An identity derived from a hash, the way deterministic compilers derive MVIDs and PDB ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ContentId {
    pub guid: [u8; 16],
    pub stamp: u32,
}

impl ContentId {
    /// Nothing checks this hash, so it need only tell contents apart. SHA-256 would take five to fifty times as long.
    pub fn of(content: &Pieces) -> Self {
        let mut hasher = XxHash3_128::new();
        content.iter().for_each(|piece| hasher.write(piece));
        Self::from_hash(&Sha256::digest(hasher.finish_128().to_le_bytes()).into())
    }

    pub fn from_hash(hash: &[u8; 32]) -> Self {
        let mut guid: [u8; 16] = std::array::from_fn(|index| hash[index]);
        // The version and variant bits of a random GUID.
        guid[7] = guid[7] & 0x0F | 0x40;
        guid[8] = guid[8] & 0x3F | 0x80;
        // The high bit keeps the stamp apart from real times.
        let stamp = u32::from_le_bytes([hash[16], hash[17], hash[18], hash[19]]) | 0x8000_0000;
        Self { guid, stamp }
    }
}
