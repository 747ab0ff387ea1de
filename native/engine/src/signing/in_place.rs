//! `weft sign`: fills the signature's slot and moves nothing.

use camino::Utf8Path;
use weft_image::strong_name::{SigningState, UnsignedImage};

use super::{Identity, Key};
use crate::commit::{Commit, Output};
use crate::diagnostics::{self, error};
use crate::{Report, codes, files, input};

/// Completes or renews the signature of the assembly at `path`.
pub fn sign(path: &Utf8Path, key: &Utf8Path) -> Report {
    Report::of(format!("{} was not signed", files::name_of(path)), |report| {
        let module = input::read_module(path)?;
        let (identity, key) = (Identity::of(&module, path), Key::read(key)?);
        let no_slot = |cause: &dyn std::fmt::Display| {
            let message = format!(
                "Cannot sign in place: {cause}. Use `weft enhance --key`, which rewrites the assembly."
            );
            error(codes::NO_STRONG_NAME, path, message)
        };
        if identity.state == SigningState::Unsigned {
            return Err(no_slot(&"the assembly has no public key"));
        }
        identity.check(&key, true)?;
        key.require_pair()?;

        let image = &module.image;
        let (name, signing_key) = (files::name_of(path), identity.signing_key()?);
        if identity.state == SigningState::Signed
            && weft_image::strong_name::verify(image.file(), image.layout(), &signing_key)
        {
            return Ok(format!("{name} is unchanged: its signature holds"));
        }
        let unsigned = UnsignedImage::new(image.file().to_vec(), &signing_key)
            .map_err(|cause| no_slot(&cause))?;
        let output = Output { path: path.to_owned(), bytes: key.sign(unsigned)?, source: None };
        Commit { outputs: vec![output], keep_timestamps: false }.run(&mut report.written)?;
        if image.layout().has_authenticode() {
            report.add(diagnostics::authenticode_dropped(path));
        }
        Ok(format!("{name} signed"))
    })
}
