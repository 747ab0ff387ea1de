//! Other target frameworks, and other programs that host the task.

use weft_e2e::{Run, Tool, dotnet8, mono_tool, newest_version_in, require};

use crate::workspace::{CALLS, TRACE, Traced, Workspace, xml};

/// Takes each framework's reference assemblies from an installed tool, in place of a package.
pub fn frameworks_without_a_feed() -> String {
    let packs = Tool::Dotnet8.folder().join("packs");
    let pack = newest_version_in(&packs.join("Microsoft.NETCore.App.Ref"), 8).unwrap();
    let (packs, version) = (xml(packs.as_str()), pack.file_name().unwrap());
    let mono = xml(Tool::Mono.folder().join("4.8-api").as_str());
    format!(
        r#"<PropertyGroup Condition="'$(TargetFramework)' == 'net8.0'">
             <NetCoreTargetingPackRoot>{packs}</NetCoreTargetingPackRoot>
             <DisableTransitiveFrameworkReferenceDownloads>true</DisableTransitiveFrameworkReferenceDownloads>
           </PropertyGroup>
           <ItemGroup Condition="'$(TargetFramework)' == 'net8.0'">
             <KnownFrameworkReference Update="Microsoft.NETCore.App" TargetingPackVersion="{version}" />
           </ItemGroup>
           <PropertyGroup Condition="'$(TargetFramework)' == 'netstandard2.0'">
             <DisableImplicitFrameworkReferences>true</DisableImplicitFrameworkReferences>
           </PropertyGroup>
           <ItemGroup Condition="'$(TargetFramework)' == 'netstandard2.0'">
             <Reference Include="$(MSBuildExtensionsPath)ref/netstandard.dll" Private="false" />
           </ItemGroup>
           <PropertyGroup Condition="'$(TargetFramework)' == 'net48'">
             <FrameworkPathOverride>{mono}</FrameworkPathOverride>
             <AutomaticallyUseReferenceAssemblyPackages>false</AutomaticallyUseReferenceAssemblyPackages>
           </PropertyGroup>
           <ItemGroup Condition="'$(TargetFramework)' == 'net48'">
             <Reference Include="{mono}/Facades/netstandard.dll" Private="false" />
           </ItemGroup>"#
    )
}

#[test]
fn every_target_framework_is_enhanced_against_its_own_references() {
    require!(Dotnet, Dotnet8, Mono, Feed);
    let workspace = Workspace::with_app(
        "<TargetFramework /><TargetFrameworks>net10.0;net8.0;netstandard2.0;net48</TargetFrameworks>",
    );
    workspace.extend("App/App.csproj", &frameworks_without_a_feed());
    workspace.edit("App/Program.cs", "public static class", "[Weft.Trace] public static class");
    assert_eq!(workspace.build(&["App", TRACE, "-p:WeftVerify=all"]).weft_lines().len(), 4);

    workspace.run_app("App").prints("hello", CALLS);
    let mut on_dotnet8 = workspace.command(dotnet8());
    on_dotnet8.arg("App/bin/Debug/net8.0/App.dll").run().success().prints("hello", CALLS);
    for program in ["App/bin/Debug/netstandard2.0/App.dll", "App/bin/Debug/net48/App.exe"] {
        workspace.command(mono_tool("mono")).arg(program).run().success().prints("hello", CALLS);
        let listing = workspace.command(mono_tool("ikdasm")).arg(program).run().success().stdout;
        let leaked = ["System.Runtime", "System.Console", "System.Private.CoreLib"]
            .map(|name| format!(".assembly extern {name}\n"));
        assert!(!leaked.iter().any(|reference| listing.contains(reference)), "{listing}");
    }
}

#[test]
fn target_frameworks_cannot_share_a_rename_map() {
    require!(Dotnet, Mono, Feed);
    let workspace = Workspace::with_app(
        "<TargetFramework /><TargetFrameworks>net10.0;net48</TargetFrameworks>
         <WeftObfuscate>true</WeftObfuscate><WeftObfuscationMap>maps/names.json</WeftObfuscationMap>",
    );
    workspace.extend("App/App.csproj", &frameworks_without_a_feed());
    workspace.write("App/Hidden.cs", "class Hidden { }");
    workspace.dotnet(&["build", "App"]).exits_with(1).says("WEFT8008").says("$(TargetFramework)");

    workspace.edit("App/App.csproj", "names.json", "$(TargetFramework).json");
    workspace.build(&["App"]);
    for map in ["App/maps/net10.0.json", "App/maps/net48.json"] {
        assert!(workspace.text(map).contains("Hidden"));
    }
}

