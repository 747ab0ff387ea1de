//! Decides which aspects each method gets, and in what order.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{
    CustomAttributeId, Definition, Diagnostic, Home, Location, MethodId, Module, ModuleId, Token,
    TypeDefId, Unresolved, rows,
};

use super::application::{self, Application};
use super::aspect::{Aspects, is_aspect, is_framework};
use super::inheritance::Heritage;
use super::{Item, accessors, codes};
use crate::source::{Role, Source, StateMachine};
use crate::types::Types;

pub(super) type Uses<'r> = Vec<Rc<Application<'r>>>;

pub(super) struct Target<'r> {
    pub method: MethodId,
    pub name: String,
    pub machine: Option<StateMachine>,
    /// In a closure, `this` is not the user's object.
    pub is_in_closure: bool,
    /// The outermost first.
    pub applications: Uses<'r>,
}

/// The aspects that are written in the edited module and in those that it inherits from.
pub(super) struct Written<'m, 'r> {
    pub types: Types<'m, 'r>,
    aspects: Aspects<'r>,
    by_module: FxHashMap<Home<'r>, Rc<FxHashMap<Token, Uses<'r>>>>,
    /// In a stable order.
    pub all: Uses<'r>,
    pub said: Vec<Diagnostic>,
}

impl<'m, 'r: 'm> Written<'m, 'r> {
    pub fn new(types: Types<'m, 'r>) -> Self {
        Self {
            types,
            aspects: Aspects::default(),
            by_module: FxHashMap::default(),
            all: Vec::new(),
            said: Vec::new(),
        }
    }

    /// By what they stand on. Of another module, only those with `Inherit`.
    pub fn in_module(
        &mut self,
        home: Home<'r>,
    ) -> Result<Rc<FxHashMap<Token, Uses<'r>>>, Unresolved> {
        if let Some(known) = self.by_module.get(&home) {
            return Ok(known.clone());
        }
        let (types, module) = (self.types, self.types.module(home));
        let (mut found, mut verdicts) =
            (FxHashMap::<Token, Uses<'r>>::default(), FxHashMap::default());
        for (id, row) in module.rows::<rows::CustomAttribute>() {
            if home != Home::Own && !module.blob(row.value).windows(7).any(|it| it == b"Inherit") {
                continue;
            }
            if *verdicts
                .entry(row.constructor)
                .or_insert_with(|| is_aspect(types, home, module.attribute_type(id)))
                && let Some(application) = self.read(home, id)?
            {
                found.entry(row.parent).or_default().push(application);
            }
        }
        Ok(self.by_module.entry(home).or_insert(Rc::new(found)).clone())
    }

    fn read(
        &mut self,
        home: Home<'r>,
        id: CustomAttributeId,
    ) -> Result<Option<Rc<Application<'r>>>, Unresolved> {
        let (types, module) = (self.types, self.types.module(home));
        let Some(class) =
            types.instance(&types.of(home, &module.type_of(module.attribute_type(id))?)?)
        else {
            return Ok(None);
        };
        let used_at = || location(module, module.get(id).parent).filter(|_| home == Home::Own);
        let Some(aspect) = self.aspects.get(types, &class, used_at, &mut self.said)? else {
            return Ok(None);
        };
        let application =
            Rc::new(Application::of_attribute(types, aspect, Definition { home, id })?);
        self.all.push(application.clone());
        Ok(Some(application))
    }
}

/// Whether anything but the framework is at hand for an aspect to come from.
pub(super) fn may_have_aspects(module: &Module) -> bool {
    module.ids::<rows::AssemblyRef>().any(|id| !is_framework(&module.referenced_name(id)))
        || module.find_type("Weft", "AspectAttribute").is_some()
}

pub(super) fn select<'r>(
    written: &mut Written<'_, 'r>,
    items: &[Item],
) -> Result<Vec<Target<'r>>, Unresolved> {
    let (types, module) = (written.types, written.types.resolver.own);
    // The author of an aspect should hear of a mistake before its users do.
    let aspect_classes: FxHashSet<_> = module
        .ids::<rows::TypeDef>()
        .filter(|&id| is_aspect(types, Home::Own, module.get(id).extends))
        .collect();
    for id in module.ids::<rows::TypeDef>().filter(|id| aspect_classes.contains(id)) {
        written.aspects.get(types, &types.own(id), || None, &mut written.said)?;
    }
    let mut blanket = Uses::new();
    for item in items {
        blanket.extend(item.read(types, &mut written.aspects, &mut written.said)?.map(Rc::new));
    }
    written.all.extend(blanket.iter().cloned());
    let on = written.in_module(Home::Own)?;
    let whole = [module.assembly_id().map(Token::from), Some(ModuleId::new(1).token())];
    blanket.extend(whole.iter().flatten().filter_map(|token| on.get(token)).flatten().cloned());

    let mut heritage = Heritage::new(on.values().flatten().any(|it| it.is_inherited()));
    let mut chooser = None;
    let mut targets = Vec::new();
    // The first type holds the module's global methods, and can have no nested types.
    for owner in module.ids::<rows::TypeDef>().skip(1) {
        let bequests = heritage.of(written, owner)?;
        if written.all.is_empty() {
            continue;
        }
        let chooser = chooser.get_or_insert_with(|| Chooser::new(module, &on, &blanket));
        let host_aspect =
            module.nesting(owner).filter_map(|it| it.id()).find(|id| aspect_classes.contains(id));
        for method in module.methods(owner).filter(|&it| module.has_body(it)) {
            let inherited = bequests.for_method(types, method)?;
            targets.extend(chooser.choose(method, inherited, host_aspect));
        }
    }
    written.said.extend(written.all.iter().flat_map(|it| unused_patterns(module, it)));
    Ok(targets)
}

