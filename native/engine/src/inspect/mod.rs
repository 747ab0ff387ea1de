//! Reading facts and resources out of an assembly.

mod rows;
mod structure;

use camino::Utf8Path;
pub use rows::{inspect_table, inspect_token};
use weft_model::ModuleId;

use crate::commit::{Commit, Output};
use crate::content::{Description, Structure};
use crate::diagnostics::{self, count, error};
use crate::input;
use crate::signing::Identity;
use crate::{Report, codes, files};

pub fn inspect(path: &Utf8Path) -> Report {
    Report::of(format!("{} was not inspected", files::name_of(path)), |report| {
        let (module, symbols) = input::read_to_show(path, report)?;
        let identity = match module.assembly_name() {
            Some(name) => name.to_string(),
            None => module.string(module.get(ModuleId::new(1)).name).to_owned(),
        };
        report.assembly = Some(Box::new(Description {
            identity: identity.clone(),
            target_framework: module.target_framework().map(str::to_owned),
            signing: Identity::of(&module, path).state.to_string(),
            symbols,
            enhanced: input::applied_enhancers(&module),
            structure: Structure::of(&module)
                .map_err(|cause| diagnostics::of_image(path, &cause))?,
        }));
        Ok(identity)
    })
}

/// Writes the Win32 resources of the assembly at `path` to the `.res` file `target`.
pub fn extract_win32_resources(path: &Utf8Path, target: &Utf8Path) -> Report {
    Report::of(format!("{} was not written", files::name_of(target)), |report| {
        let module = input::read_module(path)?;
        let resources =
            module.image.win32_resources().map_err(|cause| diagnostics::of_image(path, &cause))?;
        if resources.is_empty() {
            return Err(error(
                codes::NO_WIN32_RESOURCES,
                path,
                "The assembly has no Win32 resources.",
            ));
        }
        if !files::has_extension(target, "res") || files::is_same_file(path, target) {
            let message = "This is no place for Win32 resources. Name a .res file.";
            return Err(error(codes::CANNOT_WRITE, target, message));
        }
        let output =
            Output { path: target.to_owned(), bytes: resources.to_res().into(), source: None };
        Commit { outputs: vec![output], keep_timestamps: false }.run(&mut report.written)?;
        Ok(format!("{} written to {target}", count(resources.len(), "resource", "resources")))
    })
}
