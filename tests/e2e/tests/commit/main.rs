//! Nothing is lost: whatever stops a run, each file is whole, and the next run ends well.

#![cfg(unix)]

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod interrupted;

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, SystemTime};

use camino::Utf8Path;
use weft_e2e::{Assembly, Compile, Run, Scratch, files_under, read, require, weft, weft_binary};

const NOBODY: u32 = 65534;

fn program() -> Assembly {
    Compile::source("Hello.cs", r#"Console.WriteLine("hello");"#).build()
}

fn contents(folder: &Utf8Path) -> Vec<(String, Vec<u8>)> {
    let entry = |path: camino::Utf8PathBuf| (path.file_name().unwrap().to_owned(), read(&path));
    files_under(folder).into_iter().map(entry).collect()
}

fn set_mode(path: &Utf8Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_read_only_folder_is_left_as_it_was() {
    require!(Dotnet);
    let program = program();
    let before = contents(program.folder());
    // Permissions do not bind root, so root runs a copy of weft as somebody else.
    let tools = Scratch::new();
    fs::copy(weft_binary(), tools.join("weft")).unwrap();
    let mut command = Command::new(weft_binary());
    if program.path().metadata().unwrap().uid() == 0 {
        set_mode(&tools, 0o755);
        command = Command::new("sh");
        // `sh` waits, should a parallel test's child still hold the copy open for writing.
        let retry =
            r#"until "$0" --version >/dev/null 2>&1 || [ $((n += 1)) -gt 9 ]; do sleep 1; done"#;
        command.args(["-c", &format!(r#"{retry}; exec "$0" "$@""#)]).arg(tools.join("weft"));
        command.uid(NOBODY).current_dir(&*tools);
    }
    set_mode(program.folder(), 0o555);
    let ran = command.arg("enhance").arg(program.path()).arg("--rewrite").run();
    set_mode(program.folder(), 0o755);

    ran.exits_with(1).says("Hello.dll: error WEFT0020").says("writable");
    assert!(contents(program.folder()) == before);
}

#[test]
fn permissions_and_links_survive() {
    require!(Dotnet);
    let program = program();
    let original = program.bytes();
    let (link, twin) = (program.folder().join("Link.dll"), program.folder().join("Twin.bin"));
    symlink(program.path(), &link).unwrap();
    fs::hard_link(program.path(), &twin).unwrap();
    set_mode(&program.path(), 0o550);
    set_mode(&program.pdb_path(), 0o604);

    weft().arg("enhance").arg(&link).arg("--trace").run().success();

    assert!(link.is_symlink() && program.bytes() != original);
    assert!(read(twin) == original, "a hard link, as into a package cache, keeps the old bytes");
    let mode = |path: &Utf8Path| path.metadata().unwrap().mode() & 0o777;
    assert_eq!((mode(&program.path()), mode(&program.pdb_path())), (0o550, 0o604));
}

#[test]
fn timestamps_are_kept_only_on_request() {
    require!(Dotnet);
    let long_ago = SystemTime::UNIX_EPOCH + Duration::new(1_500_000_000, 0);
    for (flags, is_kept) in [(&["--trace"][..], false), (&["--trace", "--keep-timestamps"], true)] {
        let program = program();
        let paths = [program.path(), program.pdb_path()];
        paths.iter().for_each(|path| File::open(path).unwrap().set_modified(long_ago).unwrap());
        program.enhance(flags).success();
        for path in paths {
            assert_eq!(path.metadata().unwrap().modified().unwrap() == long_ago, is_kept, "{path}");
        }
    }
}

#[test]
fn an_output_that_is_no_regular_file_is_not_replaced() {
    require!(Dotnet);
    let program = program();
    let pipe = program.folder().join("pipe.dll");
    Command::new("mkfifo").arg(&pipe).run().success();

    program.enhance(&["--rewrite", "-o", pipe.as_str()]).exits_with(1).says("not a regular file");
    weft().arg("enhance").arg(&pipe).run().exits_with(1).says("not a regular file");
    assert!(pipe.exists() && !pipe.is_file());
}
