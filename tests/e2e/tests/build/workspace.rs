//! A user's repository: projects, a feed to restore from, and the commands that people type there.

use std::fmt::Display;
use std::{env, fs, process::Command, time::SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use weft_e2e::{Compile, Framework, Ran, Run, Scratch, Tool, dotnet, target_folder, write};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const WEFT: &str = concat!(
    r#"<PackageReference Include="Weft.Enhancer" Version=""#,
    env!("CARGO_PKG_VERSION"),
    r#"" />"#
);
pub const TRACE: &str = "-p:WeftTrace=console";
/// The flags of a single-file publish that needs no package from a public feed.
pub const SINGLE_FILE: [&str; 5] = [
    "--use-current-runtime",
    "-p:SelfContained=false",
    "-p:PublishSingleFile=true",
    "-p:UseAppHost=true",
    "-p:EnableSingleFileAnalyzer=false",
];

/// In C# 7.3, so that every target framework compiles it.
pub const PROGRAM: &str = r#"namespace App
{
    public static class Program
    {
        public static void Main() => System.Console.WriteLine(Greet());

        public static string Greet() => "hello";
    }
}
"#;
pub const CALLS: &[&str] = &["App.Program.Main", "  App.Program.Greet"];
pub const NO_CALLS: &[&str] = &[];

pub struct Workspace {
    pub root: Utf8PathBuf,
    packages: Utf8PathBuf,
    scratch: Scratch,
}

impl Workspace {
    pub fn new() -> Self {
        Self::in_folder("work")
    }

    pub fn in_folder(name: &str) -> Self {
        let scratch = Scratch::new();
        let packages = env::var("NUGET_PACKAGES")
            .map_or_else(|_| target_folder().join("nuget-cache"), Utf8PathBuf::from);
        let workspace = Self { root: scratch.join(name), packages, scratch };
        workspace.restore_from(&[]);
        workspace
    }

    /// A workspace with one project, `App`, that prints "hello".
    pub fn with_app(properties: &str) -> Self {
        let workspace = Self::new();
        workspace.app("App", properties, WEFT);
        workspace
    }

    /// Like [`with_app`](Self::with_app), and a project `Enhancer` of this source enhances the app.
    pub fn with_enhancer(source: &str) -> Self {
        let workspace = Self::new();
        let reference = r#"<ProjectReference Include="../Enhancer/Enhancer.csproj" OutputItemType="WeftEnhancer" ReferenceOutputAssembly="false" />"#;
        workspace.app("App", "", &format!("{WEFT}{reference}"));
        let authoring = WEFT.replace("Weft.Enhancer", "Weft.Authoring");
        workspace.project("Enhancer/Enhancer.csproj", "", &authoring);
        workspace.write("Enhancer/Enhancers.cs", source);
        workspace
    }

    /// Keeps other tests from seeing the packages that this one makes or damages.
    pub fn with_own_package_folder(mut self, name: &str) -> Self {
        self.packages = self.scratch.join(name);
        self
    }

    /// Where the restored `Weft.Enhancer` is.
    pub fn package(&self) -> Utf8PathBuf {
        self.packages.join("weft.enhancer").join(VERSION)
    }

    /// A fixture, compiled for .NET Standard against the `Weft.Authoring` of the restored package.
    pub fn compiled_enhancer(&self, fixture: &str) -> Utf8PathBuf {
        let authoring = weft_e2e::read(self.package().join("tasks/Weft.Authoring.dll"));
        let library = Compile::fixture(fixture).library().framework(Framework::NetStandard20);
        library.file("Weft.Authoring.dll", authoring).flag("-reference:Weft.Authoring.dll").cached()
    }

    /// Sets the package sources to Weft's feed and these.
    pub fn restore_from(&self, more: &[&Utf8Path]) {
        let feed = Tool::Feed.folder();
        let sources = [feed.as_path()].into_iter().chain(more.iter().copied()).enumerate();
        let sources: String = sources
            .map(|(key, path)| format!(r#"<add key="{key}" value="{}" />"#, xml(path.as_str())))
            .collect();
        // Above the root, since NuGet cannot read its settings from a path with a semicolon.
        write(
            self.scratch.join("nuget.config"),
            format!(
                "<configuration><packageSources><clear />{sources}</packageSources></configuration>"
            ),
        );
    }

    pub fn path(&self, file: &str) -> Utf8PathBuf {
        self.root.join(file)
    }

    pub fn write(&self, file: &str, text: &str) {
        write(self.path(file), text);
    }

    pub fn text(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.text(file);
        assert!(text.contains(old), "{file} has no {old:?}");
        self.write(file, &text.replace(old, new));
    }

    pub fn modified(&self, file: &str) -> SystemTime {
        modified(&self.path(file))
    }

    /// Writes a project for .NET 10. Analyzers and the native launcher would only cost time.
    pub fn project(&self, file: &str, properties: &str, items: &str) {
        let project = format!(
            r#"<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <RunAnalyzers>false</RunAnalyzers>
    <UseAppHost>false</UseAppHost>
    {properties}
  </PropertyGroup>
  <ItemGroup>{items}</ItemGroup>
</Project>"#
        );
        self.write(file, &project);
    }

    /// Writes `NAME/NAME.csproj`, which compiles [`PROGRAM`].
    pub fn app(&self, name: &str, properties: &str, items: &str) {
        let properties = format!("<OutputType>Exe</OutputType>{properties}");
        self.project(&format!("{name}/{name}.csproj"), &properties, items);
        self.write(&format!("{name}/Program.cs"), PROGRAM);
    }

    /// Adds targets and the like to the end of a project.
    pub fn extend(&self, project: &str, elements: &str) {
        self.edit(project, "</Project>", &format!("{elements}</Project>"));
    }

    /// Has packing the project extract its packages to `unpacked`.
    pub fn unpack_after_pack(&self, name: &str) {
        self.extend(
            &format!("{name}/{name}.csproj"),
            r#"<Target Name="Unpack" AfterTargets="Pack">
                 <ItemGroup><Packed Include="$(PackageOutputAbsolutePath)/*nupkg" /></ItemGroup>
                 <Unzip SourceFiles="@(Packed)" DestinationFolder="../unpacked" />
               </Target>"#,
        );
    }

    /// Writes `All.slnx`, with `NAME/NAME.csproj` for each name.
    pub fn solution(&self, names: &[impl Display]) {
        let files: Vec<_> = names.iter().map(|name| format!("{name}/{name}.csproj")).collect();
        self.solution_of_files(&files);
    }

    pub fn solution_of_files(&self, projects: &[impl AsRef<str>]) {
        let entry = |path: &str| format!(r#"<Project Path="{path}" />"#);
        let entries: String = projects.iter().map(|path| entry(path.as_ref())).collect();
        self.write("All.slnx", &format!("<Solution>{entries}</Solution>"));
    }

    /// Makes a program work in this workspace.
    pub fn command(&self, mut program: Command) -> Command {
        program.current_dir(&self.root).env("NUGET_PACKAGES", &self.packages);
        program
    }

    pub fn dotnet(&self, arguments: &[&str]) -> Ran {
        self.command(dotnet()).args(arguments).run()
    }

    /// `dotnet build`, which must succeed without a warning.
    #[track_caller]
    pub fn build(&self, arguments: &[&str]) -> Ran {
        self.dotnet(&[&["build"], arguments].concat()).success().says(" 0 Warning(s)")
    }

    /// Runs a built program.
    #[track_caller]
    pub fn run(&self, dll: &str) -> Ran {
        self.dotnet(&[dll]).success()
    }

    /// The path of a native program.
    pub fn program(&self, name: &str) -> Utf8PathBuf {
        self.path(&format!("{name}{}", env::consts::EXE_SUFFIX))
    }

    #[track_caller]
    pub fn run_single_file(&self, name: &str) -> Ran {
        Command::new(self.program(name)).env("DOTNET_ROOT", Tool::Dotnet.folder()).run().success()
    }

    #[track_caller]
    pub fn run_app(&self, name: &str) -> Ran {
        self.run(&format!("{name}/bin/Debug/net10.0/{name}.dll"))
    }
}

pub trait Traced {
    /// Asserts all that a program printed: one line of its own, and its trace.
    fn prints(&self, line: &str, calls: &[&str]);

    /// The lines of a build's output that come from Weft's task.
    fn weft_lines(&self) -> Vec<&str>;
}

impl Traced for Ran {
    #[track_caller]
    fn prints(&self, line: &str, calls: &[&str]) {
        assert_eq!(self.stdout.trim_end(), line, "{self}");
        assert_eq!(self.stderr.lines().collect::<Vec<_>>(), calls, "{self}");
    }

    fn weft_lines(&self) -> Vec<&str> {
        let lines = self.stdout.lines().map(str::trim);
        lines.filter(|line| line.starts_with("Weft:") || line.contains("WEFT")).collect()
    }
}

pub fn modified(file: &Utf8Path) -> SystemTime {
    let time = file.metadata().and_then(|metadata| metadata.modified());
    time.unwrap_or_else(|error| panic!("{file}: {error}"))
}

/// Escapes text for an attribute.
pub fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
