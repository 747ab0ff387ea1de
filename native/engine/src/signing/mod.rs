//! Strong names: which state the output gets, and with which key. `docs/signing.md` has the rules.

mod identity;
mod in_place;
mod policy;

use camino::{Utf8Path, Utf8PathBuf};
use weft_image::strong_name::{KeyFile, UnsignedImage};
use weft_model::{CustomAttributeId, Module, Pieces, limits};

pub(crate) use identity::Identity;
pub use in_place::sign;
pub(crate) use policy::{Plan, Signer};

use crate::diagnostics::{Entry, Result, error};
use crate::{codes, files};

/// A key, and the file to blame for it.
#[derive(Clone)]
pub(crate) struct Key {
    path: Utf8PathBuf,
    file: KeyFile,
}

impl Key {
    fn read(path: &Utf8Path) -> Result<Self> {
        let bytes = files::read(path, "the key file", limits::KEY_FILE_SIZE)?;
        let file = KeyFile::parse(&bytes).map_err(|cause| unusable(path, &cause))?;
        Ok(Self { path: path.to_owned(), file })
    }

    fn require_pair(&self) -> Result<()> {
        if self.file.has_private_key() {
            return Ok(());
        }
        Err(error(
            codes::NO_PRIVATE_KEY,
            &self.path,
            "The file holds only a public key, which cannot sign. Use the key pair, or ask for \
             delay signing or public signing.",
        ))
    }

    pub fn sign(&self, image: UnsignedImage) -> Result<Pieces> {
        let signature = self.file.sign(image.algorithm(), image.digest());
        signature
            .and_then(|signature| image.sign(&signature))
            .map_err(|cause| unusable(&self.path, &cause))
    }
}

fn unusable(path: &Utf8Path, cause: &weft_image::Error) -> Entry {
    let message =
        format!("Cannot use the key file: {cause}. Use an .snk file, as `sn -k` writes it.");
    error(codes::INVALID_KEY, path, message)
}

fn attribute(module: &Module, name: &str) -> Option<CustomAttributeId> {
    module.find_attribute(module.assembly_id()?, "System.Reflection", name)
}

/// Old project templates have these attributes with empty text, which means nothing.
fn attribute_text(module: &Module, name: &str) -> Option<String> {
    let text = module.attribute_text(attribute(module, name)?)?;
    (!text.is_empty()).then(|| text.to_owned())
}

fn declares_delay_signing(module: &Module) -> bool {
    let arguments =
        attribute(module, "AssemblyDelaySignAttribute").map(|id| module.plain_arguments(id));
    arguments.into_iter().flatten().any(|it| it.first_integer() == Some(1))
}
