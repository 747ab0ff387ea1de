//! An assembly in a temporary folder of its own, beside all that it needs to run.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use crate::{
    Ran, Run, Scratch, compilers::RUNTIME_CONFIG, copy_folder, dotnet, mono_tool, read, weft, write,
};

#[derive(Debug)]
pub struct Assembly {
    folder: Scratch,
    file_name: String,
}

impl Assembly {
    /// Copies a file and everything else in its folder.
    pub fn copy_of(path: &Utf8Path) -> Self {
        let folder = Scratch::new();
        copy_folder(path.parent().expect("a file has a folder"), &folder);
        Self { folder, file_name: path.file_name().expect("a file has a name").to_owned() }
    }

    /// A file alone, which runs on .NET 10 if it is a program.
    pub fn from_bytes(file_name: &str, bytes: &[u8]) -> Self {
        let assembly = Self { folder: Scratch::new(), file_name: file_name.to_owned() };
        write(assembly.path(), bytes);
        write(assembly.path().with_extension("runtimeconfig.json"), RUNTIME_CONFIG);
        assembly
    }

    pub fn copy(&self) -> Self {
        Self::copy_of(&self.path())
    }

    pub fn folder(&self) -> &Utf8Path {
        &self.folder
    }

    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    pub fn path(&self) -> Utf8PathBuf {
        self.folder.join(&self.file_name)
    }

    pub fn pdb_path(&self) -> Utf8PathBuf {
        self.path().with_extension("pdb")
    }

    pub fn bytes(&self) -> Vec<u8> {
        read(self.path())
    }

    /// A copy of the folder in which this assembly has other contents.
    pub fn with_bytes(&self, bytes: &[u8]) -> Self {
        let copy = self.copy();
        write(copy.path(), bytes);
        copy
    }

    /// Runs `weft enhance` on this file, in place. The outcome is for the caller to check.
    pub fn enhance(&self, flags: &[&str]) -> Ran {
        weft().arg("enhance").arg(self.path()).args(flags).run()
    }

    /// Runs a request on this file, in place. `fields` are those besides `version` and `input`.
    pub fn request(&self, fields: serde_json::Value) -> Ran {
        request(&self.path(), fields)
    }

    /// A copy on which `weft enhance` has succeeded.
    #[track_caller]
    pub fn enhanced(&self, flags: &[&str]) -> Self {
        let copy = self.copy();
        copy.enhance(flags).success();
        copy
    }

    /// The command that starts the program: on Mono for an `.exe`, else on .NET 10.
    pub fn command(&self) -> Command {
        let mut command = if self.file_name.ends_with(".exe") {
            let mut mono = mono_tool("mono");
            mono.arg("--debug");
            mono
        } else {
            dotnet()
        };
        command.arg(self.path()).current_dir(self.folder()).env("LC_ALL", "C.UTF-8");
        command
    }

    pub fn run(&self) -> Ran {
        self.command().run()
    }
}

/// See [`Assembly::request`].
pub fn request(input: &Utf8Path, mut fields: serde_json::Value) -> Ran {
    let folder = Scratch::new();
    fields["version"] = 1.into();
    fields["input"] = input.as_str().into();
    write(folder.join("request.json"), fields.to_string());
    weft().arg("enhance").arg("--request").arg(folder.join("request.json")).run()
}
