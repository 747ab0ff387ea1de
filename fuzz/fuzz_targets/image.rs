#![no_main]

use weft_fuzz::{FRAMEWORK, pipeline};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    pipeline::enhance(file.to_vec().into(), None, &*FRAMEWORK).ok();
});
