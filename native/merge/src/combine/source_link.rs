//! Where a debugger downloads each source file. A PDB has one map for that.

use serde_json::{Map, Value, json};
use weft_image::symbols::{Symbols, kind};
use weft_model::{Table, Token};

use super::Combiner;

const MODULE: Token = Token::new(Table::Module, 1);

impl Combiner<'_> {
    /// Most repositories map the same root, `/_/*`, so each file of a library gets an entry of its own.
    pub(super) fn join_source_links(&mut self) {
        let libraries: Vec<_> = self.parts().skip(1).filter_map(|(.., it)| it.symbols()).collect();
        let Some(joined) = &mut self.target.image.symbols else { return };
        let mut all = links_of(joined);
        let own = all.len();
        for symbols in libraries {
            let links = links_of(symbols);
            for path in symbols.metadata.ids().filter_map(|id| symbols.document_name(id).ok()) {
                if let Some(address) = address_of(&links, &path) {
                    all.entry(path).or_insert(address.into());
                }
            }
        }
        if all.len() > own {
            let text = json!({ "documents": all }).to_string();
            joined.set_custom(MODULE, kind::SOURCE_LINK, Some(text.as_bytes()));
        }
    }
}

fn links_of(symbols: &Symbols) -> Map<String, Value> {
    let text = symbols.custom(MODULE, kind::SOURCE_LINK).map_or(&[][..], |(_, it)| it);
    let json: Value = serde_json::from_slice(text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text))
        .unwrap_or_default();
    json["documents"].as_object().cloned().unwrap_or_default()
}

/// The longest pattern that fits counts.
fn address_of(links: &Map<String, Value>, path: &str) -> Option<String> {
    let fitting = links.iter().filter_map(|(pattern, address)| {
        let start = pattern.strip_suffix('*').unwrap_or(pattern);
        let (head, rest) = path.split_at_checked(start.len())?;
        let fits = head.eq_ignore_ascii_case(start) && (rest.is_empty() || pattern.ends_with('*'));
        fits.then_some((rest, address.as_str()?))
    });
    let (rest, address) = fitting.min_by_key(|(rest, _)| rest.len())?;
    let escaped = rest.bytes().map(|byte| match byte {
        b'\\' => "/".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    });
    Some(address.replace('*', &escaped.collect::<String>()))
}
