//! Seeded corruptions of our own fixtures: each is refused or enhanced, and none panics or hangs.

#[path = "../../../fuzz/src/framework.rs"]
mod framework;
#[path = "../../../fuzz/src/pipeline.rs"]
mod pipeline;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;
use weft_e2e::{read, require, seed_fixtures, seed_references, target_folder, write};
use weft_enhancers::{CHAIN, Step};

const CORRUPTIONS: u64 = 10_000;

/// A linear congruential generator, so that a seed means the same damage with every version of every crate.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn damage(&mut self, file: &mut Vec<u8>) {
        const EDGES: [u32; 8] = [0, 1, 0x7F, 0xFF, 0xFFFF, 0x00FF_FFFF, 0x7FFF_FFFF, u32::MAX];
        // Padding is a good part of a small file, and damage to it proves little.
        let places = std::iter::repeat_with(|| self.below(file.len() - 8)).take(8);
        let at = places.into_iter().find(|&at| file[at..at + 8] != [0; 8]).unwrap_or(0);
        match self.below(32) {
            0 => file.truncate(at.max(16)),
            1 => drop(file.remove(at)),
            2..6 => {
                let from = self.below(file.len() - 8);
                file.copy_within(from..from + 8, at);
            }
            6..12 => {
                let width = 2 << self.below(2);
                file[at..at + width]
                    .copy_from_slice(&EDGES[self.below(EDGES.len())].to_le_bytes()[..width]);
            }
            12..18 => file[at] = file[at].wrapping_add([1, 255][self.below(2)]),
            18..25 => file[at] ^= 1 << self.below(8),
            _ => file[at] = self.below(256) as u8,
        }
    }
}

#[test]
fn ten_thousand_corruptions_are_refused_or_enhanced() {
    require!(Dotnet, Mono);
    let fixtures = seed_fixtures().map(|compile| {
        let built = compile.build();
        (built.bytes(), built.pdb_path().exists().then(|| read(built.pdb_path())))
    });
    let framework = framework::Framework::load(seed_references());
    let enhance = |assembly: &[u8], pdb: &Option<Vec<u8>>| {
        pipeline::enhance(assembly.to_vec().into(), pdb.clone().map(Into::into), &framework)
    };
    for (assembly, pdb) in &fixtures {
        assert!(enhance(assembly, pdb).unwrap().is_some());
    }

    let corrupt_and_enhance = |seed: u64| {
        let mut random = Random(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let (mut assembly, mut pdb) = fixtures[random.below(fixtures.len())].clone();
        let victim = pdb.as_mut().filter(|_| random.below(3) == 0).unwrap_or(&mut assembly);
        (0..=random.below(4)).for_each(|_| random.damage(victim));
        catch_unwind(AssertUnwindSafe(|| enhance(&assembly, &pdb).ok().flatten())).map_err(|_| {
            let kept = target_folder().join(format!("corruptions/{seed}.dll"));
            write(&kept, assembly);
            pdb.inspect(|pdb| write(kept.with_extension("pdb"), pdb));
            kept
        })
    };
    let outcomes: Vec<_> = (0..CORRUPTIONS).into_par_iter().map(corrupt_and_enhance).collect();

    let panics: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    assert!(panics.is_empty(), "these inputs caused a panic: {panics:#?}");
    let applied: Vec<_> = outcomes.iter().flatten().flatten().collect();
    let enhanced = applied.len();
    let mut runs: BTreeMap<_, _> = pipeline::enhancers().iter().map(|it| (it.name(), 0)).collect();
    applied.into_iter().flatten().for_each(|name| *runs.entry(name).or_default() += 1);
    println!("{enhanced} enhanced, {} refused: {runs:?}", outcomes.len() - enhanced);
    assert!(runs.values().all(|&runs| runs >= 200), "an enhancer is barely tested: {runs:?}");
    assert!(
        (1_000..9_000).contains(&enhanced),
        "{enhanced} were enhanced, so one of the two ends is barely tested"
    );
}

#[test]
fn the_pipeline_has_every_built_in_enhancer() {
    // The fuzz target `il` has the code of patches.
    let with_files = ["Patch"];
    let names = CHAIN.iter().filter_map(|step| match step {
        Step::BuiltIn(factory) => Some(factory.name).filter(|name| !with_files.contains(name)),
        Step::Custom | Step::Merge => None,
    });
    let running = pipeline::enhancers().into_iter().map(|it| it.name().to_lowercase());
    assert_eq!(Vec::from_iter(running), Vec::from_iter(names.map(str::to_lowercase)));
}
