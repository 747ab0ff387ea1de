//! The licences of the crates that are linked into the native binaries.

use crate::platform;
use crate::process::{Run, cargo};
use anyhow::{Context, Result};
use camino::Utf8Path;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;

const INTRODUCTION: &str = "\
Weft's native binaries contain Rust's standard library (MIT OR Apache-2.0) and these crates. Those
for Windows also contain parts of mingw-w64 (ZPL-2.1) and LLVM (Apache-2.0 WITH LLVM-exception).
";

pub fn text() -> Result<String> {
    let tree = ["tree", "--edges=normal,no-proc-macro", "--prefix=none"];
    let targets = platform::ALL.map(|platform| format!("--target={}", platform.target()));
    let tree = cargo().args(tree).args(targets).read()?;
    let linked: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata = cargo().args(["metadata", "--format-version=1"]).read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;

    let mut text = format!("{INTRODUCTION}\n");
    let mut crates_by_licence = BTreeMap::<String, Vec<String>>::new();
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |name| package[name].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if linked.contains(name.as_str()) {
            writeln!(text, "{name}: {}", field("license"))?;
            for licence in licences_beside(field("manifest_path").into())? {
                crates_by_licence.entry(licence).or_default().push(name.clone());
            }
        }
    }
    for (licence, crates) in crates_by_licence {
        writeln!(text, "\n---- {} ----\n\n{licence}", crates.join(", "))?;
    }
    Ok(text)
}

fn licences_beside(manifest: &Utf8Path) -> Result<Vec<String>> {
    let mut licences = Vec::new();
    for entry in manifest.with_file_name("").read_dir_utf8()? {
        let entry = entry?;
        let name = entry.file_name().to_uppercase();
        let is_notice = ["LICENSE", "COPYING", "NOTICE"].iter().any(|it| name.starts_with(it));
        if is_notice && entry.path().is_file() {
            licences.push(fs::read_to_string(entry.path())?.trim().to_owned());
        }
    }
    Ok(licences)
}
