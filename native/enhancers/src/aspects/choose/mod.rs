//! Which of the aspects around a member it gets, and in what order.

mod values;

use std::cell::OnceCell;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{access, method, semantics};
use weft_model::{
    Definition, Diagnostic, Home, MethodId, Module, Table, Token, TypeDefId, Unresolved, rows,
};
use weft_toolkit::source::{MethodName, Role, Source, mixin_behind};
use weft_toolkit::types::{Instance, Types};

use super::advice::Kind;
use super::application::{Application, Progress};
use super::aspect::Aspect;
use super::member::Members;
use super::opt_out::{self, OptOut};
use super::supplied::{self, Relay};
use super::targets::{Target, Uses};
use super::{accessors, codes, describe, location, traits};

pub(super) struct Chooser<'a, 'r> {
    types: Types<'a, 'r>,
    module: &'a Module,
    pub source: Source<'a>,
    on: &'a FxHashMap<Token, Uses<'r>>,
    blanket: &'a Uses<'r>,
    opted_out: FxHashMap<Token, OptOut<'r>>,
    /// The property or event of each accessor, and its role there.
    accessors: FxHashMap<MethodId, (Token, u16)>,
    /// The explicit implementations of public interfaces.
    public_implementations: OnceCell<FxHashSet<Token>>,
    /// Whether an aspect of the edited module has advice on values or on events.
    advises_fields: bool,
    /// The current type.
    owner: TypeDefId,
    /// That and those around it.
    nesting: Vec<Token>,
    /// The aspect's class among those.
    host_aspect: Option<TypeDefId>,
    /// The parameter that each property of a positional record comes from.
    positional: OnceCell<FxHashMap<&'a str, Token>>,
    /// The aspects that each of those parameters has got.
    of_positional: FxHashMap<Token, Uses<'r>>,
    /// Stands in until a target has those of its type.
    no_members: Rc<Members<'r>>,
    pub said: Vec<Diagnostic>,
    /// The pairs that `said` is about: an inherited use, and the one that replaces it.
    replaced: FxHashSet<[*const Application<'r>; 2]>,
}

/// A member or a value that may get aspects.
#[derive(Clone, Copy)]
struct Candidate<'c, 'r> {
    /// A method, a property, a field or an event.
    member: Token,
    /// The base class that `member` is of, if the current type only relays to it.
    supplier: Option<&'c Instance<'r>>,
    /// Where its aspects can stand, short of its types, the nearest first. Some may be null.
    rows: &'c [Token],
    name: &'c MethodName<'c>,
    traits: u32,
    /// The method whose visibility it has.
    visible_as: Token,
    /// Whether the aspects of its types, of the assembly and of the project reach it.
    takes_outer: bool,
    inherited: &'c [Rc<Application<'r>>],
}

