//! What a project's package passes on to its consumers, from the file that NuGet's restore wrote.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use serde_json::Value;
use weft_model::limits;

use crate::diagnostics::{Result, error};
use crate::{codes, files};

/// A package or a project that the project refers to itself.
struct Direct {
    name: String,
    /// `IncludeAssets` and `PrivateAssets`, as in "Runtime, Build".
    included: String,
    private: String,
}

/// Names are in lower case, since NuGet ignores it.
#[derive(Default)]
pub(super) struct Dependencies {
    direct: Vec<Direct>,
    /// What each package or project brings in turn, for any of the project's frameworks.
    indirect: BTreeMap<String, Vec<String>>,
}

impl Dependencies {
    /// `framework` is as the project spells it.
    pub fn read(path: &Utf8Path, framework: &str) -> Result<Self> {
        let json = files::read_text(path, "NuGet's list of packages", limits::FILE_SIZE)?;
        let assets: Value = serde_json::from_str(&json).map_err(|cause| {
            let message = format!("Cannot read NuGet's list of packages: {cause}. Restore again.");
            error(codes::CANNOT_READ, path, message)
        })?;
        let mut dependencies = Self::default();
        for (_, target) in members(&assets["targets"]) {
            for (key, library) in members(target) {
                let names = members(&library["dependencies"]).map(|(name, _)| name.to_lowercase());
                dependencies.indirect.entry(name_in(key)).or_default().extend(names);
            }
        }

        let project = &assets["project"];
        for (name, package) in members(&section(project, framework)["dependencies"]) {
            dependencies.add(name.to_lowercase(), &package["include"], &package["suppressParent"]);
        }
        let references = &section(&project["restore"], framework)["projectReferences"];
        for (path, name) in project_references(&assets, framework) {
            let reference = &references[path];
            dependencies.add(name, &reference["includeAssets"], &reference["privateAssets"]);
        }
        Ok(dependencies)
    }

    fn add(&mut self, name: String, included: &Value, private: &Value) {
        let included = included.as_str().unwrap_or("all").to_owned();
        self.direct.push(Direct { name, included, private: text(private).to_owned() });
    }

    /// Whether consumers get that kind of the package's assets.
    pub fn pass_on(&self, package: &str, asset: &str) -> bool {
        let has_asset = |list: &str| {
            let mut words = list.split(',').map(str::trim);
            words.any(|word| word.eq_ignore_ascii_case(asset) || word.eq_ignore_ascii_case("all"))
        };
        let open =
            self.direct.iter().filter(|it| has_asset(&it.included) && !has_asset(&it.private));
        let mut pending: Vec<_> = open.map(|it| &it.name).collect();
        let mut reached = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if reached.insert(name) {
                pending.extend(self.indirect.get(name).into_iter().flatten());
            }
        }
        reached.contains(&package.to_lowercase())
    }
}

/// The path and the name of each. One part of the file has a project's full path, and another its relative path and its name.
pub(super) fn project_references(assets: &Value, framework: &str) -> Vec<(String, String)> {
    let restore = &assets["project"]["restore"];
    let folder = files::folder_of(text(&restore["projectPath"]).into());
    let named =
        members(&section(restore, framework)["projectReferences"]).filter_map(|(path, _)| {
            let (key, _) = members(&assets["libraries"]).find(|(_, library)| {
                let project = library["msbuildProject"].as_str();
                project.is_some_and(|it| files::is_same_file(&folder.join(it), path.as_ref()))
            })?;
            Some((path.clone(), name_in(key)))
        });
    named.collect()
}

fn section<'a>(parent: &'a Value, framework: &str) -> &'a Value {
    section_key(parent, framework).map_or(&Value::Null, |key| &parent["frameworks"][key])
}

pub(super) fn section_key<'a>(parent: &'a Value, framework: &str) -> Option<&'a String> {
    let found = members(&parent["frameworks"]).find(|(key, section)| {
        section["targetAlias"].as_str().unwrap_or(key).eq_ignore_ascii_case(framework)
    });
    found.map(|(key, _)| key)
}

pub(super) fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// From a key such as "Weft.Runtime/0.1.0".
pub(super) fn name_in(key: &str) -> String {
    key.split_once('/').map_or(key, |(name, _)| name).to_lowercase()
}
