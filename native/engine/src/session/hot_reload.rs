//! The session's part in preparing an assembly for hot reload.

use camino::Utf8PathBuf;
use weft_enhancers::hot_reload::HotReload;
use weft_model::{Module, References, limits};
use weft_toolkit::{Failure, OutputFile, Reload, choose};

use crate::Request;
use crate::diagnostics::{self, Result};
use crate::files::{self, Base};

/// Whether edited methods are repaired; `None` if nothing is prepared.
const MODES: [(&str, Option<bool>); 3] =
    [("repair", Some(true)), ("restart", Some(false)), ("off", None)];

pub(super) struct Preparation {
    pub work: HotReload,
    plan: Utf8PathBuf,
}

impl Preparation {
    /// `None` also for an optimised module, which the runtime does not let anybody edit.
    pub fn new(request: &Request, base: &Base, module: &Module) -> Result<Option<Self>> {
        let wanted = &request.hot_reload;
        let mode = choose("hot reload mode", wanted.mode.as_deref().unwrap_or("repair"), &MODES)?;
        let (Some(repairs), Some(plan)) = (mode, &wanted.plan) else { return Ok(None) };
        if module.is_optimised() || !module.applied_enhancers().is_empty() {
            return Ok(None);
        }
        let read = |path| files::read(&base.join(path), "the hot reload agent", limits::FILE_SIZE);
        let agent = wanted.agent.as_ref().map(|path| read(path.as_path())).transpose()?;
        let weavers = request.weavers.iter().filter(|it| it.text.is_none()).map(|it| &it.file);
        let inputs = request.patches.iter().chain(&request.mapping).chain(weavers);
        let work = HotReload::new(repairs, agent, inputs.map(|it| base.join(it)).collect());
        Ok(Some(Self { work, plan: base.join(plan) }))
    }

    pub fn finish(
        self,
        modules: (&Module, &mut Module),
        references: &dyn References,
        notes: &Reload,
        input: &camino::Utf8Path,
    ) -> Result<OutputFile> {
        match self.work.prepare(modules, references, notes) {
            Ok(plan) => Ok(OutputFile { path: self.plan, contents: plan.into_bytes() }),
            Err(Failure::Format(cause)) => Err(diagnostics::of_image(input, &cause)),
            Err(Failure::Refused(diagnostic)) => Err(diagnostic.into()),
            Err(Failure::Unresolved(cause)) => Err(weft_toolkit::codes::UNRESOLVED
                .error(format!(
                    "Hot reload cannot be prepared, because {cause}. Add the reference to the project, or set \
                     WeftHotReload to off."
                ))
                .into()),
        }
    }
}
