//! The manual and the public surface, which users' builds and programs depend on.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use weft_e2e::{Compile, Run, Tool, files_under, read, repository, require, weft};

fn text(file: &Utf8Path) -> String {
    String::from_utf8(read(file)).unwrap()
}

fn sources(folder: &str, extensions: &[&str]) -> Vec<Utf8PathBuf> {
    let mut files = files_under(&repository().join(folder));
    files.retain(|file| extensions.contains(&file.extension().unwrap_or_default()));
    files
}

fn all_text(folder: &str, extensions: &[&str]) -> String {
    sources(folder, extensions).iter().map(|file| text(file)).collect()
}

/// The runs of such characters that follow `mark`.
fn after(text: &str, mark: &str, belongs: fn(char) -> bool) -> BTreeSet<String> {
    let words = text
        .split(mark)
        .skip(1)
        .map(|rest| rest.chars().take_while(|&it| belongs(it)).collect::<String>());
    words.filter(|word| !word.is_empty()).collect()
}

/// What a page defines: the code in the first cell of each row of its tables.
fn defined_in_tables(text: &str) -> Vec<&str> {
    let first_cells = text.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
    first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

/// From a heading that names `subject` up to the next of that level.
fn section<'a>(page: &'a str, subject: &str) -> &'a str {
    let is_about = |section: &&str| {
        let heading = section.lines().next().unwrap_or_default();
        heading.split([' ', ',', '`']).any(|word| word == subject)
    };
    page.split("\n## ").skip(1).find(is_about).unwrap_or_else(|| panic!("no section on {subject}"))
}

#[test]
fn every_diagnostic_is_listed() {
    let digit = |it: char| it.is_ascii_digit();
    let native = after(&all_text("native", &["rs"]), " Code(", digit);
    let mut codes = after(&all_text("msbuild", &["cs", "targets"]), "\"WEFT", digit);
    codes.extend(native.iter().map(|number| format!("{number:0>4}")));
    assert_eq!(after(&all_text("docs/diagnostics", &["md"]), "| WEFT", digit), codes);
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace([',', '`', '.'], "")
    };
    for page in sources("docs", &["md"]).into_iter().chain([repository().join("README.md")]) {
        for link in after(&text(&page), "](", |it| it != ')') {
            let (path, section) = link.split_once('#').unwrap_or((&link, ""));
            let target =
                if path.is_empty() { page.clone() } else { page.parent().unwrap().join(path) };
            let has_section = || {
                text(&target).lines().any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(
                target.exists() && (section.is_empty() || has_section()),
                "{page} links to {link}"
            );
        }
    }
}

#[test]
fn the_flags_are_pinned_and_documented() {
    let (manual, mut all) = (text(&repository().join("docs/command-line.md")), String::new());
    for command in [
        "enhance",
        "merge",
        "verify",
        "sign",
        "inspect",
        "dasm",
        "asm",
        "diff",
        "deobfuscate",
        "timeline",
        "completions",
    ] {
        let help = weft().args([command, "--help"]).run().success().stdout;
        let flags_in = |text| after(text, "--", |it| it.is_ascii_alphanumeric() || it == '-');
        let flags = after(&help, " --", |it| it.is_ascii_alphanumeric() || it == '-');
        // The options of all commands come before the first section, and the manual may give only a short form.
        let (common, own) = (manual.split("\n## ").next().unwrap(), section(&manual, command));
        let documented = &flags_in(common) | &flags_in(own);
        for flag in flags.iter().filter(|&flag| flag != "help" && !documented.contains(flag)) {
            let short = help.split_once(&format!(", --{flag}")).map(|(it, _)| &it[it.len() - 2..]);
            let has_short = short.is_some_and(|short| own.contains(&format!("{short} ")));
            assert!(has_short, "the section on weft {command} lacks --{flag}");
        }
        all += &format!("{command}: {}\n", Vec::from_iter(flags).join(" "));
    }
    insta::assert_snapshot!(all);
}

