//! Finds the aspects that are written, and the methods that get any.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{
    AssemblyName, CustomAttributeId, Definition, Diagnostic, Home, MethodId, Module, ModuleId,
    Token, TypeDefId, Unresolved, rows,
};
use weft_toolkit::source::{AspectDefaults, StateMachine};
use weft_toolkit::types::{Instance, Types};

use super::application::Application;
use super::aspect::{Aspects, is_aspect, try_is_aspect};
use super::choose::Chooser;
use super::idle::{self, Idle};
use super::inheritance::Inheritance;
use super::member::Members;
use super::supplied::{Relay, Supplied};
use super::values::{AdvisedField, ValueUse};
use super::{Item, codes, describe, location, records, stray};

const RUNTIME: &str = "Weft.Runtime";

pub(super) type Uses<'r> = Vec<Rc<Application<'r>>>;

pub(super) struct Target<'r> {
    pub method: MethodId,
    pub name: String,
    pub machine: Option<StateMachine>,
    /// In a closure, `this` is not the user's object.
    pub is_in_closure: bool,
    /// The outermost first.
    pub applications: Uses<'r>,
    pub values: Vec<ValueUse<'r>>,
    pub members: Rc<Members<'r>>,
    /// The property or the event of an accessor, and its semantics there.
    pub association: Token,
    pub role: u16,
}

impl Target<'_> {
    /// A method that Weft adds, so far without aspects.
    pub fn added(method: MethodId, name: String) -> Self {
        Self {
            method,
            name,
            machine: None,
            is_in_closure: false,
            applications: Vec::new(),
            values: Vec::new(),
            members: Rc::default(),
            association: Token::NULL,
            role: 0,
        }
    }

    /// The property or the event of an accessor, and any other method itself.
    pub fn member(&self) -> Token {
        if self.association.is_null() { self.method.token() } else { self.association }
    }

    /// That of the [member](Self::member), without its type or an interface.
    pub fn plain_name(&self) -> &str {
        let constructor = [".ctor", ".cctor"]
            .into_iter()
            .find(|it| self.name.strip_suffix(it).is_some_and(|it| it.ends_with('.')));
        let name = constructor.or(self.name.rsplit('.').next()).unwrap_or_default();
        name.split_once('_').filter(|_| self.role != 0).map_or(name, |(_, name)| name)
    }
}

#[derive(Default)]
pub(super) struct Selection<'r> {
    pub targets: Vec<Target<'r>>,
    /// Each with its aspects, but as yet without a method.
    pub relays: Vec<(Relay<'r>, Target<'r>)>,
    pub fields: Vec<AdvisedField<'r>>,
    pub aspect_classes: FxHashSet<TypeDefId>,
    pub idle: Vec<Idle<'r>>,
}

/// The aspects that are written in the edited module and in those that it inherits from.
pub(super) struct Written<'m, 'r> {
    pub types: Types<'m, 'r>,
    aspects: Aspects<'r>,
    by_module: FxHashMap<Home<'r>, Rc<FxHashMap<Token, Uses<'r>>>>,
    /// In a stable order.
    pub all: Uses<'r>,
    pub said: Vec<Diagnostic>,
    /// Why attributes could not be told from aspects.
    missing: FxHashSet<String>,
}

impl<'m, 'r: 'm> Written<'m, 'r> {
    pub fn new(types: Types<'m, 'r>) -> Self {
        Self {
            types,
            aspects: Aspects::default(),
            by_module: FxHashMap::default(),
            all: Vec::new(),
            said: Vec::new(),
            missing: FxHashSet::default(),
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
        let module = self.types.module(home);
        let (mut found, mut verdicts) =
            (FxHashMap::<Token, Uses<'r>>::default(), FxHashMap::default());
        for (id, row) in module.rows::<rows::CustomAttribute>() {
            let defaults = match verdicts.entry(row.constructor) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.defaults_if_aspect(home, id)?),
            };
            if let Some(defaults) = defaults
                && (home == Home::Own || defaults.hand_down(self.types.resolver, home, id)?)
                && let Some(application) = self.read(home, id)?
            {
                found.entry(row.parent).or_default().push(application);
            }
        }
        Ok(self.by_module.entry(home).or_insert(Rc::new(found)).clone())
    }

    fn defaults_if_aspect(
        &mut self,
        home: Home<'r>,
        id: CustomAttributeId,
    ) -> Result<Option<AspectDefaults<'r>>, Unresolved> {
        let types = self.types;
        let read = || {
            AspectDefaults::of(
                types.resolver,
                types.definition(home, types.module(home).attribute_type(id))?,
            )
        };
        self.is_aspect(home, id).then(read).transpose()
    }

    fn is_aspect(&mut self, home: Home<'r>, id: CustomAttributeId) -> bool {
        let (types, module) = (self.types, self.types.module(home));
        let class = module.attribute_type(id);
        let cause = match try_is_aspect(types, home, class) {
            Ok(verdict) => return verdict,
            Err(cause) => cause.to_string(),
        };
        // Without Weft.Runtime at hand, nothing suggests that there are aspects.
        let has_runtime = || {
            module.find_assembly_ref(RUNTIME).is_some()
                || types.resolver.assembly(&AssemblyName::simple(RUNTIME)).is_ok()
        };
        if home == Home::Own && self.missing.insert(cause.clone()) && has_runtime() {
            let parent = module.get(id).parent;
            let warning = codes::MAY_BE_ASPECT.warning(format!(
                "If the attribute {} on {} is an aspect, it is not applied, because {cause}. Add the reference to \
                 the project, or on the command line with -r.",
                module.type_name(module.generic_definition(class)),
                describe(module, parent)
            ));
            self.said.push(warning.at(location(module, parent)));
        }
        false
    }

    fn read(
        &mut self,
        home: Home<'r>,
        id: CustomAttributeId,
    ) -> Result<Option<Rc<Application<'r>>>, Unresolved> {
        let (types, module) = (self.types, self.types.module(home));
        let Some(class) =
            Instance::of(&types.of(home, &module.type_of(module.attribute_type(id))?)?)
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
    module.ids::<rows::AssemblyRef>().any(|id| !module.referenced_name(id).is_framework())
        || module.find_type("Weft", "AspectAttribute").is_some()
}

