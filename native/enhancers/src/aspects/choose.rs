//! Which of the aspects around a method it gets, and in what order.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{access, method};
use weft_model::{Definition, Diagnostic, Home, MethodId, Module, Token, TypeDefId};
use weft_toolkit::source::{MethodName, Role, Source, mixin_behind};
use weft_toolkit::types::Types;

use super::application::{self, Application, Progress};
use super::member::Members;
use super::supplied::{self, Relay};
use super::targets::{Target, Uses};
use super::{accessors, codes, describe, location};

pub(super) struct Chooser<'a, 'r> {
    types: Types<'a, 'r>,
    module: &'a Module,
    pub source: Source<'a>,
    on: &'a FxHashMap<Token, Uses<'r>>,
    blanket: &'a Uses<'r>,
    opted_out: FxHashSet<Token>,
    /// The property or event of each accessor, and its role there.
    accessors: FxHashMap<MethodId, (Token, u16)>,
    /// The type of the last method, and those around it.
    nesting: Vec<Token>,
    pub said: Vec<Diagnostic>,
    /// The pairs that `said` is about: an inherited use, and the one that replaces it.
    replaced: FxHashSet<[*const Application<'r>; 2]>,
}

impl<'a, 'r: 'a> Chooser<'a, 'r> {
    pub fn new(
        types: Types<'a, 'r>,
        on: &'a FxHashMap<Token, Uses<'r>>,
        blanket: &'a Uses<'r>,
    ) -> Self {
        let module = types.resolver.own;
        let opted_out = module
            .attributes_of_type("Weft", "NoAspectsAttribute")
            .into_iter()
            .map(|it| module.get(it).parent);
        Self {
            types,
            module,
            source: Source::new(module),
            on,
            blanket,
            opted_out: opted_out.collect(),
            accessors: accessors::all(module),
            nesting: Vec::new(),
            said: Vec::new(),
            replaced: FxHashSet::default(),
        }
    }

    pub fn choose(
        &mut self,
        method: MethodId,
        mut inherited: Uses<'r>,
        host_aspect: Option<TypeDefId>,
        members: &Rc<Members<'r>>,
    ) -> Option<Target<'r>> {
        let (module, owner) = (self.module, self.module.declaring_type(method));
        let (association, role) = self.accessors.get(&method).copied().unwrap_or_default();
        let plain_name = self.source.plain_member(method);
        let is_plain = plain_name.is_some();
        let kind = if is_plain { Role::Member } else { self.source.role(method) };
        let takes_outer = kind == Role::Member && host_aspect.is_none();
        if self.nesting.first() != Some(&owner.token()) {
            self.nesting = module.nesting(owner).collect();
        }
        let outer =
            [association].into_iter().chain(self.nesting.iter().copied()).filter(|_| takes_outer);

        // From the inside out, until something opts out.
        let (mut levels, mut is_open) = (Vec::new(), true);
        for scope in [method.token()].into_iter().chain(outer) {
            levels.extend(self.on.get(&scope));
            if self.opted_out.contains(&scope) {
                is_open = false;
                break;
            }
        }
        inherited.iter().for_each(|it| it.outcome.has_heirs.set(true));
        // The members of an F# object expression override and implement like any others.
        let is_of_object_expression = matches!(kind, Role::Lambda | Role::LocalFunction)
            && module.get(method).flags & method::VIRTUAL != 0;
        if !is_open || !takes_outer && !is_of_object_expression {
            inherited.iter().for_each(|it| it.note(Progress::Settled));
            inherited.clear();
        }
        if !inherited.is_empty() && self.forwards_to_advised_mixin(method) {
            inherited.retain(|it| !it.is_of_interface(self.types) || it.has_patterns());
        }
        let assembly_opts_out =
            module.assembly_id().is_some_and(|id| self.opted_out.contains(&id.token()));
        let blanket =
            if is_open && takes_outer && !assembly_opts_out { &self.blanket[..] } else { &[] };
        if levels.is_empty() && inherited.is_empty() && blanket.is_empty() {
            return None;
        }

