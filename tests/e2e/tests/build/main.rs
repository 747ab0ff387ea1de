//! Builds projects outside the checkout with the real `dotnet` and the packed packages, and runs
//! what comes out.

mod add_in_inputs;
mod custom;
mod diagnostics;
mod failures;
mod from_fody;
mod hosts;
mod incremental;
mod layouts;
mod libraries;
mod merging;
mod nodes;
mod obfuscation;
mod order_service;
#[cfg(unix)]
mod overlap;
mod packing;
mod partial_classes;
mod publishing;
mod restarts;
mod rewriters;
#[cfg(unix)]
mod runaway;
mod samples;
mod service;
mod signing;
mod watch;
mod watcher;
mod web_service;
mod workspace;
