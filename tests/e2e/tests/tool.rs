//! `dotnet tool install Weft.Tool` gives the same `weft` as cargo does.

use std::{env::consts::EXE_SUFFIX, fs, process::Command};

use camino::Utf8PathBuf;
use weft_e2e::{
    Assembly, Compile, Run, Scratch, Tool, dotnet, dotnet8, files_under, require, weft, write,
};

struct Installed {
    folder: Scratch,
    runtime: Tool,
}

impl Installed {
    fn by(mut dotnet: Command, runtime: Tool) -> Self {
        let folder = Scratch::new();
        let no_sources = "<configuration><packageSources><clear/></packageSources></configuration>";
        write(folder.join("nuget.config"), no_sources);
        dotnet
            .args(["tool", "install", "Weft.Tool", "--version", env!("CARGO_PKG_VERSION")])
            .args(["--tool-path", "my tools", "--add-source", Tool::Feed.folder().as_str()])
            .current_dir(&*folder)
            .run()
            .success();
        Self { folder, runtime }
    }

    fn weft(&self) -> Command {
        let mut weft = Command::new(self.folder.join(format!("my tools/weft{EXE_SUFFIX}")));
        weft.env("DOTNET_ROOT", self.runtime.folder());
        weft
    }

    /// The native programs, each in a folder named for its platform.
    fn programs(&self) -> Vec<Utf8PathBuf> {
        let mut files = files_under(&self.folder.join("my tools/.store"));
        files.retain(|file| file.ancestors().nth(2).is_some_and(|it| it.ends_with("any/native")));
        assert!(!files.is_empty(), "the package has no native program");
        files
    }
}

fn hello() -> Assembly {
    let source = r#"class Hello { static void Main() => Console.WriteLine("hello"); }"#;
    Compile::source("Hello.cs", source).build()
}

#[test]
fn the_tool_writes_the_same_bytes_and_messages_as_weft() {
    require!(Dotnet, Dotnet8, Feed);
    let tool = Installed::by(dotnet(), Tool::Dotnet);

    let traced = hello();
    let enhance = ["enhance", traced.file_name(), "--trace=console"];
    tool.weft().args(enhance).current_dir(traced.folder()).run().success();
    assert_eq!(traced.run().success().stderr, "Hello.Main\n");
    assert!(traced.bytes() == hello().enhanced(&["--trace=console"]).bytes());

    let cases: [(&[&str], i32); 4] = [
        (&["--version"], 0),
        (&["verify", "no such fïle; 100% 'gone'.dll"], 1),
        (&[r#"a "quoted\" wörd\"#], 2),
        (&["enhance", ""], 2),
    ];
    for (arguments, status) in cases {
        let expected = weft().args(arguments).run().exits_with(status);
        let actual = tool.weft().args(arguments).run().exits_with(status);
        assert_eq!((actual.stdout, actual.stderr), (expected.stdout, expected.stderr));
    }
}

#[test]
fn the_tool_installs_and_runs_with_only_dotnet_8() {
    require!(Dotnet8, Feed);
    let tool = Installed::by(dotnet8(), Tool::Dotnet8);
    tool.weft().arg("--version").run().success().says(env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_platform_that_the_package_lacks_is_named() {
    require!(Dotnet, Dotnet8, Feed);
    let tool = Installed::by(dotnet(), Tool::Dotnet);
    for (index, program) in tool.programs().iter().enumerate() {
        let platform = program.parent().unwrap();
        fs::rename(platform, platform.with_file_name(format!("other-{index}"))).unwrap();
    }
    let ran = tool.weft().arg("--version").run().exits_with(1);
    ran.says("has no weft for ").says("only for other-0").says("cargo install");
}

/// As for every user but the one who installed the tool.
#[cfg(unix)]
#[test]
fn the_tool_runs_without_permission_to_execute_its_program() {
    use std::os::unix::fs::PermissionsExt;

    require!(Dotnet, Dotnet8, Feed);
    let tool = Installed::by(dotnet(), Tool::Dotnet);
    for program in tool.programs() {
        fs::set_permissions(program, fs::Permissions::from_mode(0o444)).unwrap();
    }
    let temporary = Scratch::new();
    let ran = tool.weft().arg("--version").env("TMPDIR", &*temporary).run();
    ran.success().says(env!("CARGO_PKG_VERSION"));
    assert_eq!(temporary.read_dir().unwrap().count(), 0);
}
