//! What an assembly says about its own strong name.

use camino::{Utf8Path, Utf8PathBuf};
use weft_image::strong_name::{self, PublicKey, SigningState, public_key_token};
use weft_model::Module;

use super::{Key, attribute_text};
use crate::codes;
use crate::diagnostics::{Entry, Result, detail, error};

pub(crate) struct Identity {
    pub path: Utf8PathBuf,
    pub state: SigningState,
    /// That of the Assembly row; empty without a strong name.
    pub public_key: Vec<u8>,
    /// The hex text of `AssemblySignatureKeyAttribute`, whose key signs in place of that one.
    signature_key: Option<String>,
}

impl Identity {
    pub fn of(module: &Module, path: &Utf8Path) -> Self {
        let image = &module.image;
        let public_key = module.assembly_name().unwrap_or_default().key_or_token;
        Self {
            path: path.to_owned(),
            state: SigningState::of(image.file(), image.layout(), public_key),
            public_key: public_key.to_vec(),
            signature_key: attribute_text(module, "AssemblySignatureKeyAttribute"),
        }
    }

    /// The key that a signature must fit.
    pub fn signing_key(&self) -> Result<PublicKey> {
        let blob = self.signature_key.as_deref().map(from_hex);
        PublicKey::parse(blob.as_deref().unwrap_or(&self.public_key)).map_err(|cause| {
            let message = format!(
                "Cannot use the assembly's public key: {cause}. Compile it with an .snk file."
            );
            error(codes::INVALID_KEY, &self.path, message)
        })
    }

    /// Fails unless `key` is the signing key or, where nothing is signed, that of the identity.
    pub fn check(&self, key: &Key, will_sign: bool) -> Result<()> {
        let (offered, expected) = (key.file.public_key(), self.signing_key()?);
        let is_identity =
            || PublicKey::parse(&self.public_key).is_ok_and(|own| own.same_pair(offered));
        if expected.same_pair(offered) || !will_sign && is_identity() {
            return Ok(());
        }
        let owner = if self.signature_key.is_some() {
            "AssemblySignatureKey attribute"
        } else {
            "public key"
        };
        let message = format!(
            "The key in {} has the token {}, but the assembly's {owner} has {}. \
             Use the key that it was compiled with.",
            key.path,
            token(offered.blob()),
            token(expected.blob()),
        );
        Err(error(codes::KEY_MISMATCH, &self.path, message))
    }

    /// Says whether the signature holds; `None` if there is none.
    pub fn verify(&self, module: &Module) -> Option<Entry> {
        if self.state != SigningState::Signed {
            return None;
        }
        let image = &module.image;
        let say = |message| Some(detail(&self.path, message));
        match self.signing_key() {
            _ if image.layout().ready_to_run.is_some() => {
                say("The strong name was not checked: a ReadyToRun image only has a stale copy.")
            }
            Err(failure) => Some(failure),
            Ok(key) if key.is_placeholder() => {
                say("The strong name was not checked: the ECMA key only stands for the real one.")
            }
            Ok(key) if strong_name::verify(image.file(), image.layout(), &key) => {
                say("The strong-name signature holds.")
            }
            Ok(_) => Some(error(
                codes::BROKEN_SIGNATURE,
                &self.path,
                "The strong-name signature does not hold: the file was changed after it was signed, \
                 or signed with another key. Sign it again with `weft sign`.",
            )),
        }
    }
}

fn token(public_key: &[u8]) -> String {
    format!("{:016x}", u64::from_be_bytes(public_key_token(public_key)))
}

/// Stops at the first pair that is not hex, which leaves a key that does not parse.
fn from_hex(text: &str) -> Vec<u8> {
    let byte = |pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    text.as_bytes().chunks(2).map_while(byte).collect()
}
