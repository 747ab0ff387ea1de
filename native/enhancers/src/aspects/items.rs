//! Aspects that the project applies, with no change to the source.

use weft_model::attribute::{Arguments, TypeName};
use weft_model::flags::type_def;
use weft_model::{AssemblyName, Definition, Diagnostic, Home, Token, Unresolved};
use weft_toolkit::pattern::Patterns;
use weft_toolkit::types::{Instance, TypeDefinition, Types};

use super::application::{Application, Outcome};
use super::aspect::{Aspects, is_aspect};
use super::codes;

/// A `WeftAspect` item.
#[derive(Debug, Clone, Default)]
pub struct Item {
    /// Such as `Shop.TimedAttribute`, perhaps followed by a comma and its assembly.
    pub type_name: String,
    /// Patterns; none stands for every method.
    pub methods: String,
}

impl Item {
    /// `TYPE` or `TYPE=PATTERNS`. Both can hold a `=` too: the type in `Name, Assembly, Version=1.0`.
    pub(super) fn parse(text: &str) -> Self {
        let ends_type = |&at: &usize| {
            let parts: Vec<_> = text[..at].split(',').collect();
            parts.len() < 3 || parts[parts.len() - 1].contains('=')
        };
        let end = text.match_indices('=').map(|(at, _)| at).find(ends_type);
        let (type_name, methods) = end.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
        Self { type_name: type_name.to_owned(), methods: methods.to_owned() }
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
        let Some(definition @ Definition { home, id }) = find(types, name) else {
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
        Ok(Some(Application {
            aspect,
            home: Home::Own,
            parent: Token::default(),
            constructor: constructor.map(|id| Definition { home, id }),
            arguments: Arguments { fixed: Vec::new(), named: Vec::new() },
            include: Patterns::new([&self.methods]),
            exclude: Patterns::new([""]),
            outcome: Outcome::default(),
        }))
    }
}

/// As in brackets, `Attribute` can be left off the name.
fn find<'r>(types: Types<'_, 'r>, text: &str) -> Option<TypeDefinition<'r>> {
    let mut name = TypeName::parse(text).ok()?;
    let mut assemblies = name
        .assembly_simple_name()
        .map_or_else(|| types.resolver.references.assembly_names(), |it| vec![it.to_owned()]);
    assemblies.sort_by_key(|it| it.starts_with("System.") || it.starts_with("Microsoft."));
    let plain = name.clone();
    name.path.last_mut()?.push_str("Attribute");
    let foreign =
        assemblies.iter().flat_map(|it| types.resolver.assembly(&AssemblyName::simple(it)));
    std::iter::once(Home::Own).chain(foreign).find_map(|home| {
        let id = [&name, &plain]
            .into_iter()
            .find_map(|name| types.module(home).find_named_type(name))?;
        Some(Definition { home, id })
    })
}
