//! The native half of `Weft.Authoring`: answers a custom enhancer's questions, and makes its edits.
//!
//! The enhancer holds only [handles](wire::Handle). Declarations are added at once. Edits of a body wait until the
//! enhancer returns, so that its instructions keep their numbers and each body is encoded once.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod attributes;
mod bodies;
pub mod codes;
mod declarations;
mod definitions;
mod hooks;
mod instructions;
mod machines;
mod references;
mod reports;
mod source_facts;
mod template;
mod wire;

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use bodies::Bodies;
use references::Signatures;
pub use reports::Said;
use source_facts::SourceFacts;
use weft_model::signature::Primitive;
use weft_model::{Code, Location, Module, ModuleId, References, Resolver, Severity, Token};
use weft_syntax::Patcher;
use weft_toolkit::Setting;
use wire::{Handle, Kind, Refusal, Reply, Value};

/// Serves the custom enhancers of one module, one after the other.
#[derive(Default)]
pub struct Editor {
    patcher: Patcher,
    /// By the name of a class.
    settings: Vec<(String, Vec<Setting>)>,
    run: Option<Run>,
    has_failed: bool,
    /// The enhancers that have run, each with whether it made an edit.
    ended: Vec<(&'static str, bool)>,
}

/// What lasts as long as one enhancer runs.
#[derive(Default)]
struct Run {
    name: &'static str,
    settings: Vec<Setting>,
    has_edited: bool,
    /// Why an edit stopped halfway. The module is then unfit to write, even if the enhancer carries on.
    unfinished_edit: Option<String>,
    signatures: Signatures,
    bodies: Bodies,
    source_facts: Option<SourceFacts>,
}

/// What one request has to work with.
struct Call<'a> {
    module: &'a mut Module,
    references: &'a dyn References,
    patcher: &'a mut Patcher,
    run: &'a mut Run,
    said: &'a mut Vec<Said>,
}

impl Editor {
    pub fn new(settings: Vec<(String, Vec<Setting>)>) -> Self {
        Self { settings, ..Self::default() }
    }

    /// The names in the settings that no enhancer so far has.
    pub fn unused_settings(&self) -> impl Iterator<Item = &str> {
        let names = self.settings.iter().map(|(name, _)| name.as_str());
        names.filter(|name| !self.started().any(|class| is_same_name(class, name)))
    }

    pub fn started(&self) -> impl Iterator<Item = &'static str> {
        self.ended.iter().map(|&(name, _)| name)
    }

    /// Returns the reply to a request. After an error among what is `said`, the module must not be written and no
    /// further enhancer is started.
    pub fn answer(
        &mut self,
        module: &mut Module,
        references: &dyn References,
        request: &[u8],
        said: &mut Vec<Said>,
    ) -> Vec<u8> {
        let reply = wire::decode(request).and_then(|it| self.reply(module, references, &it, said));
        self.has_failed |= said.iter().any(|it| it.diagnostic.severity == Severity::Error);
        wire::encode(&reply)
    }

    /// Whether an enhancer has been started, and none is still running.
    pub fn has_run(&self) -> bool {
        self.run.is_none() && !self.ended.is_empty()
    }

    /// The enhancers that made an edit.
    pub fn applied(&self) -> impl Iterator<Item = &'static str> {
        self.ended.iter().filter(|(_, has_edited)| *has_edited).map(|&(name, _)| name)
    }

    fn reply(
        &mut self,
        module: &mut Module,
        references: &dyn References,
        request: &[Value],
        said: &mut Vec<Said>,
    ) -> Reply {
        let (verb, arguments) = request.split_first().ok_or_else(Refusal::protocol)?;
        let verb = verb.as_text().unwrap_or_default();
        let text = |value: &Value| value.as_text().unwrap_or_default();
        let patcher = &mut self.patcher;
        match (verb.as_str(), arguments, &mut self.run) {
            (_, [Value::Handle(subject), arguments @ ..], Some(run)) => {
                return Call { module, references, patcher, run, said }
                    .reply(&verb, *subject, arguments);
            }
            ("begin", ..) if self.has_failed => {}
            ("begin", [name], None) => return Ok(self.begin(module, &text(name), said)),
            ("end", [], Some(run)) => {
                Call { module, references, patcher, run, said }.end();
                self.ended.extend(self.run.take().map(|run| (run.name, run.has_edited)));
            }
            ("threw", [exception, place @ ..], Some(run)) => {
                let message = format!("The enhancer {} threw {}", run.name, text(exception));
                said.push(codes::THREW.error(message).at(location(place)).into());
                self.run = None;
            }
            ("notLoaded", [cause, path], None) => {
                let message =
                    format!("Cannot run the enhancers of {}. {}", text(path), text(cause));
                said.push(codes::NOT_LOADED.error(message).into());
            }
            _ => return Err(Refusal::protocol()),
        }
        Ok(Value::Null)
    }

    /// Returns the assembly, or null if the enhancer is not to run.
    fn begin(&mut self, module: &mut Module, name: &str, said: &mut Vec<Said>) -> Value {
        let name = interned(name);
        // Two files may each have a class of this name.
        if module.applied(name).is_some() && !self.applied().any(|other| other == name) {
            let message =
                format!("The enhancer {name} has already been applied, so it is not run again.");
            said.push(weft_toolkit::codes::ALREADY_APPLIED.info(message).into());
            self.ended.push((name, false));
            return Value::Null;
        }
        module.set_editor(name);
        let settings = self.settings.iter().find(|(class, _)| is_same_name(class, name));
        let settings = settings.map(|(_, settings)| settings.clone()).unwrap_or_default();
        self.run = Some(Run { name, settings, ..Run::default() });
        let assembly = module.assembly_id().map_or(ModuleId::new(1).token(), Token::from);
        Value::handle(Kind::Assembly, assembly.0, 0)
    }
}