struct Chooser<'a, 'r> {
    module: &'a Module,
    source: Source<'a>,
    on: &'a FxHashMap<Token, Uses<'r>>,
    blanket: &'a Uses<'r>,
    opted_out: FxHashSet<Token>,
    /// The property or event of each accessor, and its role there.
    accessors: FxHashMap<MethodId, (Token, u16)>,
}

impl<'a, 'r> Chooser<'a, 'r> {
    fn new(module: &'a Module, on: &'a FxHashMap<Token, Uses<'r>>, blanket: &'a Uses<'r>) -> Self {
        let opted_out = module
            .attributes_of_type("Weft", "NoAspectsAttribute")
            .into_iter()
            .map(|it| module.get(it).parent);
        Self {
            module,
            source: Source::new(module),
            on,
            blanket,
            opted_out: opted_out.collect(),
            accessors: accessors::all(module),
        }
    }

    fn choose(
        &self,
        method: MethodId,
        inherited: Uses<'r>,
        host_aspect: Option<TypeDefId>,
    ) -> Option<Target<'r>> {
        let (module, owner) = (self.module, self.module.declaring_type(method));
        let (association, role) = self.accessors.get(&method).copied().unwrap_or_default();
        let takes_outer = self.source.role(method) == Role::Member && host_aspect.is_none();
        let outer = [association].into_iter().chain(module.nesting(owner)).filter(|_| takes_outer);

        // From the inside out, until something opts out.
        let (mut levels, mut is_open) = (Vec::new(), takes_outer);
        for scope in [method.token()].into_iter().chain(outer) {
            levels.extend(self.on.get(&scope));
            if self.opted_out.contains(&scope) {
                is_open = false;
                break;
            }
        }
        let mut nearest = Uses::new();
        for application in inherited.into_iter().filter(|_| is_open) {
            let mut nearer = levels.iter().copied().flatten().chain(&nearest);
            if !nearer.any(|it| {
                it.aspect.class == application.aspect.class
                    && (it.home, it.parent) != (application.home, application.parent)
            }) {
                nearest.push(application);
            }
        }
        levels.push(&nearest);
        let assembly_opts_out =
            module.assembly_id().is_some_and(|id| self.opted_out.contains(&id.token()));
        levels.extend((is_open && !assembly_opts_out).then_some(self.blanket));
        if levels.iter().all(|level| level.is_empty()) {
            return None;
        }

        let (name, traits) = (self.source.name(method), application::traits(module, method, role));
        let host_aspect = host_aspect.map(|id| Definition { home: Home::Own, id });
        let advises_itself = |it: &Application<'r>| {
            it.aspect.lineage.iter().any(|class| Some(class.definition) == host_aspect)
        };
        let mut applications: Uses<'r> = levels
            .into_iter()
            .rev()
            .flatten()
            .filter(|it| it.selects(&name, traits) && !advises_itself(it))
            .cloned()
            .collect();
        applications.sort_by_key(|it| it.order());
        (!applications.is_empty()).then(|| Target {
            method,
            name: name.to_string(),
            machine: self.source.state_machine(method),
            is_in_closure: self.source.nested_in_generated(owner),
            applications,
        })
    }
}

/// An inherited aspect's patterns may be meant for other assemblies.
fn unused_patterns<'a>(
    module: &'a Module,
    application: &'a Application<'_>,
) -> impl Iterator<Item = Diagnostic> {
    let unmatched = application.include.unmatched().chain(application.exclude.unmatched());
    unmatched.filter(|_| !application.is_inherited()).map(move |pattern| {
        let warning = codes::UNUSED_PATTERN.warning(format!(
            "The pattern '{pattern}' of [{}] matches no method. A pattern is a whole name, such as \
             'Shop.Cart.Add', with * for any run of characters, such as 'Shop.*'.",
            application.aspect.name
        ));
        warning.at(location(module, application.parent))
    })
}

/// The line of what an attribute stands on.
pub(super) fn location(module: &Module, parent: Token) -> Option<Location> {
    let method = parent.id().or_else(|| module.accessors(parent).next().map(|(_, it)| it));
    method.and_then(|it| module.method_location(it)).or_else(|| module.type_location(parent.id()?))
}
