//! `weft dasm`.

use camino::{Utf8Path, Utf8PathBuf};
use weft_model::{MethodId, Module};
use weft_syntax::{Folder, Selection};
use weft_toolkit::pattern::Patterns;
use weft_toolkit::source::Source;

use crate::commit::{Commit, Output};
use crate::diagnostics::{self, Entry, Result, count, error, warning};
use crate::files::{self, Base};
use crate::references::Search;
use crate::{Content, Report, codes, input};

#[derive(Debug, Clone)]
pub struct DisassembleRequest {
    pub input: Utf8PathBuf,
    /// Without one, the text is the report's content.
    pub output: Option<Utf8PathBuf>,
    /// Patterns for the methods to show; none for the whole assembly.
    pub only: Vec<String>,
    pub references: Vec<Utf8PathBuf>,
}

pub fn disassemble(request: &DisassembleRequest) -> Report {
    let DisassembleRequest { input: path, output, only, references } = request;
    Report::of(format!("{} was not disassembled", files::name_of(path)), |report| {
        let (module, _) = input::read_to_show(path, report)?;
        let search = Search::new(references, false, &Base::default());
        report.extend(search.missing());
        let methods =
            (!only.is_empty()).then(|| select(&module, path, only, report)).transpose()?;
        output.iter().try_for_each(|output| check_output(output, path))?;

        let beside = |name: &str| output.as_deref().unwrap_or(path).with_file_name(name);
        let is_free = |name: &str, data: &[u8]| {
            let target = beside(name);
            let is_same =
                || files::read(&target, "", data.len() as u64).is_ok_and(|old| old == data);
            let is_text = output
                .as_ref()
                .is_some_and(|output| files::name_of(output).eq_ignore_ascii_case(name));
            !is_text && !target.is_symlink() && (!target.exists() || is_same())
        };
        let folder = output
            .as_ref()
            .and_then(|output| Some(Folder { stem: output.file_stem()?, is_free: &is_free }));
        let selection = Selection { methods: methods.as_deref(), folder };
        let shown =
            weft_syntax::disassemble(&module, &search.library_for(&module, path), selection);
        let shown = shown.map_err(|cause| diagnostics::of_image(path, &cause))?;
        report.extend(shown.warnings.into_iter().map(|it| Entry::about(path, it)));

        let Some(output) = output else {
            report.content = Some(Box::new(Content::Text(shown.text)));
            return Ok(format!("{} disassembled", files::name_of(path)));
        };
        let summary = match shown.files.len() {
            0 => format!("wrote {output}"),
            files => format!(
                "wrote {output} and {} beside it",
                count(files, "resource file", "resource files")
            ),
        };
        // Without the mark, Microsoft's assembler reads the system's code page.
        let text =
            if shown.text.is_ascii() { shown.text } else { format!("\u{FEFF}{}", shown.text) };
        let resources = shown.files.into_iter().map(|(name, data)| (beside(&name), data));
        let outputs = resources.chain([(output.clone(), text.into_bytes())]);
        let outputs =
            outputs.map(|(path, bytes)| Output { path, bytes: bytes.into(), source: None });
        // Staged files are open files, and an assembly can have thousands of resources.
        for output in outputs {
            Commit { outputs: vec![output], keep_timestamps: false }.run(&mut report.written)?;
        }
        Ok(summary)
    })
}

fn check_output(output: &Utf8Path, input: &Utf8Path) -> Result<()> {
    let is_binary = files::has_assembly_extension(output)
        || ["pdb", "res"].iter().any(|it| files::has_extension(output, it));
    if is_binary || output.is_dir() || files::is_same_file(output, input) {
        return Err(error(
            codes::CANNOT_WRITE,
            output,
            "This is no place for IL text. Name an .il file.",
        ));
    }
    Ok(())
}

fn select(
    module: &Module,
    path: &Utf8Path,
    only: &[String],
    report: &mut Report,
) -> Result<Vec<MethodId>> {
    let (source, patterns) = (Source::new(module), Patterns::new(only));
    let methods: Vec<_> =
        module.ids().filter(|&method| patterns.matches(&source.name(method))).collect();
    let unmatched = |pattern: &str| {
        format!(
            "No method matches '{pattern}'. A method's name is Namespace.Type.Method, and * stands for any text."
        )
    };
    if methods.is_empty() {
        return Err(error(
            weft_syntax::codes::NOTHING_SELECTED,
            path,
            unmatched(&patterns.to_string()),
        ));
    }
    report.extend(
        patterns
            .unmatched()
            .map(|it| warning(weft_syntax::codes::NOTHING_SELECTED, path, unmatched(it))),
    );
    Ok(methods)
}
