//! What one host gets from its mixins.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{method, type_def};
use weft_model::signature::convention;
use weft_model::{Code, Definition, Diagnostic, MethodId, TypeDefId, rows};
use weft_toolkit::Failure;
use weft_toolkit::types::{Access, Found, Instance, Method, Names, Signature, Slot, Type, Types};

use super::codes;
use super::mixin::{self, Constructor};

#[derive(Default)]
pub(super) struct Plan<'r> {
    /// Only those that something is forwarded to.
    pub mixins: FxHashMap<usize, Mixin<'r>>,
    pub interfaces: Vec<Interface<'r>>,
}

pub(super) struct Mixin<'r> {
    pub class: Instance<'r>,
    pub is_serializable: bool,
    /// `None` where no instance is needed: in a reference assembly, or for static members alone.
    pub constructor: Option<Constructor<'r>>,
}

impl<'r> Mixin<'r> {
    pub fn class_type(&self) -> Type<'r> {
        Type::Class(self.class.definition).with_arguments(self.class.arguments.clone())
    }
}

pub(super) struct Interface<'r> {
    pub signature: Type<'r>,
    pub name: String,
    pub forwarders: Vec<(Slot<'r>, Target<'r>)>,
    pub groups: Vec<Group<'r>>,
}

pub(super) enum Target<'r> {
    /// A method of the host that needs no forwarder, and so gets the interface's aspects on direct calls too.
    Own(Method<'r>),
    /// By its place among the host's attributes.
    Mixin(usize),
    Host(Method<'r>),
}

/// A property or an event.
pub(super) struct Group<'r> {
    pub name: String,
    pub kind: GroupKind<'r>,
    /// Each with its semantics and its index among the forwarders.
    pub accessors: Vec<(u16, usize)>,
}

pub(super) enum GroupKind<'r> {
    Property(Signature<'r>),
    Event(Type<'r>),
}

/// The plan is of no use if `said` gains an error.
pub(super) fn make<'r>(
    types: Types<'_, 'r>,
    id: TypeDefId,
    said: &mut Vec<Diagnostic>,
) -> Result<Plan<'r>, Failure> {
    match plan(types, id, said) {
        Err(Failure::Refused(error)) => {
            said.push(error);
            Ok(Plan::default())
        }
        other => other,
    }
}

fn plan<'r>(
    types: Types<'_, 'r>,
    id: TypeDefId,
    said: &mut Vec<Diagnostic>,
) -> Result<Plan<'r>, Failure> {
    let (module, names) = (types.resolver.own, Names { types, host: id });
    check_host(names)?;
    let host = types.own(id);
    let supertypes = types.supertypes(&host)?;
    let mut planner = Planner { types, names, host, supertypes, mixins: Vec::new(), said };

    let mut offers: Vec<(Instance<'r>, Vec<usize>)> = Vec::new();
    let mut places: FxHashMap<Instance<'r>, usize> = FxHashMap::default();
    for (index, name) in mixin::names(module, id).enumerate() {
        let class = mixin::resolve(names, &planner.host, name.as_ref())?;
        for interface in planner.add_mixin(class)? {
            let place = *places.entry(interface.clone()).or_insert(offers.len());
            if place == offers.len() {
                offers.push((interface, Vec::new()));
            }
            offers[place].1.push(index);
        }
    }

    let mut plan = Plan::default();
    for (interface, offered_by) in &offers {
        plan.interfaces.extend(planner.interface(interface, offered_by)?);
    }
    for index in 0..planner.mixins.len() {
        plan.mixins.extend(planner.mixin(index, &plan.interfaces, &offers)?.map(|it| (index, it)));
    }
    Ok(plan)
}

fn check_host(names: Names<'_, '_>) -> Result<(), Diagnostic> {
    const STATIC: u32 = type_def::ABSTRACT | type_def::SEALED;
    let (module, id) = (names.types.resolver.own, names.host);
    let flags = module.get(id).flags;
    let fault = if module.is_interface(id) || module.is_value_type(id) {
        "it is not a class. Make it one"
    } else if flags & STATIC == STATIC {
        "a static class has no instances. Remove `static`"
    } else if flags & (type_def::LAYOUT | type_def::IMPORT) != 0 {
        "the mixin needs a field, which its fixed layout has no place for. Remove [StructLayout] or [ComImport]"
    } else {
        return Ok(());
    };
    let message = format!("{} cannot take a mixin: {fault}, or remove [Mixin].", names.host());
    Err(codes::UNFIT_HOST.error(message))
}

struct Planner<'a, 'm, 'r> {
    types: Types<'m, 'r>,
    names: Names<'m, 'r>,
    host: Instance<'r>,
    supertypes: Arc<[Instance<'r>]>,
    mixins: Vec<Instance<'r>>,
    said: &'a mut Vec<Diagnostic>,
}

