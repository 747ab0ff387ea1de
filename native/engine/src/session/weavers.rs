//! Reading Fody's configuration: a `FodyWeavers.xml`, or the same text from the property `WeaverConfiguration`.

use std::fmt::Display;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use weft_model::{Diagnostic, Location};
use weft_syntax::Source;
use weft_toolkit::Setting;

use crate::diagnostics::Result;
use crate::files::{self, Base};
use crate::{WeaversRequest, codes};

const SIZE_LIMIT: u64 = 1 << 20;
const OPTION_LIMIT: usize = 256;
const OTHERS_LIMIT: usize = 64;

/// The configuration of one add-in.
pub(super) struct Element {
    pub name: &'static str,
    pub options: Vec<Setting>,
}

#[derive(Default)]
pub(super) struct Weavers {
    /// Those of the wanted add-ins.
    pub elements: Vec<Element>,
    /// The name and place of each other element, up to [`OTHERS_LIMIT`].
    pub others: Vec<(String, Location)>,
}

/// The options of other add-ins than the `wanted` ones, and the root's attributes, are Fody's own affair.
pub(super) fn read(
    source: &WeaversRequest,
    base: &Base,
    wanted: &[&'static str],
) -> Result<Weavers> {
    let path = base.join(&source.file);
    let text = match &source.text {
        Some(text) => text.clone(),
        None => files::read_text(&path, "Fody's configuration", SIZE_LIMIT)?,
    };
    Ok(Document { source: Source::new(path, text), is_property: source.text.is_some() }
        .parse(wanted)?)
}

struct Document {
    source: Source,
    /// Then its lines are not those of the file.
    is_property: bool,
}

impl Document {
    fn parse(&self, wanted: &[&'static str]) -> std::result::Result<Weavers, Diagnostic> {
        let mut reader = Reader::from_str(self.source.text());
        let Weavers { mut elements, mut others } = Weavers::default();
        // Where each open element starts, and the add-in that it configures if that is wanted.
        let mut open: Vec<(usize, Option<&str>)> = Vec::new();
        let (mut has_root, mut option_count) = (false, 0);
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event();
            let event =
                event.map_err(|cause| self.broken(reader.error_position() as usize, cause))?;
            let source = &self.source.text()[start..reader.buffer_position() as usize];
            let parent = open.last().and_then(|&(_, add_in)| add_in);
            let tag = match &event {
                Event::Start(tag) | Event::Empty(tag) => tag,
                Event::End(_) => {
                    open.pop();
                    continue;
                }
                Event::Eof => break,
                Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::DocType(_) => continue,
                _ if source.trim().is_empty() || (open.len() > 1 && parent.is_none()) => continue,
                _ => {
                    let stray = start + source.len() - source.trim_start().len();
                    return Err(self.broken(stray, "there is text between its elements"));
                }
            };

            let name = tag.local_name();
            let name: &str = name.as_ref();
            if let Some(parent) = parent {
                let cause = format!(
                    "<{parent}> takes its options as attributes, not as the element <{name}>"
                );
                return Err(self.broken(start, cause));
            }
            if open.is_empty() && (has_root || !name.eq_ignore_ascii_case("Weavers")) {
                return Err(self.broken(
                    start,
                    format_args!("<{name}> must stand inside one <Weavers> element"),
                ));
            }
            has_root = true;
            let add_in =
                wanted.iter().copied().find(|it| open.len() == 1 && it.eq_ignore_ascii_case(name));
            let mut options = self.options(tag, start)?;
            if let Some(name) = add_in {
                option_count += options.len();
                if option_count > OPTION_LIMIT {
                    return Err(
                        self.broken(start, format_args!("it has more than {OPTION_LIMIT} options"))
                    );
                }
                for (option, offset) in &mut options {
                    option.location = Some(self.location(*offset));
                }
                let element =
                    Element { name, options: options.into_iter().map(|(it, _)| it).collect() };
                match elements.iter().find(|it| it.name == name) {
                    None => elements.push(element),
                    Some(earlier) if earlier.words() == element.words() => {}
                    Some(_) => {
                        return Err(self.broken(
                            start,
                            format_args!("<{name}> stands twice, with different options"),
                        ));
                    }
                }
            } else if open.len() == 1 && others.len() < OTHERS_LIMIT {
                others.push((name.to_owned(), self.location(start)));
            }
            if matches!(event, Event::Start(_)) {
                open.push((start, add_in));
            }
        }
        match open.pop() {
            Some((start, _)) => Err(self.broken(start, "an element is never closed")),
            None if has_root => Ok(Weavers { elements, others }),
            None => Err(self.broken(0, "it has no <Weavers> element")),
        }
    }

    /// Each with its offset in the text. The tag starts at `start`.
    fn options(
        &self,
        tag: &BytesStart<'_>,
        start: usize,
    ) -> std::result::Result<Vec<(Setting, usize)>, Diagnostic> {
        let mut options = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|cause| self.broken(start, cause))?;
            let name: &str = attribute.key.as_ref();
            // The reader lends out pieces of the text itself.
            let offset = name.as_ptr().addr() - self.source.text().as_ptr().addr();
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            let value = value.map_err(|cause| self.broken(offset, cause))?;
            if name != "xmlns" && !name.contains(':') {
                let setting = Setting {
                    name: name.to_owned(),
                    values: vec![value.into_owned()],
                    location: None,
                };
                options.push((setting, offset));
            }
        }
        Ok(options)
    }

    fn location(&self, offset: usize) -> Location {
        if self.is_property {
            return Location::of_file(self.source.name());
        }
        self.source.location(offset)
    }

    fn broken(&self, offset: usize, cause: impl Display) -> Diagnostic {
        let what = match self.is_property {
            true => {
                let line = self.source.location(offset).line;
                format!("The property WeaverConfiguration is broken in its line {line}")
            }
            false => format!("{} is broken", files::name_of(self.source.name().into())),
        };
        let cure =
            r#"Correct it, as in <Weavers><PropertyChanged CheckForEquality="false" /></Weavers>"#;
        codes::BROKEN_WEAVERS
            .error(format!("{what}: {cause}. {cure}."))
            .at(Some(self.location(offset)))
    }
}

impl Element {
    fn words(&self) -> Vec<(String, &[String])> {
        let mut words: Vec<_> =
            self.options.iter().map(|it| (it.name.to_lowercase(), &it.values[..])).collect();
        words.sort();
        words
    }
}
