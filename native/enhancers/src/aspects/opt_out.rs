//! What `[NoAspects]` keeps out.

use weft_model::attribute::{TypeName, Value};
use weft_model::{Diagnostic, Home, Token, Unresolved};
use weft_toolkit::types::{Names, TypeDefinition, Types};

use super::aspect::{Aspect, is_aspect};
use super::{codes, describe, location};

pub(super) const ATTRIBUTE: (&str, &str) = ("Weft", "NoAspectsAttribute");

#[derive(Default)]
pub(super) struct OptOut<'r> {
    is_total: bool,
    classes: Vec<TypeDefinition<'r>>,
}

impl<'r> OptOut<'r> {
    /// Of all these rows together.
    pub fn read(types: Types<'_, 'r>, home: Home<'r>, rows: &[Token]) -> Result<Self, Unresolved> {
        let (module, mut all) = (types.module(home), Self::default());
        let attributes =
            rows.iter().filter(|it| !it.is_null()).flat_map(|&it| module.attributes(it));
        for id in attributes
            .filter(|&it| module.is_type(module.attribute_type(it), ATTRIBUTE.0, ATTRIBUTE.1))
        {
            match types.resolver.attribute_arguments(home, id)?.fixed.first() {
                Some(Value::Vector(Some(classes))) if !classes.is_empty() => {
                    for name in classes.iter().filter_map(Value::as_str) {
                        all.classes
                            .push(types.resolver.resolve_type_name(home, &TypeName::parse(name)?)?);
                    }
                }
                _ => all.is_total = true,
            }
        }
        Ok(all)
    }

    pub fn bars(&self, aspect: &Aspect<'r>) -> bool {
        self.is_total || self.classes.iter().any(|&it| aspect.is(it))
    }

    /// Warns of each class that is no aspect. `parent` is of the edited module.
    pub fn check(&self, types: Types<'_, 'r>, parent: Token, said: &mut Vec<Diagnostic>) {
        let (module, names) = (types.resolver.own, Names { types, host: Default::default() });
        for &class in self.classes.iter().filter(|it| !is_aspect(types, it.home, it.id.token())) {
            let warning = codes::NO_EFFECT.warning(format!(
                "[NoAspects] on {} names {}, which is no aspect. Name a class that derives from Weft.AspectAttribute.",
                describe(module, parent),
                names.definition(class)
            ));
            said.push(warning.at(location(module, parent)));
        }
    }
}
