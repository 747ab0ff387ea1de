//! The toolkit on what real compilers make, judged by the runtime and its reflection.

mod editing;
mod hierarchy;
mod limits;
mod source;
mod watcher;

#[path = "../../../../fuzz/src/framework.rs"]
mod framework;

use std::sync::LazyLock;

use camino::Utf8Path;
use weft_e2e::{Framework, assert_same_lines, read};
use weft_model::Module;

static REFERENCES: LazyLock<framework::Framework> =
    LazyLock::new(|| framework::Framework::load(Framework::Net10.references()));

fn open(path: &Utf8Path) -> Module {
    Module::read(read(path).into()).unwrap()
}

#[track_caller]
fn assert_same_facts(printed: &str, mut found: Vec<String>, at_least: usize) {
    let mut expected: Vec<_> = printed.lines().collect();
    assert!(expected.len() >= at_least, "only {} facts", expected.len());
    expected.sort_unstable();
    found.sort_unstable();
    assert_same_lines(&expected.join("\n"), &found.join("\n"));
}
