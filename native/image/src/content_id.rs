use rayon::prelude::*;
use sha2::{Digest, Sha256};

/// Large files are hashed in pieces, which threads can share.
const PIECE: usize = 1 << 20;

/// An identity derived from a hash, the way deterministic compilers derive MVIDs and PDB ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ContentId {
    pub guid: [u8; 16],
    pub stamp: u32,
}

impl ContentId {
    pub fn of(content: &[u8]) -> Self {
        if content.len() <= PIECE {
            return Self::from_hash(&Sha256::digest(content).into());
        }
        let hashes: Vec<[u8; 32]> =
            content.par_chunks(PIECE).map(|piece| Sha256::digest(piece).into()).collect();
        Self::from_hash(&Sha256::digest(hashes.as_flattened()).into())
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
