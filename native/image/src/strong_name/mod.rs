//! Strong names: keys, and signatures over finished PE bytes.

mod key;
mod signature;
mod token;

pub use key::{HashAlgorithm, KeyFile, PublicKey, signature_size};
pub use signature::{SigningState, UnsignedImage, verify};
pub use token::public_key_token;
