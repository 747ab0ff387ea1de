//! The mapping file, whose format is public: see `docs/persistence-mapping.md` and `mapping.xsd`.
//!
//! [`follow`] keeps stored data with the classes and members that have changed, [`complete`] adds entries for new
//! ones, [`compare`] reports where the code asks for something else, and [`bind`] makes tables of the result.

mod bind;
mod compare;
mod complete;
mod defaults;
mod element;
mod follow;
mod form;
mod keys;
mod pairs;
mod read;
mod schema;
mod wishes;
mod write;

pub(super) use defaults::Names;
use element::{Element, Tag};
pub(super) use form::Converter;
use rustc_hash::FxHashMap;
pub(super) use schema::{Column, ForeignKey, GuidForm, Schema, Source, Storage, Table};
use weft_model::{Code, Diagnostic, Module, Resolver, Token};
use weft_syntax::text::{self, NOT_TEXT};

use super::classes::{self, Class, Entry, Model};
use super::{MappingFile, codes};

pub(super) const XSD: &str = include_str!("mapping.xsd");

const VERSION: &str = "1";

type Result<T> = std::result::Result<T, Remark>;

/// A sentence about a place in the file, or else about a class or a field.
struct Remark {
    code: Code,
    offset: Option<usize>,
    subject: Option<Token>,
    message: String,
}

impl Remark {
    fn at(offset: usize, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { code: codes::INVALID_MAPPING, offset: Some(offset), subject: None, message }
    }

    fn about(element: &Element, message: impl Into<String>) -> Self {
        let offset = element.place.map(|place| place.start);
        Self { offset, subject: element.subject, ..Self::at(0, message) }
    }

    fn in_code(subject: impl Into<Token>, message: impl Into<String>) -> Self {
        Self { offset: None, subject: Some(subject.into()), ..Self::at(0, message) }
    }

    fn coded(self, code: Code) -> Self {
        Self { code, ..self }
    }
}

/// What the assembly declares.
#[derive(Clone, Copy)]
struct Declared<'a, 'r> {
    resolver: Resolver<'a, 'r>,
    model: &'a Model,
}

pub(super) fn schema_name(stem: &str) -> String {
    format!("{stem}.mapping.xsd")
}

/// The mapping as a build found it, and then as the build changes it.
pub(super) struct Document<'f> {
    file: Option<&'f MappingFile>,
    text: String,
    root: Element,
    warnings: Vec<Remark>,
}

impl<'f> Document<'f> {
    /// Afterwards, the entries of moved classes have their new names.
    pub fn read(
        file: Option<&'f MappingFile>,
        module: &Module,
        classes: &[Class],
    ) -> std::result::Result<Self, Diagnostic> {
        let empty = write::empty_file(&schema_name(file.map_or("", |file| &file.stem)));
        let contents = file.and_then(|file| file.contents.as_deref());
        let decoded = text::decode(contents.unwrap_or(empty.as_bytes()));
        let (text, root) = (decoded.text.to_string(), Element::new(Tag::Mapping, Vec::new()));
        let mut document = Self { file, text, root, warnings: Vec::new() };
        let mut read = || {
            if let Some(at) = decoded.flaw() {
                return Err(Remark::at(
                    at,
                    format!("The mapping is {NOT_TEXT}. Save it as UTF-8."),
                ));
            }
            document.root = read::parse(&document.text)?;
            follow::classes(
                &mut document.root,
                classes,
                follow::Past::of(file),
                &mut document.warnings,
            )
        };
        match read() {
            Ok(()) => Ok(document),
            Err(remark) => Err(document.refusal(module, remark)),
        }
    }

    pub fn entries(&self, classes: &[Class]) -> Vec<Entry<'_>> {
        let ids: FxHashMap<&str, _> = classes.iter().map(|it| (it.name.as_str(), it.id)).collect();
        let mut entries = Vec::new();
        for element in self.root.live() {
            entries.extend(element.children.iter().filter_map(|entry| {
                let is_presence = entry.get("column") == Some("");
                Some(Entry {
                    class: *ids.get(element.name())?,
                    path: entry.member()?,
                    is_key: entry.tag == Tag::Key,
                    has_column: !is_presence,
                    converter: entry.given("converter"),
                })
            }));
        }
        entries
    }

    /// The tables for the model, and the file's new text if it must change.
    pub fn update(
        mut self,
        resolver: Resolver<'_, '_>,
        model: &Model,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> std::result::Result<(Schema, Option<String>), Diagnostic> {
        let schema = self.bind(Declared { resolver, model });
        let schema = schema.map_err(|remark| self.refusal(resolver.own, remark))?;
        let source = self.source();
        diagnostics.extend(self.warnings.iter().map(|remark| {
            remark.code.warning(&remark.message).at(locate(source.as_ref(), resolver.own, remark))
        }));
        Ok((schema, write::edited(&self.text, &self.root)))
    }

    fn bind(&mut self, code: Declared<'_, '_>) -> Result<Schema> {
        let past = follow::Past::of(self.file);
        let done = complete::complete(&mut self.root, code, past, &mut self.warnings)?;
        let elements: Vec<_> =
            done.places.iter().map(|&place| &self.root.children[place]).collect();
        let schema = bind::bind(&self.root, &elements, code, &done.keys)?;
        self.warnings.extend(compare::all(&elements, code, &done.pairs, &schema));
        Ok(schema)
    }

    fn source(&self) -> Option<weft_syntax::Source> {
        let file = self.file.filter(|it| it.contents.is_some())?;
        Some(weft_syntax::Source::new(file.path.as_str(), &self.text))
    }

    fn refusal(&self, module: &Module, remark: Remark) -> Diagnostic {
        let location = locate(self.source().as_ref(), module, &remark);
        remark.code.error(remark.message).at(location)
    }
}

fn locate(
    source: Option<&weft_syntax::Source>,
    module: &Module,
    remark: &Remark,
) -> Option<weft_model::Location> {
    let in_code = || match remark.subject?.id() {
        Some(class) => classes::type_location(module, class),
        None => classes::location(module, remark.subject?),
    };
    source.zip(remark.offset).map(|(source, offset)| source.location(offset)).or_else(in_code)
}
