//! `weft asm`.

use bytes::Bytes;
use camino::{Utf8Path, Utf8PathBuf};
use weft_image::strong_name::{SigningState, UnsignedImage};
use weft_model::{Module, Table};
use weft_toolkit::Files;
use weft_verify::Options;

use crate::commit::{Commit, Output};
use crate::diagnostics::{self, Entry, Result, count, error, info};
use crate::files::{self, Base};
use crate::references::Search;
use crate::signing::{Plan, Signer};
use crate::{Report, SigningRequest, codes};

#[derive(Debug, Clone)]
pub struct AssembleRequest {
    pub input: Utf8PathBuf,
    /// The PDB goes beside it.
    pub output: Utf8PathBuf,
    pub key_file: Option<Utf8PathBuf>,
    pub references: Vec<Utf8PathBuf>,
    pub verify: bool,
}

/// An assembly and its PDB.
type Written = (Bytes, Bytes);

pub fn assemble(request: &AssembleRequest) -> Report {
    let AssembleRequest { input: path, output, .. } = request;
    let name = files::name_of(output);
    Report::of(format!("{name} was not written"), |report| {
        if ["pdb", "il"].iter().any(|it| files::has_extension(output, it))
            || output.is_dir()
            || files::is_same_file(output, path)
        {
            return Err(error(
                codes::CANNOT_WRITE,
                output,
                "This is no place for an assembly. Name a .dll or an .exe file.",
            ));
        }
        let source = super::read_source(path)?;
        let search = Search::new(&request.references, false, &Base::default());
        report.extend(search.missing());
        let outline =
            weft_syntax::assembly_references(&source).map_err(|error| Entry::from(*error))?;
        let references = search.library_for(&outline, path);
        let assembled = weft_syntax::assemble(&source, name, &references, &|file| {
            files::Disk::default().read_beside(path, file)
        });
        let weft_syntax::Assembled { module, warnings } =
            assembled.map_err(|error| Entry::from(*error))?;
        report.extend(warnings.into_iter().map(Entry::from));
        if module.assembly_id().is_none() && !files::has_extension(output, "netmodule") {
            let message = "The text has no '.assembly', so no runtime would load the result. Add one. \
                           If it is a patch, use `weft enhance --patch`; if a module, name the output .netmodule.";
            return Err(error(weft_syntax::codes::MISMATCH, path, message));
        }

        // The verifier and the signing rules go by a file as it was read.
        let mut written = write(&module, request)?;
        drop(module);
        let mut module = read_back(&written).map_err(diagnostics::internal)?;
        if request.verify {
            // Now the target framework is known, and the program's own folder may hold what it needs.
            let mut places = request.references.clone();
            places.push(files::folder_of(path).to_owned());
            let references =
                Search::new(&places, false, &Base::default()).library_for(&module, output);
            let findings = weft_verify::verify(&module, &references, Options::default()).findings;
            report.extend(findings.into_iter().map(|finding| Entry::of_finding(path, finding)));
            if report.has_failed() {
                return Ok(format!(
                    "{name} was not written: it does not verify (--no-verify writes it anyway)"
                ));
            }
        }
        let state = sign(&mut module, &mut written, request, report)?;

        let outputs = [(output.clone(), written.0), (pdb_path(output), written.1)];
        let outputs =
            outputs.map(|(path, bytes)| Output { path, bytes: bytes.into(), source: None }).into();
        Commit { outputs, keep_timestamps: false }.run(&mut report.written)?;
        let methods = count(module.row_count(Table::MethodDef) as usize, "method", "methods");
        Ok(format!("{name}: assembled {methods}, {state}"))
    })
}

fn pdb_path(output: &Utf8Path) -> Utf8PathBuf {
    output.with_extension("pdb")
}

fn write(module: &Module, request: &AssembleRequest) -> Result<Written> {
    let written =
        module.write(Some(files::name_of(&pdb_path(&request.output)))).map_err(|cause| {
            error(
                weft_syntax::codes::MISMATCH,
                &request.input,
                format!("The text describes no valid assembly: {cause}."),
            )
        })?;
    Ok((written.assembly.into(), written.pdb.unwrap_or_default().into()))
}

fn read_back((assembly, pdb): &Written) -> weft_model::Result<Module> {
    let mut module = Module::read(assembly.clone())?;
    module.image.load_symbols(pdb).map(|()| module)
}

fn sign(
    module: &mut Module,
    written: &mut Written,
    request: &AssembleRequest,
    report: &mut Report,
) -> Result<SigningState> {
    let AssembleRequest { input, key_file, .. } = request;
    if key_file.is_some() && module.assembly_id().is_none() {
        let message = "The text has no '.assembly', and only an assembly can be signed. Add one, or leave out --key.";
        return Err(error(codes::NO_STRONG_NAME, input, message));
    }
    let signing = SigningRequest { key_file: key_file.clone(), ..SigningRequest::default() };
    let plan = Plan::new(module, input, &signing, &Base::default())?;
    if plan.changes_state() {
        let key = plan.prepare(&mut module.image)?;
        *written = write(module, request)?;
        if let (Some(key), Some(Signer::Key(signer))) = (key, plan.signer()?) {
            let image =
                UnsignedImage::new(written.0.to_vec(), &key).map_err(diagnostics::internal)?;
            written.0 = signer.sign(image)?.joined();
        }
    }
    if matches!(plan.target(), SigningState::DelaySigned | SigningState::PublicSigned) {
        let message = "The assembly has a public key but no signature. For one, pass --key FILE.snk or use `weft sign`.";
        report.add(info(weft_syntax::codes::NOT_SIGNED, &request.output, message));
    }
    Ok(plan.target())
}
