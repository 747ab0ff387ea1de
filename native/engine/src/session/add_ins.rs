//! Turning on the enhancers that replace Fody's add-ins, with the settings that Fody had for them.

use camino::Utf8Path;
use weft_enhancers::ADD_INS;
use weft_model::{Diagnostic, Module, rows};
use weft_toolkit::{Enhancer, Factory, Files, Setting, Strip, choose};

use super::weavers::{self, Element};
use crate::diagnostics::{Entry, Result};
use crate::files::Base;
use crate::{Request, codes};

const ENABLED: &str = "Enabled";

pub(super) struct AddIns {
    requested: Vec<&'static str>,
    /// The last for a name counts, as a whole.
    elements: Vec<Element>,
    running: Vec<&'static str>,
    /// Those that have settings, and that nothing turns on or off.
    idle: Vec<&'static str>,
    /// About elements that neither Weft nor Fody takes.
    unread: Vec<Diagnostic>,
}

impl AddIns {
    pub fn new(request: &Request, base: &Base) -> Result<Self> {
        let choices: Vec<_> = ADD_INS.iter().map(|&name| (name, name)).collect();
        let known = |name: &String| choose("replacement for an add-in", name, &choices);
        let requested =
            request.enable.iter().map(known).collect::<std::result::Result<Vec<_>, _>>()?;
        let (mut elements, mut unread) = (Vec::new(), Vec::new());
        for source in &request.weavers {
            let weavers = weavers::read(source, base, &requested)?;
            elements.extend(weavers.elements);
            if source.exclusive {
                let warn = |(name, place): (String, _)| without_add_in(&name).at(Some(place));
                unread.extend(weavers.others.into_iter().map(warn));
            }
        }
        Ok(Self { requested, elements, running: Vec::new(), idle: Vec::new(), unread })
    }

    /// `given` are Weft's own settings, which win over Fody's.
    pub fn create(
        &mut self,
        factory: &Factory,
        mut given: Vec<Setting>,
        files: &dyn Files,
    ) -> Result<Option<Box<dyn Enhancer>>> {
        let is_requested = self.requested.contains(&factory.name);
        given.retain(|it| it.values.iter().any(|value| !value.trim().is_empty()));
        let element = self.elements.iter().rfind(|it| it.name == factory.name);
        let options = element.into_iter().flat_map(|it| it.options.iter().cloned());
        let enabled =
            Setting { name: ENABLED.to_owned(), values: vec!["true".to_owned()], location: None };
        for fallback in options.chain(is_requested.then_some(enabled)) {
            if !has(&given, &fallback.name) {
                given.push(fallback);
            }
        }

        let enhancer = factory.create(&given, files)?;
        if enhancer.is_some() {
            self.running.push(factory.name);
        } else if is_requested {
            return Ok(Some(Box::new(Strip { library: format!("Weft.{}", factory.name) })));
        } else if !given.is_empty() && !has(&given, ENABLED) {
            self.idle.push(factory.name);
        }
        Ok(enhancer)
    }

    /// What there is to say before any of them runs on the module from `path`.
    pub fn check(&self, module: &Module, path: &Utf8Path) -> Vec<Entry> {
        let idle = self.idle.iter().map(|name| {
            codes::SETTINGS_WITHOUT_PACKAGE.warning(format!(
                "There are settings for {name}, but nothing turns it on. Add the package Weft.{name}, or on the \
                 command line --enable {name}; or remove the settings."
            ))
        });
        let twice = self.running.iter().filter(|name| is_woven_by_fody(module, name)).map(|name| {
            codes::WOVEN_BY_FODY.error(format!(
                "Fody has already applied {name} to this assembly, and Weft would apply it a second time. Remove the \
                 package {name}.Fody, and compile again."
            ))
        });
        self.unread
            .iter()
            .cloned()
            .chain(idle)
            .chain(twice)
            .map(|it| Entry::about(path, it))
            .collect()
    }
}

fn without_add_in(element: &str) -> Diagnostic {
    let cure = match ADD_INS.iter().find(|it| it.eq_ignore_ascii_case(element)) {
        Some(name) => format!("Add the package Weft.{name}"),
        None if element.eq_ignore_ascii_case("Costura") => {
            "Set the property WeftMerge to true in its place".to_owned()
        }
        None => format!(
            "Weft replaces {}. Correct the name, or add the add-in's package for Fody to run",
            ADD_INS.join(", ")
        ),
    };
    codes::ELEMENT_WITHOUT_ADD_IN.warning(format!(
        "<{element}> has no effect, because the project has no package for it. {cure}, or remove the element."
    ))
}

fn has(settings: &[Setting], name: &str) -> bool {
    settings.iter().any(|it| it.name.eq_ignore_ascii_case(name))
}

/// Fody leaves a class with a constant for each add-in that it has run.
fn is_woven_by_fody(module: &Module, add_in: &str) -> bool {
    module.rows::<rows::TypeDef>().any(|(id, row)| {
        module.string_bytes(row.name).ends_with(b"ProcessedByFody")
            && module.find_field(id, add_in).is_some()
    })
}
