//! Keeps what the trimmer is told by name: in its XML files, and in attributes that hold documentation IDs.

use camino::Utf8PathBuf;
use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};
use rustc_hash::FxHashMap;
use weft_model::attribute::Value;
use weft_model::{Home, Location, Resolver, Table, limits, rows, split_arity};
use weft_syntax::{Source, text};
use weft_toolkit::{Failure, Files};

use super::kept::{Cause, Kept, Reason, Site, members, name_of, named_rows};

const CODE_ANALYSIS: &str = "System.Diagnostics.CodeAnalysis";

pub(super) fn keep_named_for_the_trimmer(
    resolver: Resolver<'_, '_>,
    kept: &mut Kept<'_>,
    (files, paths): (&dyn Files, &[Utf8PathBuf]),
) -> Result<(), Failure> {
    let module = kept.module;
    let mut named = Named { kept, words: FxHashMap::default(), types: FxHashMap::default() };
    for (_, row) in module.rows::<rows::ManifestResource>() {
        let name = module.string(row.name);
        if name.to_lowercase().ends_with(".xml") && row.implementation.is_null() {
            named.read_xml(module.image.managed_resource(row.offset)?, name, false);
        }
    }
    for path in paths {
        let bytes = files.read(path, "the trimmer's descriptor", limits::FILE_SIZE)?;
        named.read_xml(&bytes, path.as_str(), true);
    }
    for name in ["DynamicDependencyAttribute", "UnconditionalSuppressMessageAttribute"] {
        for id in module.attributes_of_type(CODE_ANALYSIS, name) {
            let Ok(arguments) = resolver.attribute_arguments(Home::Own, id) else { continue };
            let fixed = arguments.fixed.iter().filter(|_| name.starts_with("Dynamic"));
            let texts =
                fixed.chain(arguments.named("Target")).filter(|it| matches!(it, Value::String(_)));
            for text in texts.filter_map(Value::as_str) {
                named.add_words(text, Reason::Trimming.at(Site::Attribute(id)));
            }
        }
    }
    named.keep();
    Ok(())
}

struct Named<'k, 'm> {
    kept: &'k mut Kept<'m>,
    /// A signature names a member and the types of its parameters.
    words: FxHashMap<String, Cause>,
    /// The types that a descriptor takes whole, or by a pattern.
    types: FxHashMap<String, (Cause, bool)>,
}

impl Named<'_, '_> {
    /// Leaves other XML alone, and a damaged descriptor to the trimmer.
    fn read_xml(&mut self, bytes: &[u8], name: &str, is_file: bool) {
        let decoded = text::decode(bytes);
        let xml = decoded.text.trim_start_matches('\u{FEFF}');
        let (mut reader, source) = (Reader::from_str(xml), Source::new(name, xml));
        let (mut is_root, mut open_type) = (true, None);
        loop {
            let start = reader.buffer_position() as usize;
            let tag = match reader.read_event() {
                Ok(Event::Start(tag) | Event::Empty(tag)) => tag,
                Ok(Event::Eof) | Err(_) => return,
                Ok(_) => continue,
            };
            let element = AsRef::<str>::as_ref(&tag.name()).to_owned();
            if std::mem::take(&mut is_root) && element != "linker" {
                return;
            }
            let value = |key: &str| {
                let found = tag.try_get_attribute(key).ok()??;
                Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
            };
            let Some(text) = ["fullname", "signature", "name"].into_iter().find_map(value) else {
                continue;
            };
            let location: Option<Location> = is_file.then(|| source.location(start));
            let cause =
                Reason::Trimming.at(self.kept.file(format!("the descriptor {name}"), location));
            match element.as_str() {
                "assembly" | "resource" => continue,
                "namespace" => _ = self.types.insert(format!("{text}.*"), (cause, true)),
                "type" => {
                    let preserve = value("preserve");
                    let is_whole = preserve.as_deref() != Some("nothing");
                    self.types.insert(text.clone(), (cause, is_whole));
                    open_type = preserve.is_none().then(|| text.clone());
                }
                // Once it lists members, it takes only those.
                _ => {
                    if let Some(listed) = open_type.take().and_then(|it| self.types.get_mut(&it)) {
                        listed.1 = false;
                    }
                }
            }
            if !text.contains('*') {
                self.add_words(&text, cause);
            }
        }
    }

    fn add_words(&mut self, text: &str, cause: Cause) {
        let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        // A name that a compiler made is no single word.
        let name = text.split('(').next().and_then(|it| it.rsplit([' ', '/']).next());
        for word in words.chain(name).filter(|word| !word.is_empty()) {
            self.words.entry(word.to_owned()).or_insert(cause);
        }
    }

    fn keep(self) {
        let (module, kept) = (self.kept.module, self.kept);
        if self.words.is_empty() && self.types.is_empty() {
            return;
        }
        for token in named_rows(module).filter(|it| it.table() != Some(Table::Param)) {
            let name = split_arity(module.string(name_of(module, token))).0;
            match (self.words.get(name), token.id()) {
                (Some(&cause), Some(id)) => kept.keep_type(id, cause),
                (Some(&cause), None) => kept.keep(token, cause),
                _ => {}
            }
        }
        let mut patterns: Vec<_> = self.types.iter().filter(|(it, _)| it.contains('*')).collect();
        patterns.sort_by_key(|&(pattern, _)| pattern);
        for id in module.ids::<rows::TypeDef>() {
            let name = module.type_name(id).replace('+', "/");
            let matched = || patterns.iter().find(|(it, _)| fits(it, &name)).map(|&(_, it)| it);
            let Some(&(cause, is_whole)) = self.types.get(&name).or_else(matched) else { continue };
            kept.keep_type(id, cause);
            members(module, id).filter(|_| is_whole).for_each(|it| kept.keep_member(it, cause));
        }
    }
}

/// `*` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let (first, last) = (parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default());
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle.and_then(|it| parts.try_fold(it, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
