//! Opening an assembly and finding its symbols.

use bytes::Bytes;
use camino::{Utf8Path, Utf8PathBuf};
use weft_image::{ErrorKind, Image, limits};
use weft_model::Module;

use crate::diagnostics::{self, Entry, Result, detail, error, info, warning};
use crate::{Report, codes, commit, files};

pub(crate) fn read_module(path: &Utf8Path) -> Result<Module> {
    let bytes = files::read(path, "the assembly", limits::FILE_SIZE)?;
    Module::read(bytes).map_err(|cause| diagnostics::of_image(path, &cause))
}

/// Reads an assembly that is only looked at, with any usable symbols: `embedded`, or those at a path.
pub(crate) fn read_to_show(
    path: &Utf8Path,
    report: &mut Report,
) -> Result<(Module, Option<String>)> {
    let mut module = read_module(path)?;
    let symbols = match Symbols::load(&mut module.image, path, None) {
        Symbols::Missing => None,
        Symbols::Embedded => Some("embedded".to_owned()),
        Symbols::File { path, .. } => Some(path.into_string()),
        Symbols::Foreign(entry) | Symbols::Unusable(entry) => {
            report.add(entry.into_warning());
            None
        }
    };
    Ok((module, symbols))
}

/// What the marker records, as "trace (console)"; `None` for an assembly that Weft has not enhanced.
pub(crate) fn applied_enhancers(module: &Module) -> Option<String> {
    let applied = module.applied_enhancers().into_iter();
    let parts: Vec<_> =
        applied.map(|(enhancer, settings)| format!("{enhancer} ({settings})")).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// What became of the search for an image's symbols.
pub(crate) enum Symbols {
    Missing,
    Embedded,
    File {
        path: Utf8PathBuf,
        bytes: Bytes,
    },
    /// There is a PDB, but from another build. This is the warning.
    Foreign(Entry),
    /// There are symbols, which a rewrite would lose. This is the error.
    Unusable(Entry),
}

impl Symbols {
    /// Loads the symbols of the assembly at `path` into `image`.
    pub fn load(image: &mut Image, path: &Utf8Path, explicit: Option<&Utf8Path>) -> Self {
        match image.load_embedded_symbols() {
            Ok(true) => return Self::Embedded,
            Ok(false) => {}
            Err(cause) => return Self::Unusable(diagnostics::of_image(path, &cause)),
        }
        let mut first_refusal = None;
        for path in candidates(image, path, explicit).into_iter().filter(|path| path.is_file()) {
            match Self::load_file(image, path) {
                found @ Self::File { .. } => return found,
                refusal => first_refusal = first_refusal.or(Some(refusal)),
            }
        }
        first_refusal.unwrap_or(Self::Missing)
    }

    /// Like [`Self::load`], but completes the commit of a run that died after replacing the assembly.
    pub fn load_or_recover(
        image: &mut Image,
        path: &Utf8Path,
        explicit: Option<&Utf8Path>,
    ) -> Result<(Self, Option<Entry>)> {
        let found = Self::load(image, path, explicit);
        if matches!(found, Self::Embedded | Self::File { .. }) {
            return Ok((found, None));
        }
        for target in candidates(image, path, explicit) {
            for staged in commit::abandoned(&target) {
                if let Self::File { path: staged, bytes } = Self::load_file(image, staged) {
                    commit::complete(&staged, &target)?;
                    let message = "An earlier run was interrupted; its PDB is now in place.";
                    let note = info(codes::COMMIT_COMPLETED, &target, message);
                    return Ok((Self::File { path: target, bytes }, Some(note)));
                }
            }
        }
        Ok((found, None))
    }

    /// What to tell the user, short of the error that only a rewrite makes matter.
    pub fn note(&self, assembly: &Utf8Path) -> Option<Entry> {
        match self {
            Self::Missing => {
                Some(detail(assembly, "No PDB was found, so there are no source positions."))
            }
            Self::Embedded => Some(detail(assembly, "The symbols are embedded.")),
            Self::File { path, .. } => Some(detail(path, "Read as the symbols.")),
            Self::Foreign(warning) => Some(warning.clone()),
            Self::Unusable(_) => None,
        }
    }

    fn load_file(image: &mut Image, path: Utf8PathBuf) -> Self {
        let bytes = match files::read(&path, "the PDB", limits::FILE_SIZE) {
            Ok(bytes) => bytes,
            Err(failure) => return Self::Unusable(failure),
        };
        let Err(cause) = image.load_symbols(&bytes) else { return Self::File { path, bytes } };
        match cause.kind() {
            ErrorKind::PdbMismatch => {
                let message = format!("The PDB was not used: {cause}. Rebuild, or delete it.");
                Self::Foreign(warning(codes::PDB_MISMATCH, &path, message))
            }
            ErrorKind::WindowsPdb => Self::Unusable(error(
                codes::WINDOWS_PDB,
                &path,
                "The symbols are a Windows PDB, which Weft can neither read nor keep in step. \
                 Set <DebugType>portable</DebugType> in the project and rebuild.",
            )),
            _ => {
                let message = format!("The PDB is damaged: {cause}. Rebuild, or delete it.");
                Self::Unusable(error(codes::DAMAGED_PDB, &path, message))
            }
        }
    }
}

/// Where the PDB may be: under the name that the compiler recorded, or renamed with its assembly.
fn candidates(image: &Image, path: &Utf8Path, explicit: Option<&Utf8Path>) -> Vec<Utf8PathBuf> {
    match (explicit, image.code_view()) {
        (_, None) => Vec::new(),
        (Some(explicit), _) => vec![explicit.to_owned()],
        (None, Some(view)) => {
            let path = commit::real_path(path);
            let mut paths = vec![path.with_file_name(view.file_name()), path.with_extension("pdb")];
            paths.dedup();
            paths
        }
    }
}
