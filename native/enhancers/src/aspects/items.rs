//! Aspects that the project applies, with no change to the source.

use weft_model::attribute::{Arguments, TypeName};
use weft_model::flags::type_def;
use weft_model::{AssemblyName, Definition, Diagnostic, Home, Token, Unresolved};
use weft_toolkit::choose;
use weft_toolkit::pattern::Patterns;
use weft_toolkit::types::{Instance, Type, TypeDefinition, Types};

use super::application::Application;
use super::aspect::{Aspects, is_aspect};
use super::{codes, filters, traits};

/// A `WeftAspect` item.
#[derive(Debug, Clone, Default)]
pub struct Item {
    /// Such as `Shop.TimedAttribute`, perhaps followed by a comma and its assembly.
    pub type_name: String,
    /// Patterns, and filters such as `DerivedFrom=Shop.IService`, with `;` between. None stands for everything.
    pub targets: String,
}

impl Item {
    /// `TYPE` or `TYPE=TARGETS`. Both can hold a `=` too: the type in `Name, Assembly, Version=1.0`.
    pub(super) fn parse(text: &str) -> Self {
        let ends_type = |&at: &usize| {
            let parts: Vec<_> = text[..at].split(',').collect();
            parts.len() < 3 || parts[parts.len() - 1].contains('=')
        };
        let end = text.match_indices('=').map(|(at, _)| at).find(ends_type);
        let (type_name, targets) = end.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
        Self { type_name: type_name.to_owned(), targets: targets.to_owned() }
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &str> {
        self.targets.split(';').filter(|part| as_filter(part).is_none())
    }

    pub(super) fn read<'r>(
        &self,
        types: Types<'_, 'r>,
        aspects: &mut Aspects<'r>,
        said: &mut Vec<Diagnostic>,
    ) -> Result<Option<Application<'r>>, Unresolved> {
        let name = self.type_name.trim();
        let mut refuse = |problem: &str| {
            said.push(codes::UNKNOWN_ASPECT.error(format!(
                "The WeftAspect item '{name}' {problem}. Give the full name of a class that derives from \
                 Weft.AspectAttribute, such as 'Shop.TimedAttribute', in this project or in one of its references."
            )));
            Ok(None)
        };
        let found = TypeName::parse(name).ok().and_then(|it| find(types, &it, &ATTRIBUTE_SUFFIXES));
        let Some(definition @ Definition { home, id }) = found else {
            return refuse("names no type");
        };
        let module = types.module(home);
        if !is_aspect(types, home, id.token()) {
            return refuse("is not an aspect");
        }
        if module.get(id).flags & type_def::ABSTRACT != 0
            || module.generic_params(id).next().is_some()
        {
            return refuse("is abstract or generic");
        }
        let class = Instance { definition, arguments: Vec::new() };
        let Some(aspect) = aspects.get(types, &class, || None, said)? else { return Ok(None) };
        let constructor =
            module.default_constructor(id).filter(|&it| module.visibility(it).is_public());
        let constructor = constructor.map(|id| Definition { home, id });
        let mut application = Application::new(
            types,
            aspect,
            (Home::Own, Token::NULL),
            constructor,
            Arguments::default(),
        )?;
        Ok(self
            .narrow(types, &mut application)
            .map_err(|error| said.push(error))
            .ok()
            .map(|()| application))
    }

    fn narrow<'r>(
        &self,
        types: Types<'_, 'r>,
        application: &mut Application<'r>,
    ) -> Result<(), Diagnostic> {
        let item = format!("The WeftAspect item '{}'", self.type_name.trim());
        let patterns = Patterns::new(self.patterns());
        if !patterns.is_empty() {
            (application.include, application.has_own_patterns[0]) = (patterns, true);
        }
        for (name, value) in self.targets.split(';').filter_map(as_filter) {
            if name.eq_ignore_ascii_case("Members") {
                let words = value.split([',', '|', ' ']).filter(|it| !it.is_empty());
                let words = words.map(|it| it.strip_prefix("Members.").unwrap_or(it));
                let mut flags = words
                    .map(|it| choose("value of a WeftAspect item's Members", it, &traits::NAMES));
                application.members = flags
                    .try_fold(0, |all, flag| flag.map(|it| all | it))
                    .map_err(|error| Diagnostic { code: codes::UNKNOWN_ASPECT, ..error })?;
                continue;
            }
            let mut known = filters::NAMES.into_iter().zip(application.filters.all_mut());
            let Some((name, filter)) = known.find(|(it, _)| it.eq_ignore_ascii_case(name)) else {
                return Err(codes::UNKNOWN_ASPECT.error(format!(
                    "{item} has no filter '{name}'. Use one of: Members, {}.",
                    filters::NAMES.join(", ")
                )));
            };
            *filter = Some(find_filter(types, name, value).ok_or_else(|| {
                codes::UNKNOWN_ASPECT.error(format!(
                    "{item} has {name}='{value}', which names no type. Give a full name, such as 'Shop.IService' or \
                     'Shop.IHandler`1', in this project or in one of its references."
                ))
            })?);
        }
        Ok(())
    }
}

/// A method's name can hold a `=` too, but its pattern has a dot or a `*` before that.
fn as_filter(part: &str) -> Option<(&str, &str)> {
    let (name, value) = part.split_once('=').filter(|(name, _)| !name.contains(['.', '*']))?;
    Some((name.trim(), value.trim()))
}

fn find_filter<'r>(types: Types<'_, 'r>, filter: &str, text: &str) -> Option<Type<'r>> {
    let suffixes: &[_] = if filter == filters::NAMES[0] { &ATTRIBUTE_SUFFIXES } else { &[""] };
    find_type(types, &TypeName::parse(text).ok()?, suffixes)
}

fn find_type<'r>(types: Types<'_, 'r>, name: &TypeName, suffixes: &[&str]) -> Option<Type<'r>> {
    let arguments =
        name.arguments.iter().map(|it| find_type(types, it, &[""])).collect::<Option<_>>()?;
    let instance = Instance { definition: find(types, name, suffixes)?, arguments };
    Some(name.with_suffixes(types.signature(&instance)))
}

/// As in brackets, `Attribute` can be left off the name.
const ATTRIBUTE_SUFFIXES: [&str; 2] = ["Attribute", ""];

fn find<'r>(
    types: Types<'_, 'r>,
    name: &TypeName,
    suffixes: &[&str],
) -> Option<TypeDefinition<'r>> {
    let mut assemblies = name
        .assembly_simple_name()
        .map_or_else(|| types.resolver.references.assembly_names(), |it| vec![it.to_owned()]);
    assemblies.sort_by_key(|it| it.starts_with("System.") || it.starts_with("Microsoft."));
    let spell = |suffix: &&str| {
        let mut name = name.clone();
        name.path.last_mut().into_iter().for_each(|it| it.push_str(suffix));
        name
    };
    let spellings: Vec<_> = suffixes.iter().map(spell).collect();
    let foreign =
        assemblies.iter().flat_map(|it| types.resolver.assembly(&AssemblyName::simple(it)));
    std::iter::once(Home::Own).chain(foreign).find_map(|home| {
        let module = types.module(home);
        let mut found = spellings.iter().filter_map(|name| module.find_named_type(name));
        Some(Definition { home, id: found.next()? })
    })
}
