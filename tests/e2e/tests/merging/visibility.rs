//! The merged types stay public where code that finds only public ones looks for them.

use weft_e2e::{Compile, require};

use crate::{library, merge, remove};

const RULES: &str = "public class Rule; public class Other;";

/// What the merge says about a program that prints the same with its libraries inside it.
fn merged(program: &str, sources: &[(&str, &str)]) -> weft_e2e::Ran {
    let app = sources.iter().fold(Compile::source("App.cs", program), |app, (name, source)| {
        app.reference(&library(name, source).build())
    });
    let app = app.build();
    assert_eq!(app.run().success().stdout, "True\n");
    let names = Vec::from_iter(sources.iter().map(|it| it.0));
    let files = Vec::from_iter(names.iter().map(|it| format!("{it}.dll")));
    let arguments = Vec::from_iter(files.iter().map(String::as_str).chain(["-o", "App.dll"]));
    let ran = merge(&app, &arguments).success();
    remove(&app, &names);
    assert_eq!(app.run().success().stdout, "True\n");
    ran
}

#[test]
fn a_library_that_searches_any_assembly_still_finds_the_types() {
    require!(Dotnet);
    let scanner = "public class Scanner { public static Type[] Near(Type of) => of.Assembly.GetExportedTypes(); }";
    let program = "Console.WriteLine(Scanner.Near(typeof(Rule)).Contains(typeof(Other)));";
    merged(program, &[("Rules", RULES), ("Scanner", scanner)])
        .says("WEFT7507: The merged types stay public, because Scanner searches assemblies");
}

#[test]
fn an_assembly_that_a_type_argument_names_is_searched_with_a_warning() {
    require!(Dotnet);
    let scanner = "public class Scanner { public static Type[] FromAssemblyOf<T>() => Array.FindAll(typeof(T).Assembly.GetTypes(), it => it.IsPublic); }";
    let program = "Console.WriteLine(Scanner.FromAssemblyOf<Rule>().Contains(typeof(Other)));";
    merged(program, &[("Rules", RULES), ("Scanner", scanner)])
        .says("App.cs(1,1): warning WEFT7504: Program::<Main>$ takes the assembly Rules for Scanner::FromAssemblyOf")
        .says("WEFT7507: The merged types stay public");
}

#[test]
fn the_client_of_a_typed_hub_stays_public() {
    require!(Dotnet);
    let hub = "namespace Microsoft.AspNetCore.SignalR { public class Hub<T>; }
        public interface IClient; public class Chat : Microsoft.AspNetCore.SignalR.Hub<IClient>;";
    merged("Console.WriteLine(typeof(IClient).IsPublic);", &[("Hubs", hub)]);
}
