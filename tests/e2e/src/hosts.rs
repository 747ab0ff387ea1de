//! The programs in `tests/hosts`.

use std::{process::Command, sync::LazyLock};

use camino::Utf8PathBuf;

use crate::{
    Assembly, Compile, Framework, Ran, Run, Scratch, dotnet, read, repository, sdk_folder,
};

/// What to do with the lines that a program writes to the `debug` sink.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listener {
    /// Print them to standard error, indented by two spaces a level.
    Echo,
    /// Count them, for [`Listener::calls`].
    Count,
}

impl Listener {
    /// Has a .NET program start with this as its only trace listener.
    pub fn attach(self, command: &mut Command) -> &mut Command {
        static HOOK: LazyLock<Utf8PathBuf> =
            LazyLock::new(|| Compile::tool("tests/hosts/Listener").library().cached());
        command
            .env("DOTNET_STARTUP_HOOKS", &*HOOK)
            .env("LISTENER", if self == Self::Echo { "echo" } else { "count" })
    }

    #[track_caller]
    pub fn calls(ran: &Ran) -> u64 {
        let count = ran.stderr.lines().find_map(|line| line.strip_prefix("calls ")?.parse().ok());
        count.unwrap_or_else(|| panic!("no count of calls from {ran}"))
    }
}

/// A private copy of the SDK's IL-only Roslyn, with a host that compiles the C# tour.
#[derive(Debug)]
pub struct Roslyn(Assembly);

#[derive(Debug)]
pub struct Compiled {
    /// The program, with its PDB embedded.
    pub bytes: Vec<u8>,
    /// The lines written to the `debug` sink.
    pub calls: u64,
    /// `Debug.IndentLevel` at the end.
    pub depth: u64,
    pub stderr: String,
}

impl Roslyn {
    pub const LIBRARIES: [&str; 2] =
        ["Microsoft.CodeAnalysis.dll", "Microsoft.CodeAnalysis.CSharp.dll"];

    pub fn copy_from_sdk() -> Self {
        Self::with_host(Compile::tool("tests/hosts/RoslynHost"))
    }

    /// With a library that the enhanced compiler will need.
    pub fn beside(library: &Assembly) -> Self {
        Self::with_host(Compile::tool("tests/hosts/RoslynHost").beside(library))
    }

    fn with_host(mut host: Compile) -> Self {
        for name in Self::LIBRARIES {
            let library = read(sdk_folder().join("DotnetTools/dotnet-format").join(name));
            host =
                host.file(&format!("out/{name}"), library).flag(&format!("-reference:out/{name}"));
        }
        Self(host.build())
    }

    pub fn host(&self) -> &Assembly {
        &self.0
    }

    /// This copy's libraries, to be enhanced in place. They are strong-named, so that needs `--public-sign`.
    pub fn libraries(&self) -> [Utf8PathBuf; 2] {
        Self::LIBRARIES.map(|name| self.0.folder().join(name))
    }

    #[track_caller]
    pub fn compile(&self) -> Compiled {
        let output = self.0.folder().join("Compiled.dll");
        let mut host = self.0.command();
        host.arg(repository().join("tests/fixtures/languages/CSharp"))
            .arg(&output)
            .args(Framework::Net10.references());
        let ran = Listener::Count.attach(&mut host).run().success();
        let depth = ran.stdout.trim().strip_prefix("depth ").and_then(|depth| depth.parse().ok());
        Compiled {
            bytes: read(output),
            calls: Listener::calls(&ran),
            depth: depth.expect("the host prints the depth"),
            stderr: ran.stderr,
        }
    }
}

/// An assembly that no compiler would write. `tests/hosts/Forge/Program.cs` lists the arguments.
#[track_caller]
pub fn forge(arguments: &[&str]) -> Vec<u8> {
    static FORGE: LazyLock<Utf8PathBuf> =
        LazyLock::new(|| Compile::tool("tests/hosts/Forge").cached());
    let scratch = Scratch::new();
    let output = scratch.join("Forged.dll");
    dotnet().arg(&*FORGE).arg(&output).args(arguments).run().success();
    read(output)
}
