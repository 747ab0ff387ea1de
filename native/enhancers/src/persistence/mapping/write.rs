//! Adds, changes and removes elements in the text, so that all else stays as the user wrote it.

use std::ops::Range;

use quick_xml::escape::escape;

use super::VERSION;
use super::element::{Element, Use};

const INDENT: &str = "  ";

pub(super) fn empty_file(schema: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="utf-8"?>
<!-- Each build adds what is new in the code, and keeps your edits. Keep this file under version control. -->
<mapping version="{VERSION}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="{}">
</mapping>
"#,
        escape(schema.replace('%', "%25").replace(' ', "%20").replace('#', "%23"))
    )
}

/// `None` if nothing changes.
pub(super) fn edited(text: &str, root: &Element) -> Option<String> {
    let mut edits = Vec::new();
    collect_edits(text, root, 0, &mut edits);
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (mut result, mut copied) = (String::new(), 0);
    for (range, replacement) in &edits {
        result += &text[copied..range.start];
        result += &replacement.replace('\n', line_end);
        copied = range.end;
    }
    (!edits.is_empty()).then(|| result + &text[copied..])
}

/// In the order of the text.
fn collect_edits(
    text: &str,
    element: &Element,
    depth: usize,
    edits: &mut Vec<(Range<usize>, String)>,
) {
    let Some(place) = element.place else { return };
    let before_space = |offset: usize| text[..offset].trim_end().len();
    if element.usage == Use::Removed {
        edits.push((before_space(place.start)..place.end, String::new()));
        return;
    }
    edit_attributes(text, element, edits);
    let mut added = String::new();
    for child in &element.children {
        match child.place {
            Some(_) => collect_edits(text, child, depth + 1, edits),
            None => print(child, depth + 1, &mut added),
        }
    }
    if added.is_empty() {
        return;
    }
    edits.push(match place.end_tag.map(before_space) {
        Some(offset) => (offset..offset, added),
        None => {
            let slash = place.end - "/>".len();
            (before_space(slash)..place.end, format!(">{added}{}", end_tag(element, depth)))
        }
    });
}

fn edit_attributes(text: &str, element: &Element, edits: &mut Vec<(Range<usize>, String)>) {
    let Some(place) = element.place.filter(|_| !element.changed.is_empty()) else { return };
    let mut end = place.start + "<".len() + element.tag.name().len();
    for (name, range) in &element.written {
        end = range.end;
        match element.get(name) {
            _ if !element.changed.contains(name) => {}
            Some(value) => edits.push((range.clone(), attribute(name, value))),
            None => edits.push((text[..range.start].trim_end().len()..end, String::new())),
        }
    }
    let is_new = |name: &str| {
        element.changed.contains(&name) && element.written.iter().all(|it| it.0 != name)
    };
    let added = attributes(element, is_new);
    edits.extend((!added.is_empty()).then_some((end..end, added)));
}

fn attribute(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", escape(value))
}

fn attributes(element: &Element, is_wanted: impl Fn(&str) -> bool) -> String {
    let names = element.tag.attributes().iter().filter(|name| is_wanted(name));
    names.filter_map(|name| Some(format!(" {}", attribute(name, element.get(name)?)))).collect()
}

fn print(element: &Element, depth: usize, out: &mut String) {
    if element.usage == Use::Removed {
        return;
    }
    *out += &format!("\n{}<{}", INDENT.repeat(depth), element.tag.name());
    *out += &attributes(element, |_| true);
    if element.children.is_empty() {
        *out += " />";
        return;
    }
    *out += ">";
    element.children.iter().for_each(|child| print(child, depth + 1, out));
    *out += &end_tag(element, depth);
}

fn end_tag(element: &Element, depth: usize) -> String {
    format!("\n{}</{}>", INDENT.repeat(depth), element.tag.name())
}
