//! The same mutations in a .NET Framework library, put to Mono's verifier.

use std::collections::{BTreeMap, HashMap};

use weft_e2e::{Assembly, Compile, Run, mono_tool};
use weft_model::{MethodId, Module};
use weft_verify::Options;

use crate::framework::Framework;
use crate::{finds, is_enough, mutate};

const ROUNDS: u64 = 40;
/// Mono's verifier can crash, and what it has not reached by then is lost.
const MUTANTS_PER_ROUND: usize = 60;

/// Returns whether Weft finds errors in enough of what `peverify` calls invalid.
pub fn compare(seed: u64) -> bool {
    let target = weft_e2e::Framework::NetFramework("4.8");
    let library =
        Compile::path("msbuild/Weft.Persistence".into()).library().release().framework(target);
    let data = weft_e2e::Tool::Mono.folder().join("4.8-api/System.Data.dll");
    let library = library.and_source("Usings.cs", "global using System; global using System.Collections.Generic; global using System.Linq;").flag("-nullable:enable").flag(&format!("-r:{data}")).build();
    let framework = Framework::load(target.references().into_iter().chain([data]));
    let original = Module::read(library.bytes().into()).expect("the library is readable");

    // Mono names a method without its overload, and has complaints about some that are sound.
    let (mut by_name, sound) = (
        HashMap::<String, Vec<MethodId>>::new(),
        verdicts(&library).expect("peverify takes the original"),
    );
    mutate::candidates(&original)
        .into_iter()
        .for_each(|it| by_name.entry(name(&original, it)).or_default().push(it));
    let mut methods: Vec<_> = by_name
        .iter()
        .filter(|(name, all)| all.len() == 1 && !sound.contains_key(*name))
        .map(|(_, all)| all[0])
        .collect();
    methods.sort();

    let (mut table, mut crashes) = (BTreeMap::<_, usize>::new(), 0);
    for (round, batch) in (0..ROUNDS).zip(methods.chunks(MUTANTS_PER_ROUND).cycle()) {
        let (bytes, mutants) = mutate::all(&original, batch, seed << 16 | round);
        let Some(verdicts) = verdicts(&library.with_bytes(&bytes)) else {
            crashes += 1;
            continue;
        };
        let mutated = Module::read(bytes.into()).expect("only bodies have changed");
        for mutant in mutants {
            let ours = |strict| finds(&mutated, mutant.method, &framework, Options { strict });
            let weft = if ours(false) {
                "error"
            } else if ours(true) {
                "unsafe"
            } else {
                "nothing"
            };
            *table
                .entry((
                    verdicts.get(&name(&original, mutant.method)).copied().unwrap_or("nothing"),
                    weft,
                ))
                .or_default() += 1;
        }
    }
    table
        .iter()
        .for_each(|((mono, weft), count)| println!("peverify: {mono}, Weft: {weft}: {count}"));
    println!("peverify crashed in {crashes} of {ROUNDS} rounds.");
    let invalid = |weft| table.get(&("invalid", weft)).copied().unwrap_or_default();
    is_enough(invalid("error"), invalid("error") + invalid("unsafe") + invalid("nothing"))
}

fn name(module: &Module, method: MethodId) -> String {
    let owner = module.get(module.declaring_type(method));
    format!("{}::{}", module.string(owner.name), module.string(module.get(method).name))
}

/// The worst complaint about each method; `None` after a crash.
fn verdicts(library: &Assembly) -> Option<HashMap<String, &'static str>> {
    let ran = mono_tool("pedump").args(["--verify", "code"]).arg(library.path()).run();
    ran.code.filter(|&code| code < 128)?;
    let mut verdicts = HashMap::new();
    for report in ran.stdout.split("In method: ").skip(1) {
        let (owner, rest) = report.split_once("::")?;
        let name =
            format!("{}::{}", owner.rsplit(['.', '/']).next()?, rest.split_once('(')?.0.trim());
        verdicts
            .insert(name, if report.contains("\nError:") { "invalid" } else { "not verifiable" });
    }
    Some(verdicts)
}
