//! Strong names: keys, and signatures over finished PE bytes.

mod token;

pub use token::public_key_token;
