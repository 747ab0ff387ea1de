//! The mapping file, whose format is public: see `docs/persistence.md` and `mapping.xsd`.

mod bind;
mod complete;
mod defaults;
mod element;
mod read;
mod schema;
mod write;

pub(super) use defaults::Names;
use element::Element;
pub(super) use schema::{Column, GuidForm, Index, Schema, Storage, Table};
use weft_model::{Code, Diagnostic};
use weft_syntax::Source;
use weft_syntax::text::{self, NOT_TEXT};

use super::classes::Model;
use super::{MappingFile, codes};

pub(super) const XSD: &str = include_str!("mapping.xsd");

const VERSION: &str = "1";

/// A sentence about a place in the file.
struct Remark {
    code: Code,
    offset: Option<usize>,
    message: String,
}

impl Remark {
    fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { code: codes::INVALID_MAPPING, offset: Some(offset), message: message.into() }
    }

    fn about(element: &Element, message: impl Into<String>) -> Self {
        Self { offset: element.place.map(|place| place.start), ..Self::at(0, message) }
    }
}

pub(super) fn schema_name(stem: &str) -> String {
    format!("{stem}.mapping.xsd")
}

/// The tables for the model, and the file's new text if it must change.
pub(super) fn update(
    file: Option<&MappingFile>,
    model: &Model,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<(Schema, Option<String>), Diagnostic> {
    let empty = write::empty_file(&schema_name(file.map_or("", |file| &file.stem)));
    let contents = file.and_then(|file| file.contents.as_deref());
    let decoded = text::decode(contents.unwrap_or(empty.as_bytes()));
    let text = &*decoded.text;
    let source = file.filter(|_| contents.is_some()).map(|it| Source::new(it.path.as_str(), text));
    let locate = |offset: Option<usize>| Some(source.as_ref()?.location(offset?));
    let refuse = |remark: Remark| remark.code.error(remark.message).at(locate(remark.offset));

    if let Some(at) = decoded.flaw() {
        let message = format!("The mapping is {NOT_TEXT}. Save it as UTF-8.");
        return Err(refuse(Remark::at(at, message)));
    }
    let mut root = read::parse(text).map_err(refuse)?;
    let is_shared = file.is_some_and(|file| file.framework.is_some());
    let unused = complete::complete(&mut root, model, is_shared).map_err(refuse)?;
    diagnostics
        .extend(unused.into_iter().map(|it| it.code.warning(it.message).at(locate(it.offset))));
    let schema = bind::bind(&root, model).map_err(refuse)?;
    Ok((schema, write::edited(text, &root)))
}
