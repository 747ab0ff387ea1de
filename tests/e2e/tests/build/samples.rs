//! The samples, built from the packages.

use weft_e2e::{Ran, Run, files_under, read, repository, require, write};

use crate::workspace::Workspace;

const OBFUSCATE: &str = "-p:WeftObfuscate=true";

pub fn copy_of(names: &[&str]) -> Workspace {
    let (workspace, samples) = (Workspace::new(), repository().join("samples"));
    for file in names
        .iter()
        .flat_map(|name| files_under(&samples.join(name)))
        .chain([samples.join("Directory.Build.targets")])
    {
        let relative = file.strip_prefix(&samples).unwrap();
        if !relative.iter().any(|part| part == "bin" || part == "obj") {
            write(workspace.root.join(relative), read(&file));
        }
    }
    workspace
}

/// Checks that the sample has each C# and XML block of the page, up to a heading if one is given.
/// Returns that text and the sample's files, without their indentation.
pub fn page_that_quotes(page: &str, sample: &str, end: Option<&str>) -> (String, Vec<String>) {
    let unindented = |text: &str| text.lines().flat_map(|line| [line.trim(), "\n"]).collect();
    let text_of = |file| -> String { unindented(&String::from_utf8(read(file)).unwrap()) };
    let mut text = text_of(repository().join("docs").join(page));
    if let Some(heading) = end {
        text.truncate(text.find(heading).expect("the page has that heading"));
    }
    let workspace = copy_of(&[sample]);
    let sources: Vec<_> = files_under(&workspace.root).into_iter().map(text_of).collect();

    for block in text.split("```").skip(1).step_by(2) {
        if let Some(("csharp" | "xml", code)) = block.split_once('\n') {
            assert!(sources.iter().any(|it| it.contains(code)), "the sample lacks:\n{code}");
        }
    }
    (text, sources)
}

/// Builds and runs a project of a sample, and again obfuscated.
fn runs(workspace: &Workspace, project: &str, arguments: &[&str], check: impl Fn(Ran)) {
    let dll = format!("{project}/bin/Debug/net10.0/{}.dll", project.rsplit('/').next().unwrap());
    for flags in [&[][..], &[OBFUSCATE, "-p:DebugType=portable", "--no-restore"]] {
        workspace.build(&[&[project, "-p:RunAnalyzers=false"], flags].concat());
        check(workspace.dotnet(&[&[dll.as_str()], arguments].concat()).success());
    }
}

#[test]
fn aspects() {
    require!(Dotnet, Feed);
    runs(&copy_of(&["Aspects"]), "Aspects", &[], |ran| {
        assert_eq!(
            ran.stdout,
            "catalogue after 3 attempts\nlooking up tea\n16\nCommitted\nrefused a null file\ntags: open\n"
        );
        ran.says("Store.Download took");
    });
}

