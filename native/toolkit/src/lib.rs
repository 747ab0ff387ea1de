//! What any enhancer needs. `docs/architecture.md` walks through a small one.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

pub mod build;
pub mod codes;
pub mod coverage;
mod enhancer;
mod files;
mod leeway;
pub mod pattern;
mod reload;
mod settings;
pub mod source;
mod strip;
pub mod types;
pub mod wrap;

pub use enhancer::{Applied, Context, Enhancer, Failure, counted};
pub use files::{Files, NoFiles, OutputFile, beside};
pub use leeway::Leeway;
pub use reload::{Reload, Rule};
pub use settings::{Configure, Factory, Setting, Settings, choose};
pub use strip::{Strip, strip_library};