impl<'a> Call<'a> {
    fn reply(&mut self, verb: &str, subject: Handle, arguments: &[Value]) -> Reply {
        self.check(subject)?;
        match (subject.kind, verb) {
            (_, "text") => self.text(subject).map(Value::from),
            (Kind::Assembly, "settings") => {
                let pair = |it: &Setting| {
                    Value::List(vec![it.name.as_str().into(), it.values.join(";").into()])
                };
                Ok(Value::List(self.run.settings.iter().map(pair).collect()))
            }
            (_, "error" | "warning") => self.report(subject, verb == "error", arguments),
            (
                _,
                "add" | "addInterface" | "addLocal" | "entry" | "exit" | "before" | "after"
                | "replace" | "replaceBody",
            ) => self.edit(verb, subject, arguments),
            (Kind::TypeRef, _) => self.about_type_ref(verb, subject, arguments),
            (Kind::MemberRef, _) => self.about_member_ref(verb, Token(subject.id)),
            (Kind::Attribute, _) => self.about_attribute(verb, Token(subject.id)),
            (Kind::Instruction, _) => self.about_instruction(verb, subject),
            _ => self.about_definition(verb, subject, arguments),
        }
    }

    /// The edits that take IL text.
    fn edit(&mut self, verb: &str, subject: Handle, text: &[Value]) -> Reply {
        self.run.has_edited = true;
        let reply = match verb {
            "add" => self.add(subject, text),
            "addInterface" => self.add_interface(subject, text),
            "addLocal" => self.add_local(subject, text),
            "entry" | "exit" => self.add_hook(subject, verb == "entry", text),
            "replaceBody" => self.replace_body(subject, text),
            _ => self.insert(verb, subject, text),
        };
        if let Err(refusal) = &reply {
            self.run.unfinished_edit.get_or_insert_with(|| refusal.message().to_owned());
        }
        reply
    }

    fn end(&mut self) {
        let name = self.run.name;
        if let Some(cause) = self.run.unfinished_edit.take() {
            let message = format!(
                "The enhancer {name} caught the exception of an edit, which may be half done. Correct the edit: {cause}"
            );
            return self.fail(codes::UNFINISHED_EDIT, message, None);
        }
        self.write_bodies();
        if self.run.has_edited && self.module.applied(name).is_none() {
            self.module.mark_applied(name, "");
        }
    }

    /// Refuses a handle whose row is no longer there.
    fn check(&self, handle: Handle) -> Reply<()> {
        match handle.kind {
            Kind::TypeRef => self.run.signatures.get(handle).map(drop),
            Kind::Instruction | Kind::Local => self.run.bodies.get(handle).map(drop),
            _ if self.module.contains(Token(handle.id)) => Ok(()),
            _ => Err(Refusal::Operation("This has been removed from the assembly.".to_owned())),
        }
    }

    /// The element's `ToString`.
    fn text(&mut self, handle: Handle) -> Reply<String> {
        let token = Token(handle.id);
        Ok(match handle.kind {
            Kind::TypeRef => self.module.reflection_name(self.run.signatures.get(handle)?),
            Kind::MemberRef => self.member_ref_name(token)?,
            Kind::Attribute => self.attribute_name(token),
            Kind::Instruction => self.instruction_text(handle)?,
            Kind::Local => bodies::local_name(handle.index),
            _ => self.full_name(handle),
        })
    }

    fn resolver(&self) -> Resolver<'_, 'a> {
        Resolver::new(self.module, self.references)
    }

    fn fail(&mut self, code: Code, message: String, location: Option<Location>) {
        self.said.push(code.error(message).at(location).into());
    }
}

fn is_same_name(class: &str, other: &str) -> bool {
    class.to_lowercase() == other.to_lowercase()
}

/// The only argument of a request, which is a string.
fn only_text(arguments: &[Value]) -> Reply<String> {
    arguments.first().and_then(Value::as_text).ok_or_else(Refusal::protocol)
}

fn location(place: &[Value]) -> Option<Location> {
    let [file, Value::Scalar(Primitive::Int64, line), Value::Scalar(_, column)] = place else {
        return None;
    };
    Some(Location { file: file.as_text()?, line: *line as u32, column: *column as u32 })
}

/// Bodies and findings name their enhancer with a static string. A process meets only a few, and keeps each once.
fn interned(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(name).copied().unwrap_or_else(|| {
        let name = &*name.to_owned().leak();
        names.insert(name);
        name
    })
}