        let name = plain_name.unwrap_or_else(|| self.source.name(method));
        let traits = application::traits(module, method, role);
        let host_aspect = host_aspect.map(|id| Definition { home: Home::Own, id });
        let selects = |it: &&Rc<Application<'r>>| {
            let advises_itself =
                it.aspect.lineage.iter().any(|class| Some(class.definition) == host_aspect);
            !advises_itself && select(it, &name, traits)
        };
        let written: Uses<'r> =
            levels.into_iter().rev().flatten().filter(selects).cloned().collect();
        let mut applications = Uses::with_capacity(blanket.len() + inherited.len() + written.len());
        applications.extend(blanket.iter().filter(selects).cloned());
        let mut kept = Uses::new();
        for application in &inherited {
            if selects(&application) {
                if !self.is_replaced(
                    application,
                    written.iter().chain(&kept),
                    method.token(),
                    &name,
                ) {
                    kept.push(application.clone());
                }
            } else if application.is_of_interface(self.types)
                && module.get(method).flags & access::MASK == access::PRIVATE
                && application.selects(&name, application::as_public(traits))
            {
                let reason = "an explicit implementation is private, so Members.Public leaves it out; take that off \
                              the aspect of the interface";
                application.skip(method, format!("{name}: {reason}"));
            }
        }
        applications.extend(kept.into_iter().chain(written));
        applications.sort_by_key(|it| it.order());
        (!applications.is_empty()).then(|| Target {
            method,
            name: [&name.owner, ".", &name.member].concat(),
            machine: self.source.state_machine(method),
            is_in_closure: !is_plain && self.source.nested_in_generated(owner),
            applications,
            members: members.clone(),
        })
    }

    /// Leaves the relay the aspects that it gets, the outermost first, and returns its name.
    pub fn choose_for_relay(&mut self, relay: &mut Relay<'r>) -> String {
        let (library, supplier) =
            (self.types.module(relay.supplier.owner.definition.home), relay.supplier.id);
        let owner = self.source.type_name(relay.class);
        let name = MethodName { owner, member: relay.name().to_owned().into(), is_inner: false };
        let traits = application::traits(library, supplier, relay.role);
        let opts_out = self.module.nesting(relay.class).any(|it| self.opted_out.contains(&it))
            || library.find_attribute(supplier, "Weft", "NoAspectsAttribute").is_some();
        let mut kept = Uses::new();
        for application in &relay.uses {
            application.outcome.has_heirs.set(true);
            if opts_out {
                application.note(Progress::Settled);
            } else if select(application, &name, traits)
                && !kept.iter().any(|it| Rc::ptr_eq(it, application))
                && !self.is_replaced(application, kept.iter(), relay.class.token(), &name)
            {
                kept.push(application.clone());
            }
        }
        kept.sort_by_key(|it| it.order());
        relay.uses = kept;
        name.to_string()
    }

    /// The mixin's own method has the aspects of the interface then.
    fn forwards_to_advised_mixin(&self, method: MethodId) -> bool {
        let mixin = mixin_behind(self.module, method);
        let mixin = mixin.and_then(|it| self.types.resolver.resolve_type(Home::Own, it).ok());
        mixin.is_some_and(|it| supplied::is_advised(self.types, it.home))
    }

    /// Whether a nearer use of the aspect takes the place of an inherited one. Warns if a setting is lost by that.
    fn is_replaced<'u>(
        &mut self,
        inherited: &Rc<Application<'r>>,
        nearer: impl Iterator<Item = &'u Rc<Application<'r>>>,
        at: Token,
        name: &MethodName<'_>,
    ) -> bool
    where
        'r: 'u,
    {
        let types = self.types;
        let stands_beside = |it: &Application<'r>| {
            it.home == inherited.home
                && (it.parent == inherited.parent
                    || inherited.is_of_interface(types)
                        && it.owner(types) == inherited.owner(types))
        };
        let rivals: Vec<_> =
            nearer.filter(|it| it.aspect.class == inherited.aspect.class).collect();
        let is_restated = rivals.iter().any(|it| {
            it.is_set_like(inherited) && (it.home, it.parent) != (inherited.home, inherited.parent)
        });
        let rival = rivals.iter().rev().find(|it| !stands_beside(it));
        if is_restated || rival.is_some() {
            inherited.note(Progress::Settled);
        }
        let Some(rival) = rival.filter(|_| !is_restated) else { return is_restated };
        if self.replaced.insert([Rc::as_ptr(inherited), Rc::as_ptr(rival)]) {
            let warning = codes::REPLACED.warning(format!(
                "{name} does not get the [{aspect}] that it inherits from {}, because the one on {} replaces it and \
                 has other arguments. To run both, write both here. To run only the nearer one, write \
                 it here with [NoAspects].",
                describe(types.module(inherited.home), inherited.parent),
                describe(types.module(rival.home), rival.parent),
                aspect = inherited.aspect.name,
            ));
            self.said.push(warning.at(location(self.module, at)));
        }
        true
    }

    /// Whether the application would take a method that has no body, were it not for that.
    pub fn would_select(&self, application: &Application<'r>, method: MethodId) -> bool {
        let (association, role) = self.accessors.get(&method).copied().unwrap_or_default();
        let mut inside =
            [method.token(), association].into_iter().take_while(|&it| it != application.parent);
        !inside.any(|it| self.opted_out.contains(&it))
            && application
                .selects(&self.source.name(method), application::traits(self.module, method, role))
    }

    /// An aspect on a type cannot advise the `extern` methods that other code can call.
    pub fn skip_extern(&self, id: MethodId) {
        let flags = self.module.get(id).flags;
        let is_extern = flags & (method::ABSTRACT | method::VIRTUAL | method::RT_SPECIAL_NAME) == 0;
        if !is_extern
            || flags & access::MASK == access::PRIVATE
            || self.source.role(id) != Role::Member
        {
            return;
        }
        let on_type = self.on.get(&self.module.declaring_type(id).token()).into_iter().flatten();
        for application in on_type.filter(|it| self.would_select(it, id)) {
            let reason = "it is extern, so it has no code to advise; make it private, and call it from a method";
            application.skip(id, format!("{}: {reason}", self.source.name(id)));
        }
    }
}

fn select(application: &Application<'_>, name: &MethodName<'_>, traits: u32) -> bool {
    let is_selected = application.selects(name, traits);
    application.note(if is_selected { Progress::Selected } else { Progress::Reached });
    is_selected
}
