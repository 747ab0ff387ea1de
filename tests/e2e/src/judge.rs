//! Calling the judge in `tests/judge`, which compares with System.Reflection.Metadata and compiles with the JIT.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::{Assembly, Compile, Run, dotnet};

/// What the enhancer was asked to do, and so what may differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Change {
    /// Nothing but the layout of the file.
    None,
    /// Bodies may be wrapped in calls to added `<Weft>` types, and the trace attributes are gone.
    Trace,
    /// Names. Each method keeps its token and its code.
    Rename,
    /// What IL text does not say. The JIT is not asked.
    Reassembly,
    /// References that nothing uses, and the order of the tables.
    Copy,
    /// The libraries are now inside. The JIT takes each method that it took in its own assembly, and no source line is lost.
    Merge,
    /// Anything. Only the PDB's id and checksum are checked, and that the JIT takes every new method and every method
    /// that it took before.
    Any,
}

#[derive(Debug, Clone, Serialize)]
pub struct Case {
    pub before: Utf8PathBuf,
    pub after: Utf8PathBuf,
    pub change: Change,
    /// Where the JIT looks for assemblies that are not part of .NET. `None` skips the JIT.
    pub probe: Option<Vec<Utf8PathBuf>>,
    /// For [`Change::Merge`].
    pub libraries: Vec<Utf8PathBuf>,
}

impl Case {
    pub fn new(before: &Utf8Path, after: &Utf8Path, change: Change) -> Self {
        let probe = before.parent().map(|folder| vec![folder.to_owned()]);
        Self {
            before: before.to_owned(),
            after: after.to_owned(),
            change,
            probe,
            libraries: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Verdict {
    pub faults: Vec<String>,
    /// Method bodies compared.
    pub bodies: usize,
    /// Those of them that are now traced.
    pub wrapped: usize,
    /// Original instructions found again.
    pub instructions: usize,
    /// Those of them that have a source position, and kept it.
    pub positions: usize,
    /// Methods of the output that the JIT compiled.
    pub compiled: usize,
    /// The others. Unless there is a fault, the JIT could not compile them in the input either.
    pub never_compiled: usize,
    /// The JIT's commonest reason for that.
    pub obstacle: Option<String>,
}

impl Verdict {
    /// Asserts that the judge found no fault.
    #[track_caller]
    pub fn clean(self) -> Self {
        assert!(self.faults.is_empty(), "the judge found faults:\n{}", self.faults.join("\n"));
        self
    }

    pub fn add(&mut self, other: &Self) {
        self.faults.extend_from_slice(&other.faults);
        self.bodies += other.bodies;
        self.wrapped += other.wrapped;
        self.instructions += other.instructions;
        self.positions += other.positions;
        self.compiled += other.compiled;
        self.never_compiled += other.never_compiled;
    }
}

/// Judges one assembly. Follow it with [`Verdict::clean`].
#[must_use]
pub fn judge(before: &Assembly, after: &Assembly, change: Change) -> Verdict {
    judge_all(&[Case::new(&before.path(), &after.path(), change)]).remove(0)
}

/// Judges many assemblies in one process, which saves a third of a second on each.
#[must_use]
pub fn judge_all(cases: &[Case]) -> Vec<Verdict> {
    let mut judge = Judge::start();
    cases.iter().map(|case| judge.decide(case)).collect()
}

/// For each assembly, the lines and branches that coverlet's rules count, one to a line of text.
pub fn counted_by_coverage(assemblies: &[&Assembly]) -> Vec<String> {
    let paths = assemblies.iter().map(|it| it.path());
    let ran = dotnet().arg(Judge::program()).arg("coverage").args(paths).run().success();
    serde_json::from_str(&ran.stdout).expect("the judge answers with a list of texts")
}

/// A running judge. Its runtime keeps each file that it has loaded, so a path must not get new contents.
#[derive(Debug)]
pub(crate) struct Judge {
    process: Child,
    verdicts: BufReader<ChildStdout>,
}

impl Judge {
    /// Its folder is named for a hash of its sources.
    pub fn program() -> &'static Utf8Path {
        static PROGRAM: LazyLock<Utf8PathBuf> =
            LazyLock::new(|| Compile::tool("tests/judge").named("Judge").cached());
        &PROGRAM
    }

    pub fn start() -> Self {
        let mut command = dotnet();
        // Toggling page protection doubles the cost of compiling a small method.
        command.env("DOTNET_EnableWriteXorExecute", "0").env("DOTNET_gcConcurrent", "0");
        command.arg(Self::program()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().expect("the judge starts");
        let verdicts = BufReader::new(process.stdout.take().expect("its output is piped"));
        Self { process, verdicts }
    }

    pub fn decide(&mut self, case: &Case) -> Verdict {
        let cases = self.process.stdin.as_mut().expect("its input is piped");
        let mut line = String::new();
        writeln!(cases, "{}", serde_json::to_string(case).expect("a case is plain data"))
            .and_then(|()| self.verdicts.read_line(&mut line))
            .and_then(|_| Ok(serde_json::from_str(&line)?))
            .unwrap_or_else(|error| panic!("no verdict on {}: {error}", case.after))
    }
}

impl Drop for Judge {
    fn drop(&mut self) {
        // This closes its input first, at which it ends.
        self.process.wait().ok();
    }
}