#[test]
fn target_frameworks_with_different_members_share_a_mapping() {
    require!(Dotnet, Mono, Feed);
    let workspace = Workspace::with_app(
        "<TargetFramework /><TargetFrameworks>net10.0;net48</TargetFrameworks>",
    );
    workspace.extend("App/App.csproj", &frameworks_without_a_feed());
    workspace.edit("App/App.csproj", r#"Include="Weft.Enhancer""#, r#"Include="Weft.Persistence""#);
    workspace.write(
        "App/Note.cs",
        "[Weft.Persistence.Persistent] public class Note {\n#if NET\npublic int Modern { get; set; }\n#else\npublic int Classic { get; set; }\n#endif\n}",
    );
    // The first framework learns of the second one's entries in the second build.
    for _ in 0..2 {
        workspace.build(&["App", "-p:BuildInParallel=false"]);
    }
    assert_eq!(workspace.build(&["App"]).weft_lines().len(), 0);
    let has = |file: &str| ["Modern", "Classic"].map(|name| workspace.text(file).contains(name));
    assert_eq!(has("App/App.mapping.xml"), [true, true]);
    assert_eq!(has("App/App.net10.0.sqlite.sql"), [true, false]);
    assert_eq!(has("App/App.net48.sqlite.sql"), [false, true]);
}

#[test]
fn the_oldest_sdk_hosts_the_task() {
    require!(Dotnet8, Feed);
    // SDK 8's compiler cannot use SDK 10's server, and would wait for one of its own by that name.
    let workspace = Workspace::with_app(
        "<TargetFramework>net8.0</TargetFramework><UseSharedCompilation>false</UseSharedCompilation>",
    );
    let dotnet = |arguments: &[&str]| workspace.command(dotnet8()).args(arguments).run();
    let build = ["build", "App", TRACE, "-p:WeftTraceExclude=No.Such"];
    dotnet(&build).success().says("warning WEFT3004");
    assert_eq!(dotnet(&build).success().weft_lines(), [""; 0]);
    dotnet(&["publish", "App", "--no-build", "-c", "Debug", "-o", "published"]).success();
    dotnet(&["published/App.dll"]).success().prints("hello", CALLS);
}

/// Like Visual Studio, xbuild runs the task on a .NET Framework runtime and reads old-style projects.
#[cfg(unix)]
#[test]
fn xbuild_enhances_an_old_style_project() {
    use std::os::unix::fs::PermissionsExt;

    require!(Dotnet, Mono, Feed);
    let workspace = Workspace::with_app("");
    workspace.dotnet(&["restore", "App"]).success();

    // Visual Studio's compiler is Roslyn. Mono's own writes no PDB.
    let csc = weft_e2e::sdk_folder().join("Roslyn/bincore/csc.dll");
    workspace.write("csc", "#!/bin/sh\nexec \"$DOTNET_ROOT/dotnet\" \"$CSC\" \"$@\"\n");
    std::fs::set_permissions(workspace.path("csc"), PermissionsExt::from_mode(0o755)).unwrap();
    let build = xml(workspace.package().join("build").as_str());
    workspace.write("Old/Program.cs", crate::workspace::PROGRAM);
    workspace.write(
        "Old/Old.csproj",
        &format!(
            r#"<Project ToolsVersion="14.0" DefaultTargets="Build" xmlns="http://schemas.microsoft.com/developer/msbuild/2003">
  <Import Project="{build}/Weft.Enhancer.props" />
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <AssemblyName>Old</AssemblyName>
    <OutputPath>bin\Debug\</OutputPath>
    <TargetFrameworkVersion>v4.6.1</TargetFrameworkVersion>
    <DebugSymbols>true</DebugSymbols>
    <DebugType>full</DebugType>
    <CscToolPath>$(MSBuildProjectDirectory)/..</CscToolPath>
    <CscToolExe>csc</CscToolExe>
    <WeftTraceInclude>*.Main;*.Greet</WeftTraceInclude>
  </PropertyGroup>
  <ItemGroup>
    <Reference Include="System" />
    <Compile Include="Program.cs" />
    <WeftEnhancer Include="$(Enhancer)" Condition="'$(Enhancer)' != ''" />
  </ItemGroup>
  <Import Project="$(MSBuildToolsPath)\Microsoft.CSharp.targets" />
  <Import Project="{build}/Weft.Enhancer.targets" />
</Project>"#
        ),
    );
    let xbuild = |flag: &str| {
        let mut xbuild = workspace.command(mono_tool("xbuild"));
        xbuild.env("DOTNET_ROOT", Tool::Dotnet.folder()).env("CSC", &csc);
        xbuild.args(["Old/Old.csproj", flag]).run()
    };
    let run = || workspace.command(mono_tool("mono")).arg("Old/bin/Debug/Old.exe").run().success();

    let built = xbuild("/p:WeftTrace=console").success().says("The PDB is portable");
    assert_eq!(built.weft_lines().len(), 1, "{built}");
    run().prints("hello", CALLS);
    assert!(weft_e2e::read(workspace.path("Old/bin/Debug/Old.pdb")).starts_with(b"BSJB"));

    let time = workspace.modified("Old/obj/Debug/Old.exe");
    xbuild("/p:WeftTrace=console").success();
    assert_eq!(workspace.modified("Old/obj/Debug/Old.exe"), time);

    // There a custom enhancer runs in an application domain.
    let enhancer = workspace.compiled_enhancer("authoring/Templated.cs");
    xbuild(&format!("/p:Enhancer={enhancer}")).success().says(" 0 Warning(s)");
    run().prints("/Old", &[]);
    let program = weft_e2e::read(workspace.path("Old/bin/Debug/Old.exe"));
    assert!(!String::from_utf8_lossy(&program).contains("netstandard"));

    xbuild("/p:WeftTrace=perhaps").exits_with(1).says("WEFT").says("perhaps");
    xbuild("/p:WeftEnabled=false").success();
    run().prints("hello", &[]);
}
