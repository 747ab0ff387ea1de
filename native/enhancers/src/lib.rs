//! The built-in enhancers. Each stands on the toolkit, and none uses another.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod aspects;
mod configure_await;
pub mod hot_reload;
mod method_timer;
mod mixins;
mod null_guard;
pub mod obfuscation;
mod patch;
mod persistence;
mod property_changed;
pub mod trace;

use weft_toolkit::Factory;

/// A step of every build.
pub enum Step {
    BuiltIn(Factory),
    /// Here the host runs the user's own enhancers.
    Custom,
    /// Here the libraries join the assembly.
    Merge,
}

/// Those that replace an add-in of Fody. Each is turned on by its package, `Weft.NAME`, which also has its attributes.
pub const ADD_INS: &[&str] = &["ConfigureAwait", "PropertyChanged", "MethodTimer", "NullGuard"];

/// In the order in which they run. Each sees the work of those before it, so the trace prints real names in an
/// obfuscated build.
pub const CHAIN: &[Step] = &[
    Step::BuiltIn(Factory { name: "Patch", configure: patch::configure }),
    Step::Custom,
    Step::BuiltIn(Factory { name: "ConfigureAwait", configure: configure_await::configure }),
    Step::BuiltIn(Factory { name: "PropertyChanged", configure: property_changed::configure }),
    Step::BuiltIn(Factory { name: "MethodTimer", configure: method_timer::configure }),
    Step::BuiltIn(Factory { name: "NullGuard", configure: null_guard::configure }),
    Step::BuiltIn(Factory { name: "Persistence", configure: persistence::configure }),
    Step::BuiltIn(Factory { name: "Mixins", configure: mixins::configure }),
    Step::BuiltIn(Factory { name: "Aspects", configure: aspects::configure }),
    Step::BuiltIn(Factory { name: "Trace", configure: trace::configure }),
    Step::Merge,
    Step::BuiltIn(Factory { name: "Obfuscation", configure: obfuscation::configure }),
];
