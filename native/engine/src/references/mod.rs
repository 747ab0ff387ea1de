//! Finding the assemblies that a module refers to. Nothing is listed or read until it is asked for.

mod cache;
mod installed;
mod target;

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use once_cell::sync::OnceCell;
use weft_model::{AssemblyName, Module, References, Version};

use crate::codes;
use crate::diagnostics::{Entry, Result, detail, warning};
use crate::files::{self, Base};
use installed::Installed;
use target::Target;

/// Where a request says to look.
#[derive(Debug)]
pub(crate) struct Search {
    explicit: Vec<Utf8PathBuf>,
    is_explicit_only: bool,
}

/// The references of one module.
pub(crate) struct Library {
    explicit: Vec<Place>,
    /// `None` if only explicit references count.
    own_folder: Option<Place>,
    /// `None` if installed frameworks are not searched.
    target: Option<Target>,
    installed: OnceCell<Vec<Place>>,
    /// What the module's own references ask for, by lower-case name.
    needs: BTreeMap<String, Need>,
}

/// A folder may hold an assembly of the right name that is too old, or somebody else's.
struct Need {
    version: Version,
    token: Option<[u8; 8]>,
}

impl Need {
    fn is_met_by(&self, module: &Module) -> bool {
        module.assembly_name().is_some_and(|found| {
            found.version >= self.version && (self.token.is_none() || found.token() == self.token)
        })
    }
}

/// A file, a folder of files, or a global assembly cache.
struct Place {
    path: Utf8PathBuf,
    is_cache: bool,
    /// By lower-case file name, since runtimes ignore the case of assembly names.
    files: OnceCell<BTreeMap<String, Slot>>,
}

struct Slot {
    path: Utf8PathBuf,
    module: OnceCell<Result<Arc<Module>>>,
}

impl Search {
    pub fn new(references: &[Utf8PathBuf], is_explicit_only: bool, base: &Base) -> Self {
        let named = references.iter().filter(|path| !path.as_str().trim().is_empty());
        Self { explicit: named.map(|path| base.join(path)).collect(), is_explicit_only }
    }

    /// A warning for each reference that was named in vain.
    pub fn missing(&self) -> impl Iterator<Item = Entry> {
        let message = "This reference does not exist. Check the path, or build it first.";
        let missing = self.explicit.iter().filter(|path| !path.exists());
        missing.map(move |path| warning(codes::UNUSABLE_REFERENCE, path, message))
    }

    pub fn library_for(&self, module: &Module, path: &Utf8Path) -> Library {
        let need = |name: AssemblyName| {
            (name.name.to_lowercase(), Need { version: name.version, token: name.token() })
        };
        Library {
            explicit: self.explicit.iter().map(|path| Place::new(path.clone(), false)).collect(),
            own_folder: (!self.is_explicit_only)
                .then(|| Place::new(files::folder_of(path).to_owned(), false)),
            needs: module.ids().map(|id| need(module.referenced_name(id))).collect(),
            target: (!self.is_explicit_only).then(|| Target::of(module)),
            installed: OnceCell::new(),
        }
    }
}

impl Library {
    /// The places beyond those that the request names.
    fn searched(&self) -> impl Iterator<Item = &Place> {
        let installed = self.target.iter().flat_map(|target| {
            self.installed.get_or_init(|| {
                let Installed { folders, caches } = Installed::find(target);
                let folders = folders.into_iter().map(|path| Place::new(path, false));
                folders.chain(caches.into_iter().map(|path| Place::new(path, true))).collect()
            })
        });
        self.own_folder.iter().chain(installed)
    }

    /// The files that have been listed so far.
    fn slots(&self) -> impl Iterator<Item = &Slot> {
        let places = self
            .explicit
            .iter()
            .chain(&self.own_folder)
            .chain(self.installed.get().into_iter().flatten());
        places.filter_map(|place| place.files.get()).flat_map(BTreeMap::values)
    }

