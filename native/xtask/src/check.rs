//! `cargo xtask test`: every lint and every test.

use crate::dotnet::{Dotnet, QUIET_BUILD};
use crate::native::Binaries;
use crate::pack::{Feed, Package};
use crate::process::{Run, cargo, command, step};
use crate::tally::Tally;
use crate::{install, native, paths};
use anyhow::{Result, ensure};
use std::collections::BTreeMap;

/// C# whose layout is part of what it tests.
const ODD_ON_PURPOSE: &str = ":!tests/fixtures";

pub fn everything(tally: &mut Tally) -> Result<()> {
    let dotnet = Dotnet::set_up_for_tests()?;
    lint(&dotnet)?;

    let natives = [native::debug(true)?];
    let packages = if dotnet.has_oldest_sdk() { Package::ALL } else { Package::LIBRARIES };
    Feed::current().pack(&dotnet, packages, &natives)?;
    Feed::next().pack(&dotnet, Package::FOR_BUILDS, &natives)?;

    step("xtask's tests", || tally.run(cargo().args(["test", "--package", "xtask"])))?;
    step("cargo test", || {
        let mut test = dotnet.command(cargo().get_program())?;
        let [Binaries { platform, folder }] = &natives;
        test.env("WEFT_BINARY", folder.join(platform.program()));
        tally.run(test.args(["test", "--no-fail-fast"]).args(native::WORKSPACE))
    })
}

/// Runs every lint even when one fails, so that one run shows all that there is to fix.
pub fn lint(dotnet: &Dotnet) -> Result<()> {
    let clippy = ["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"];
    let results = [
        step("rustfmt", rustfmt),
        step("actionlint", actionlint),
        step("the web pages", web_pages),
        step("dotnet format", || dotnet_format(dotnet)),
        step("C# analyzers and style", || csharp_analyzers(dotnet)),
        step("clippy", || cargo().args(clippy).run()),
        step("the fuzz targets", check_fuzz_targets),
    ];
    let errors: Vec<_> = results.into_iter().filter_map(Result::err).collect();
    let messages: Vec<_> = errors.iter().map(|error| format!("{error:#}")).collect();
    ensure!(errors.is_empty(), messages.join("\n"));
    Ok(())
}

fn rustfmt() -> Result<()> {
    source_files(&["Cargo.toml", "fuzz/Cargo.toml"])?.iter().try_for_each(|workspace| {
        cargo().args(["fmt", "--all", "--check", "--manifest-path", workspace]).run()
    })
}

/// They are a workspace of their own, which nothing else compiles.
fn check_fuzz_targets() -> Result<()> {
    // With the same versions, the checks of the crates that both workspaces use are shared.
    paths::copy(&paths::root().join("Cargo.lock"), &paths::root().join("fuzz/Cargo.lock"))?;
    let mut check = cargo();
    check
        .args(["clippy", "--manifest-path", "fuzz/Cargo.toml", "--target-dir"])
        .arg(paths::cargo_target()?);
    // Nothing is linked, so libFuzzer need not be compiled.
    check.env("CUSTOM_LIBFUZZER_PATH", paths::generated("libfuzzer.a"));
    check.args(["--", "-D", "warnings"]).run()
}

fn actionlint() -> Result<()> {
    install::optional(install::actionlint())?.map_or(Ok(()), |program| command(program).run())
}

/// Types, lints and layout of all scripts and styles, which are in one folder.
fn web_pages() -> Result<()> {
    let Some(linters) = install::optional(install::web_linters())? else { return Ok(()) };
    let checks: [&[&str]; 2] = [&["tsc"], &["biome", "ci", "--error-on-warnings"]];
    let results = checks.map(|check| {
        let mut run = command("micromamba");
        run.current_dir(paths::root().join("native/engine/pages"));
        run.args(["run", "--prefix", linters.as_str()]).args(check).run()
    });
    results.into_iter().collect()
}

fn dotnet_format(dotnet: &Dotnet) -> Result<()> {
    let sources = source_files(&["*.cs", ODD_ON_PURPOSE])?;
    let whitespace = ["format", "whitespace", "--folder", "--verify-no-changes", "--include"];
    // From the root it would search `target`, where Wine keeps a link to the whole disk.
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    for (folder, file) in sources.iter().filter_map(|file| file.split_once('/')) {
        by_folder.entry(folder).or_default().push(file);
    }
    by_folder.into_iter().try_for_each(|(folder, files)| {
        let mut format = dotnet.dotnet()?;
        format.current_dir(paths::root().join(folder));
        format.args(whitespace).args(files).read().map(drop)
    })
}

/// A build, because `dotnet format` passes over the analyzers in a netstandard2.0 project that
/// has no NETStandard.Library package.
fn csharp_analyzers(dotnet: &Dotnet) -> Result<()> {
    source_files(&["msbuild/*.csproj"])?.iter().try_for_each(|project| {
        let mut build = dotnet.dotnet()?;
        build.args(["build", project, "-property:EnforceCodeStyleInBuild=true"]);
        build.args(QUIET_BUILD).read().map(drop)
    })
}

/// The files that match git's pathspecs and that it does not ignore.
fn source_files(pathspecs: &[&str]) -> Result<Vec<String>> {
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"];
    let files = command("git").args(list).args(pathspecs).read()?;
    let files = files.split_terminator('\0').filter(|file| paths::root().join(file).exists());
    let files: Vec<_> = files.map(str::to_owned).collect();
    ensure!(!files.is_empty(), "no file matches {}", pathspecs.join(" "));
    Ok(files)
}
