#![no_main]

use weft_fuzz::FRAMEWORK;
use weft_model::Module;
use weft_syntax::{Patcher, Selection, Source, assemble, disassemble};
use weft_verify::{Extent, Options};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(source) = Source::decode("Fuzz.il", file) else { return };
    let (references, files) = (&*FRAMEWORK, &|_: &str| Ok(Vec::new()));
    if let Ok(assembled) = assemble(&source, "Fuzz.dll", references, files)
        && let Ok(output) = assembled.module.write(None)
    {
        let written = Module::read(output.assembly.into()).expect("the output is readable");
        weft_verify::verify(&written, references, Options { strict: true });
        disassemble(&written, references, Selection::default()).ok();
    }
    let original = Module::read(weft_fuzz::ASSEMBLY.clone()).expect("the seed is readable");
    let mut module = original.clone();
    if Patcher::default().apply(&mut module, references, &source, files).is_ok() {
        // The seed is sound, so checking only what the patch changed must not pass a patch with an error.
        let [changed, all] = [Extent::Changed, Extent::All].map(|extent| {
            let verdict = weft_verify::verify_edit(&original, &module, references, extent);
            verdict.findings.iter().any(|finding| finding.is_error())
        });
        assert_eq!(changed, all);
        module.write(None).ok();
    }
});
