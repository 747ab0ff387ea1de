#![no_main]

use weft_fuzz::{ASSEMBLY, FRAMEWORK, pipeline};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    pipeline::enhance(ASSEMBLY.clone(), Some(file.to_vec().into()), &*FRAMEWORK).ok();
});
