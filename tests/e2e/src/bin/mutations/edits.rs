//! Puts faults into what enhancers and the writer make, and asks the default mode of the verifier about them.

use std::collections::BTreeSet;

use camino::Utf8Path;
use weft_e2e::{Scratch, write};
use weft_enhancers::{CHAIN, Step};
use weft_model::flags::{access, field, method};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{MethodId, Module, Output, Resolver, Token, TypeDefId};
use weft_toolkit::{Context, Leeway, NoFiles, Setting, wrap};
use weft_verify::{Extent, Finding, verify_edit, verify_written};

use crate::mutate::{self, Mutant, Random};
use crate::{Scores, Subject, injected, jit};

pub fn run(subject: &Subject, rounds: u64, seed: u64, scores: &mut Scores) {
    let edits: [fn(&mut Module, &Subject); 3] = [
        |module, subject| trace(module, subject, false),
        |module, subject| trace(module, subject, true),
        guard,
    ];
    for (number, edit) in (0..).zip(edits) {
        let mut edited = subject.module.clone();
        edit(&mut edited, subject);
        add_members(&mut edited);
        let control = verify_edit(&subject.module, &edited, &subject.framework, Extent::Changed);
        assert_eq!(control.findings, [], "{} has findings before any mutation", subject.path);
        assert!(control.work.methods_in_part > 0, "the quick check is not under test");

        let changed: BTreeSet<_> = edited.changed_methods().map(|(method, _)| method).collect();
        let methods = mutate::candidates(&subject.module).into_iter();
        let methods: Vec<_> = methods.filter(|it| changed.contains(it)).collect();
        let output = edited.write(None).expect("the edit can be written");
        let file = Written::new(subject, &output, &output.assembly);
        let answers = methods.iter().zip(file.answers(&methods, jit::PATIENCE));
        let valid: Vec<_> = answers.filter(|(_, it)| it == "compiled").map(|(&it, _)| it).collect();
        for round in 0..rounds {
            let mut random = Random(seed << 16 | round << 2 | number);
            mutate_bodies(subject, &edited, &valid, &mut random, scores);
            if number == 0 {
                mutate_tokens(subject, (&edited, &output), &valid, &mut random, scores);
            }
        }
    }
}

fn trace(module: &mut Module, subject: &Subject, shows_values: bool) {
    let settings = [("Sink", "console".to_owned()), ("Values", shows_values.to_string())].map(
        |(name, value)| Setting { name: name.to_owned(), values: vec![value], location: None },
    );
    let trace = CHAIN.iter().find_map(|step| match step {
        Step::BuiltIn(it) if it.name == "Trace" => it.create(&settings, &NoFiles).ok()?,
        _ => None,
    });
    let (references, diagnostics) = (&subject.framework, &mut Vec::new());
    let mut context = Context {
        module,
        references,
        files: &NoFiles,
        diagnostics,
        leeway: &mut Leeway::default(),
        reload: &mut Default::default(),
    };
    let applied = context.run(&*trace.expect("the settings are valid"));
    assert!(matches!(applied, Ok(Some(_))), "{applied:?}: {diagnostics:?}");
}

/// Only puts code in front, with a branch and a way out of its own, so that each `ret` stays.
pub fn guard(module: &mut Module, subject: &Subject) {
    let jobs: Vec<_> = mutate::candidates(module).into_iter().map(|method| (method, ())).collect();
    let edited = module.edit_bodies(&jobs, |module, method, (), body| {
        let shape = module.call_shape(method.token())?;
        let check = |body: &mut Body, ()| {
            if shape.params > 0 {
                body.load_argument(shape.has_implicit_this.into()).emit(Op::Pop, ());
            }
            let passed = body.new_label();
            body.emit(Op::LdcI4, 1).emit(Op::Brtrue, passed);
            body.emit(Op::Ldnull, ()).emit(Op::Throw, ()).place(passed);
        };
        let hooks = wrap::Hooks { entry: Some(&check), ..Default::default() };
        wrap::wrap(Resolver::new(module, &subject.framework), method, body, hooks)
    });
    edited.expect("the bodies are sound");
}

/// In the first type, so that all later fields and methods move.
fn add_members(module: &mut Module) {
    let first = TypeDefId::new(1);
    module.add_field(first, "AddedField", access::ASSEMBLY | field::STATIC, &TypeSig::INT32);
    let signature = MethodSig::new_static(TypeSig::VOID, []);
    let added = module.add_method(first, "Added", access::ASSEMBLY | method::STATIC, &signature);
    module.set_body(added, Body::default().emit(Op::Ret, ())).expect("the body is sound");
}

