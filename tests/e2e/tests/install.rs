//! `cargo install --git` of the last commit gives a working `weft`.

use std::{env::consts::EXE_SUFFIX, process::Command};

use weft_e2e::{Compile, Run, Scratch, Tool, repository, require, target_folder};

/// Compiled without optimisation, which takes a fraction of the time.
const OWN_CRATES: [&str; 6] =
    ["weft-image", "weft-model", "weft-verify", "weft-enhancers", "weft-engine", "weft-cli"];

#[test]
fn cargo_installs_a_working_weft_from_git() {
    require!(Dotnet);
    let root = Scratch::new();
    let url =
        format!("file:///{}", repository().as_str().replace('\\', "/").trim_start_matches('/'));
    let unoptimised =
        OWN_CRATES.map(|name| format!("--config=profile.dev.package.{name}.opt-level=0"));
    Command::new(env!("CARGO"))
        .args([
            "install",
            "--git",
            &url,
            "weft-cli",
            "--locked",
            "--debug",
            "--root",
            root.as_str(),
        ])
        .args(unoptimised)
        // Shares the compiled dependencies, but leaves the other tests' weft alone.
        .env("CARGO_BUILD_BUILD_DIR", target_folder())
        .args(["--target-dir", root.join("target").as_str()])
        .current_dir(&*root)
        .run()
        .success();

    let source = r#"class Hello { static void Main() => Console.WriteLine("hello"); }"#;
    let hello = Compile::source("Hello.cs", source).build();
    Command::new(root.join(format!("bin/weft{EXE_SUFFIX}")))
        .args(["enhance", hello.path().as_str(), "--trace=console"])
        .env("DOTNET_ROOT", Tool::Dotnet.folder())
        .run()
        .success();
    let ran = hello.run().success();
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("hello\n", "Hello.Main\n"));
}
