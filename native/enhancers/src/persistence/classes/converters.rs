//! The converters that attributes and the mapping name, and the words for an enum's values.

use rustc_hash::FxHashMap;
use weft_model::attribute::{TypeName, Value};
use weft_model::flags::type_def;
use weft_model::signature::TypeSig;
use weft_model::{CustomAttributeId, Definition, Home, Resolver, Token, rows};
use weft_toolkit::types::{Index, Instance, Type, Types};
use weft_toolkit::{Context, Failure};

use super::Scalar;

pub(super) const NAMESPACE: &str = "Weft.Persistence.Converters";

/// An enum as the names of its values.
pub(in crate::persistence) const TEXT: &str = "text";

/// A struct as its one member.
pub(in crate::persistence) const VALUE: &str = "value";

/// A class of the user's.
pub(in crate::persistence) struct Converter {
    pub class: TypeSig,
    pub constructor: Token,
    pub value: TypeSig,
    pub stored: TypeSig,
    pub scalar: Scalar,
}

/// By name, each converter or what is wrong with it.
pub(in crate::persistence) type Converters = FxHashMap<String, Result<Converter, String>>;

#[derive(Clone)]
pub(in crate::persistence) struct EnumWords {
    pub is_flags: bool,
    /// Each name with the bits of its value, which are not sign-extended.
    pub words: Vec<(String, u64)>,
}

/// Whether the name is that of a class, and not one of Weft's own words.
pub(in crate::persistence) fn is_class(name: &str) -> bool {
    !(name.eq_ignore_ascii_case(TEXT) || name.eq_ignore_ascii_case(VALUE) || name.contains('/'))
}

/// What a `[Converter]` names, as the mapping spells it.
pub(super) fn name_in(
    resolver: Resolver<'_, '_>,
    attribute: CustomAttributeId,
) -> Result<Option<String>, Failure> {
    Ok(match resolver.attribute_arguments(Home::Own, attribute)?.fixed.first() {
        Some(Value::Type(Some(name))) => {
            Some(lasting(resolver, TypeName::parse(name)?).to_string())
        }
        other => other.and_then(Value::as_str).map(|it| it.trim().to_owned()),
    })
}

/// Without what an update of a package or of the framework would change.
fn lasting(resolver: Resolver<'_, '_>, name: TypeName) -> TypeName {
    let assembly = name.assembly_simple_name().map(str::to_owned);
    let found = resolver.resolve_type_name(Home::Own, &name).ok();
    let arguments = name.arguments.into_iter().map(|it| lasting(resolver, it)).collect();
    let bare = TypeName { arguments, assembly: None, ..name };
    match resolver.resolve_type_name(Home::Own, &bare).ok() == found {
        true => bare,
        false => TypeName { assembly, ..bare },
    }
}

/// Finds the classes that the code's attributes name, and those in `mapped`.
pub(super) fn import<'a>(
    context: &mut Context<'_>,
    mapped: impl Iterator<Item = &'a str>,
) -> Result<Converters, Failure> {
    let index = Index::new(context.references);
    let mut names = Vec::new();
    for attribute in context.module.attributes_of_type(NAMESPACE, "ConverterAttribute") {
        names.extend(name_in(index.types(context.module).resolver, attribute)?);
    }
    names.extend(mapped.map(str::to_owned));
    let mut converters = Converters::default();
    for name in names {
        if !is_class(&name) || converters.contains_key(&name) {
            continue;
        }
        let converter = match find(index.types(context.module), &name) {
            Err(problem) => Err(problem.to_owned()),
            Ok(Found { class, constructor, arguments: [value, stored] }) => {
                let class_type = index.types(context.module).signature(&class);
                let mut importer = index.importer(context.module);
                let constructor = importer.method(constructor, &class)?;
                let class = importer.signature(&class_type)?;
                let (value, stored) = (importer.signature(&value)?, importer.signature(&stored)?);
                match Scalar::of(importer.resolver(), &stored)? {
                    Some(scalar) => Ok(Converter { class, constructor, value, stored, scalar }),
                    None => Err(format!(
                        "gives a {}, which fits no column. Give a number, text, a date, a Guid or bytes, without a ?",
                        context.module.describe(&stored)
                    )),
                }
            }
        };
        converters.insert(name, converter);
    }
    Ok(converters)
}

struct Found<'r> {
    class: Instance<'r>,
    constructor: Definition<'r, rows::MethodDef>,
    arguments: [Type<'r>; 2],
}

fn find<'r>(types: Types<'_, 'r>, name: &str) -> Result<Found<'r>, &'static str> {
    let named = TypeName::parse(name).ok().and_then(|it| types.named(Home::Own, &it).ok());
    let class = named.as_ref().and_then(Instance::of).ok_or(
        "is not found. Use text, value, two words such as Y/N, or a class with its namespace, and with its \
         assembly after a comma if that is another",
    )?;
    let lineage = types.lineage(&class).unwrap_or_default();
    let is_base = |it: &&Instance<'r>| {
        types.module(it.definition.home).is_type(it.definition.id, NAMESPACE, "ValueConverter`2")
    };
    let arguments =
        lineage.iter().find(is_base).and_then(|it| it.arguments.clone().try_into().ok());
    let arguments =
        arguments.ok_or("is no ValueConverter<TValue, TStored>. Derive it from that class")?;

    let Definition { home, id } = class.definition;
    let module = types.module(home);
    let is_whole = module.get(id).flags & type_def::ABSTRACT == 0
        && module.generic_params(id).count() == class.arguments.len();
    let constructor = module.default_constructor(id).filter(|&it| {
        is_whole
            && module.visibility(it).is_public()
            && (home == Home::Own || module.is_exposed(id, false))
    });
    let id = constructor.ok_or(
        "cannot be created. Give it its type arguments, and a public constructor without parameters",
    )?;
    Ok(Found { class, constructor: Definition { home, id }, arguments })
}

impl EnumWords {
    /// `None` if the type is no enum. The words are compiled in, so that obfuscation cannot change what is stored.
    pub(in crate::persistence) fn of(resolver: Resolver<'_, '_>, of: &TypeSig) -> Option<Self> {
        let TypeSig::ValueType(token) = *of else { return None };
        let Definition { home, id } = resolver.resolve_type(Home::Own, token).ok()?;
        let module = resolver.module(home);
        let word = |field| {
            let bytes = module.blob(module.row_about::<rows::Constant>(field)?.value);
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let renamed =
                module.find_attribute(field, "System.Runtime.Serialization", "EnumMemberAttribute");
            let arguments =
                renamed.and_then(|it| module.plain_arguments(it).ok()).unwrap_or_default();
            let own: rows::Field = module.get(field);
            let name = arguments.named("Value").and_then(Value::as_str);
            Some((name.unwrap_or(module.string(own.name)).to_owned(), bits))
        };
        module.is_enum(id).then(|| Self {
            is_flags: module.find_attribute(id, "System", "FlagsAttribute").is_some(),
            words: module.fields(id).filter_map(word).collect(),
        })
    }
}
