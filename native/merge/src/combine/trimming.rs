//! Joins the XML by which libraries tell the trimmer what to keep, and leads it to where their types now are.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer, XmlVersion};
use weft_model::{Error, Result};

use super::Plan;

/// `texts` are the members' files of one name.
pub(super) fn join(plan: Plan<'_>, result: &str, texts: &[(usize, &[u8])]) -> Result<Vec<u8>> {
    let mut writer = Writer::new(b"<linker>".to_vec());
    for &(member, text) in texts {
        append(plan, result, (member, text), &mut writer).map_err(|cause| {
            Error::malformed(format!("that of {} is no valid XML: {cause}", plan.pool.name(member)))
        })?;
    }
    Ok([&writer.into_inner()[..], b"</linker>"].concat())
}

fn append(
    plan: Plan<'_>,
    result: &str,
    (member, text): (usize, &[u8]),
    writer: &mut Writer<Vec<u8>>,
) -> quick_xml::Result<()> {
    let text = String::from_utf8_lossy(text);
    let (mut reader, mut depth, mut home) = (Reader::from_str(&text), 0, Some(member));
    loop {
        let mut event = reader.read_event()?;
        depth -= i32::from(matches!(event, Event::End(_)));
        let is_inside_root = depth > 0;
        depth += i32::from(matches!(event, Event::Start(_)));
        match &mut event {
            Event::Eof => return Ok(()),
            Event::Start(element) | Event::Empty(element) => {
                redirect(plan, result, element, &mut home)?
            }
            _ => {}
        }
        if is_inside_root {
            writer.write_event(event)?;
        }
    }
}

/// `home` is the member that the latest `<assembly>` has named.
fn redirect(
    plan: Plan<'_>,
    result: &str,
    element: &mut BytesStart<'_>,
    home: &mut Option<usize>,
) -> quick_xml::Result<()> {
    let (pool, original) = (plan.pool, element.clone());
    let merged = |name: &str| {
        pool.named(name.split(',').next()?.trim()).filter(|&it| plan.part_of(it).is_some())
    };
    element.clear_attributes();
    for attribute in original.attributes() {
        let attribute = attribute?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
        let new = match (original.name().as_ref(), attribute.key.as_ref()) {
            ("assembly", "fullname") => {
                *home = merged(&value);
                home.map(|_| result.to_owned())
            }
            (_, "assembly") => merged(&value).map(|_| result.to_owned()),
            ("type", "fullname") => home.and_then(|member| {
                let (outermost, nested) = value.split_at(value.find('/').unwrap_or(value.len()));
                let (namespace, name) = outermost.rsplit_once('.').unwrap_or(("", outermost));
                let id = pool.member(member).find_type(namespace, name)?;
                Some(plan.names.new_name(pool, (member, id))? + nested)
            }),
            _ => None,
        };
        element.push_attribute((attribute.key.as_ref(), new.as_deref().unwrap_or(&value)));
    }
    Ok(())
}
