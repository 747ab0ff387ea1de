//! The command lines that the SDK would give each compiler.

use std::{env, process::Command};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{
    Compile, Configuration, Framework, Kind, Tool, dotnet, mono_tool, newest_version_in, read,
    sdk_folder,
};

pub(crate) const RUNTIME_CONFIG: &str = r#"{"runtimeOptions":{"tfm":"net10.0","framework":{"name":"Microsoft.NETCore.App","version":"10.0.0"}}}"#;

const IMPLICIT_USINGS: &str =
    "global using System; global using System.Collections.Generic; global using System.IO;
global using System.Linq; global using System.Threading; global using System.Threading.Tasks;";

/// Adds the files that a build generates, and returns the compiler's command.
pub(crate) fn prepare(compile: &mut Compile) -> Command {
    if compile.kind == Kind::Program && compile.framework == Framework::Net10 {
        compile
            .files
            .insert(format!("out/{}.runtimeconfig.json", compile.name), RUNTIME_CONFIG.into());
    }
    let mut command = match language(compile) {
        "cs" => csharp(compile),
        "vb" => visual_basic(compile),
        "fs" => fsharp(compile),
        "il" => il(compile),
        other => panic!("no compiler for .{other} files"),
    };
    command.args(&compile.flags).args(&compile.sources);
    command
}

/// Keeps the working folder's path out of the output.
pub(crate) fn path_map(compile: &Compile, folder: &Utf8Path) -> Option<String> {
    match language(compile) {
        "il" => None,
        "fs" => Some(format!("--pathmap:{folder}=/src")),
        _ => Some(format!("-pathmap:{folder}=/src")),
    }
}

/// Has Roslyn's server do the work. `cargo xtask test` names one, and stops it at the end.
pub(crate) fn server_option(compile: &Compile) -> Option<String> {
    let server = env::var("SharedCompilationId").unwrap_or_else(|_| "weft-tests".to_owned());
    matches!(language(compile), "cs" | "vb").then(|| format!("-shared:{server}"))
}

fn language(compile: &Compile) -> &str {
    compile
        .sources
        .first()
        .and_then(|source| Utf8Path::new(source).extension())
        .expect("there is a source file")
}

fn csharp(compile: &mut Compile) -> Command {
    let mut generated = String::new();
    if !matches!(compile.framework, Framework::NetFramework(_)) {
        generated += IMPLICIT_USINGS;
    }
    if let Some(attribute) = target_framework_attribute(compile) {
        generated += &format!("[assembly: {attribute}]");
    }
    generate(compile, "Generated.g.cs", generated);
    let mut command = roslyn("csc", compile);
    command.args(["-nostdlib", "-unsafe", "-langversion:latest", "-nowarn:1701,1702"]);
    command
}

fn visual_basic(compile: &mut Compile) -> Command {
    if let Some(attribute) = target_framework_attribute(compile) {
        generate(compile, "Generated.g.vb", format!("<Assembly: {attribute}>"));
    }
    let mut command = roslyn("vbc", compile);
    let folder = reference_folder(compile.framework);
    let runtime = if compile.framework == Framework::Net10 {
        format!("-vbruntime:{}", folder.join("Microsoft.VisualBasic.Core.dll"))
    } else {
        "-vbruntime*".to_owned()
    };
    command.args([
        "-nostdlib",
        "-nosdkpath",
        "-optioninfer+",
        r#"-define:_MyType="Empty""#,
        &runtime,
    ]);
    command.arg("-imports:Microsoft.VisualBasic,System,System.Collections.Generic");
    command
}

fn roslyn(compiler: &str, compile: &Compile) -> Command {
    let mut command = dotnet();
    command.arg(sdk_folder().join(format!("Roslyn/bincore/{compiler}.dll")));
    command.args(["-noconfig", "-nologo"]).args(common_options(compile, "-"));
    command
}

fn fsharp(compile: &mut Compile) -> Command {
    if let Some(attribute) = target_framework_attribute(compile) {
        generate(
            compile,
            "Generated.g.fs",
            format!("namespace Generated\n[<assembly: {attribute}>]\ndo ()"),
        );
    }
    let folder = sdk_folder().join("FSharp");
    compile.files.insert("out/FSharp.Core.dll".into(), read(folder.join("FSharp.Core.dll")));
    compile.references.push("out/FSharp.Core.dll".into());
    let tail_calls = if compile.configuration == Configuration::Release {
        "--tailcalls+"
    } else {
        "--tailcalls-"
    };
    let mut command = dotnet();
    command
        .arg(folder.join("fsc.dll"))
        .args(common_options(compile, "--"))
        .env("DOTNET_gcServer", "0");
    command.args([
        "--nologo",
        "--noframework",
        "--nocopyfsharpcore",
        "--simpleresolution",
        tail_calls,
    ]);
    command.arg("--targetprofile:netcore");
    command
}

