#![no_main]

use weft_image::win32::Win32Resources;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(resources) = Win32Resources::from_res(file) {
        let again =
            Win32Resources::from_res(&resources.to_res()).expect("the .res file is readable");
        assert!(again == resources);

        let section = resources.to_section(0);
        let data_at = |rva, size| section.get(rva as usize..)?.get(..size as usize);
        let again =
            Win32Resources::from_section(&section, &data_at).expect("the section is readable");
        assert!(again == resources);
    }
});