    /// Which files were read, and which could not be.
    pub fn notes(&self) -> impl Iterator<Item = Entry> {
        self.slots().filter_map(|slot| match slot.module.get()? {
            Ok(_) => Some(detail(&slot.path, "Read as a reference.")),
            // A native library or a launcher may share the name of an assembly.
            Err(error) if error.is(codes::NOT_MANAGED) => None,
            Err(error) => {
                let message = format!("This reference was not used. {}", error.message);
                Some(warning(codes::UNUSABLE_REFERENCE, &slot.path, message))
            }
        })
    }
}

impl References for Library {
    fn assembly(&self, name: &AssemblyName<'_>) -> Option<&Module> {
        let stem = name.name.to_lowercase();
        let file_names = [format!("{stem}.dll"), format!("{stem}.exe")];
        let is_wanted = |module: &&Module| module.is_assembly(name.name);
        let find_in =
            |place| file_names.iter().filter_map(|file| Place::load(place, file)).find(is_wanted);
        // Every asker gets the same file, or one type would have two definitions.
        let fits =
            |module: &&Module| self.needs.get(&stem).is_none_or(|need| need.is_met_by(module));
        let found = || self.searched().filter_map(find_in);
        // A file that the request names need not be called after its assembly.
        let named = self
            .explicit
            .iter()
            .filter(|place| place.is_file())
            .flat_map(|place| place.files().values());
        (self.explicit.iter().find_map(find_in))
            .or_else(|| found().find(fits))
            .or_else(|| found().next())
            .or_else(|| named.filter_map(Slot::load).find(is_wanted))
    }

    fn module(&self, file_name: &str) -> Option<&Module> {
        let file_name = file_name.to_lowercase();
        self.explicit.iter().chain(&self.own_folder).find_map(|place| place.load(&file_name))
    }

    fn assembly_names(&self) -> Vec<String> {
        let slots = self
            .explicit
            .iter()
            .chain(self.searched())
            .filter(|place| !place.is_cache)
            .flat_map(|place| place.files().values());
        let mut names: Vec<_> =
            slots.filter_map(|slot| slot.path.file_stem()).map(str::to_owned).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    fn path(&self, module: &Module) -> Option<&str> {
        let holds_it =
            |slot: &&Slot| matches!(slot.module.get(), Some(Ok(it)) if std::ptr::eq(&**it, module));
        self.slots().find(holds_it).map(|slot| slot.path.as_str())
    }
}

impl Place {
    fn new(path: Utf8PathBuf, is_cache: bool) -> Self {
        Self { path, is_cache, files: OnceCell::new() }
    }

    fn files(&self) -> &BTreeMap<String, Slot> {
        self.files.get_or_init(|| {
            let paths = if self.path.is_file() {
                vec![self.path.clone()]
            } else if self.is_cache {
                files::list(&self.path)
                    .iter()
                    .filter_map(|folder| newest_in_cache(folder))
                    .collect()
            } else {
                files::list(&self.path)
                    .into_iter()
                    .filter(|path| files::has_assembly_extension(path))
                    .collect()
            };
            let slot = |path: Utf8PathBuf| {
                (files::name_of(&path).to_lowercase(), Slot { path, module: OnceCell::new() })
            };
            paths.into_iter().map(slot).collect()
        })
    }

    fn is_file(&self) -> bool {
        self.files().values().next().is_some_and(|slot| slot.path == self.path)
    }

    fn load(&self, lower_case_name: &str) -> Option<&Module> {
        self.files().get(lower_case_name)?.load()
    }
}

impl Slot {
    fn load(&self) -> Option<&Module> {
        self.module.get_or_init(|| cache::load(&self.path)).as_deref().ok()
    }
}

/// Its subfolders are named like `4.0.0.0__b77a5c561934e089`, on Windows after `v4.0_`.
fn newest_in_cache(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let numbers = |path: &Utf8PathBuf| -> Vec<u32> {
        files::name_of(path).split(['.', '_']).filter_map(|part| part.parse().ok()).collect()
    };
    let newest = files::list(folder).into_iter().max_by_key(numbers)?;
    Some(newest.join(format!("{}.dll", files::name_of(folder)))).filter(|file| file.is_file())
}
