//! Takes merged libraries out of what the SDK and NuGet say that an assembly needs.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use weft_model::limits;

use super::dependencies::{members, name_in, section_key, text};
use super::ordered::Json;
use crate::commit::{Commit, Output};
use crate::diagnostics::{Result, error, internal};
use crate::{Report, codes, files, request};

/// Private to the MSBuild task of the same version.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PruneRequest {
    /// A `deps.json`, which is changed in place, or NuGet's `project.assets.json`.
    input: Utf8PathBuf,
    /// Where the changed copy of NuGet's file goes; blank for a `deps.json`.
    output: Utf8PathBuf,
    merges: Vec<Merge>,
}

#[derive(Deserialize)]
struct Merge {
    /// What the merge has written for `merge.list`.
    list: Utf8PathBuf,
    /// As the project spells it, and as in `.NETStandard,Version=v2.0`.
    framework: String,
    moniker: String,
}

/// The names of the merged assemblies, in lower case.
struct Merged(BTreeSet<String>);

impl Merged {
    fn read(list: &Utf8Path) -> Result<Self> {
        let text = files::read_text(list, "the list of merged assemblies", limits::FILE_SIZE)?;
        Ok(Self(
            text.lines()
                .filter_map(|it| it.strip_prefix("assembly\t"))
                .map(str::to_lowercase)
                .collect(),
        ))
    }

    /// Whether the file is one of them, or a satellite of one.
    fn has(&self, path: &str) -> bool {
        let stem = Utf8Path::new(path).file_stem().unwrap_or_default().to_lowercase();
        self.0.contains(stem.strip_suffix(".resources").unwrap_or(&stem))
    }
}

pub fn prune_dependencies(json: &[u8]) -> Report {
    let request: PruneRequest = match request::parse(json) {
        Ok(request) => request,
        Err(report) => return report,
    };
    let PruneRequest { input, output, merges } = request;
    Report::of(format!("{} was left as it is", files::name_of(&input)), |report| {
        let (path, text) = if output.as_str().is_empty() {
            let mut dependencies = read(&input)?;
            for merge in &merges {
                prune_runtime(&mut dependencies, &Merged::read(&merge.list)?);
            }
            (input.clone(), serde_json::to_vec_pretty(&dependencies))
        } else {
            let mut assets = read(&input)?;
            for merge in &merges {
                prune_package(&mut assets, merge, &Merged::read(&merge.list)?);
            }
            (output, serde_json::to_vec(&assets))
        };
        let outputs = vec![Output { path, bytes: text.map_err(internal)?.into(), source: None }];
        Commit { outputs, keep_timestamps: false }.run(&mut report.written)?;
        Ok("the merged assemblies are no dependencies any more".to_owned())
    })
}

fn read<T: DeserializeOwned>(path: &Utf8Path) -> Result<T> {
    let json = files::read_text(path, "the list of dependencies", limits::FILE_SIZE)?;
    serde_json::from_str(&json).map_err(|cause| {
        error(
            codes::CANNOT_READ,
            path,
            format!("Cannot read the list of dependencies: {cause}. Restore and rebuild."),
        )
    })
}

/// A library that has no file left goes, and those that needed it need what it did.
fn prune_runtime(file: &mut Json, merged: &Merged) {
    let mut listed = BTreeSet::new();
    for (_, target) in file.members_of("targets") {
        let Json::Object(libraries) = target else { continue };
        let mut gone = Vec::new();
        libraries.retain_mut(|(key, library)| {
            let had_some = ["runtime", "resources", "compile"]
                .map(|it| library.remove_from(it, |path| merged.has(path)));
            let has_files = ["runtime", "resources", "compile", "native", "runtimeTargets"]
                .map(|it| library.members_of(it).len());
            let goes = had_some.contains(&true) && has_files == [0; 5];
            gone.extend(goes.then(|| (name_in(key), library.members_of("dependencies").to_vec())));
            !goes
        });
        let needs_of =
            |name: &str| gone.iter().find(|it| it.0 == name.to_lowercase()).map(|it| &it.1);
        for (key, library) in libraries {
            listed.insert(key.clone());
            let mut needs = library.members_of("dependencies").to_vec();
            let mut next = 0;
            while let Some((name, _)) = needs.get(next) {
                let new = needs_of(name)
                    .into_iter()
                    .flatten()
                    .filter(|new| needs.iter().all(|it| it.0 != new.0));
                needs.extend(Vec::from_iter(new.cloned()));
                next += 1;
            }
            library.replace("dependencies", Json::Object(needs));
            library.remove_from("dependencies", |name| needs_of(name).is_some());
        }
    }
    file.remove_from("libraries", |key| !listed.contains(key));
}

/// Has `dotnet pack` take each merged package or project for a private one, and name what that needs in its place.
fn prune_package(assets: &mut Value, merge: &Merge, merged: &Merged) {
    let Some(framework) = section_key(&assets["project"], &merge.framework).cloned() else {
        return;
    };
    let keys = [&merge.framework, &framework, &merge.moniker];
    let Some(target) = keys.into_iter().find(|it| assets["targets"][it].is_object()) else {
        return;
    };
    let libraries = assets["targets"][target].clone();
    let is_merged = |library: &Value| {
        let mut files = members(&library["runtime"])
            .map(|(path, _)| path)
            .filter(|it| !it.ends_with("/_._"))
            .peekable();
        let is_portable = library["native"].is_null() && library["runtimeTargets"].is_null();
        is_portable && files.peek().is_some() && files.all(|it| merged.has(it))
    };
    let gone: Vec<_> = members(&libraries).filter(|(_, it)| is_merged(it)).collect();
    let is_gone = |name: &str| gone.iter().any(|(key, _)| name_in(key) == name.to_lowercase());

    let mut direct = BTreeSet::new();
    for (path, name) in super::dependencies::project_references(assets, &merge.framework) {
        if let Some(key) = section_key(&assets["project"]["restore"], &merge.framework)
            .cloned()
            .filter(|_| is_gone(&name))
        {
            assets["project"]["restore"]["frameworks"][key]["projectReferences"][path]["privateAssets"] =
                "all".into();
        }
        direct.insert(name);
    }
    if let Some(pinned) = assets
        .get_mut("centralTransitiveDependencyGroups")
        .and_then(|it| it.get_mut(target)?.as_object_mut())
    {
        pinned.retain(|name, _| !is_gone(name));
    }
    let section = &mut assets["project"]["frameworks"][&framework];
    for (name, package) in
        section.get_mut("dependencies").and_then(Value::as_object_mut).into_iter().flatten()
    {
        direct.insert(name.to_lowercase());
        if is_gone(name) {
            package["suppressParent"] = "All".into();
        }
    }
    for (_, library) in &gone {
        for (name, version) in members(&library["dependencies"]).filter(|(name, _)| !is_gone(name))
        {
            if direct.insert(name.to_lowercase()) {
                section["dependencies"][name] = json!({ "target": "Package", "version": version });
            }
        }
        for name in library["frameworkReferences"].as_array().into_iter().flatten().map(text) {
            if section["frameworkReferences"][name].is_null() {
                section["frameworkReferences"][name] = json!({ "privateAssets": "none" });
            }
        }
    }
}
