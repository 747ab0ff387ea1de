//! Keeps what a resource, or other data that is not metadata, refers to by name.

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;
use weft_model::{Error, Module, Table, Token, rows, split_arity};
use weft_toolkit::Failure;

use super::kept::{Cause, Kept, Reason, Site, name_of, named_rows};

/// The endings of resources that hold XAML or F# quotations, in lower case.
const MARKUP: [&str; 5] = [".g.resources", ".xaml", ".baml", ".axaml", "!avaloniaresources"];
const REFLECTED_DEFINITIONS: &str = "reflecteddefinitions";
/// Shorter names occur in any binary data.
const SHORTEST_SEARCHED: usize = 2;
const CUSTOM_MARSHALER: u8 = 0x2C;

pub(super) fn keep_named_by_resources(kept: &mut Kept<'_>) -> Result<(), Failure> {
    let module = kept.module;
    let mut names = Vec::new();
    let mut markup = Vec::new();
    for (_, row) in module.rows::<rows::ManifestResource>() {
        let name = module.string(row.name);
        let cause = Reason::Resource.at(kept.file(format!("the resource {name}"), None));
        names.push((name, cause));
        let lowercase = name.to_lowercase();
        let is_markup = MARKUP.iter().any(|ending| lowercase.ends_with(ending))
            || lowercase.starts_with(REFLECTED_DEFINITIONS);
        if is_markup && row.implementation.is_null() {
            markup.push((module.image.managed_resource(row.offset)?, cause));
        }
    }
    if refers_to(module, "Microsoft.FSharp.Quotations", "FSharpExpr") {
        // A quotation is an array of bytes in the code.
        for (_, row) in module.rows::<rows::FieldRva>() {
            let cause = Reason::Resource.at(Site::Declaration(row.field.token()));
            markup.extend(module.field_data(row.field)?.map(|data| (data, cause)));
        }
    }
    keep_resource_owners(kept, &names);
    keep_mentioned(kept, &markup)?;
    keep_named_by_blobs(kept)
}

fn refers_to(module: &Module, namespace: &str, name: &str) -> bool {
    module.ids::<rows::TypeRef>().any(|id| module.is_type(id, namespace, name))
}

/// `ResourceManager` finds a resource by a type's name.
fn keep_resource_owners(kept: &mut Kept<'_>, resources: &[(&str, Cause)]) {
    let module = kept.module;
    // A resource can stand in a folder of its own, as in `App.Resources.Pages.Home.resources`.
    let last_words: FxHashMap<_, _> = resources
        .iter()
        .filter_map(|&(name, cause)| {
            Some((name.strip_suffix(".resources")?.rsplit(['.', '+']).next()?, cause))
        })
        .collect();
    for id in module.ids::<rows::TypeDef>() {
        if let Some(&cause) = last_words.get(split_arity(module.string(module.get(id).name)).0) {
            kept.keep_type(id, cause);
        }
    }
}

/// Custom marshalers and security attributes name types in blobs of their own formats.
fn keep_named_by_blobs(kept: &mut Kept<'_>) -> Result<(), Failure> {
    let module = kept.module;
    let marshalers = module.rows::<rows::FieldMarshal>().map(|(_, row)| {
        (module.blob(row.native_type), Reason::Interop.at(Site::Declaration(row.parent)))
    });
    let mut blobs: Vec<_> =
        marshalers.filter(|(blob, _)| blob.first() == Some(&CUSTOM_MARSHALER)).collect();
    if let Some(&(_, cause)) = blobs.first() {
        blobs.push((b"GetInstance", cause));
    }
    keep_mentioned(kept, &blobs)?;

    let defines_permission = module.rows::<rows::TypeDef>().any(|(_, row)| {
        module
            .type_name_parts(row.extends)
            .is_some_and(|(_, base)| module.string(base).ends_with("SecurityAttribute"))
    });
    let permissions = module.rows::<rows::DeclSecurity>().filter(|_| defines_permission);
    let blobs = permissions.map(|(_, row)| {
        (module.blob(row.permission_set), Reason::Runtime.at(Site::Declaration(row.parent)))
    });
    keep_mentioned(kept, &blobs.collect::<Vec<_>>())
}

/// Keeps every type and member whose name occurs in the data. Its format stays unknown, so this keeps too much rather than too little.
fn keep_mentioned(kept: &mut Kept<'_>, data: &[(&[u8], Cause)]) -> Result<(), Failure> {
    if data.is_empty() {
        return Ok(());
    }
    let module = kept.module;
    let mut by_name: FxHashMap<&str, Vec<Token>> = FxHashMap::default();
    for token in named_rows(module)
        .filter(|token| !matches!(token.table(), Some(Table::Param | Table::GenericParam)))
    {
        let name = split_arity(module.string(name_of(module, token))).0;
        // XAML leaves out the ending of a markup extension, and of the field behind a dependency property.
        let stem =
            ["Extension", "Property", "Event"].iter().find_map(|ending| name.strip_suffix(ending));
        let stem = stem.or(["Get", "Set"].iter().find_map(|start| name.strip_prefix(start)));
        by_name
            .entry(stem.filter(|stem| stem.len() >= SHORTEST_SEARCHED).unwrap_or(name))
            .or_default()
            .push(token);
    }
    let (names, mut tokens): (Vec<&str>, Vec<Vec<Token>>) = by_name.into_iter().unzip();
    let searcher = AhoCorasick::new(&names).map_err(|error| {
        Error::limit(format!("there are too many names to search for: {error}"))
    })?;
    for &(data, cause) in data {
        let found = searcher.find_overlapping_iter(data);
        for token in found.flat_map(|it| std::mem::take(&mut tokens[it.pattern().as_usize()])) {
            match token.id() {
                Some(id) => kept.keep_type(id, cause),
                None => kept.keep_member(token, cause),
            }
        }
    }
    Ok(())
}
