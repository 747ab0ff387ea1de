#![no_main]

use weft_image::strong_name::{HashAlgorithm, KeyFile, PublicKey};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(key) = KeyFile::parse(file) {
        let stored =
            PublicKey::parse(key.public_key().blob()).expect("the key is readable from metadata");
        assert_eq!(stored.blob(), key.public_key().blob());
        key.sign(HashAlgorithm::Sha1, &[7; 20]).ok();
    }
});
