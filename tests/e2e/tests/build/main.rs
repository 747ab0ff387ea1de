//! Builds projects outside the checkout with the real `dotnet` and the packed packages, and runs
//! what comes out.

mod custom;
mod diagnostics;
mod failures;
mod hosts;
mod incremental;
mod layouts;
mod libraries;
mod nodes;
mod obfuscation;
mod publishing;
mod rewriters;
mod samples;
mod signing;
mod watch;
mod workspace;
