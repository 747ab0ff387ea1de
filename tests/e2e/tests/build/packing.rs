//! Packing a library that would fail its consumers.

use weft_e2e::require;

use crate::workspace::{VERSION, WEFT, Workspace};

const ADVICE: &str = "[Weft.OnEntry] public static void Enter() { }";

fn package(name: &str, attributes: &str) -> String {
    format!(r#"<PackageReference Include="{name}" Version="{VERSION}" {attributes} />"#)
}

#[test]
fn what_consumers_would_lack_is_a_warning() {
    require!(Dotnet, Feed);
    let private = package("Weft.Enhancer", r#"PrivateAssets="all""#);
    let with_runtime = private.clone() + &package("Weft.Runtime", "");
    let through = |attributes: &str| {
        format!(r#"{private}<ProjectReference Include="../Open/Open.csproj" {attributes} />"#)
    };
    let internal = format!("class Hidden : Weft.AspectAttribute {{ {ADVICE} }}");
    let public = format!("public class Deny : Weft.AspectAttribute {{ {ADVICE} }}");
    let handed_down =
        format!("{internal} public interface IAdmin {{ [Hidden(Inherit = true)] void Wipe(); }}");
    let derived = "public class Stricter : Deny { }";
    let traced = "public class Api { [Weft.Trace(Weft.TraceSink.Console)] public void Run() { } }";
    let stored =
        "[Weft.Persistence.Persistent] public class Note { public int Size { get; set; } }";
    let cases: [(&str, String, &str, &[&str]); 9] = [
        ("Open", WEFT.to_owned(), &public, &[]),
        ("Traced", private.clone(), traced, &[]),
        ("NoRuntime", private.clone(), &internal, &["WEFT8011"]),
        ("OwnUse", with_runtime.clone(), &internal, &[]),
        ("HandsDown", with_runtime.clone(), &handed_down, &["WEFT8012"]),
        ("NoEnhancer", with_runtime, &public, &["WEFT8012"]),
        ("ByProject", through(""), derived, &[]),
        ("ByPrivateProject", through(r#"PrivateAssets="all""#), derived, &["WEFT8012"]),
        ("Stored", package("Weft.Persistence", r#"PrivateAssets="all""#), stored, &["WEFT8011"]),
    ];
    let workspace = Workspace::new();
    for (name, items, source, _) in &cases {
        workspace.project(&format!("{name}/{name}.csproj"), "", items);
        workspace.write(&format!("{name}/Source.cs"), source);
    }
    workspace.edit("NoEnhancer/NoEnhancer.csproj", "TargetFramework>", "TargetFrameworks>");
    workspace.solution(&cases.each_ref().map(|(name, ..)| name));
    workspace.build(&["-m:1"]);

    let pack = ["pack", "--no-build", "-c", "Debug", "-m:1"];
    let packed = workspace.dotnet(&pack).success().says("Include=\"Weft.Persistence\"");
    for (name, _, _, expected) in cases {
        let project = format!("{}{name}.csproj :", std::path::MAIN_SEPARATOR);
        let lines = packed.stdout.lines().filter(|line| line.contains(&project));
        let codes = lines.filter_map(|line| line.split_once("warning ")?.1.get(..8));
        assert_eq!(Vec::from_iter(codes), expected, "{name}: {packed}");
    }

    let strict = ["NoEnhancer", "-p:TreatWarningsAsErrors=true", "-o", "refused"];
    workspace.dotnet(&[&pack[..], &strict].concat()).exits_with(1).says("error WEFT8012");
    assert!(!workspace.path("refused/NoEnhancer.1.0.0.nupkg").exists());

    // No consumer of this project could find out for itself.
    let by_default = format!(
        "[Weft.AspectDefaults(Inherit = true)] {internal} public interface IAdmin {{ void Wipe([Hidden] int id); }}"
    );
    // The second build finds the assembly up to date.
    for source in [Some(&handed_down), None, Some(&by_default)] {
        if let Some(source) = source {
            workspace.write("NoRuntime/Source.cs", source);
        }
        let built = workspace.dotnet(&["build", "NoRuntime", "-p:TreatWarningsAsErrors=true"]);
        built.exits_with(1).says("error WEFT8012: IAdmin hands down an aspect");
    }
}
