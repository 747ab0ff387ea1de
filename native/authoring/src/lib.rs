//! The native half of `Weft.Authoring`: answers a custom enhancer's questions, and makes its edits.
//!
//! The enhancer holds only [handles](wire::Handle). Declarations change at once. Edits of a body wait until the
//! enhancer returns or asks for them, so that its instructions keep their numbers and each body is encoded once.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod annotations;
mod attribute_uses;
mod attributes;
mod bodies;
mod changes;
pub mod codes;
mod consistency;
mod constants;
mod copies;
mod declarations;
mod definitions;
mod fragments;
mod hooks;
mod initializers;
mod libraries;
mod listing;
mod machines;
mod manifest;
mod member_refs;
mod orphans;
mod protocol;
mod regions;
mod renames;
mod reports;
mod source_facts;
mod template;
mod type_refs;
mod users;
mod wire;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use attribute_uses::Reshaped;
use bodies::Bodies;
use consistency::Rebound;
use fragments::Templates;
use initializers::Unassigned;
use libraries::{Libraries, Library, Row};
pub use protocol::PROTOCOL;
use protocol::{Kind, Verb};
pub use reports::Said;
use rustc_hash::FxHashMap;
use source_facts::SourceFacts;
use type_refs::TypeTable;
use users::Users;
use weft_model::{Code, Location, MethodId, Module, References, Resolver, Severity, Token};
use weft_syntax::Patcher;
use weft_toolkit::Setting;
use wire::{Arguments, Handle, Refusal, Reply, Value};

/// Serves the custom enhancers of one module, one after the other.
#[derive(Default)]
pub struct Editor {
    /// The files that the running enhancer has opened to copy from.
    opened: Vec<Module>,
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
    /// Its old contents must not stay in the file.
    has_replaced_resource: bool,
    patcher: Patcher,
    templates: Templates,
    bodies: Bodies,
    users: Users,
    rebound: Rebound,
    reshaped: Reshaped,
    unassigned: Vec<Unassigned>,
    /// The lambdas and local functions of removed methods.
    orphans: Vec<MethodId>,
    /// By each row of an opened file that has been copied, its last copy.
    copies: FxHashMap<Row, Token>,
    // Questions fill these while they read the module.
    libraries: RefCell<Libraries>,
    types: RefCell<TypeTable>,
    source_facts: RefCell<FxHashMap<Library, SourceFacts>>,
}

