//! All that Weft does to an assembly, in memory. The fuzzers and the seeded corruptions both run it.

use weft_enhancers::{CHAIN, Step};
use weft_image::strong_name::{self, PublicKey};
use weft_merge::{Input, Pool, Role};
use weft_model::{Blob, Bytes, Module, References, Result, rows};
use weft_toolkit::{Context, Enhancer, Factory, Leeway, NoFiles, Setting};
use weft_verify::{Extent, Finding, Options};

/// The built-in enhancers, in the order of a build.
pub fn enhancers() -> Vec<Box<dyn Enhancer>> {
    let create = |factory: &Factory| {
        let enabled = ("Enabled", "true");
        let given: &[_] = match factory.name {
            "Trace" => &[("Sink", "console")],
            "ConfigureAwait" => &[enabled, ("ContinueOnCapturedContext", "false")],
            "Obfuscation" | "PropertyChanged" | "MethodTimer" | "NullGuard" => &[enabled],
            _ => &[],
        };
        let setting = |&(name, value): &(&str, &str)| Setting {
            name: name.to_owned(),
            values: vec![value.to_owned()],
            location: None,
        };
        factory.create(&Vec::from_iter(given.iter().map(setting)), &NoFiles)
    };
    let built_in = CHAIN.iter().filter_map(|step| match step {
        Step::BuiltIn(factory) => create(factory).expect("the settings are valid"),
        Step::Custom | Step::Merge => None,
    });
    built_in.collect()
}

/// Opens, verifies, enhances and writes. Returns the names of the enhancers that changed something. Any step may
/// refuse, which gives an error or `None`.
///
/// # Panics
/// If Weft does, if it makes faulty code out of sound code, or if it cannot read what it wrote.
pub fn enhance(
    assembly: Bytes,
    pdb: Option<Bytes>,
    references: &dyn References,
) -> Result<Option<Vec<&'static str>>> {
    let original = open(assembly, pdb)?;
    let findings = weft_verify::verify(&original, references, Options { strict: true }).findings;
    let is_sound = findings.iter().all(|finding| finding.code == weft_verify::UNSAFE_CODE)
        && has_regular_heaps(&original);
    if let Some(Ok(key)) = original.assembly_name().map(|name| PublicKey::parse(name.key_or_token))
    {
        strong_name::verify(original.image.file(), original.image.layout(), &key);
    }
    original.image.win32_resources().map(|resources| resources.to_res()).ok();

    let (mut module, mut applied) = (original.clone(), Vec::new());
    let mut context = Context {
        module: &mut module,
        references,
        files: &NoFiles,
        diagnostics: &mut Vec::new(),
        leeway: &mut Leeway { is_needed: true, ..Leeway::default() },
        reload: &mut Default::default(),
    };
    for enhancer in enhancers() {
        applied.extend(context.run(&*enhancer)?.map(|_| enhancer.name()));
        if context.has_errors() {
            return Ok(None);
        }
        // Obfuscation rebuilds the heaps, so the writer has one path with it and one without.
        let extent = match enhancer.name() {
            "trace" => Extent::Changed,
            "obfuscation" => Extent::All,
            _ => continue,
        };
        let verdict = weft_verify::verify_edit(&original, context.module, references, extent);
        if let Some(error) = verdict.findings.into_iter().find(Finding::is_error) {
            // An edit can spread a fault of the input, and then the build stops.
            assert!(!is_sound, "an enhancer broke sound code: {}", error.diagnostic().message);
            return Ok(None);
        }
        write(context.module, references, extent)?;
    }
    merge(&original, is_sound, references)?;
    Ok(Some(applied))
}

/// Merges the module, as a library, into an empty assembly.
fn merge(library: &Module, is_sound: bool, references: &dyn References) -> Result<()> {
    let mut host = Module::new("Host.dll");
    let name = host.add_string("Host");
    host.add(rows::Assembly { name, ..Default::default() });
    host.image.symbols = Some(Default::default());
    let inputs = [Input { path: String::new(), module: library.clone(), role: Role::Candidate }];
    let pool = Pool::new(&host, &inputs, references);
    let outcome = weft_merge::merge(&pool, &Default::default(), &mut Vec::new());
    match outcome.ok().and_then(|it| it.merged) {
        Some(merged) if is_sound => write(&merged.module, references, Extent::Changed),
        _ => Ok(()),
    }
}

/// ECMA-335 II.24.2 wants names in UTF-8, and the first blob empty. Runtimes do not check that, so nor does the verifier.
fn has_regular_heaps(module: &Module) -> bool {
    let references = module.rows::<rows::MemberRef>().map(|(_, row)| row.name);
    let methods = module.rows::<rows::MethodDef>().map(|(_, row)| row.name);
    let fields = module.rows::<rows::Field>().map(|(_, row)| row.name);
    let mut names = references.chain(methods).chain(fields).map(|name| module.string_bytes(name));
    names.all(|name| str::from_utf8(name).is_ok()) && module.blob(Blob(0)).is_empty()
}

fn write(edited: &Module, references: &dyn References, extent: Extent) -> Result<()> {
    let output = edited.write(None)?;
    let written =
        open(output.assembly.into(), output.pdb.map(Bytes::from)).expect("the output is readable");
    let errors = weft_verify::verify_written(edited, (&written, &output.remap), references, extent);
    if let Some(error) = errors.first() {
        panic!("the writer broke the code: {}", error.diagnostic().message);
    }
    Ok(())
}

fn open(assembly: Bytes, pdb: Option<Bytes>) -> Result<Module> {
    let mut module = Module::read(assembly)?;
    if let (false, Some(pdb)) = (module.image.load_embedded_symbols()?, pdb) {
        module.image.load_symbols(&pdb)?;
    }
    Ok(module)
}
