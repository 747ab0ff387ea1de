//! From text to elements. Whatever the format does not know is an error, so that no typo passes.

use std::fmt::Display;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use rustc_hash::FxHashSet;

use super::element::{Element, Place, Tag};
use super::{Remark, VERSION};
use crate::persistence::codes;

pub(super) fn parse(text: &str) -> Result<Element, Remark> {
    let xml = text.trim_start_matches('\u{FEFF}');
    let base = text.len() - xml.len();
    let mut reader = Reader::from_str(xml);
    let mut open: Vec<Element> = Vec::new();
    let mut root = None;
    loop {
        let start = base + reader.buffer_position() as usize;
        let event = reader.read_event();
        let event =
            event.map_err(|cause| broken(base + reader.error_position() as usize, cause))?;
        let end = base + reader.buffer_position() as usize;
        let place = Place { start, end_tag: None, end };
        let allowed = match open.last() {
            Some(parent) => parent.tag.children(),
            None if root.is_none() => &[Tag::Mapping],
            None => &[],
        };
        let closed = match event {
            Event::Start(tag) => {
                open.push(element(&tag, allowed, place, text)?);
                None
            }
            Event::Empty(tag) => Some(element(&tag, allowed, place, text)?),
            Event::End(_) => open.pop().map(|element| Element {
                place: element.place.map(|own| Place { end_tag: Some(start), end, ..own }),
                ..element
            }),
            Event::Comment(_) => {
                open.iter_mut().for_each(|element| element.has_comment = true);
                None
            }
            Event::Decl(_) | Event::PI(_) => None,
            Event::Eof => break,
            _ if text[start..end].trim().is_empty() => None,
            _ => {
                let stray = end - text[start..end].trim_start().len();
                return Err(broken(stray, "there is text between its elements"));
            }
        };
        if let Some(closed) = closed {
            check_children(&closed)?;
            match open.last_mut() {
                Some(parent) => parent.children.push(closed),
                None => root = Some(closed),
            }
        }
    }
    if let Some(Element { tag, place: Some(place), .. }) = open.pop() {
        return Err(broken(place.start, format_args!("<{}> is never closed", tag.name())));
    }
    root.ok_or_else(|| broken(0, "it has no <mapping> element"))
}

fn broken(offset: usize, cause: impl Display) -> Remark {
    let cure = "Correct it, or take it back from version control";
    Remark::at(offset, format!("The mapping is broken: {cause}. {cure}."))
}

fn element(
    start: &BytesStart<'_>,
    allowed: &[Tag],
    place: Place,
    text: &str,
) -> Result<Element, Remark> {
    let refuse = |cause: &dyn Display| broken(place.start, cause);
    let name = start.name();
    let name: &str = name.as_ref();
    let Some(&tag) = allowed.iter().find(|tag| tag.name() == name) else {
        let names: Vec<_> = allowed.iter().map(|tag| format!("<{}>", tag.name())).collect();
        let expected = if names.is_empty() { "no element".to_owned() } else { names.join(" or ") };
        return Err(refuse(&format_args!("<{name}> stands where {expected} belongs")));
    };

    let mut element = Element { place: Some(place), ..Element::new(tag, Vec::new()) };
    let mut unknown = None;
    for attribute in start.attributes() {
        let attribute = attribute.map_err(|cause| refuse(&cause))?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0);
        let value = value.map_err(|cause| refuse(&cause))?;
        let key: &str = attribute.key.as_ref();
        match tag.attributes().iter().find(|&&known| known == key) {
            Some(known) => {
                // Both are slices of the text.
                let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
                let end = offset(&attribute.value) + attribute.value.len() + 1;
                element.written.push((known, offset(key)..end));
                element.attributes.push((known, value.trim().to_owned()));
            }
            None if key.starts_with("xmlns") || key.starts_with("xsi:") => {}
            None => unknown = Some(key.to_owned()),
        }
    }
    // The version comes first: it explains whatever else is unknown.
    if let Some(version) = element.given("version").filter(|&version| version != VERSION) {
        let message = format!(
            "The mapping has version {version}, and this Weft reads version {VERSION}. Update the Weft packages."
        );
        return Err(Remark { code: codes::MAPPING_VERSION, ..Remark::at(place.start, message) });
    }
    if let Some(key) = unknown {
        let known = tag.attributes().join(", ");
        return Err(refuse(&format_args!("<{name}> has no attribute '{key}', only {known}")));
    }
    let required = tag.attributes()[0];
    if tag != Tag::Key && element.given(required).is_none() {
        return Err(refuse(&format_args!("<{name}> needs the attribute '{required}'")));
    }
    Ok(element)
}

fn check_children(parent: &Element) -> Result<(), Remark> {
    let mut seen = FxHashSet::default();
    let mut others = parent.children.iter().filter(|child| child.tag != Tag::Index);
    match others.find(|child| !seen.insert((child.tag, child.member().unwrap_or(child.name())))) {
        None => Ok(()),
        Some(twin) => {
            let what = format!("{} {}", twin.tag.name(), twin.member().unwrap_or(twin.name()));
            Err(Remark::about(
                twin,
                format!("The {} is mapped twice. Remove one entry.", what.trim()),
            ))
        }
    }
}
