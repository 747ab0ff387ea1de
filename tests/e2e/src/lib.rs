//! Drives the built weft and the packed packages against real .NET tools.
//!
//! ```no_run
//! use weft_e2e::{Compile, require};
//!
//! require!(Dotnet);
//! let before = Compile::source("Hello.cs", r#"Console.WriteLine("hello");"#).build();
//! let after = before.enhanced(&["--trace=console"]);
//! assert_eq!(after.run().success().stdout, "hello\n");
//! ```
//!
//! This is test code: whatever goes wrong panics, with the output that explains it.

mod assembly;
mod browser;
pub mod cloning;
mod compile;
mod compilers;
pub mod corpus;
mod databases;
mod files;
mod findings;
mod fixtures;
mod hosts;
mod judge;
pub mod merging;
mod process;
mod reassembly;
mod servers;
mod tools;

pub use assembly::{Assembly, request};
pub use browser::page_in_browser;
pub use compile::{Compile, Configuration, Framework, Kind, weft_runtime};
pub use databases::{Database, weft_persistence};
pub use files::{Scratch, copy_folder, files_under, read, repository, target_folder, write};
pub use findings::count_old_errors;
pub use fixtures::{
    Language, assert_same_tour, assert_says_the_comments, attributed_fixture, debugging_fixture,
    fixture_text, seed_fixtures, seed_references,
};
pub use hosts::{Compiled, Listener, Roslyn, forge};
pub use judge::{Case, Change, Verdict, counted_by_coverage, judge, judge_all};
pub use process::{Ran, Run, assert_same_lines};
pub use reassembly::round_trips;
pub use servers::{MariaDb, PostgreSql};
pub use tools::{
    Tool, c_compiler, dotnet, dotnet7, dotnet8, mono_tool, native_library, newest_version_in,
    sdk_folder, weft, weft_binary,
};
