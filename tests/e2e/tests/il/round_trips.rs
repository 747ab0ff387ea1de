//! `weft dasm` and then `weft asm`, and Mono's tools in the place of either.

use weft_e2e::{
    Assembly, Case, Change, Compile, Configuration, Framework, Language, Run, Scratch,
    assert_same_tour, corpus, files_under, judge, judge_all, mono_tool, require, round_trips, weft,
    write,
};

#[test]
fn the_tours_run_the_same_with_their_lines_and_columns() {
    require!(Dotnet, Mono);
    for language in Language::ALL {
        let before = language.tour(Configuration::Debug).build();
        let after = before.reassembled();
        let verdict = judge_all(&[Case {
            probe: None,
            ..Case::new(&before.path(), &after.path(), Change::Reassembly)
        }])
        .remove(0)
        .clean();
        assert_eq!(verdict.positions > 0, language != Language::Il);
        match language {
            Language::Il => assert_eq!(after.run().success().stdout, before.run().stdout),
            _ => assert_same_tour(&before, &after),
        }
    }
}

#[test]
fn the_small_files_of_the_sample_come_back_equivalent() {
    require!(Dotnet, Mono);
    let mut files = corpus::sample();
    files.retain(|file| file.metadata().unwrap().len() < 300_000);
    // It has its version resource twice.
    files.push(weft_e2e::sdk_folder().join(
        "Microsoft/Microsoft.NET.Build.Extensions/net461/lib/System.Security.SecureString.dll",
    ));
    let total = round_trips(&files, |_, _| {}).clean();
    assert!(files.len() >= 25 && total.bodies > 5_000, "{} files: {total:?}", files.len());
}

fn classic_programs() -> impl Iterator<Item = Assembly> {
    let framework = Framework::NetFramework("4.8");
    let classic = Compile::fixture("formats/Classic.cs").framework(framework);
    [
        classic.build(),
        classic.release().build(),
        Compile::fixture("il/Features.cs").framework(framework).build(),
    ]
    .into_iter()
}

#[test]
fn monos_ilasm_accepts_our_text() {
    require!(Dotnet, Mono);
    for before in classic_programs() {
        let (after, texts) = (before.copy(), Scratch::new());
        weft().arg("dasm").arg(before.path()).arg("-o").arg(texts.join("Text.il")).run().success();
        std::fs::remove_file(after.pdb_path()).unwrap();
        mono_tool("ilasm")
            .current_dir(&*texts)
            .arg("Text.il")
            .arg(format!("/output:{}", after.path()))
            .run()
            .success();
        assert_eq!(after.run().success().stdout, before.run().success().stdout);
    }
}

#[test]
fn we_accept_ikdasms_text() {
    require!(Dotnet, Mono);
    for before in classic_programs() {
        let (after, text) = (before.copy(), before.folder().join("Text.il"));
        write(&text, mono_tool("ikdasm").arg(before.path()).run().success().stdout);
        weft().arg("asm").arg(text).arg("-o").arg(after.path()).run().success();
        assert_eq!(after.run().success().stdout, before.run().success().stdout);
    }
}

#[test]
fn resources_stay_in_the_texts_folder_and_come_back() {
    require!(Dotnet);
    let hostile = Compile::source("Data.cs", "class Data { }").library().file("data", "bytes");
    let before = hostile
        .flag("-resource:data,../../escape.txt")
        .flag("-resource:data,/rooted")
        .flag("-resource:data,Text.il")
        .build();
    let outer = Scratch::new();
    let text = outer.join("a/b/Text.il");
    write(&text, "");
    weft().arg("dasm").arg(before.path()).arg("-o").arg(&text).run().success();
    let files = files_under(&outer);
    assert!(
        files.len() == 5 && files.iter().all(|file| file.starts_with(outer.join("a/b"))),
        "{files:?}"
    );
    judge(&before, &before.reassembled(), Change::Reassembly).clean();
}
