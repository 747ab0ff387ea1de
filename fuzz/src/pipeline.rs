//! All that Weft does to an assembly, in memory. The fuzzers and the seeded corruptions both run it.

use weft_enhancers::{
    Context,
    obfuscation::Obfuscation,
    trace::{Sink, Trace},
};
use weft_image::strong_name::{self, PublicKey};
use weft_model::{Bytes, Module, References, Result};
use weft_verify::{Extent, Options};

/// Opens, verifies, traces, obfuscates and writes. Any step may refuse, which gives an error or `false`.
///
/// # Panics
/// If Weft does, or if it cannot read what it wrote.
pub fn enhance(assembly: Bytes, pdb: Option<Bytes>, framework: &dyn References) -> Result<bool> {
    let original = open(assembly, pdb)?;
    weft_verify::verify(&original, framework, Options { strict: true });
    if let Some(Ok(key)) = original.assembly_name().map(|name| PublicKey::parse(name.key_or_token))
    {
        strong_name::verify(original.image.file(), original.image.layout(), &key);
    }
    original.image.win32_resources().map(|resources| resources.to_res()).ok();

    let mut module = original.clone();
    let mut context =
        Context { module: &mut module, references: framework, diagnostics: &mut Vec::new() };
    context.run(&Trace { sink: Some(Sink::Console), ..Trace::default() })?;
    if context.has_errors() {
        return Ok(false);
    }
    // Obfuscation rebuilds the heaps, so the writer has one path with it and one without.
    write(&original, context.module, framework)?;
    context.run(&Obfuscation::default())?;
    write(&original, context.module, framework)?;
    Ok(true)
}

fn write(original: &Module, edited: &Module, framework: &dyn References) -> Result<()> {
    let output = edited.write(None)?;
    let written =
        open(output.assembly.into(), output.pdb.map(Bytes::from)).expect("the output is readable");
    weft_verify::verify_edit(original, &written, framework, Extent::Changed);
    Ok(())
}

fn open(assembly: Bytes, pdb: Option<Bytes>) -> Result<Module> {
    let mut module = Module::read(assembly)?;
    if let (false, Some(pdb)) = (module.image.load_embedded_symbols()?, pdb) {
        module.image.load_symbols(&pdb)?;
    }
    Ok(module)
}
