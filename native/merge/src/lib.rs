//! Puts an assembly and its libraries into one module.
//!
//! [`choice`] finds the libraries that would work the same from inside another assembly. [`combine`] then has one cloner for
//! each copy it into a new module, the main assembly first.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod choice;
pub mod codes;
mod combine;
mod names;
mod pool;
mod satellites;

pub use pool::Pool;
pub use satellites::{Translation, satellite, translations};
use weft_model::{Counterparts, Diagnostic, Module, Severity, Unresolved};
use weft_toolkit::counted;
use weft_toolkit::pattern::Patterns;

/// The name in the marker, whose settings list the merged assemblies.
pub const NAME: &str = "merge";

/// An assembly that lies beside the main one when the program runs.
pub struct Input {
    pub path: String,
    pub module: Module,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is an error if it cannot be merged.
    Required,
    /// It is merged if it can be.
    Candidate,
    /// A satellite, or a library's build for one platform.
    Beside,
}

#[derive(Default)]
pub struct Options {
    pub exclude: Patterns,
    /// The libraries to merge although code names them or looks at their assembly.
    pub anyway: Patterns,
    pub keep_public: bool,
    /// The name of a file, such as `All.dll`, after which the result is called.
    pub file_name: Option<String>,
    /// The path and the text of each file that may name assemblies, such as `appsettings.json`.
    pub configuration: Vec<(String, String)>,
}

pub struct Merged {
    pub module: Module,
    /// The main assembly comes first.
    pub parts: Vec<Part>,
}

/// One of the merged assemblies.
pub struct Part {
    /// Its place in the [`Pool`].
    pub member: usize,
    pub counterparts: Counterparts,
}

pub struct Outcome {
    /// `None` if there is nothing to merge, or an error among the diagnostics.
    pub merged: Option<Merged>,
    /// A phrase for the build log.
    pub summary: String,
}

pub fn merge(
    pool: &Pool<'_>,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Outcome, Unresolved> {
    let choice = choice::choose(pool, options, diagnostics)?;
    let names = |members: &[usize]| Vec::from_iter(members.iter().map(|&it| pool.name(it)));
    let libraries = &choice.merged[1..];
    let mut summary = match libraries {
        [] => "merged nothing".to_owned(),
        [_] | [_, _] => format!("merged {}", names(libraries).join(" and ")),
        &[first, second, third] => {
            format!("merged {} and {}", names(&[first, second]).join(", "), pool.name(third))
        }
        _ => format!("merged {} assemblies", libraries.len()),
    };
    match choice.left_out.len() {
        0 => {}
        1..=5 => summary += &format!(" (left out: {})", names(&choice.left_out).join(", ")),
        count => summary += &format!(" (left out: {})", counted(count, "other")),
    }
    let has_failed = diagnostics.iter().any(|it| it.severity == Severity::Error);
    if has_failed || libraries.is_empty() {
        return Ok(Outcome { merged: None, summary });
    }
    let merged = combine::combine(pool, &choice, options, diagnostics)?;
    Ok(Outcome { merged: Some(merged), summary })
}

/// The assemblies that an earlier merge has put into the module.
pub fn merged_into(module: &Module) -> Vec<String> {
    let names = module.applied(NAME).unwrap_or_default();
    names.split(", ").filter(|it| !it.is_empty()).map(str::to_owned).collect()
}