fn il(compile: &Compile) -> Command {
    let mut command = mono_tool("ilasm");
    command.args(["-quiet", if compile.kind == Kind::Program { "-exe" } else { "-dll" }]);
    command.arg(format!("-output:out/{}", compile.file_name()));
    command
}

fn generate(compile: &mut Compile, file_name: &str, text: String) {
    compile.sources.insert(0, file_name.to_owned());
    compile.files.insert(file_name.to_owned(), text.into());
}

fn target_framework_attribute(compile: &Compile) -> Option<String> {
    let moniker = match compile.framework {
        _ if compile.kind == Kind::Module => return None,
        Framework::Net10 => ".NETCoreApp,Version=v10.0".to_owned(),
        Framework::Net7 => ".NETCoreApp,Version=v7.0".to_owned(),
        Framework::NetStandard20 => ".NETStandard,Version=v2.0".to_owned(),
        Framework::NetFramework(version) if version.starts_with('4') => {
            format!(".NETFramework,Version=v{version}")
        }
        Framework::NetFramework(_) => return None,
    };
    Some(format!(r#"System.Runtime.Versioning.TargetFrameworkAttribute("{moniker}")"#))
}

/// The options that all three compilers spell alike, apart from their dashes.
fn common_options(compile: &Compile, dashes: &str) -> Vec<String> {
    let target = match compile.kind {
        Kind::Program => "exe",
        Kind::Library => "library",
        Kind::Module => "module",
    };
    let mut options = vec![format!("target:{target}"), format!("out:out/{}", compile.file_name())];
    options.extend(["debug:portable", "deterministic", "define:TRACE"].map(String::from));
    options.extend(match compile.configuration {
        Configuration::Debug => ["optimize-", "define:DEBUG"].map(String::from),
        Configuration::Release => ["optimize+", "define:RELEASE"].map(String::from),
    });
    let symbols: &[&str] = match compile.framework {
        Framework::Net10 => {
            &["NET", "NET10_0", "NET8_0_OR_GREATER", "NET9_0_OR_GREATER", "NET10_0_OR_GREATER"]
        }
        Framework::Net7 => &["NET", "NET7_0"],
        Framework::NetStandard20 => &["NETSTANDARD", "NETSTANDARD2_0"],
        Framework::NetFramework(_) => &["NETFRAMEWORK"],
    };
    options.extend(symbols.iter().map(|symbol| format!("define:{symbol}")));
    options.extend(compile.framework.references().iter().map(|path| format!("reference:{path}")));
    options.extend(compile.references.iter().map(|path| format!("reference:{path}")));
    options.iter().map(|option| format!("{dashes}{option}")).collect()
}

fn reference_folder(framework: Framework) -> Utf8PathBuf {
    let pack = |sdk: Tool, major| {
        newest_version_in(&sdk.folder().join("packs/Microsoft.NETCore.App.Ref"), major)
            .expect("the SDK has its targeting pack")
            .join(format!("ref/net{major}.0"))
    };
    match framework {
        Framework::Net10 => pack(Tool::Dotnet, 10),
        Framework::Net7 => pack(Tool::Dotnet7, 7),
        Framework::NetStandard20 => sdk_folder().join("ref"),
        Framework::NetFramework(version) => Tool::Mono.folder().join(format!("{version}-api")),
    }
}

impl Framework {
    /// The reference assemblies that a program for this framework is compiled against.
    pub fn references(self) -> Vec<Utf8PathBuf> {
        let folder = reference_folder(self);
        let names: &[&str] = match self {
            Self::Net10 | Self::Net7 => {
                return crate::files_under(&folder)
                    .into_iter()
                    .filter(|file| file.extension() == Some("dll"))
                    .collect();
            }
            Self::NetStandard20 => &["netstandard.dll"],
            Self::NetFramework(_) => {
                &["mscorlib.dll", "System.dll", "System.Core.dll", "Facades/netstandard.dll"]
            }
        };
        names.iter().map(|name| folder.join(name)).filter(|file| file.exists()).collect()
    }
}