/// What one request has to work with.
struct Call<'a> {
    module: &'a mut Module,
    references: &'a dyn References,
    opened: &'a [Module],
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
        let reply = wire::decode(request).and_then(|(verb, values)| {
            self.reply(module, references, (verb, Arguments(&values)), said)
        });
        self.has_failed |= said.iter().any(|it| it.diagnostic.severity == Severity::Error);
        wire::encode(reply)
    }

    /// Whether the answer may use the current thread pool. No other does.
    pub fn can_use_threads(&self, request: &[u8]) -> bool {
        matches!(wire::verb_of(request), Some(Verb::End | Verb::ApplyEdits))
            && self.run.as_ref().is_some_and(|run| run.bodies.are_many())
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
        (verb, arguments): (Verb, Arguments<'_>),
        said: &mut Vec<Said>,
    ) -> Reply {
        let opened = &self.opened;
        match (verb, &mut self.run) {
            (Verb::Begin, _) if self.has_failed => {}
            (Verb::Begin, None) => return Ok(self.begin(module, &arguments.text(0)?, said)),
            (Verb::NotLoaded, None) => {
                let (cause, path) = (arguments.text(0)?, arguments.text(1)?);
                let message = format!("Cannot run the enhancers of {path}. {cause}");
                said.push(codes::NOT_LOADED.error(message).into());
            }
            (Verb::End, Some(run)) => {
                Call { module, references, opened, run, said }.end();
                self.ended.extend(self.run.take().map(|run| (run.name, run.has_edited)));
            }
            (Verb::Threw, Some(run)) => {
                let message = format!("The enhancer {} threw {}", run.name, arguments.text(0)?);
                said.push(codes::THREW.error(message).at(location(arguments).ok()).into());
                self.run = None;
            }
            (Verb::Open, Some(run)) => {
                let (path, contents) = (arguments.text(0)?, arguments.bytes(1)?.to_vec());
                let file = Module::read(contents.into()).map_err(|cause| {
                    Refusal::Argument(format!("Cannot read {path} as an assembly: {cause}."))
                })?;
                let library = run.libraries.get_mut().add_opened(self.opened.len());
                let assembly = library.assembly(&file);
                self.opened.push(file);
                return Ok(assembly);
            }
            (_, Some(run)) if verb >= Verb::Text => {
                let mut call = Call { module, references, opened, run, said };
                return call.reply(verb, arguments.handle(0)?, Arguments(arguments.after(1)));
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
        self.opened.clear();
        Library::OWN.assembly(module)
    }
}

impl<'a> Call<'a> {
    fn reply(&mut self, verb: Verb, subject: Handle, arguments: Arguments<'_>) -> Reply {
        match (subject.kind, verb) {
            (_, Verb::IsRemoved) => return Ok(self.check(subject).is_err().into()),
            (_, Verb::Remove) if self.check(subject).is_err() => return Ok(Value::Null),
            // Instructions go on naming what has been removed, and an enhancer has to find those.
            (Kind::MemberRef, _) if !matches!(verb, Verb::On | Verb::Instantiate) => {}
            (Kind::Attribute, Verb::Target) => {}
            _ => self.check(subject)?,
        }
        for argument in arguments.0 {
            if let Value::Handle(handle) = argument {
                self.check(*handle)?;
            }
        }
        match (subject.kind, verb) {
            _ if verb.is_edit() => self.edit(verb, subject, arguments),
            (_, Verb::Text) => self.text(subject).map(Value::from),
            (_, Verb::Source) => self.location(subject).map(Value::from),
            (_, Verb::Error) => self.report(subject, Severity::Error, arguments),
            (_, Verb::Warning) => self.report(subject, Severity::Warning, arguments),
            (_, Verb::Message) => self.report(subject, Severity::Info, arguments),
            (_, Verb::Settings) => {
                let pair = |it: &Setting| {
                    Value::List(vec![it.name.as_str().into(), it.values.join(";").into()])
                };
                Ok(Value::List(self.run.settings.iter().map(pair).collect()))
            }
            (_, Verb::ParseType) => self.parse_type_ref(subject, arguments.0),
            (_, Verb::On) => self.on(subject, arguments.handle(0)?),
            (Kind::TypeRef, _) => self.about_type_ref(verb, subject, arguments),
            (_, Verb::Instantiate) => self.instantiate_method(subject, arguments),
            (Kind::MemberRef, _) => self.about_member_ref(verb, subject.row()),
            (Kind::Attribute, _) => self.about_attribute(verb, subject),
            (Kind::Local, _) => self.about_local(verb, subject),
            _ => self.about_definition(verb, subject, arguments),
        }
    }

    fn edit(&mut self, verb: Verb, subject: Handle, arguments: Arguments<'_>) -> Reply {
        if subject.library != Library::OWN {
            let (name, assembly) = (self.text(subject)?, self.library_name(subject.library)?);
            return Refusal::operation(format!(
                "{name} is read-only, because it is part of {assembly}, and only the assembly that is being built \
                 can change. Pass over what IsReadOnly, or edit a copy from AddCopy."
            ));
        }
        self.run.has_edited = true;
        let reply = match verb.edits_declaration() {
            true => self.edit_declaration(verb, subject, arguments),
            false => self.edit_body(verb, subject, arguments),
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
        let misfits = self.write_bodies();
        if misfits.is_empty() {
            self.check_consistency();
        }
        for (method, refusal) in misfits {
            let what = method.map_or("a method".to_owned(), |it| self.module.method_name(it));
            let message = format!(
                "The edits of the enhancer {name} do not fit {what}. {}",
                refusal.message()
            );
            let location = method.and_then(|it| self.module.method_location(it));
            self.fail(codes::UNFINISHED_EDIT, message, location);
        }
        if self.run.has_edited && self.module.applied(name).is_none() {
            self.module.mark_applied(name, "");
        }
    }

    /// Refuses a handle whose row is no longer there.
    fn check(&self, handle: Handle) -> Reply<()> {
        if handle.kind == Kind::TypeRef {
            return Ok(());
        }
        let module = self.module_of(handle.library)?;
        let is_there = match handle.kind {
            _ if !module.contains(handle.token()) => false,
            Kind::Parameter => handle.index <= module.call_shape(handle.token())?.params,
            _ => true,
        };
        if is_there {
            return Ok(());
        }
        let name = match handle.kind {
            Kind::Attribute => "The attribute".to_owned(),
            Kind::Parameter if module.contains(handle.token()) => "The parameter".to_owned(),
            _ => module.row_name(handle.token()),
        };
        Refusal::operation(format!(
            "{name} has been removed from the assembly. Read what you need before you remove it, or ask IsRemoved."
        ))
    }

    /// The element's `ToString`.
    fn text(&self, handle: Handle) -> Reply<String> {
        Ok(match handle.kind {
            Kind::TypeRef => self.name_of_type(&self.type_behind(handle)?),
            Kind::MemberRef => self.member_ref_name(handle.row())?,
            Kind::Attribute => {
                attributes::attribute_name(self.module_of(handle.library)?, handle.id()?)
            }
            Kind::Instruction => self.instruction_text(handle)?,
            Kind::Local => bodies::local_name(handle.index),
            _ => self.full_name(handle)?,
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

/// Where an exception was thrown.
fn location(arguments: Arguments<'_>) -> Reply<Location> {
    Ok(Location {
        file: arguments.text(1)?,
        line: arguments.number(2)?,
        column: arguments.number(3)?,
    })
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
