//! Strong-name keys and signatures.