impl<'m, 'r: 'm> Planner<'_, 'm, 'r> {
    fn access(&self) -> Access<'m, 'r> {
        Access { types: self.types, host: self.host.definition.id }
    }

    /// Returns the interfaces that it offers. Those that the host cannot see are the mixin's own business.
    fn add_mixin(&mut self, class: Instance<'r>) -> Result<Vec<Instance<'r>>, Failure> {
        let mut interfaces = self.types.supertypes(&class)?.to_vec();
        interfaces.retain(|it| self.types.is_interface(it) && self.access().to_instance(it));
        let (name, host) = (self.names.instance(&class), self.names.host());
        if interfaces.is_empty() {
            return Err(Failure::from(codes::UNFIT_MIXIN.error(format!(
                "The mixin {name} implements no interface that {host} can see, so it has nothing to add. \
                 Declare its members in a public interface."
            ))));
        }
        if self.mixins.contains(&class) {
            let message = format!("{host} has the mixin {name} twice. Remove one [Mixin].");
            return Err(codes::CLASH.error(message).into());
        }
        self.mixins.push(class);
        Ok(interfaces)
    }

    /// `None` if the host needs no change for it.
    fn interface(
        &mut self,
        interface: &Instance<'r>,
        offered_by: &[usize],
    ) -> Result<Option<Interface<'r>>, Failure> {
        let (types, Definition { home, id }) = (self.types, interface.definition);
        let module = types.module(home);
        let mut forwarders = Vec::new();
        for id in module.methods(id) {
            // A final method is this interface's body for a method of another.
            if module.get(id).flags & (method::VIRTUAL | method::FINAL) == method::VIRTUAL {
                let slot = Slot::new(types, interface, id)?;
                forwarders.extend(self.target(&slot, offered_by)?.map(|target| (slot, target)));
            }
        }
        if forwarders.is_empty() && self.supertypes.contains(interface) {
            return Ok(None);
        }

        Ok(Some(Interface {
            signature: types.signature(interface),
            name: self.names.instance(interface),
            groups: self.groups(interface, &forwarders)?,
            forwarders,
        }))
    }

    fn target(
        &mut self,
        slot: &Slot<'r>,
        offered_by: &[usize],
    ) -> Result<Option<Target<'r>>, Failure> {
        let types = self.types;
        let is_abstract = types.method_flags(&slot.method) & method::ABSTRACT != 0;
        let unfit = match slot.find_in(types, &self.host)? {
            Found::Explicit(_) | Found::Implicit(_) => return Ok(None),
            Found::Fitting(method) => {
                // An `in` parameter has a modifier only if its method is virtual.
                let is_own = method.owner == self.host
                    && slot.signature.has_implicit_this()
                    && types.method_signature(&method)? == slot.signature;
                let target = if is_own { Target::Own(method) } else { Target::Host(method) };
                return Ok(self.forwardable(slot, target));
            }
            // A reference assembly need not show how a base implements it.
            _ if is_abstract && self.supertypes.contains(&slot.method.owner) => return Ok(None),
            Found::Unfit(difference) => Some(difference),
            Found::Nothing => None,
        };

