//! The settings that an aspect's author gives all its uses.

use weft_model::attribute::{NamedArgument, Value};
use weft_model::{CustomAttributeId, Definition, Home, Resolver, Unresolved};

use crate::types::TypeDefinition;

/// What `[AspectDefaults]` says on a class and on its bases, the nearest first, each with the module that says so.
#[derive(Default)]
pub struct AspectDefaults<'r>(Vec<(Home<'r>, NamedArgument)>);

impl<'r> AspectDefaults<'r> {
    pub fn of(resolver: Resolver<'_, 'r>, class: TypeDefinition<'r>) -> Result<Self, Unresolved> {
        let mut settings = Vec::new();
        for class in resolver.ancestry(class) {
            let Definition { home, id } = class?;
            let module = resolver.module(home);
            if module.is_type(id, "Weft", "AspectAttribute") {
                break;
            } else if let Some(found) = module.find_attribute(id, "Weft", "AspectDefaultsAttribute")
            {
                let named = resolver.attribute_arguments(home, found)?.named;
                settings.extend(named.into_iter().map(|it| (home, it)));
            }
        }
        Ok(Self(settings))
    }

    pub fn get(&self, name: &str) -> Option<(Home<'r>, &NamedArgument)> {
        self.0.iter().find(|(_, it)| it.name == name).map(|(home, it)| (*home, it))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).and_then(|(_, it)| it.value.as_integer()) == Some(1)
    }

    /// Whether a use of the aspect has `Inherit`, by its own word or by default.
    pub fn hand_down(
        &self,
        resolver: Resolver<'_, 'r>,
        home: Home<'r>,
        usage: CustomAttributeId,
    ) -> Result<bool, Unresolved> {
        let mut written = None;
        if resolver.module(home).may_set(usage, "Inherit") {
            written = resolver
                .attribute_arguments(home, usage)?
                .named("Inherit")
                .and_then(Value::as_integer);
        }
        Ok(written.map_or_else(|| self.is_on("Inherit"), |it| it != 0))
    }
}
