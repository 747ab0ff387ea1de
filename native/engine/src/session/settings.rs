//! A request with its paths resolved and its words understood.

use camino::Utf8PathBuf;
use weft_toolkit::choose;
use weft_verify::Extent;

use super::enhancers::Chain;
use super::merge::Merge;
use crate::Request;
use crate::diagnostics::{Result, invalid_request};
use crate::files::{self, Base, Disk};
use crate::references::Search;

const VERIFY_MODES: [(&str, Option<Extent>); 3] =
    [("changed", Some(Extent::Changed)), ("all", Some(Extent::All)), ("off", None)];

pub(super) struct Settings {
    pub base: Base,
    pub input: Utf8PathBuf,
    /// `None` if the input is replaced.
    pub output: Option<Utf8PathBuf>,
    pub pdb: Option<Utf8PathBuf>,
    pub reference_assembly: Option<Utf8PathBuf>,
    pub search: Search,
    pub chain: Chain,
    pub win32_resources: Option<Utf8PathBuf>,
    /// `None` if verification is off.
    pub verify: Option<Extent>,
    pub verify_input: bool,
    pub debug_il: bool,
    pub rewrite: bool,
    pub keep_timestamps: bool,
}

impl Settings {
    pub fn new(request: &Request) -> Result<Self> {
        if request.input.as_str().is_empty() {
            return Err(invalid_request("it needs the path of an assembly as its \"input\""));
        }
        if request.signing.delay_sign && request.signing.public_sign {
            return Err(invalid_request("it asks for both delay signing and public signing"));
        }
        let base = Base(request.base_directory.clone());
        let resolve = |path: &Option<Utf8PathBuf>| path.as_ref().map(|path| base.join(path));
        let input = base.join(&request.input);
        let output = resolve(&request.output).map(|output| {
            let is_folder = output.is_dir() || output.as_str().ends_with(std::path::is_separator);
            if is_folder { output.join(files::name_of(&input)) } else { output }
        });
        if output.as_ref().is_some_and(|output| files::has_extension(output, "pdb")) {
            return Err(invalid_request(
                "its output is a .pdb file, but must name the assembly; the PDB goes beside it",
            ));
        }
        let disk = Disk {
            base: base.clone(),
            input: input.clone(),
            output: output.as_ref().unwrap_or(&input).clone(),
        };
        let is_explicit_only = request.explicit_references_only;
        let of_merge = Merge::places_to_search(&request.merge, &base, is_explicit_only);
        Ok(Self {
            output: output.filter(|output| !files::is_same_file(output, &input)),
            pdb: resolve(&request.pdb),
            reference_assembly: resolve(&request.reference_assembly),
            search: Search::new(
                &[&request.references[..], &of_merge].concat(),
                is_explicit_only,
                &base,
            ),
            chain: Chain::new(request, disk)?,
            win32_resources: resolve(&request.win32_resources),
            verify: choose(
                "verify mode",
                request.verify.as_deref().unwrap_or("changed"),
                &VERIFY_MODES,
            )?,
            verify_input: request.verify_input,
            debug_il: request.debug_il,
            rewrite: request.rewrite,
            keep_timestamps: request.keep_timestamps,
            input,
            base,
        })
    }
}
