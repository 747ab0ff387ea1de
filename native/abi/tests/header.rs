//! The committed header must be what cbindgen makes of the source.

use std::path::Path;
use std::{env, fs};

#[test]
fn header_matches_the_source() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap())
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);
    let generated = String::from_utf8(generated).unwrap();

    let header = root.join("../../include/weft.h");
    if env::var_os("WEFT_BLESS").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(
        fs::read_to_string(header).unwrap() == generated,
        "include/weft.h is stale; run `WEFT_BLESS=1 cargo test -p weft-abi --test header`"
    );
}
