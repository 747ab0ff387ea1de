//! Public key tokens.

use sha1::{Digest, Sha1};

/// The short form of a public key that references use.
pub fn public_key_token(public_key: &[u8]) -> [u8; 8] {
    let hash = Sha1::digest(public_key);
    std::array::from_fn(|index| hash[19 - index])
}
