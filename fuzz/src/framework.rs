//! References that are held in memory.

use std::{collections::BTreeMap, fs, path::Path};

use weft_model::{AssemblyName, Module, References};

/// Reference assemblies, by simple name.
pub struct Framework(BTreeMap<String, Module>);

impl Framework {
    pub fn load(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let load = |file: &Path| {
            let module = Module::read(fs::read(file).ok()?.into()).ok()?;
            Some((file.file_stem()?.to_str()?.to_owned(), module))
        };
        Self(
            files
                .into_iter()
                .map(|file| load(file.as_ref()).expect("a reference is readable"))
                .collect(),
        )
    }
}

impl References for Framework {
    fn assembly(&self, name: &AssemblyName<'_>) -> Option<&Module> {
        self.0.get(name.name)
    }

    fn module(&self, _: &str) -> Option<&Module> {
        None
    }

    fn assembly_names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }
}
