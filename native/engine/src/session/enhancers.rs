//! The enhancers that a request selects, and the other edits that it can ask for.

use std::cell::RefCell;

use camino::Utf8Path;
use weft_enhancers::{ADD_INS, CHAIN, Step};
use weft_image::win32::Win32Resources;
use weft_model::{Module, References, limits};
use weft_toolkit::{Applied, Context, Enhancer, Leeway, Reload, Setting};

use super::add_ins::AddIns;
use super::given::Given;
use crate::diagnostics::{self, Entry, Result, error};
use crate::files::{self, Disk};
use crate::{Request, codes};

pub(super) struct Chain {
    pub before_custom: Vec<Box<dyn Enhancer>>,
    pub after_custom: Vec<Box<dyn Enhancer>>,
    pub after_merge: Vec<Box<dyn Enhancer>>,
    /// The settings that name no built-in enhancer.
    pub custom_settings: Vec<(String, Vec<Setting>)>,
    pub add_ins: AddIns,
    pub reload: RefCell<Reload>,
    disk: Disk,
    leeway: RefCell<Leeway>,
}

impl Chain {
    pub fn new(request: &Request, disk: Disk) -> Result<Self> {
        let (mut given, mut before_custom, mut enhancers) =
            (Given::new(request)?, Vec::new(), Vec::new());
        let (mut add_ins, mut after_custom) = (AddIns::new(request, &disk.base)?, Vec::new());
        for step in CHAIN {
            match step {
                Step::BuiltIn(factory) if ADD_INS.contains(&factory.name) => {
                    enhancers.extend(add_ins.create(factory, given.take(factory.name), &disk)?)
                }
                Step::BuiltIn(factory) => {
                    enhancers.extend(factory.create(&given.take(factory.name), &disk)?)
                }
                Step::Custom => before_custom.append(&mut enhancers),
                Step::Merge => after_custom.append(&mut enhancers),
            }
        }
        let is_needed = after_custom.iter().any(|it| it.guards_against_null());
        Ok(Self {
            before_custom,
            after_custom,
            after_merge: enhancers,
            custom_settings: given.into_rest(),
            add_ins,
            reload: RefCell::default(),
            disk,
            leeway: Leeway { is_needed, ..Leeway::default() }.into(),
        })
    }

    /// Runs one enhancer on the module from `path`. It has failed if `entries` gains an error.
    pub fn run(
        &self,
        enhancer: &dyn Enhancer,
        (module, path): (&mut Module, &Utf8Path),
        references: &dyn References,
        entries: &mut impl Extend<Entry>,
    ) -> Result<Option<Applied>> {
        let (mut said, leeway) = (Vec::new(), &mut self.leeway.borrow_mut());
        let reload = &mut self.reload.borrow_mut();
        let applied = Context {
            module,
            references,
            files: &self.disk,
            diagnostics: &mut said,
            leeway,
            reload,
        }
        .run(enhancer);
        entries.extend(said.into_iter().map(|diagnostic| Entry::about(path, diagnostic)));
        let finished =
            applied.and_then(|applied| module.finish_removals(references).map(|()| applied));
        finished.map_err(|cause| diagnostics::of_image(path, &cause))
    }
}

pub(super) fn built_in_names() -> impl Iterator<Item = &'static str> {
    CHAIN.iter().filter_map(|step| match step {
        Step::BuiltIn(factory) => Some(factory.name),
        Step::Custom | Step::Merge => None,
    })
}

/// Returns a clause for the summary, unless the module already has those resources.
pub(super) fn replace_win32_resources(
    module: &mut Module,
    path: &Utf8Path,
) -> Result<Option<String>> {
    let file = files::read(path, "the resource file", limits::FILE_SIZE)?;
    let resources = Win32Resources::from_res(&file).map_err(|cause| {
        let message = format!("Cannot use the resource file: {cause}. Compile it with rc, llvm-rc or `windres -O res`.");
        error(codes::INVALID_RES, path, message)
    })?;
    if module.image.win32_resources().is_ok_and(|current| *current == resources) {
        return Ok(None);
    }
    module.image.set_win32_resources(resources);
    Ok(Some("replaced the Win32 resources".to_owned()))
}
