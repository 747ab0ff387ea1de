//! The fixed sample of real assemblies. `cargo run -p weft-e2e --bin corpus` covers all of them.

use weft_e2e::{
    Change, Verdict,
    corpus::{self, Outcome, Pass},
    require,
};

fn judge_sample(flag: &str, change: Change) -> Verdict {
    let sample = corpus::sample();
    assert_eq!(corpus::distinct(&sample).len(), 40);
    let mut total = Verdict::default();
    for (file, outcome) in
        sample.iter().zip(Pass { flags: &[flag], change, jit: true }.run(&sample))
    {
        match outcome {
            Outcome::Judged(verdict) if verdict.faults.is_empty() => total.add(&verdict),
            failure => total.faults.push(format!("{file}: {failure:#?}")),
        }
    }
    let total = total.clean();
    assert!(
        total.bodies > 40_000 && total.compiled > 30_000 && total.positions > 80_000,
        "{total:?}"
    );
    total
}

#[test]
fn the_sample_comes_through_a_rewrite() {
    require!(Dotnet, Mono);
    judge_sample("--rewrite", Change::None);
}

#[test]
fn the_sample_comes_through_tracing() {
    require!(Dotnet, Mono);
    let total = judge_sample("--trace", Change::Trace);
    assert!(total.wrapped > 30_000, "{total:?}");
}
