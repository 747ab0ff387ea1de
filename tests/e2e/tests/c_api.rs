//! The C client, compiled against the committed header and linked to the real library.

#![cfg(unix)]

use std::process::Command;

use weft_e2e::{Compile, Run, Scratch, c_compiler, native_library, repository, require};

#[test]
fn the_c_client_passes_and_writes_what_the_command_line_writes() {
    require!(Dotnet);
    let tools = Scratch::new();
    let client = tools.join("client");
    let mut compiler = c_compiler();
    compiler.args(["-std=c99", "-Werror", "-pthread", "-I"]).arg(repository().join("include"));
    compiler.arg(repository().join("tests/c/client.c")).arg(native_library());
    compiler.arg("-o").arg(&client).run().success();

    let input = Compile::source("Hello.cs", r#"Console.WriteLine("hello");"#).build();
    let output = input.copy();
    let mut client = Command::new(client);
    client.env("DOTNET_ROOT", weft_e2e::Tool::Dotnet.folder());
    let ran = client.arg(input.path()).arg(output.path()).run().success();

    assert_eq!((ran.stdout.lines().count(), ran.stderr.as_str()), (1, ""), "{ran}");
    assert!(output.bytes() == input.enhanced(&["--trace=console"]).bytes());
    let traced = output.run().success();
    assert_eq!(traced.stdout, "hello\n");
    assert!(traced.stderr.contains("Main"), "{traced}");
}
