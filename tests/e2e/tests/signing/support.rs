//! Keys, signed fixtures, and the judges of signatures.

use std::process::Command;

use camino::Utf8PathBuf;
use weft_e2e::{Assembly, Compile, Ran, Run, Scratch, dotnet, mono_tool, read, weft};

pub const SOURCE: &str = "public class Shop { public int Total(int price) => price * 2; }";

/// The program in `Keys.cs`.
pub fn keys_tool() -> Command {
    let mut command = dotnet();
    command.arg(Compile::path("tests/e2e/tests/signing/Keys.cs".into()).cached());
    command
}

pub struct Key {
    pub pair: String,
    pub public: String,
    _folder: Scratch,
}

impl Key {
    pub fn new(bits: u32) -> Self {
        let folder = Scratch::new();
        let [pair, public] = ["pair.snk", "public.snk"].map(|name| folder.join(name).into_string());
        keys_tool().args(["new", &bits.to_string(), &pair]).run().success();
        mono_tool("sn").args(["-p", &pair, &public]).run().success();
        Self { pair, public, _folder: folder }
    }

    pub fn signed(&self) -> Assembly {
        with_key(library(""), &self.pair).build()
    }

    /// `flag` is `-delaysign` or `-publicsign`.
    pub fn named_only(&self, flag: &str) -> Assembly {
        with_key(library(""), &self.public).flag(flag).build()
    }
}

pub fn library(attributes: &str) -> Compile {
    Compile::source("Shop.cs", format!("using System.Reflection; {attributes} {SOURCE}")).library()
}

pub fn with_key(compile: Compile, key: &str) -> Compile {
    compile.file("key.snk", read(Utf8PathBuf::from(key))).flag("-keyfile:key.snk")
}

pub fn sign(assembly: &Assembly, key: &str) -> Ran {
    weft().arg("sign").arg(assembly.path()).args(["--key", key]).run()
}

pub fn sn_accepts(path: &camino::Utf8Path) -> bool {
    mono_tool("sn").arg("-vf").arg(path).run().code == Some(0)
}

/// The identity and the signing state, as `weft inspect` gives them.
pub fn described(assembly: &Assembly) -> (String, String) {
    let json = weft().args(["inspect", "--json"]).arg(assembly.path()).run().success().stdout;
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    let field = |name| report["assembly"][name].as_str().unwrap().to_owned();
    (field("identity"), field("signing"))
}

/// Asserts that the run is refused with `code`, and that the assembly is as it was.
#[track_caller]
pub fn refuses(assembly: &Assembly, code: &str, run: impl FnOnce(&Assembly) -> Ran) -> Ran {
    let before = assembly.bytes();
    let ran = run(assembly).exits_with(1).says(&format!("error {code}"));
    assert!(assembly.bytes() == before);
    ran
}
