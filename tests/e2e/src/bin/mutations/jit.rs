//! Asks the judge's JIT worker about methods, in a process that may crash.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use camino::Utf8Path;
use weft_e2e::{Scratch, corpus::Judges, dotnet, write};
use weft_model::flags::generic_param;
use weft_model::{MethodId, Module};

pub const CRASHED: &str = "the process crashed or hung";

/// Some mutants send the JIT into a loop that takes all memory.
pub const PATIENCE: Duration = Duration::from_secs(3);

pub fn is_acceptance(answer: &str) -> bool {
    matches!(answer, "compiled" | "nothing to do")
}

pub fn accepted(
    file: &Utf8Path,
    home: &Utf8Path,
    module: &Module,
    methods: &[MethodId],
) -> Vec<MethodId> {
    let answers = methods.iter().zip(answers(file, home, module, methods, PATIENCE));
    answers.filter(|(_, answer)| answer == "compiled").map(|(&method, _)| method).collect()
}

/// One for each method of `file`, whose references lie beside `home`.
pub fn answers(
    file: &Utf8Path,
    home: &Utf8Path,
    module: &Module,
    methods: &[MethodId],
    patience: Duration,
) -> Vec<String> {
    let (mut answers, folder) = (Vec::new(), Scratch::new());
    while answers.len() < methods.len() {
        let requests: Vec<_> =
            methods[answers.len()..].iter().map(|&it| request(module, it)).collect();
        let probe = home.parent().expect("a file has a folder");
        write(folder.join("requests"), format!("{file}\t{probe}\n{}\n", requests.join("\t")));
        let input =
            std::fs::File::open(folder.join("requests")).expect("the file was just written");
        let mut worker = dotnet();
        worker.arg(Judges::program()).arg("--jit-worker").stdin(input);
        let mut worker =
            worker.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("the worker starts");
        let (output, (sender, lines)) =
            (worker.stdout.take().expect("it is piped"), mpsc::channel());
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        assert_eq!(lines.recv().as_deref(), Ok("loaded"), "{file}");
        answers.extend(std::iter::from_fn(|| lines.recv_timeout(patience).ok()));
        worker.kill().and_then(|()| worker.wait()).expect("the worker ends");
        answers.extend((answers.len() < methods.len()).then(|| CRASHED.to_owned()));
    }
    answers
}

/// The token, and for each type parameter whether it must be a value type.
fn request(module: &Module, method: MethodId) -> String {
    let parameters =
        module.generic_params(module.declaring_type(method)).chain(module.generic_params(method));
    let kinds: String = parameters
        .map(|(_, row)| if row.flags & generic_param::VALUE_TYPE == 0 { 'r' } else { 'v' })
        .collect();
    format!("{:08x}{kinds}", method.token().0)
}
