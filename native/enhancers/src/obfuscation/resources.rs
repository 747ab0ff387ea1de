//! Keeps what a resource, or other data that is not metadata, refers to by name.

use aho_corasick::AhoCorasick;
use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::il::Op;
use weft_model::{Error, Module, Table, Token, TypeDefId, rows, split_arity};
use weft_toolkit::Failure;

use super::kept::{Kept, Reason, name_of, named_rows};

/// The endings of resources that hold XAML or F# quotations, in lower case.
const MARKUP: [&str; 5] = [".g.resources", ".xaml", ".baml", ".axaml", "!avaloniaresources"];
const REFLECTED_DEFINITIONS: &str = "reflecteddefinitions";
/// Shorter names occur in any binary data.
const SHORTEST_SEARCHED: usize = 2;
const CUSTOM_MARSHALER: u8 = 0x2C;

pub(super) fn keep_named_by_resources(kept: &mut Kept<'_>) -> Result<(), Failure> {
    let module = kept.module;
    let mut names = FxHashSet::default();
    let mut markup = Vec::new();
    for (_, row) in module.rows::<rows::ManifestResource>() {
        let name = module.string(row.name);
        names.insert(name);
        let lowercase = name.to_lowercase();
        let is_markup = MARKUP.iter().any(|ending| lowercase.ends_with(ending))
            || lowercase.starts_with(REFLECTED_DEFINITIONS);
        if is_markup && row.implementation.is_null() {
            markup.push(module.image.managed_resource(row.offset)?);
        }
    }
    if refers_to(module, "Microsoft.FSharp.Quotations", "FSharpExpr") {
        // A quotation is an array of bytes in the code.
        for (_, row) in module.rows::<rows::FieldRva>() {
            markup.extend(module.field_data(row.field)?);
        }
    }
    keep_resource_owners(kept, &names);
    keep_mentioned(kept, &markup, Reason::Resource)?;
    keep_named_by_blobs(kept)
}

fn refers_to(module: &Module, namespace: &str, name: &str) -> bool {
    module.ids::<rows::TypeRef>().any(|id| module.is_type(id, namespace, name))
}

/// `ResourceManager` finds a resource by a type's name, and `GetManifestResourceStream` by its namespace.
fn keep_resource_owners(kept: &mut Kept<'_>, resources: &FxHashSet<&str>) {
    let module = kept.module;
    // A resource can stand in a folder of its own, as in `App.Resources.Pages.Home.resources`.
    let stems = resources.iter().filter_map(|name| name.strip_suffix(".resources"));
    let last_words: FxHashSet<&str> =
        stems.filter_map(|stem| stem.rsplit(['.', '+']).next()).collect();
    for id in module.ids::<rows::TypeDef>() {
        if last_words.contains(split_arity(module.string(module.get(id).name)).0) {
            kept.keep_type(id, Reason::Resource);
        }
    }

    let finds_by_type = |token: Token| {
        token.table() == Some(Table::MemberRef)
            && module
                .member_parts(token)
                .is_some_and(|(_, name)| module.string_is(name, "GetManifestResourceStream"))
            && module.call_shape(token).is_ok_and(|shape| shape.params == 2)
    };
    if resources.is_empty() || !module.ids::<rows::MemberRef>().any(|id| finds_by_type(id.token()))
    {
        return;
    }
    let folders: FxHashSet<&str> = resources
        .iter()
        .flat_map(|name| name.match_indices('.').map(|(dot, _)| &name[..dot]))
        .collect();
    for method in module.ids::<rows::MethodDef>() {
        let body = module.raw_body(method).ok().flatten();
        let instructions = body.iter().flat_map(|body| body.instructions().flatten());
        let tokens = instructions
            .map(|it| it.instruction)
            .filter(|it| matches!(it.op, Op::Ldtoken | Op::Call | Op::Callvirt));
        let tokens = tokens.map(|it| it.token());
        let calls_it = tokens.clone().any(finds_by_type);
        // The type may also get there through a helper.
        let named = tokens.filter_map(|token| module.generic_definition(token).id());
        let starts_a_name =
            |&id: &TypeDefId| folders.contains(module.string(module.get(id).namespace));
        let owner = calls_it.then(|| module.declaring_type(method));
        for id in named.filter(|id| calls_it || starts_a_name(id)).chain(owner) {
            kept.keep_type(id, Reason::Resource);
        }
    }
}

/// Custom marshalers and security attributes name types in blobs of their own formats.
fn keep_named_by_blobs(kept: &mut Kept<'_>) -> Result<(), Failure> {
    let module = kept.module;
    let marshalers =
        module.rows::<rows::FieldMarshal>().map(|(_, row)| module.blob(row.native_type));
    let mut blobs: Vec<&[u8]> =
        marshalers.filter(|blob| blob.first() == Some(&CUSTOM_MARSHALER)).collect();
    if !blobs.is_empty() {
        blobs.push(b"GetInstance");
    }
    keep_mentioned(kept, &blobs, Reason::Interop)?;

    let defines_permission = module.rows::<rows::TypeDef>().any(|(_, row)| {
        module
            .type_name_parts(row.extends)
            .is_some_and(|(_, base)| module.string(base).ends_with("SecurityAttribute"))
    });
    let permissions = module.rows::<rows::DeclSecurity>().filter(|_| defines_permission);
    keep_mentioned(
        kept,
        &permissions.map(|(_, row)| module.blob(row.permission_set)).collect::<Vec<_>>(),
        Reason::Runtime,
    )
}

/// Keeps every type and member whose name occurs in the data. Its format stays unknown, so this keeps too much rather than too little.
fn keep_mentioned(kept: &mut Kept<'_>, data: &[&[u8]], reason: Reason) -> Result<(), Failure> {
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
    for found in data.iter().flat_map(|&data| searcher.find_overlapping_iter(data)) {
        for token in std::mem::take(&mut tokens[found.pattern().as_usize()]) {
            match token.id() {
                Some(id) => kept.keep_type(id, reason),
                None => kept.keep_member(token, reason),
            }
        }
    }
    Ok(())
}
