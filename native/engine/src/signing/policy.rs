//! Decides, from the input and the request, how the output is signed.

use camino::{Utf8Path, Utf8PathBuf};
use weft_image::flags::{assembly, runtime};
use weft_image::strong_name::{PublicKey, SigningState, signature_size};
use weft_image::{AssemblyId, Image};
use weft_model::Module;

use super::{Identity, Key, attribute_text, declares_delay_signing};
use crate::diagnostics::{Entry, Result, error, info, warning};
use crate::files::Base;
use crate::{SigningRequest, codes, files};

pub(crate) struct Plan {
    identity: Identity,
    /// The state of the output.
    target: SigningState,
    key: Option<Key>,
    container: Option<String>,
    /// Where `AssemblyKeyFileAttribute` may point, best first.
    declared_files: Vec<Utf8PathBuf>,
}

/// Who makes the signature.
pub(crate) enum Signer {
    Key(Box<Key>),
    /// The host, with the key container of this name.
    Container(String),
}

impl Plan {
    /// A key that was asked for is checked at once. One that is only implied is not looked for until
    /// [`Self::signer`], since there may be nothing to write.
    pub fn new(
        module: &Module,
        path: &Utf8Path,
        request: &SigningRequest,
        base: &Base,
    ) -> Result<Self> {
        use SigningState::{DelaySigned, PublicSigned, Signed, Unsigned};

        let identity = Identity::of(module, path);
        // A module is signed through the assembly that it is linked into.
        let is_assembly = module.assembly_id().is_some();
        let key_file = request.key_file.as_ref().filter(|_| is_assembly);
        let key = key_file.map(|path| Key::read(&base.join(path))).transpose()?;
        let can_sign = match &key {
            Some(key) => key.file.has_private_key(),
            None => request.key_container.is_some(),
        };
        let declared = |name| attribute_text(module, name);
        let target = match identity.state {
            Unsigned if key.is_none() => Unsigned,
            _ if request.public_sign => PublicSigned,
            _ if request.delay_sign => DelaySigned,
            DelaySigned if declares_delay_signing(module) => DelaySigned,
            kept @ (DelaySigned | PublicSigned) if !can_sign => kept,
            _ => Signed,
        };
        if let Some(key) = key.as_ref().filter(|_| identity.state != Unsigned) {
            identity.check(key, target == Signed)?;
        }
        let declared_files = match declared("AssemblyKeyFileAttribute") {
            Some(text) if request.key_container.is_none() => key_file_candidates(&text, path, base),
            _ => Vec::new(),
        };
        let container =
            request.key_container.clone().or_else(|| declared("AssemblyKeyNameAttribute"));
        Ok(Self { identity, target, key, container, declared_files })
    }

    pub fn target(&self) -> SigningState {
        self.target
    }

    /// Whether signing alone is a reason to write.
    pub fn changes_state(&self) -> bool {
        self.target != self.identity.state
    }

    /// Whether the assembly gains a strong name, which other projects see.
    pub fn changes_identity(&self) -> bool {
        self.changes_state() && self.identity.state == SigningState::Unsigned
    }

    pub fn note(&self) -> Option<Entry> {
        if self.target == SigningState::Unsigned && self.container.is_some() {
            let message = "The assembly has no public key, so the key container was not used. Compile it with that key, or pass an .snk file.";
            return Some(warning(codes::NO_STRONG_NAME, &self.identity.path, message));
        }
        let (code, message) = match self.identity.state {
            _ if !self.changes_state() => return None,
            SigningState::Unsigned => (
                codes::NEW_IDENTITY,
                "The assembly now has a strong name, and so a new identity. Recompile the assemblies \
                 that refer to it, and add public keys to any InternalsVisibleTo that it has."
                    .to_owned(),
            ),
            SigningState::Signed => (
                codes::NOT_FULLY_SIGNED,
                format!(
                    "The assembly was signed and is now {}: it keeps its identity, but has no signature. \
                     `weft sign` adds one.",
                    self.target
                ),
            ),
            _ => return None,
        };
        Some(info(code, &self.identity.path, message))
    }

    /// Gives an image the public key, the flag and the room that its state calls for. Returns the key
    /// that its signature must fit, if it gets one.
    pub fn prepare(&self, image: &mut Image) -> Result<Option<PublicKey>> {
        let signing_key = match (&self.key, self.identity.state, self.target) {
            (Some(key), SigningState::Unsigned, _) => {
                let blob = image.metadata.add_blob(key.file.public_key().blob());
                image.metadata.update(AssemblyId::new(1), |row| {
                    row.public_key = blob;
                    row.flags |= assembly::PUBLIC_KEY;
                });
                Some(key.file.public_key().clone())
            }
            (_, _, SigningState::Unsigned) => return Ok(None),
            (_, _, SigningState::Signed) => Some(self.identity.signing_key()?),
            _ => None,
        };
        let headers = &mut image.headers;
        headers.strong_name_size = match &signing_key {
            Some(key) => signature_size(key.blob()) as u32,
            None => headers.strong_name_size.max(signature_size(&self.identity.public_key) as u32),
        };
        headers.runtime_flags &= !runtime::STRONG_NAME_SIGNED;
        if self.target != SigningState::DelaySigned {
            headers.runtime_flags |= runtime::STRONG_NAME_SIGNED;
        }
        Ok(signing_key.filter(|_| self.target == SigningState::Signed))
    }

    /// `None` if the output has no signature.
    pub fn signer(&self) -> Result<Option<Signer>> {
        if self.target != SigningState::Signed {
            return Ok(None);
        }
        let declared_file = self.declared_files.iter().find(|path| path.is_file());
        let key = match (&self.key, declared_file, &self.container) {
            (Some(key), _, _) => key.clone(),
            (None, Some(path), _) => {
                let key = Key::read(path)?;
                self.identity.check(&key, true)?;
                key
            }
            (None, None, Some(name)) => return Ok(Some(Signer::Container(name.clone()))),
            (None, None, None) => return Err(self.key_needed()),
        };
        key.require_pair()?;
        Ok(Some(Signer::Key(Box::new(key))))
    }

    fn key_needed(&self) -> Entry {
        let missing = self.declared_files.first().map(|path| {
            format!(", and {path}, which its AssemblyKeyFile attribute names, does not exist")
        });
        let message = format!(
            "The assembly is signed, so changing it needs its key{}. Pass --key FILE.snk \
             (AssemblyOriginatorKeyFile in a project), or --public-sign to keep its identity \
             without a signature.",
            missing.unwrap_or_default()
        );
        error(codes::KEY_NEEDED, &self.identity.path, message)
    }
}

/// Compilers look in their working folder and in the output's. The assembly has since been copied
/// to somewhere below the project, so the folders above it are tried too.
fn key_file_candidates(declared: &str, assembly: &Utf8Path, base: &Base) -> Vec<Utf8PathBuf> {
    let declared = Utf8PathBuf::from(declared.replace('\\', "/"));
    let folder = camino::absolute_utf8(files::folder_of(assembly)).unwrap_or_default();
    let above = folder.ancestors().map(|folder| folder.join(&declared));
    [base.join(&declared)].into_iter().chain(above).collect()
}
