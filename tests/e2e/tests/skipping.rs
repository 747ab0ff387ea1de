//! A test that lacks a tool says so, for `cargo xtask test` to count.

use std::{env, process::Command};

use weft_e2e::{Run, Scratch, read, require};

const NAME: &str = "a_test_without_its_tool_is_listed_or_fails_in_ci";

#[test]
fn a_test_without_its_tool_is_listed_or_fails_in_ci() {
    if env::var_os("LACKS_THE_FEED").is_some() {
        require!(Feed);
        panic!("the test went on without its tool");
    }
    let folder = Scratch::new();
    let list = folder.join("skipped.txt");
    let without_feed = |ci: &str| {
        let mut test = Command::new(env::current_exe().unwrap());
        test.envs([("LACKS_THE_FEED", "1"), ("CI", ci)]).env("WEFT_FEED", folder.join("absent"));
        test.env("WEFT_SKIPPED_TESTS", &list).run()
    };
    without_feed("true").exits_with(101).says("no packages");
    assert!(!list.exists());
    without_feed("").success().says(&format!("skipped {NAME}"));
    let listed = String::from_utf8(read(&list)).unwrap();
    assert!(listed.lines().count() == 1 && listed.trim_end().ends_with(NAME), "{listed}");
}
