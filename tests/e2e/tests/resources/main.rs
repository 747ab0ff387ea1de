//! Resources come through whole, judged by a program that lists its own and by Roslyn's linker.

use weft_e2e::{Assembly, Compile, Run, read, require, weft, write};

/// One 1×1 image of 48 bytes.
fn icon() -> Vec<u8> {
    let directory = [0, 0, 1, 0, 1, 0, 1, 1, 0, 0, 1, 0, 32, 0, 48, 0, 0, 0, 22, 0, 0, 0];
    let header = [40, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 1, 0, 32, 0];
    [&directory[..], &header, &[0; 24], &[1, 2, 3, 4], &[0; 4]].concat()
}

/// A name that starts with `#` is an id.
fn record(kind: &str, name: &str, language: u16, data: &[u8]) -> Vec<u8> {
    let encode = |text: &str| match text.strip_prefix('#') {
        Some(id) => vec![0xFFFF, id.parse().unwrap()],
        None => text.encode_utf16().chain([0]).collect(),
    };
    let mut header = [encode(kind), encode(name)].concat();
    header.resize(header.len().next_multiple_of(2), 0);
    header.extend([0, 0, 0, language, 0, 0, 0, 0]);
    let sizes = [data.len() as u32, 2 * header.len() as u32 + 8];
    let mut record: Vec<u8> = sizes.into_iter().flat_map(u32::to_le_bytes).collect();
    record.extend(header.into_iter().flat_map(u16::to_le_bytes));
    record.extend(data);
    record.resize(record.len().next_multiple_of(4), 0);
    record
}

fn unsorted_res() -> Vec<u8> {
    [
        record("#0", "#0", 0, b""),
        record("#10", "#7", 1033, b"english"),
        record("#10", "#7", 1031, b"deutsch!"),
        record("#10", "ÜBER", 0, b"x"),
        record("PNG", "LOGO", 0, b"pixels"),
        record("#10", "ABOUT", 0, b"odd"),
    ]
    .concat()
}

fn lister() -> Compile {
    Compile::path("tests/e2e/tests/resources/Resources.cs".into())
}

fn with_everything() -> Assembly {
    lister()
        .file("app.ico", icon())
        .file("odd.txt", "odd")
        .file("second.txt", "zweite Größe")
        .file("out/linked.txt", "elsewhere")
        .flag("-win32icon:app.ico")
        .flag("-resource:odd.txt")
        .flag("-resource:second.txt")
        .flag("-linkresource:out/linked.txt")
        .build()
}

fn listing(program: &Assembly) -> String {
    program.run().success().stdout
}

fn win32_lines(listing: &str) -> Vec<&str> {
    listing.lines().filter(|line| line.starts_with("win32")).collect()
}

#[test]
fn version_icon_manifest_and_managed_resources_survive() {
    require!(Dotnet);
    let original = with_everything();
    let expected = listing(&original);
    for part in ["win32 /3/", "win32 /14/", "win32 /16/", "win32 /24/", "Größe", "linked.txt"] {
        assert!(expected.contains(part), "{part} in {expected}");
    }
    assert_eq!(listing(&original.enhanced(&["--trace"])), expected);
}

#[test]
fn a_res_file_replaces_the_resources_as_the_compiler_would() {
    require!(Dotnet);
    let by_compiler = lister().file("a.res", unsorted_res()).flag("-win32res:a.res").build();
    let by_weft = lister().build();
    let res = by_weft.folder().join("a.res");
    write(&res, unsorted_res());
    by_weft.enhance(&["--win32-res", res.as_str()]).success();

    // Roslyn leaves languages in the order of the file, though Windows expects them sorted.
    let (ours, theirs) = (listing(&by_weft), listing(&by_compiler));
    let mut expected = win32_lines(&theirs);
    expected[3..].sort_unstable();
    assert_eq!((win32_lines(&ours), expected.len()), (expected.clone(), 5));

    let once = by_weft.bytes();
    by_weft.enhance(&["--win32-res", res.as_str()]).success().says("unchanged");
    assert!(by_weft.bytes() == once);
}

#[test]
fn the_compiler_accepts_an_extracted_res_file() {
    require!(Dotnet);
    let original = with_everything();
    let res = original.folder().join("extracted.res");
    weft().arg("inspect").arg(original.path()).arg("--win32-res").arg(&res).run().success();
    let rebuilt = lister().file("a.res", read(&res)).flag("-win32res:a.res").build();
    assert_eq!(win32_lines(&listing(&rebuilt)), win32_lines(&listing(&original)));

    let onto_itself = ["inspect", "--win32-res", original.file_name(), original.file_name()];
    weft().args(onto_itself).current_dir(original.folder()).run().exits_with(1);
    let onto_pdb = weft()
        .arg("inspect")
        .arg(original.path())
        .arg("--win32-res")
        .arg(original.pdb_path())
        .run();
    onto_pdb.exits_with(1).says("Name a .res file");
    original.run().success();
}

#[test]
fn a_bad_res_file_is_explained() {
    require!(Dotnet);
    let program = lister().build();
    let (before, res) = (program.bytes(), program.folder().join("a.res"));
    let twice = [unsorted_res(), record("PNG", "logo", 0, b"again")].concat();
    for (contents, cause) in [
        (&b"1 VERSIONINFO\r\nBEGIN\r\nEND\r\n"[..], "not a compiled"),
        (&unsorted_res()[..70], "at offset 32"),
        (&twice, "occurs twice"),
    ] {
        write(&res, contents);
        let ran = program.enhance(&["--win32-res", res.as_str()]);
        ran.exits_with(1).says("a.res: error WEFT1201").says(cause);
        assert!(program.bytes() == before);
    }
}
