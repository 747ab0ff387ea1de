//! Takes the renamed types and members out of the XML documentation.

use camino::Utf8Path;
use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};
use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::signature::TypeSig;
use weft_model::{Diagnostic, Location, Module, Table, Token, limits, rows};
use weft_syntax::text::{self, NOT_TEXT};
use weft_toolkit::Files;
use weft_toolkit::source::{documentation_id, type_path};

use super::codes;
use super::kept::{Kept, members, name_of};

/// The file without them, or a warning.
pub(super) fn without_renamed(
    kept: &Kept<'_>,
    files: &dyn Files,
    path: &Utf8Path,
) -> Result<Vec<u8>, Diagnostic> {
    let warn = |cause: &str| {
        let message = format!(
            "The documentation still has the old names, because it cannot be read: {}. Correct it, or keep it to \
             yourself.",
            cause.trim_end_matches('.')
        );
        codes::BAD_DOCUMENTATION.warning(message).at(Some(Location::of_file(path.as_str())))
    };
    let bytes = files.read(path, "the file", limits::FILE_SIZE).map_err(|it| warn(&it.message))?;
    let decoded = text::decode(&bytes);
    if decoded.flaw().is_some() {
        return Err(warn(&format!("it is {NOT_TEXT}")));
    }
    let renamed = Renamed::new(kept);
    let xml = decoded.text.trim_start_matches('\u{FEFF}');
    let rest = drop_members(xml, |id| renamed.has(id)).map_err(|it| warn(&it.to_string()))?;
    Ok(text::encode_like(&bytes, &rest))
}

fn drop_members(xml: &str, is_dropped: impl Fn(&str) -> bool) -> quick_xml::Result<String> {
    let (mut reader, mut rest, mut copied) = (Reader::from_str(xml), String::new(), 0);
    loop {
        let start = reader.buffer_position() as usize;
        let (tag, has_content) = match reader.read_event()? {
            Event::Start(tag) => (tag, true),
            Event::Empty(tag) => (tag, false),
            Event::Eof => return Ok(rest + &xml[copied..]),
            _ => continue,
        };
        if AsRef::<str>::as_ref(&tag.name()) == "member"
            && let Some(id) = tag.try_get_attribute("name")?
            && is_dropped(&id.normalized_value(XmlVersion::Implicit1_0)?)
        {
            if has_content {
                reader.read_to_end(tag.name())?;
            }
            rest += xml[copied..start].trim_end();
            copied = reader.buffer_position() as usize;
        }
    }
}

/// For the [stem] of each renamed name, the whole IDs of its overloads that stay.
struct Renamed(FxHashMap<String, FxHashSet<String>>);

impl Renamed {
    fn new(kept: &Kept<'_>) -> Self {
        let (module, mut stems) = (kept.module, FxHashMap::<_, FxHashSet<_>>::default());
        let is_hidden = |of: Token| {
            of.table() == Some(Table::TypeDef)
                && module.nesting(of).any(|it| kept.cause(it).is_none())
        };
        for id in module.ids::<rows::TypeDef>() {
            let (path, is_type_hidden) =
                (type_path(module, id.token()).join("."), is_hidden(id.token()));
            let stem_of = |it| {
                stem(&format!("{path}.{}", module.string(name_of(module, it)).replace('.', "#")))
            };
            let (gone, staying): (Vec<_>, Vec<_>) = members(module, id).partition(|&member| {
                is_type_hidden
                    || kept.cause(member).is_none()
                    || parameters(module, member).iter().flat_map(TypeSig::tokens).any(is_hidden)
            });
            let gone = gone.into_iter().map(stem_of).chain(is_type_hidden.then(|| stem(&path)));
            stems.extend(gone.map(|stem| (stem, FxHashSet::default())));
            for member in staying {
                if let Some(overloads) = stems.get_mut(&stem_of(member)) {
                    overloads.extend(documentation_id(module, member).ok());
                }
            }
        }
        Self(stems)
    }

    fn has(&self, id: &str) -> bool {
        // A conversion has its result after a `~`.
        let whole = id.split('~').next().unwrap_or(id);
        let overloads = whole.split_once(':').and_then(|(_, name)| self.0.get(&stem(name)));
        overloads.is_some_and(|staying| !staying.contains(whole))
    }
}

fn parameters(module: &Module, member: Token) -> Vec<TypeSig> {
    let has_some = matches!(member.table(), Some(Table::MethodDef | Table::Property));
    has_some.then(|| module.method_sig(member).ok()).flatten().map_or(Vec::new(), |it| it.params)
}

/// An ID without its kind and parameters. Compilers differ in how they spell the interface of an explicit member.
fn stem(name: &str) -> String {
    let name = name.split('(').next().unwrap_or(name);
    let name = name.split("``").next().unwrap_or(name);
    name.replace('<', "{").replace('>', "}").replace('@', ",")
}
