//! Building test programs without MSBuild, cached under `target/` by content.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    process::Command,
};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{
    Assembly, Run, compilers, dotnet, files_under, read, repository, target_folder, write,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Configuration {
    Debug,
    Release,
}

impl Configuration {
    pub const BOTH: [Self; 2] = [Self::Debug, Self::Release];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Framework {
    Net10,
    /// For the trimmer. A program gets no `runtimeconfig.json`.
    Net7,
    NetStandard20,
    /// A version such as `"2.0"` or `"4.8"`, from Mono's reference assemblies. A program is an `.exe` and runs on Mono.
    NetFramework(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Program,
    Library,
    Module,
}

/// One run of a compiler, chosen by the first source file's extension: `cs`, `vb`, `fs` or `il` (which needs Mono).
///
/// The default is a deterministic Debug program for .NET 10 with a portable PDB, named after that file. The PDB has
/// the sources in `/src/`. C# allows unsafe code and, except on .NET Framework, has the SDK's implicit usings.
#[derive(Debug, Clone)]
pub struct Compile {
    pub(crate) name: String,
    pub(crate) sources: Vec<String>,
    pub(crate) configuration: Configuration,
    pub(crate) framework: Framework,
    pub(crate) kind: Kind,
    pub(crate) references: Vec<String>,
    pub(crate) flags: Vec<String>,
    /// The compiler's working folder, by relative path. What is in `out/` stays beside the output.
    pub(crate) files: BTreeMap<String, Vec<u8>>,
}

impl Compile {
    pub fn source(file_name: &str, text: impl AsRef<[u8]>) -> Self {
        Self::empty(Utf8Path::new(file_name).file_stem().expect("a source has a name"))
            .and_source(file_name, text)
    }

    /// A source file or a folder of them, relative to `tests/fixtures`.
    pub fn fixture(path: &str) -> Self {
        Self::path(&repository().join("tests/fixtures").join(path))
    }

    /// A source file or a folder of them, relative to the checkout.
    pub fn path(path: &Utf8Path) -> Self {
        let path = repository().join(path);
        if path.is_file() {
            return Self::source(path.file_name().expect("a file has a name"), read(&path));
        }
        let mut compile = Self::empty(path.file_name().expect("a folder has a name"));
        for file in files_under(&path) {
            let relative = file.strip_prefix(&path).expect("the file is below its folder");
            let is_output = relative.starts_with("bin") || relative.starts_with("obj");
            if !is_output && matches!(file.extension(), Some("cs" | "vb" | "fs" | "il")) {
                compile = compile.and_source(relative.as_str(), read(&file));
            }
        }
        compile
    }

    /// A C# program that serves the tests, in a folder of the checkout: optimised, with warnings as errors.
    pub fn tool(folder: &str) -> Self {
        Self::path(folder.into()).release().flag("-nullable:enable").flag("-warnaserror")
    }

    fn empty(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            sources: Vec::new(),
            configuration: Configuration::Debug,
            framework: Framework::Net10,
            kind: Kind::Program,
            references: Vec::new(),
            flags: Vec::new(),
            files: BTreeMap::new(),
        }
    }

    pub fn and_source(mut self, file_name: &str, text: impl AsRef<[u8]>) -> Self {
        self.sources.push(file_name.to_owned());
        self.file(file_name, text)
    }

    /// Another input, such as a key or a resource, for a [`flag`](Self::flag) to name.
    pub fn file(mut self, file_name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.files.insert(file_name.to_owned(), contents.as_ref().to_vec());
        self
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    pub fn configuration(self, configuration: Configuration) -> Self {
        Self { configuration, ..self }
    }

    pub fn release(self) -> Self {
        self.configuration(Configuration::Release)
    }

    pub fn framework(self, framework: Framework) -> Self {
        Self { framework, ..self }
    }

    pub fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn library(self) -> Self {
        self.kind(Kind::Library)
    }

    /// References an assembly, and puts everything in its folder beside the output.
    pub fn reference(mut self, assembly: &Assembly) -> Self {
        self.references.push(format!("out/{}", assembly.file_name()));
        self.beside(assembly)
    }

    /// Puts everything in an assembly's folder beside the output, where flags find it as `out/NAME`.
    pub fn beside(mut self, assembly: &Assembly) -> Self {
        for file in files_under(assembly.folder()) {
            let relative =
                file.strip_prefix(assembly.folder()).expect("the file is below its folder");
            self.files.insert(format!("out/{relative}"), read(&file));
        }
        self
    }

    /// A compiler option. It comes after the defaults, so `-debug:embedded` overrides them. A file that it has the
    /// compiler write to `out/` is kept.
    pub fn flag(mut self, flag: &str) -> Self {
        self.flags.push(flag.to_owned());
        self
    }

    pub(crate) fn file_name(&self) -> String {
        let extension = match (self.kind, self.framework) {
            (Kind::Module, _) => "netmodule",
            (Kind::Program, Framework::NetFramework(_)) => "exe",
            _ => "dll",
        };
        format!("{}.{extension}", self.name)
    }

    /// Compiles, unless the same inputs were compiled before, and returns a copy that the caller may change.
    #[track_caller]
    pub fn build(&self) -> Assembly {
        Assembly::copy_of(&self.cached())
    }

    /// The output's path in the cache, to be read only.
    #[track_caller]
    pub fn cached(&self) -> Utf8PathBuf {
        let mut compile = self.clone();
        let mut command = compilers::prepare(&mut compile);
        let mut hasher = DefaultHasher::new();
        (command.get_program(), command.get_args().collect::<Vec<_>>(), &compile.files)
            .hash(&mut hasher);
        let folder =
            target_folder().join(format!("fixtures/{}-{:016x}", self.name, hasher.finish()));

        fs::create_dir_all(folder.join("out")).expect("the cache folder can be made");
        let lock = File::create(folder.join("lock")).expect("the cache folder is writable");
        lock.lock().expect("the cache entry can be locked");
        if !folder.join("done").exists() {
            compile.stage(&mut command, &folder);
            command.args(compilers::server_option(self)).run().success();
            write(folder.join("done"), "");
        }
        folder.join("out").join(self.file_name())
    }

    /// The command with which another copy of the compiler builds the same into `folder/out`.
    pub fn with_compiler(&self, compiler: &Utf8Path, folder: &Utf8Path) -> Command {
        let mut compile = self.clone();
        let usual = compilers::prepare(&mut compile);
        let mut command = dotnet();
        command.arg(compiler).args(usual.get_args().skip(1));
        compile.stage(&mut command, folder);
        command
    }

    fn stage(&self, command: &mut Command, folder: &Utf8Path) {
        for (name, contents) in &self.files {
            write(folder.join(name), contents);
        }
        command.args(compilers::path_map(self, folder)).current_dir(folder);
    }
}

/// `Weft.Runtime`, compiled from its sources: for .NET 10, or else for .NET Standard 2.0.
pub fn weft_runtime(framework: Framework) -> Assembly {
    let framework =
        if framework == Framework::Net10 { framework } else { Framework::NetStandard20 };
    let sources = Compile::path("msbuild/Weft.Runtime".into());
    sources.library().release().framework(framework).flag("-nullable:enable").build()
}
