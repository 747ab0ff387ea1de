//! Assemblies that we did not write.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use weft_e2e::{Roslyn, files_under, merging, require, sdk_folder};

#[test]
fn the_compiler_in_one_obfuscated_file_with_its_host_compiles_the_same_bytes() {
    require!(Dotnet);
    let roslyn = Roslyn::copy_from_sdk();
    let expected = roslyn.compile().bytes;

    let merge = json!({ "assemblies": roslyn.libraries() });
    let ran = roslyn
        .host()
        .request(json!({ "merge": merge, "obfuscation": { "enabled": true, "all": true } }));
    println!(
        "{}",
        ran.success()
            .says("merged Microsoft.CodeAnalysis and Microsoft.CodeAnalysis.CSharp")
            .says("renamed")
    );
    roslyn.libraries().into_iter().for_each(|it| std::fs::remove_file(it).unwrap());

    assert!(expected.len() > 30_000 && roslyn.compile().bytes == expected);
}

#[test]
fn tools_of_the_sdk_verify_and_compile_with_their_libraries() {
    require!(Dotnet);
    let mut files = files_under(&sdk_folder().join("Extensions"));
    files.extend(files_under(&sdk_folder().join("DotnetTools/dotnet-user-secrets")));
    files.retain(|it| it.extension() == Some("dll") && !it.as_str().ends_with(".resources.dll"));
    let libraries = AtomicUsize::new(0);
    let files = merging::with_libraries(&files, 4, 400 << 10);
    let total = merging::judge_merges(&files, |_, count, _| {
        _ = libraries.fetch_add(count, Ordering::Relaxed)
    })
    .clean();
    assert!(libraries.into_inner() >= 6 && total.compiled > 500, "{total:?}");
}
