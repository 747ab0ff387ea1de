//! The edits that a request can ask for. One that changes the module says so in [`Job::edits`].

use weft_image::win32::Win32Resources;
use weft_model::limits;

use super::job::Job;
use crate::diagnostics::{Result, error};
use crate::{Report, codes, files};

type Enhancer = fn(&mut Job, &mut Report) -> Result<()>;

/// Each sees the work of those before it.
pub(super) const IN_ORDER: &[Enhancer] = &[replace_win32_resources];

fn replace_win32_resources(job: &mut Job, _: &mut Report) -> Result<()> {
    let Some(path) = &job.settings.win32_resources else { return Ok(()) };
    let file = files::read(path, "the resource file", limits::FILE_SIZE)?;
    let resources = Win32Resources::from_res(&file).map_err(|cause| {
        let message = format!("Cannot use the resource file: {cause}. Compile it with rc, llvm-rc or `windres -O res`.");
        error(codes::INVALID_RES, path, message)
    })?;
    if !job.module.image.win32_resources().is_ok_and(|current| *current == resources) {
        job.module.image.set_win32_resources(resources);
        job.edits.push("Win32 resources replaced".to_owned());
    }
    Ok(())
}
