//! Finds the classes that are aspects, and reads their advice.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use weft_model::flags::type_def;
use weft_model::signature::TypeSig;
use weft_model::{
    AssemblyName, Definition, Diagnostic, Home, Location, Module, Token, Unresolved, limits,
};

use super::advice::{Advice, Binding, Kind};
use super::{codes, mistakes};
use crate::types::{Instance, Names, Types};

const BASE: (&str, &str) = ("Weft", "AspectAttribute");

/// The keys of .NET's own assemblies.
const FRAMEWORK_TOKENS: [u64; 6] = [
    0xb03f_5f7f_11d5_0a3a,
    0xb77a_5c56_1934_e089,
    0xcc7b_13ff_cd2d_dd51,
    0x7cec_85d7_bea7_798e,
    0xadb9_7938_29dd_ae60,
    0x31bf_3856_ad36_4e35,
];

pub(super) struct Aspect<'r> {
    pub class: Instance<'r>,
    /// As it is written in brackets.
    pub name: String,
    /// The class and its bases.
    pub lineage: Vec<Instance<'r>>,
    /// A base's advice comes first.
    pub advice: Vec<Advice<'r>>,
    /// Weft.Runtime.
    pub runtime: Home<'r>,
}

impl Aspect<'_> {
    pub fn state(&self) -> Option<&TypeSig> {
        self.advice.iter().find_map(|advice| advice.input(&Binding::State)).map(|input| &input.of)
    }
}

/// .NET itself has no aspects, which spares loading most references.
pub(super) fn is_framework(name: &AssemblyName<'_>) -> bool {
    let family = name.name.split('.').next().unwrap_or_default();
    ["System", "Microsoft", "mscorlib", "netstandard", "FSharp"].contains(&family)
        && name.token().is_some_and(|token| FRAMEWORK_TOKENS.contains(&u64::from_be_bytes(token)))
}

pub(super) fn is_framework_type(module: &Module, of: Token) -> bool {
    let outermost = module.nesting(module.generic_definition(of)).last();
    let scope = outermost
        .and_then(|it| it.id())
        .and_then(|id: weft_model::TypeRefId| module.get(id).scope.id());
    scope.is_some_and(|scope| is_framework(&module.referenced_name(scope)))
}

/// A class whose bases cannot be found is taken for no aspect.
pub(super) fn is_aspect<'r>(types: Types<'_, 'r>, home: Home<'r>, class: Token) -> bool {
    try_is_aspect(types, home, class).unwrap_or(false)
}

pub(super) fn try_is_aspect<'r>(
    types: Types<'_, 'r>,
    mut home: Home<'r>,
    mut class: Token,
) -> Result<bool, Unresolved> {
    for _ in 0..limits::TYPE_NESTING {
        let module = types.module(home);
        if class.is_null() || is_framework_type(module, class) {
            break;
        }
        if module.is_type(class, BASE.0, BASE.1) {
            return Ok(true);
        }
        let found = types.resolver.resolve_type(home, class)?;
        (home, class) = (found.home, types.module(found.home).get(found.id).extends);
    }
    Ok(false)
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
    Ok(Aspect { class: class.clone(), name, lineage, advice, runtime })
}