impl<'a, 'r: 'a> Chooser<'a, 'r> {
    pub fn new(
        types: Types<'a, 'r>,
        on: &'a FxHashMap<Token, Uses<'r>>,
        blanket: &'a Uses<'r>,
    ) -> Result<Self, Unresolved> {
        let (module, mut said, mut opted_out) =
            (types.resolver.own, Vec::new(), FxHashMap::default());
        for id in module.attributes_of_type(opt_out::ATTRIBUTE.0, opt_out::ATTRIBUTE.1) {
            let parent = module.get(id).parent;
            if let Entry::Vacant(new) = opted_out.entry(parent) {
                new.insert(OptOut::read(types, Home::Own, &[parent])?)
                    .check(types, parent, &mut said);
            }
        }
        Ok(Self {
            types,
            module,
            source: Source::new(module),
            on,
            blanket,
            opted_out,
            accessors: accessors::all(module),
            public_implementations: OnceCell::new(),
            advises_fields: on
                .values()
                .flatten()
                .chain(blanket)
                .any(|it| values::may_advise_fields(it)),
            owner: TypeDefId::default(),
            nesting: Vec::new(),
            host_aspect: None,
            positional: OnceCell::new(),
            of_positional: FxHashMap::default(),
            no_members: Rc::default(),
            said,
            replaced: FxHashSet::default(),
        })
    }

    /// The questions that follow are about this type's members.
    pub fn enter(&mut self, owner: TypeDefId, host_aspect: Option<TypeDefId>) {
        (self.owner, self.host_aspect, self.positional) = (owner, host_aspect, OnceCell::new());
        self.nesting.clear();
        self.nesting.extend(self.module.nesting(owner));
    }

    pub fn choose(
        &mut self,
        method: MethodId,
        inherited: &[Rc<Application<'r>>],
        members: &Rc<Members<'r>>,
    ) -> Result<Option<Target<'r>>, Unresolved> {
        let (module, mut inherited) = (self.module, inherited);
        let (association, role) = self.accessors.get(&method).copied().unwrap_or_default();
        let rows = [method.token(), association];
        let has_any = !self.blanket.is_empty()
            || !inherited.is_empty()
            || self.advises_fields
            || rows.iter().chain(&self.nesting).any(|it| self.on.contains_key(it));
        if !has_any {
            return Ok(None);
        }
        let plain_name = self.source.plain_member(method);
        let is_plain = plain_name.is_some();
        let kind = if is_plain { Role::Member } else { self.source.role(method) };
        let takes_outer = kind == Role::Member && self.host_aspect.is_none();
        inherited.iter().for_each(|it| it.outcome.has_heirs.set(true));
        // The members of an F# object expression override and implement like any others.
        let is_of_object_expression = matches!(kind, Role::Lambda | Role::LocalFunction)
            && module.get(method).flags & method::VIRTUAL != 0;
        if !takes_outer && !is_of_object_expression {
            inherited.iter().for_each(|it| it.note(Progress::Settled));
            inherited = &[];
        }
        let mut own = [method.token()].into_iter().chain(module.params(method).map(Token::from));
        if !takes_outer && inherited.is_empty() && !own.any(|it| self.on.contains_key(&it)) {
            return Ok(None);
        }
        let not_in_mixin: Uses<'r>;
        if !inherited.is_empty() && self.forwards_to_advised_mixin(method) {
            let stays =
                |it: &&Rc<Application<'r>>| !it.is_of_interface(self.types) || it.has_patterns();
            not_in_mixin = inherited.iter().filter(stays).cloned().collect();
            inherited = &not_in_mixin;
        }

        let name = plain_name.unwrap_or_else(|| self.source.name(method));
        let candidate = Candidate {
            member: method.token(),
            supplier: None,
            rows: &rows[..if takes_outer { 2 } else { 1 }],
            name: &name,
            traits: traits::of_method(module, method, role),
            visible_as: method.token(),
            takes_outer,
            inherited,
        };
        Ok(self.target(candidate, method, role)?.map(|target| Target {
            machine: self.source.state_machine(method),
            is_in_closure: !is_plain && self.source.nested_in_generated(self.owner),
            members: members.clone(),
            association,
            ..target
        }))
    }

    /// The target has the supplier's method, until the relay has its own.
    pub fn choose_for_relay(
        &mut self,
        relay: &Relay<'r>,
    ) -> Result<Option<Target<'r>>, Unresolved> {
        self.enter(relay.class, None);
        let (home, supplier) = (relay.supplier.owner.definition.home, relay.supplier.id);
        let owner = self.source.type_name(relay.class);
        let name = MethodName { owner, member: relay.name().to_owned().into(), is_inner: false };
        let opt_out = OptOut::read(self.types, home, &[supplier.token()])?;
        let mut inherited = Uses::new();
        for application in &relay.uses {
            application.outcome.has_heirs.set(true);
            if opt_out.bars(&application.aspect) {
                application.note(Progress::Settled);
            } else if !inherited.iter().any(|it| Rc::ptr_eq(it, application)) {
                inherited.push(application.clone());
            }
        }
        let candidate = Candidate {
            member: supplier.token(),
            supplier: Some(&relay.supplier.owner),
            rows: &[],
            name: &name,
            traits: traits::of_method(self.types.module(home), supplier, relay.role),
            visible_as: Token::NULL,
            takes_outer: false,
            inherited: &inherited,
        };
        self.target(candidate, supplier, relay.role)
    }

    fn target(
        &mut self,
        candidate: Candidate<'_, 'r>,
        method: MethodId,
        role: u16,
    ) -> Result<Option<Target<'r>>, Unresolved> {
        let applications = self.gather(candidate, |it| {
            it.parent.table() != Some(Table::Param)
                && (it.aspect.advises_calls
                    || role == semantics::FIRE && it.aspect.has(Kind::OnRaise))
        })?;
        let values = self.choose_values(candidate, method, role)?;
        Ok((!applications.is_empty() || !values.is_empty()).then(|| {
            let name = [&candidate.name.owner, ".", &candidate.name.member].concat();
            Target {
                method,
                name,
                applications,
                values,
                role,
                machine: None,
                is_in_closure: false,
                members: self.no_members.clone(),
                association: Token::NULL,
            }
        }))
    }

    /// The uses of the wanted kind that the candidate gets, the outermost first.
    fn gather(
        &mut self,
        candidate: Candidate<'_, 'r>,
        is_wanted: impl Fn(&Application<'r>) -> bool,
    ) -> Result<Uses<'r>, Unresolved> {
        let (mut written, mut opt_outs) = (Uses::new(), Vec::<&OptOut<'r>>::new());
        let is_barred = |opt_outs: &[&OptOut<'r>], aspect: &Aspect<'r>| {
            opt_outs.iter().any(|it| it.bars(aspect))
        };
        let own = candidate.rows.iter().map(|it| (it, true));
        let has_types = candidate.takes_outer || candidate.supplier.is_some();
        let types = self.nesting.iter().filter(|_| has_types).map(|it| (it, candidate.takes_outer));
        for (scope, gives) in own.chain(types) {
            for application in self.on.get(scope).filter(|_| gives).into_iter().flatten().rev() {
                if is_wanted(application)
                    && !is_barred(&opt_outs, &application.aspect)
                    && self.select(application, candidate)?
                {
                    written.push(application.clone());
                }
            }
            opt_outs.extend(self.opted_out.get(scope));
        }
        written.reverse();

        let mut inherited = Vec::new();
        for application in candidate.inherited.iter().filter(|it| is_wanted(it)) {
            if is_barred(&opt_outs, &application.aspect) {
                application.note(Progress::Settled);
            } else if self.select(application, candidate)? {
                inherited.push(application);
            } else {
                self.skip_hidden_implementation(application, candidate);
            }
        }
        let mut all = Uses::new();
        opt_outs.extend(self.module.assembly_id().and_then(|it| self.opted_out.get(&it.token())));
        for application in self.blanket.iter().filter(|it| candidate.takes_outer && is_wanted(it)) {
            if !is_barred(&opt_outs, &application.aspect) && self.select(application, candidate)? {
                all.push(application.clone());
            }
        }
        let at = if candidate.supplier.is_some() { self.owner.token() } else { candidate.member };
        let first_inherited = all.len();
        for application in inherited {
            if !self.is_replaced(
                application,
                written.iter().chain(&all[first_inherited..]),
                at,
                candidate.name,
            ) {
                all.push(application.clone());
            }
        }
        all.append(&mut written);
        keep_nearest(&mut all);
        all.sort_by_key(|it| it.order());
        Ok(all)
    }

    fn select(
        &self,
        application: &Application<'r>,
        candidate: Candidate<'_, 'r>,
    ) -> Result<bool, Unresolved> {
        let Candidate { member, supplier, name, mut traits, .. } = candidate;
        if self
            .host_aspect
            .is_some_and(|id| application.aspect.is(Definition { home: Home::Own, id }))
        {
            return Ok(false);
        }
        if application.members & traits::PUBLIC != 0
            && traits & traits::PRIVATE != 0
            && self.implements_public(candidate.visible_as)
        {
            traits |= traits::PUBLIC;
        }
        let rows = if supplier.is_some() { &[member] } else { candidate.rows };
        let is_selected = application.selects(name, traits)
            && (application.filters.is_empty()
                || application.filters.admit(self.types, self.owner, (supplier, member), rows)?);
        application.note(if is_selected { Progress::Selected } else { Progress::Reached });
        Ok(is_selected)
    }

    fn implements_public(&self, method: Token) -> bool {
        let (types, module) = (self.types, self.module);
        let is_public = |declaration| {
            let owner = module
                .member_parts(declaration)
                .and_then(|it| types.definition(Home::Own, it.0).ok());
            owner.is_some_and(|it| {
                types.module(it.home).is_interface(it.id)
                    && types.module(it.home).is_exposed(it.id, false)
            })
        };
        let all = self.public_implementations.get_or_init(|| {
            let rows = module.rows::<rows::MethodImpl>().map(|(_, row)| row);
            rows.filter(|it| is_public(it.declaration)).map(|it| it.body).collect()
        });
        all.contains(&method)
    }

    /// Says so if only its being private keeps an explicit implementation from the aspect of its interface.
    fn skip_hidden_implementation(
        &self,
        application: &Application<'r>,
        candidate: Candidate<'_, 'r>,
    ) {
        let Candidate { name, traits, .. } = candidate;
        if application.is_of_interface(self.types)
            && traits & traits::PRIVATE != 0
            && !application.selects(name, traits)
            && application.selects(name, traits | traits::PUBLIC)
            && !self.implements_public(candidate.visible_as)
        {
            let reason = "an explicit implementation is private unless its interface is public, so Members.Public \
                          leaves it out; take that off the aspect of the interface";
            application.skip(candidate.member, format!("{name}: {reason}"));
        }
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
        if !inherited.aspect.is_nearest_only
            && self.replaced.insert([Rc::as_ptr(inherited), Rc::as_ptr(rival)])
        {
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
        let (rows, mut traits) =
            ([method.token(), association], traits::of_method(self.module, method, role));
        let is_on_parameter = application.parent.table() == Some(Table::Param);
        if application.aspect.advises_values {
            traits |= traits::PARAMETERS | traits::RESULTS;
        }
        let mut inside =
            rows.iter().take_while(|&&it| it != application.parent && !is_on_parameter);
        let owner = self.module.declaring_type(method);
        !inside.any(|it| self.opted_out.get(it).is_some_and(|it| it.bars(&application.aspect)))
            && application.selects(&self.source.name(method), traits)
            && application
                .filters
                .admit(self.types, owner, (None, method.token()), &rows)
                .unwrap_or(true)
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

/// Drops the uses of an aspect with `NearestOnly` that stand further out than another. The nearest are the last.
fn keep_nearest(all: &mut Uses<'_>) {
    for at in (0..all.len().saturating_sub(1)).rev() {
        let own = &all[at];
        let nearest = all
            .iter()
            .rfind(|it| own.aspect.is_nearest_only && it.aspect.class == own.aspect.class);
        if nearest.is_some_and(|it| (it.home, it.parent) != (own.home, own.parent)) {
            all.remove(at).note(Progress::Settled);
        }
    }
}
