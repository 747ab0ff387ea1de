#![no_main]

use weft_fuzz::FRAMEWORK;
use weft_model::Module;
use weft_syntax::{Patcher, Selection, Source, assemble, disassemble};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(source) = Source::decode("Fuzz.il", file) else { return };
    let (references, files) = (&*FRAMEWORK, &|_: &str| Ok(Vec::new()));
    if let Ok(assembled) = assemble(&source, "Fuzz.dll", references, files)
        && let Ok(output) = assembled.module.write(None)
    {
        let written = Module::read(output.assembly.into()).expect("the output is readable");
        disassemble(&written, references, Selection::default()).ok();
    }
    let mut module = Module::read(weft_fuzz::ASSEMBLY.clone()).expect("the seed is readable");
    if Patcher::default().apply(&mut module, references, &source, files).is_ok() {
        module.write(None).ok();
    }
});