        // A default body that no mixin replaces runs on the host, and so sees the host's own members.
        let mut providers = Vec::new();
        for &index in offered_by {
            if is_abstract
                || matches!(
                    slot.find_in(types, &self.mixins[index])?,
                    Found::Explicit(_) | Found::Implicit(_) | Found::Fitting(..)
                )
            {
                providers.push(index);
            }
        }
        let Some(&provider) = providers.first() else { return Ok(None) };
        let (member, host) = (self.member_name(slot), self.names.host());
        let mixin = self.names.instance(&self.mixins[provider]);
        if let Some(&other) = providers.get(1) {
            let other = self.names.instance(&self.mixins[other]);
            self.say(codes::CLASH.error(format!(
                "The mixins {mixin} and {other} of {host} both implement {member}. \
                 Give the host a public member that fits it, or remove one of them."
            )));
        } else if let Some(difference) = unfit {
            self.say(codes::NEAR_MISS.warning(format!(
                "{host} has a member like {member}, but {difference}, so the interface uses that of the mixin \
                 {mixin}. Make it match the interface, or rename it."
            )));
        }
        Ok(self.forwardable(slot, Target::Mixin(provider)))
    }

    fn forwardable(&mut self, slot: &Slot<'r>, target: Target<'r>) -> Option<Target<'r>> {
        let fault = if !self.access().to_member(slot.method.definition()) {
            "it is not public"
        } else if slot.signature.convention & convention::KIND != convention::DEFAULT {
            "it takes __arglist"
        } else {
            return Some(target);
        };
        self.refuse(codes::CANNOT_FORWARD, slot, |host, member| {
            format!("{host} cannot forward {member}, because {fault}. Change the interface, or implement it in the host.")
        });
        None
    }

    /// The properties and events of which something is forwarded.
    fn groups(
        &mut self,
        interface: &Instance<'r>,
        forwarders: &[(Slot<'r>, Target<'r>)],
    ) -> Result<Vec<Group<'r>>, Failure> {
        let (types, Definition { home, id }) = (self.types, interface.definition);
        let module = types.module(home);
        let places: FxHashMap<MethodId, usize> = forwarders
            .iter()
            .enumerate()
            .map(|(place, (slot, _))| (slot.method.id, place))
            .collect();
        let properties = module.properties(id).map(|id| (id.token(), module.get(id).name));
        let events = module.events(id).map(|id| (id.token(), module.get(id).name));

        let mut groups = Vec::new();
        for (token, name) in properties.chain(events) {
            let accessors: Vec<(u16, usize)> = module
                .accessors(token)
                .filter_map(|(semantics, method)| Some((semantics, *places.get(&method)?)))
                .collect();
            if accessors.is_empty() {
                continue;
            }
            let (own, mixed): (Vec<_>, Vec<_>) = accessors
                .iter()
                .map(|&(_, place)| &forwarders[place])
                .partition(|(_, target)| !matches!(target, Target::Mixin(_)));
            if let (Some(_), Some((missing, _))) = (own.first(), mixed.first()) {
                let accessor = missing.name.split('_').next().unwrap_or_default();
                self.refuse(codes::HALF_A_MEMBER, missing, |host, member| {
                    format!(
                        "{host} has its own {member}, but no public `{accessor}` accessor that fits, so the \
                         interface would use the host and the mixin by turns. Add the accessor, or rename the member."
                    )
                });
            }
            let kind = match token.id::<rows::Event>() {
                Some(event) => {
                    GroupKind::Event(types.type_in(interface, module.get(event).event_type)?)
                }
                None => GroupKind::Property(types.member_in(interface, token)?),
            };
            groups.push(Group { name: module.string(name).to_owned(), kind, accessors });
        }
        Ok(groups)
    }

    /// `None` if nothing is forwarded to it.
    fn mixin(
        &mut self,
        index: usize,
        planned: &[Interface<'r>],
        offers: &[(Instance<'r>, Vec<usize>)],
    ) -> Result<Option<Mixin<'r>>, Failure> {
        let (types, class) = (self.types, self.mixins[index].clone());
        let forwarders = planned.iter().flat_map(|interface| &interface.forwarders);
        let served: Vec<&Slot<'r>> = forwarders
            .filter(|(_, target)| matches!(*target, Target::Mixin(to) if to == index))
            .map(|(slot, _)| slot)
            .collect();
        if served.is_empty() {
            let mut offered = offers.iter().filter(|(_, offered_by)| offered_by.contains(&index));
            if offered.all(|(interface, _)| self.supertypes.contains(interface)) {
                self.say(codes::ADDS_NOTHING.warning(format!(
                    "The mixin {} adds nothing to {}, which has all its interfaces already, from its own code or \
                     a base class. Remove [Mixin].",
                    self.names.instance(&class),
                    self.names.host()
                )));
            }
            return Ok(None);
        }

        // The host as one of the mixin's own interfaces would call straight back, as `List<T>(IEnumerable<T>)` does.
        let own: FxHashSet<&Instance<'r>> = served.iter().map(|slot| &slot.method.owner).collect();
        let mut host_types = self.supertypes.to_vec();
        host_types.extend(offers.iter().map(|(it, _)| it).filter(|it| !own.contains(it)).cloned());
        let accepts_host = |parameter: &Type<'r>| {
            *parameter == Type::OBJECT
                || Instance::of(parameter).is_some_and(|it| host_types.contains(&it))
        };
        let needs_instance = !types.resolver.own.is_reference_assembly()
            && served.iter().any(|slot| slot.signature.has_implicit_this());
        let Definition { home, id } = class.definition;
        Ok(Some(Mixin {
            is_serializable: types.module(home).get(id).flags & type_def::SERIALIZABLE != 0,
            constructor: needs_instance
                .then(|| mixin::constructor(self.names, &class, accepts_host))
                .transpose()?,
            class,
        }))
    }

    /// An accessor goes by the name of its property or event.
    fn member_name(&self, slot: &Slot<'r>) -> String {
        let flags = self.types.method_flags(&slot.method);
        let accessor = slot.name.split_once('_').filter(|(prefix, _)| {
            flags & method::SPECIAL_NAME != 0 && ["get", "set", "add", "remove"].contains(prefix)
        });
        let name = accessor.map_or(slot.name.as_str(), |(_, name)| name);
        format!("{}.{name}", self.names.instance(&slot.method.owner))
    }

    fn refuse(&mut self, code: Code, slot: &Slot<'r>, text: impl Fn(&str, &str) -> String) {
        self.say(code.error(text(&self.names.host(), &self.member_name(slot))));
    }

    /// Both accessors of a property have the same fault.
    fn say(&mut self, diagnostic: Diagnostic) {
        if self.said.last() != Some(&diagnostic) {
            self.said.push(diagnostic);
        }
    }
}