pub(super) fn select<'r>(
    written: &mut Written<'_, 'r>,
    items: &[Item],
) -> Result<Selection<'r>, Unresolved> {
    let (types, module) = (written.types, written.types.resolver.own);
    // The author of an aspect should hear of a mistake before its users do.
    let aspect_classes: FxHashSet<_> = module
        .ids::<rows::TypeDef>()
        .filter(|&id| is_aspect(types, Home::Own, module.get(id).extends))
        .collect();
    for id in module.ids::<rows::TypeDef>().filter(|id| aspect_classes.contains(id)) {
        written.aspects.get(types, &types.own(id), || None, &mut written.said)?;
    }
    written.said.extend(stray::find(types, &aspect_classes, &written.aspects));
    let mut blanket = Uses::new();
    for item in items {
        blanket.extend(item.read(types, &mut written.aspects, &mut written.said)?.map(Rc::new));
    }
    written.all.extend(blanket.iter().cloned());
    let on = written.in_module(Home::Own)?;
    let whole = [module.assembly_id().map(Token::from), Some(ModuleId::new(1).token())];
    blanket.extend(whole.iter().flatten().filter_map(|token| on.get(token)).flatten().cloned());

    let mut inheritance = Inheritance::new(on.values().flatten().any(|it| it.is_inherited()));
    let mut chooser = None;
    let (mut selection, mut supplied) = (Selection::default(), Supplied::default());
    // The first type holds the module's global methods, and can have no nested types.
    let owners = module.ids::<rows::TypeDef>().skip(1);
    // All hierarchies come first, so that one past the limits is refused before the work on its methods.
    let heirs = owners.map(|owner| Ok((owner, inheritance.heir(written, owner)?)));
    for (owner, heir) in heirs.collect::<Result<Vec<_>, Unresolved>>()? {
        if written.all.is_empty() {
            break;
        }
        let chooser = match &mut chooser {
            Some(chooser) => chooser,
            none => none.insert(Chooser::new(types, &on, &blanket)?),
        };
        let host_aspect =
            module.nesting(owner).filter_map(|it| it.id()).find(|id| aspect_classes.contains(id));
        let members = Rc::default();
        chooser.enter(owner, host_aspect);
        let of_methods = heir.as_ref().map(|it| inheritance.of_methods(written, it));
        let of_methods = of_methods.transpose()?.unwrap_or_default();
        for method in module.methods(owner) {
            if module.has_body(method) {
                let inherited = of_methods.get(&method).map_or(&[][..], |it| it);
                selection.targets.extend(chooser.choose(method, inherited, &members)?);
            } else {
                chooser.skip_extern(method);
            }
        }
        let of_bases = heir.as_ref().map_or(&[][..], |it| &it.for_every_member);
        chooser.choose_fields(of_bases, &of_methods, &members, &mut selection.fields)?;
        if let Some(heir) = &heir {
            supplied.examine(written, &mut inheritance, &heir.class)?;
        }
    }
    let Some(mut chooser) = chooser else { return Ok(selection) };
    for relay in supplied.relays {
        selection.relays.extend(chooser.choose_for_relay(&relay)?.map(|target| (relay, target)));
    }
    written.said.append(&mut chooser.said);
    written.said.append(&mut supplied.said);
    written.said.extend(idle::bypassed_setters(module, &selection.targets));
    for target in &selection.targets {
        records::warn_of_inherited_setters(types, target, &mut written.said)?;
    }
    for application in written.all.clone().iter().filter(|it| it.home == Home::Own) {
        let missed = idle::missed_base_interface(written, application)?;
        written.said.extend(missed);
        selection.idle.push(Idle::new(module, &chooser, application, &mut written.said));
    }
    Ok(Selection { aspect_classes, ..selection })
}
