//! Finds the classes that are aspects, and reads their advice.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use weft_model::flags::type_def;
use weft_model::{Definition, Diagnostic, Home, Location, MethodId, Token, Unresolved};
use weft_toolkit::source::AspectDefaults;
use weft_toolkit::types::{Instance, Names, Reach, Type, TypeDefinition, Types};

use super::advice::{Advice, Binding, Kind};
use super::{codes, mistakes};

pub(super) const BASE: (&str, &str) = ("Weft", "AspectAttribute");

pub(super) struct Aspect<'r> {
    pub class: Instance<'r>,
    /// As it is written in brackets.
    pub name: String,
    /// The class and its bases.
    pub lineage: Arc<[Instance<'r>]>,
    /// A base's advice comes first.
    pub advice: Vec<Advice<'r>>,
    /// Weft.Runtime.
    pub runtime: Home<'r>,
    /// Its advice takes nothing whose type depends on the advised method, so one plan fits all plain methods.
    pub is_uniform: bool,
    /// Whether it has advice that is about calls, and advice that is about values.
    pub advises_calls: bool,
    pub advises_values: bool,
    pub defaults: AspectDefaults<'r>,
    pub is_nearest_only: bool,
}

impl<'r> Aspect<'r> {
    pub fn has(&self, kind: Kind) -> bool {
        self.advice.iter().any(|it| it.kind == kind)
    }

    /// Whether it is that class, or derives from it.
    pub fn is(&self, class: TypeDefinition<'r>) -> bool {
        self.lineage.iter().any(|it| it.definition == class)
    }

    pub fn state(&self) -> Option<&Type<'r>> {
        self.advice.iter().find_map(|advice| advice.input(&Binding::State)).map(|input| &input.of)
    }
}

/// A class whose bases cannot be found is taken for no aspect.
pub(super) fn is_aspect<'r>(types: Types<'_, 'r>, home: Home<'r>, class: Token) -> bool {
    try_is_aspect(types, home, class).unwrap_or(false)
}

/// Whether an aspect stands on the method itself, which is the only way to advise one of an aspect's class.
pub(super) fn has_aspect(types: Types<'_, '_>, method: MethodId) -> bool {
    let module = types.resolver.own;
    module.attributes(method).any(|it| is_aspect(types, Home::Own, module.attribute_type(it)))
}

pub(super) fn try_is_aspect<'r>(
    types: Types<'_, 'r>,
    home: Home<'r>,
    class: Token,
) -> Result<bool, Unresolved> {
    if class.is_null() || types.module(home).is_framework_type(class) {
        return Ok(false);
    } else if types.module(home).is_type(class, BASE.0, BASE.1) {
        return Ok(true);
    }
    let class = types.definition(home, class)?;
    if types.derives_from(class, Reach::OutsideFramework, BASE)? {
        return Ok(true);
    }
    let ancestors = types.ancestors(class, Reach::OutsideFramework)?;
    ancestors.gap.clone().filter(|_| !ancestors.has_all_bases).map_or(Ok(false), Err)
}

/// Each aspect is read, and its mistakes are reported, once.
#[derive(Default)]
pub(super) struct Aspects<'r>(FxHashMap<Instance<'r>, Option<Rc<Aspect<'r>>>>);

impl<'r> Aspects<'r> {
    pub fn known(&self, class: &Instance<'r>) -> Option<&Aspect<'r>> {
        self.0.get(class)?.as_deref()
    }

    /// `None` for an aspect with mistakes. `used_at` is where to report those of another assembly.
    pub fn get(
        &mut self,
        types: Types<'_, 'r>,
        class: &Instance<'r>,
        used_at: impl FnOnce() -> Option<Location>,
        said: &mut Vec<Diagnostic>,
    ) -> Result<Option<Rc<Aspect<'r>>>, Unresolved> {
        if let Some(known) = self.0.get(class) {
            return Ok(known.clone());
        }
        let mut errors = Vec::new();
        let aspect = Some(Rc::new(read(types, class, &mut errors)?)).filter(|_| errors.is_empty());
        let fallback = aspect.is_none().then(used_at).flatten();
        for mut error in errors {
            error.location = error.location.or_else(|| fallback.clone());
            // A base's mistake shows again in each derived aspect.
            if !said.contains(&error) {
                said.push(error);
            }
        }
        self.0.insert(class.clone(), aspect.clone());
        Ok(aspect)
    }
}

fn read<'r>(
    types: Types<'_, 'r>,
    class: &Instance<'r>,
    errors: &mut Vec<Diagnostic>,
) -> Result<Aspect<'r>, Unresolved> {
    let names = Names { types, host: Default::default() };
    let (mut advice, mut runtime) = (Vec::<Advice<'r>>::new(), Home::Own);
    let lineage = types.lineage(class)?;
    for owner in lineage.iter().rev() {
        let Definition { home, id } = owner.definition;
        let module = types.module(home);
        if module.is_type(id, BASE.0, BASE.1) {
            runtime = home;
        }
        for method in module.methods(id) {
            errors.extend(
                mistakes::setting_in_constructor(module, method).filter(|_| home == Home::Own),
            );
            for kind in Kind::all_of(module, method.token()) {
                let new = Advice::read(types, owner, Definition { home, id: method }, kind)?;
                // An override or a hiding method takes the place of the base's advice.
                advice.retain(|old| {
                    (old.kind, &old.name, &old.signature) != (kind, &new.name, &new.signature)
                });
                let mistake =
                    mistakes::find(types, &names.definition(owner.definition), &new, &advice);
                errors.extend(mistake.map(|it| {
                    it.at((home == Home::Own).then(|| module.method_location(method)).flatten())
                }));
                advice.push(new);
            }
        }
    }

    let (Definition { home, id }, full_name) =
        (class.definition, names.definition(class.definition));
    let module = types.module(home);
    if advice.is_empty() && module.get(id).flags & type_def::ABSTRACT == 0 {
        let error = codes::NO_ADVICE.error(format!(
            "The aspect {full_name} has no advice, so it would do nothing. Give it a method such as: \
             [OnEntry] public static void Enter([MethodName] string name)"
        ));
        errors.push(error.at((home == Home::Own).then(|| module.type_location(id)).flatten()));
    }
    let name = full_name.rsplit('.').next().unwrap_or_default();
    let name = name.strip_suffix("Attribute").unwrap_or(name).to_owned();
    let is_uniform = advice.iter().all(Advice::is_uniform);
    let defaults = AspectDefaults::of(types.resolver, class.definition)?;
    Ok(Aspect {
        class: class.clone(),
        name,
        lineage,
        runtime,
        is_uniform,
        advises_calls: advice
            .iter()
            .any(|it| !it.kind.is_about_values() && it.kind != Kind::OnRaise),
        advises_values: advice.iter().any(|it| it.kind.is_about_values()),
        advice,
        is_nearest_only: defaults.is_on("NearestOnly"),
        defaults,
    })
}