#[test]
fn the_help_names_every_trace_sink() {
    let help = weft().args(["enhance", "--help"]).run().success().stdout;
    let (_, option) = help.split_once("--trace[").unwrap();
    let (description, _) = option.split_once("--").unwrap();
    for sink in weft_enhancers::trace::Sink::ALL {
        assert!(description.contains(sink.name()), "no {sink} in {description}");
    }
}

#[test]
fn the_properties_and_items_are_pinned_and_documented() {
    let (targets, manual) =
        (all_text("msbuild", &["targets", "props"]), text(&repository().join("docs/msbuild.md")));
    let names = after(&targets, "(Weft", |it| it.is_ascii_alphabetic());
    let documented =
        after(&defined_in_tables(&manual).join(" "), "Weft", |it| it.is_ascii_alphabetic());
    assert!(names.is_subset(&documented), "no table defines {:?}", &names - &documented);
    insta::assert_snapshot!(Vec::from_iter(names).join("\n"));
}

/// The error for an unknown field lists the known ones.
#[test]
fn the_fields_of_the_request_are_pinned_and_documented() {
    let (manual, mut all) = (text(&repository().join("docs/c-api.md")), String::new());
    let defined = defined_in_tables(section(&manual, "weft_enhance"));
    let unknown = serde_json::json!({ "?": 0 });
    for part in ["", "weavers", "aspects", "trace", "merge", "obfuscation", "hotReload", "signing"]
    {
        let fields = match part {
            "" => unknown.clone(),
            "weavers" | "aspects" => serde_json::json!({ part: [unknown] }),
            _ => serde_json::json!({ part: unknown }),
        };
        let said = weft_e2e::request("App.dll".into(), fields).stderr;
        let names = after(&said, " `", |it| it.is_ascii_alphanumeric());
        assert!(!names.is_empty(), "{said}");
        for name in &names {
            // A part of the request is defined by its fields.
            let is_defined = |path: &&str| match path.replace("[]", "").split_once('.') {
                Some((outer, inner)) => {
                    (outer, inner) == (part, name) || ("", outer) == (part, name)
                }
                None => part.is_empty() && path == name,
            };
            assert!(defined.iter().any(is_defined), "no table defines {part} {name}");
        }
        all += &format!("{part}: {}\n", Vec::from_iter(names).join(" "));
    }
    insta::assert_snapshot!(all);
}

#[test]
fn the_csharp_api_is_pinned() {
    require!(Dotnet, Feed);
    let lister = Compile::tool("tests/hosts/Api").build();
    for name in ["Weft.Runtime", "Weft.Authoring", "Weft.Persistence"] {
        let package =
            Tool::Feed.folder().join(format!("{name}.{}.nupkg", env!("CARGO_PKG_VERSION")));
        insta::assert_snapshot!(
            name,
            lister.command().arg(package).arg(name).run().success().stdout
        );
    }
}

/// All code and data of tests, those within the crates included.
fn text_of_tests() -> String {
    let mut all = String::new();
    for file in ["tests", "native"].iter().flat_map(|it| files_under(&repository().join(it))) {
        let path = file.strip_prefix(repository()).unwrap();
        // What a build of a test project leaves behind can hold Weft itself.
        if path.iter().any(|part| part == "obj") || file.extension() == Some("dll") {
            continue;
        }
        let text = String::from_utf8_lossy(&read(&file)).into_owned();
        let is_test = path.iter().any(|part| part == "tests" || part == "tests.rs");
        let inline = text.split_once("#[cfg(test)]\nmod tests {").map_or("", |(_, tests)| tests);
        all += if is_test { &text } else { inline };
    }
    all
}

#[test]
fn every_diagnostic_appears_in_a_test() {
    let digit = |it: char| it.is_ascii_digit();
    let listed = after(&all_text("docs/diagnostics", &["md"]), "| WEFT", digit);
    let untested = &listed - &after(&text_of_tests(), "WEFT", digit);
    assert!(listed.len() > 100 && untested.is_empty(), "no test provokes {untested:?}");
}