fn mutate_bodies(
    subject: &Subject,
    edited: &Module,
    methods: &[MethodId],
    random: &mut Random,
    scores: &mut Scores,
) {
    let mut mutated = edited.clone();
    let mutate = |&method| injected::mutate(&subject.module, &mut mutated, method, random);
    let mutants: Vec<_> = methods.iter().filter_map(mutate).collect();
    let [caught, by_all] = [Extent::Changed, Extent::All].map(|extent| {
        faulty(verify_edit(&subject.module, &mutated, &subject.framework, extent).findings)
    });
    for Mutant { method, description, .. } in &mutants {
        let what = || format!("{}: {description}", edited.method_name(*method));
        match [&caught, &by_all].map(|it| it.contains(&method.token())) {
            [false, true] => scores.note_weaker(subject, &what()),
            [true, false] => scores.note_false_error(subject, &what()),
            _ => {}
        }
    }

    // The writer refuses to renumber what it cannot decode, which also stops a build.
    let is_decodable = |it: &Mutant| {
        let body = mutated.raw_body(it.method).ok().flatten();
        body.is_some_and(|body| body.visit_tokens(|_, _| Ok::<_, weft_model::Error>(())).is_ok())
    };
    let (mutants, refused): (Vec<_>, Vec<_>) = mutants.into_iter().partition(is_decodable);
    for Mutant { method, .. } in refused {
        let sound = edited.raw_body(method).ok().flatten().expect("the method has a body");
        mutated.set_raw_body(method, sound.bytes);
    }
    let output = mutated.write(None).expect("the mutants can be written");
    Written::new(subject, &output, &output.assembly).judge(&mutants, &caught, scores);
}

/// What a faulty writer would do: it leaves a token as it was, or gives it the next number.
fn mutate_tokens(
    subject: &Subject,
    (edited, output): (&Module, &Output),
    methods: &[MethodId],
    random: &mut Random,
    scores: &mut Scores,
) {
    let written = Module::read(output.assembly.clone().into()).expect("the output is readable");
    let mut bytes = output.assembly.clone();
    let mutate = |&method: &MethodId| {
        let body = written.raw_body(output.remap.id(method)).ok()??;
        let mut tokens = Vec::new();
        let note = |offset, token: Token| {
            tokens.extend(token.table().map(|_| (offset, token)));
            Ok::<_, weft_model::Error>(())
        };
        body.visit_tokens(note).ok()?;
        let (offset, token) = random.pick(&tokens)?;
        let stable = output.remap.stable_token(token);
        let wrong =
            if stable != token && random.below(2) == 0 { stable } else { Token(token.0 + 1) };
        let start = body.bytes.as_ptr() as usize - written.image.file().as_ptr() as usize;
        bytes[start + offset..][..4].copy_from_slice(&wrong.0.to_le_bytes());
        let description = format!("{wrong} written for {token}");
        Some(Mutant { method, kind: "a remapped token", description })
    };
    let mutants: Vec<_> = methods.iter().filter_map(mutate).collect();
    let mutated = Module::read(bytes.clone().into()).expect("only bodies have changed");
    let findings =
        verify_written(edited, (&mutated, &output.remap), &subject.framework, Extent::Changed);
    let caught = faulty(findings);
    assert_eq!(caught, mutants.iter().map(|it| it.method.token()).collect(), "{}", subject.path);
    Written::new(subject, output, &bytes).judge(&mutants, &caught, scores);
}

fn faulty(findings: Vec<Finding>) -> BTreeSet<Token> {
    findings.into_iter().filter(Finding::is_error).map(|it| it.subject).collect()
}

/// An output in a file, for the JIT.
struct Written<'a> {
    subject: &'a Subject,
    output: &'a Output,
    module: Module,
    folder: Scratch,
}

impl<'a> Written<'a> {
    fn new(subject: &'a Subject, output: &'a Output, bytes: &[u8]) -> Self {
        let module = Module::read(bytes.to_vec().into()).expect("the output is readable");
        let folder = Scratch::new();
        write(folder.join(file_name(&subject.path)), bytes);
        Self { subject, output, module, folder }
    }

    fn answers(&self, methods: &[MethodId], patience: std::time::Duration) -> Vec<String> {
        let methods: Vec<_> = methods.iter().map(|&it| self.output.remap.id(it)).collect();
        let file = self.folder.join(file_name(&self.subject.path));
        jit::answers(&file, &self.subject.path, &self.module, &methods, patience)
    }

    fn judge(&self, mutants: &[Mutant], caught: &BTreeSet<Token>, scores: &mut Scores) {
        let methods: Vec<_> = mutants.iter().map(|it| it.method).collect();
        for (mutant, mut answer) in mutants.iter().zip(self.answers(&methods, jit::PATIENCE)) {
            let is_caught = caught.contains(&mutant.method.token());
            if !is_caught && answer == jit::CRASHED {
                // The machine may only have been busy.
                answer = self.answers(&[mutant.method], jit::PATIENCE * 20).remove(0);
            }
            scores.note(self.subject, mutant, &answer, is_caught);
        }
    }
}

fn file_name(path: &Utf8Path) -> &str {
    path.file_name().expect("a file has a name")
}