#[test]
fn persistence() {
    require!(Dotnet, Feed, Sqlite);
    let workspace = copy_of(&["Persistence"]);
    runs(&workspace, "Persistence", &[], |ran| {
        assert_eq!(ran.stdout, "Tea Room pays 5 for scones\n")
    });
    let mapping = "Persistence/Persistence.mapping.xml";
    assert!(
        read(workspace.path(mapping)) == read(repository().join("samples").join(mapping)),
        "the sample's mapping is out of date"
    );

    workspace.edit(mapping, r#"column="Price""#, r#"column="Cost""#);
    workspace.build(&["Persistence", "--no-restore"]);
    assert!(workspace.text("Persistence/Persistence.sqlite.sql").contains("\"Cost\""));
}

#[test]
fn another_project_queries_a_private_field() {
    require!(Dotnet, Feed, Sqlite);
    let workspace = copy_of(&["Persistence"]);
    let package = format!(
        r#"<PackageReference Include="Weft.Persistence" Version="{}" />"#,
        crate::workspace::VERSION
    );
    workspace.project(
        "Model/Model.csproj",
        "<ImplicitUsings>enable</ImplicitUsings><Nullable>enable</Nullable>",
        &package,
    );
    workspace.write("Model/Model.cs", &workspace.text("Persistence/Model.cs").replace("    public decimal Price", "    readonly int code = product.Length;\n    public override string ToString() => $\"{code}\";\n    public decimal Price"));
    workspace.write("Persistence/Model.cs", "");
    workspace.edit(
        "Persistence/Persistence.csproj",
        "</ItemGroup>",
        r#"<ProjectReference Include="../Model/Model.csproj" /></ItemGroup>"#,
    );
    workspace.edit("Persistence/Program.cs", "it.Price > 5", "Order.QueryHelper.code(it) == 3");
    workspace.build(&["Persistence"]);
    assert_eq!(workspace.run_app("Persistence").stdout, "Tea Room pays 3 for tea\n");
}

#[test]
fn the_tutorials_trace_enhancer() {
    require!(Dotnet, Feed);
    let workspace = copy_of(&["TraceEnhancer"]);
    let source = workspace.text("TraceEnhancer/Enhancer/TraceEnhancer.cs");
    let manual = String::from_utf8(read(repository().join("docs/custom-enhancers.md"))).unwrap();
    assert!(
        source.lines().count() < 30 && manual.contains(&source),
        "the tutorial shows other code"
    );
    let price = "enter Shop.Program.Price\nleave Shop.Program.Price";
    runs(&workspace, "TraceEnhancer/App", &[], |ran| {
        assert_eq!(
            ran.stdout,
            format!(
                "enter Shop.Program.Main\n{price}\n15\n{price}\nnot a number\nleave Shop.Program.Main\n"
            )
        );
    });
}

#[test]
fn an_enhancer_from_a_project_from_a_package_and_under_test() {
    require!(Dotnet, Feed);
    let workspace = copy_of(&["EnhancerPackage"]);
    let changes = |ran: Ran| assert_eq!(ran.stdout, "Name changed\nAge changed\nRole changed\n");
    runs(&workspace, "EnhancerPackage/App", &[], changes);
    workspace.dotnet(&["run", "--project", "EnhancerPackage/Tests"]).success().says("passed");

    let workspace = workspace.with_own_package_folder("packages");
    workspace.dotnet(&["pack", "EnhancerPackage/Enhancer", "--output", "feed"]).success();
    workspace.restore_from(&[&workspace.path("feed")]);
    let project = r#"<ProjectReference Include="../Enhancer/Notify.Enhancer.csproj" OutputItemType="WeftEnhancer" ReferenceOutputAssembly="false" />"#;
    workspace.edit(
        "EnhancerPackage/Model/Model.csproj",
        project,
        r#"<PackageReference Include="Notify.Enhancer" Version="1.0.0" />"#,
    );
    let attributes = r#"<ProjectReference Include="../Attributes/Notify.Attributes.csproj" Private="false" PrivateAssets="all" />"#;
    workspace.edit("EnhancerPackage/Model/Model.csproj", attributes, "");
    let own = "protected void OnPropertyChanged(string what) => Console.Error.WriteLine($\"own {what}\"); public int Age";
    workspace.edit("EnhancerPackage/Model/Person.cs", "public int Age", own);
    workspace.build(&["EnhancerPackage/App"]);
    changes(workspace.run("EnhancerPackage/App/bin/Debug/net10.0/App.dll").says("own Role"));
    let output = workspace.path("EnhancerPackage/App/bin/Debug/net10.0");
    assert!(!output.join("Notify.Attributes.dll").exists());
    let listing = weft_e2e::weft().arg("dasm").arg(output.join("Model.dll")).run().success().stdout;
    assert!(listing.contains("extern System.Runtime") && !listing.contains("Notify.Attributes"));

    // The enhancer does not run on App, so an attribute there could only fail at run time.
    workspace.write("EnhancerPackage/App/Mine.cs", "[Notify] class Mine;");
    let built = workspace.dotnet(&["build", "EnhancerPackage/App", "--no-restore"]);
    assert!(built.stdout.contains("error CS0246"), "{built}");
}

#[test]
fn four_enhancers_in_one_file_and_the_file_that_one_reads() {
    require!(Dotnet, Feed);
    let workspace = copy_of(&["Enhancers"]);
    let printed = |flags: &[&str]| {
        workspace
            .build(&[&["Enhancers/App", "-p:RunAnalyzers=false"], flags].concat())
            .says("ran BannerEnhancer and ClockEnhancer and ValueEnhancer and VirtuosityEnhancer");
        workspace.run("Enhancers/App/bin/Debug/net10.0/App.dll").stdout
    };
    let rest = "1999: tea costs 1\nLine { Product = tea Count = 2 } True False True\n";
    assert_eq!(printed(&[]), format!("Tea Room, {rest}"));
    workspace.write("Enhancers/Shop/banner.txt", "Coffee House");
    assert_eq!(printed(&["--no-restore"]), format!("Coffee House, {rest}"));
}
