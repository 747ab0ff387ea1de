//! The attributes of the namespace `PropertyChanged`, read in one pass.

use rustc_hash::FxHashMap;
use weft_model::attribute::Value;
use weft_model::{CustomAttributeId, Module, Token, Unresolved, rows};

pub(super) const NAMESPACE: &str = "PropertyChanged";
pub(super) const ADD_INTERFACE: &str = "AddINotifyPropertyChangedInterfaceAttribute";

/// What the attributes on one class or member say.
#[derive(Default)]
pub(super) struct Mark {
    pub adds_interface: bool,
    pub does_not_notify: bool,
    pub does_not_check: bool,
    pub does_not_set_changed: bool,
    pub suppresses_warnings: bool,
    pub also_notifies: Vec<String>,
    pub depends_on: Vec<String>,
    /// An empty name stands for no method.
    pub hooks: Vec<String>,
}

#[derive(Default)]
pub(super) struct Marks {
    by_parent: FxHashMap<Token, Mark>,
    blank: Mark,
    pub filters: Vec<String>,
}

impl Marks {
    pub fn read(module: &Module) -> Result<Self, Unresolved> {
        let (mut marks, mut names) = (Self::default(), FxHashMap::default());
        for attribute in module.ids() {
            let row: rows::CustomAttribute = module.get(attribute);
            let name = *names.entry(row.constructor).or_insert_with(|| {
                let (namespace, name) = module.type_name_parts(module.attribute_type(attribute))?;
                module.string_is(namespace, NAMESPACE).then(|| module.string(name))
            });
            let Some(name) = name else { continue };
            let mark = marks.by_parent.entry(row.parent).or_default();
            match name {
                ADD_INTERFACE => mark.adds_interface = true,
                "DoNotNotifyAttribute" => mark.does_not_notify = true,
                "DoNotCheckEqualityAttribute" => mark.does_not_check = true,
                "DoNotSetChangedAttribute" => mark.does_not_set_changed = true,
                "SuppressPropertyChangedWarningsAttribute" => mark.suppresses_warnings = true,
                "AlsoNotifyForAttribute" => mark.also_notifies.extend(texts(module, attribute)?),
                "DependsOnAttribute" => mark.depends_on.extend(texts(module, attribute)?),
                "OnChangedMethodAttribute" => mark.hooks.extend(texts(module, attribute)?),
                "FilterTypeAttribute" => marks.filters.extend(texts(module, attribute)?),
                _ => {}
            }
        }
        Ok(marks)
    }

    pub fn on(&self, parent: impl Into<Token>) -> &Mark {
        self.by_parent.get(&parent.into()).unwrap_or(&self.blank)
    }
}

impl Mark {
    /// The name of an attribute here that asks for an event or a call.
    pub fn request(&self) -> Option<&'static str> {
        let lists = [
            (&self.also_notifies, "AlsoNotifyFor"),
            (&self.depends_on, "DependsOn"),
            (&self.hooks, "OnChangedMethod"),
        ];
        let is_given = |names: &[String]| names.iter().any(|name| !name.is_empty());
        lists.into_iter().find(|(names, _)| is_given(names)).map(|(_, attribute)| attribute)
    }
}

/// The arguments, with those of a `params` array. A null is empty.
fn texts(module: &Module, attribute: CustomAttributeId) -> Result<Vec<String>, Unresolved> {
    let arguments = module.plain_arguments(attribute)?;
    let values = arguments.fixed.iter().flat_map(|value| match value {
        Value::Vector(items) => items.as_deref().unwrap_or_default(),
        single => std::slice::from_ref(single),
    });
    Ok(values.map(|it| it.as_str().unwrap_or_default().to_owned()).collect())
}
