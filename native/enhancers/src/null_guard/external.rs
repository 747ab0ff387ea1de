//! ReSharper's annotations in a file beside a library, `NAME.ExternalAnnotations.xml`.

use camino::{Utf8Path, Utf8PathBuf};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use rustc_hash::FxHashMap;
use weft_model::{Diagnostic, Location, limits};
use weft_syntax::Source;
use weft_syntax::text::{self, NOT_TEXT};
use weft_toolkit::Files;

use super::codes;
use super::explicit::mark;

#[derive(Clone, Copy)]
pub(super) struct AnnotationFiles<'a> {
    pub files: &'a dyn Files,
    /// They need not lie beside their libraries, of which Weft may only get reference assemblies.
    pub named: &'a [Utf8PathBuf],
}

/// By the members' documentation IDs.
#[derive(Default)]
pub(super) struct ExternalAnnotations(FxHashMap<String, MemberMarks>);

#[derive(Default)]
pub(super) struct MemberMarks {
    pub own: u8,
    pub parameters: FxHashMap<String, u8>,
}

impl ExternalAnnotations {
    /// Empty if the library has no such file. The error is a warning.
    pub fn of(library: &Utf8Path, places: AnnotationFiles<'_>) -> Result<Self, Diagnostic> {
        let (files, beside) = (places.files, library.with_extension("ExternalAnnotations.xml"));
        let path = match places.named.iter().find(|it| it.file_name() == beside.file_name()) {
            Some(named) => named,
            None if files.exists(&beside) => &beside,
            None => return Ok(Self::default()),
        };
        let warn = |cause: &str, location| {
            let message = format!(
                "These annotations give no guards, because they cannot be read: {}. Correct or delete the file.",
                cause.trim_end_matches('.')
            );
            codes::BAD_ANNOTATIONS.warning(message).at(Some(location))
        };
        let bytes = files.read(path, "the file", limits::FILE_SIZE);
        let bytes = bytes.map_err(|it| warn(&it.message, Location::of_file(path.as_str())))?;
        let decoded = text::decode(&bytes);
        let xml = decoded.text.trim_start_matches('\u{FEFF}');
        let locate = |offset| Source::new(path.as_str(), xml).location(offset);
        if let Some(offset) = decoded.flaw() {
            return Err(warn(&format!("they are {NOT_TEXT}"), locate(offset)));
        }
        let mut reader = Reader::from_str(xml);
        Self::parse(&mut reader)
            .map_err(|cause| warn(&cause, locate(reader.buffer_position() as usize)))
    }

    /// The ID is made only if there is something to find.
    pub fn find(
        &self,
        id: impl FnOnce() -> weft_model::Result<String>,
    ) -> weft_model::Result<Option<&MemberMarks>> {
        Ok(if self.0.is_empty() { None } else { self.0.get(&id()?) })
    }

    fn parse(reader: &mut Reader<&[u8]>) -> Result<Self, String> {
        let mut members = FxHashMap::<String, MemberMarks>::default();
        // The tag and the `name` of each element that is open.
        let mut open: Vec<(String, String)> = Vec::new();
        loop {
            match reader.read_event().map_err(|cause| cause.to_string())? {
                Event::Start(tag) => {
                    note(&mut members, &open, &tag)?;
                    open.push((tag_name(&tag), value(&tag, "name")?));
                }
                Event::Empty(tag) => note(&mut members, &open, &tag)?,
                Event::End(_) => _ = open.pop(),
                Event::Eof => break,
                _ => {}
            }
        }
        match open.pop() {
            Some((tag, _)) => Err(format!("<{tag}> is never closed")),
            None => Ok(Self(members)),
        }
    }
}

/// Takes in an `<attribute ctor="M:Namespace.NameAttribute.#ctor" />`.
fn note(
    members: &mut FxHashMap<String, MemberMarks>,
    open: &[(String, String)],
    tag: &BytesStart<'_>,
) -> Result<(), String> {
    let constructor = value(tag, "ctor")?;
    let Some(attribute) = constructor.strip_suffix(".#ctor") else { return Ok(()) };
    let mark = mark(attribute.rsplit(['.', ':']).next().unwrap_or(attribute));
    match open {
        [_, (_, member)] => members.entry(member.clone()).or_default().own |= mark,
        [_, (_, member), (inner, name)] if inner == "parameter" => {
            let parameters = &mut members.entry(member.clone()).or_default().parameters;
            *parameters.entry(name.clone()).or_default() |= mark;
        }
        _ => {}
    }
    Ok(())
}

fn tag_name(tag: &BytesStart<'_>) -> String {
    AsRef::<str>::as_ref(&tag.name()).to_owned()
}

/// Empty if the attribute is missing.
fn value(tag: &BytesStart<'_>, name: &str) -> Result<String, String> {
    let Some(attribute) = tag.try_get_attribute(name).map_err(|cause| cause.to_string())? else {
        return Ok(String::new());
    };
    let value = attribute.normalized_value(XmlVersion::Implicit1_0);
    Ok(value.map_err(|cause| cause.to_string())?.trim().to_owned())
}
