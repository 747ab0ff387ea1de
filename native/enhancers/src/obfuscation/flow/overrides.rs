//! Joins types with their subtypes, and virtual methods with their overrides.
//!
//! Methods match by name, which may join overloads needlessly but holds where references are missing.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use weft_model::{Definition, Home, MethodId, Module, Table, TypeDefId, rows};
use weft_toolkit::Failure;
use weft_toolkit::types::{Ancestors, Reach, TypeDefinition};

use super::kinds::{Generics, Kind};
use super::{Flow, Place, Port, Value};
use crate::obfuscation::kept::{Site, supertypes};
use crate::obfuscation::libraries::{Library, Rule, Trait};
use crate::obfuscation::virtuals;

type Virtuals<'m> = Rc<FxHashMap<&'m str, Vec<MethodId>>>;

/// The virtual methods of each type by name, and the ports that each group of overloads has.
#[derive(Default)]
struct Groups<'m, 'r> {
    by_type: FxHashMap<TypeDefinition<'r>, Virtuals<'m>>,
    ports: FxHashMap<MethodId, Rc<[Port]>>,
}

impl<'m, 'r> Groups<'m, 'r> {
    fn of(&mut self, module: &'m Module, of: TypeDefinition<'r>) -> Virtuals<'m> {
        self.by_type.entry(of).or_insert_with(|| Rc::new(virtuals::by_name(module, of.id))).clone()
    }
}

impl<'m, 'r: 'm> Flow<'_, 'm, 'r> {
    pub(super) fn link_hierarchy(&mut self) -> Result<(), Failure> {
        let (module, types) = (self.module, self.types);
        let ancestors = |id| types.ancestors(Definition { home: Home::Own, id }, Reach::All);
        // First, as the kind of a foreign type depends on whether any type here derives from it.
        for id in module.ids::<rows::TypeDef>() {
            let foreign = ancestors(id)?;
            let foreign = foreign.all.iter().filter(|it| it.home != Home::Own);
            let named = supertypes(module, id).map(|it| (module, module.generic_definition(it)));
            let named = named.filter(|(_, it)| it.table() == Some(Table::TypeRef));
            for (home, token) in
                foreign.map(|it| (types.module(it.home), it.id.token())).chain(named)
            {
                let (namespace, name) = home.type_name_parts(token).unwrap_or_default();
                self.link(Place::Any(id), Place::Below(home.string(namespace), home.string(name)));
            }
        }
        let mut groups = Groups::default();
        for id in module.ids::<rows::TypeDef>() {
            self.link_supertypes(id);
            self.link_methods(id, &*ancestors(id)?, &mut groups);
        }
        Ok(())
    }

    fn link_supertypes(&mut self, id: TypeDefId) {
        let module = self.module;
        self.link(Place::Exactly(id), Place::Any(id));
        self.link(Place::Contents(self.root_class(id)), Place::Exactly(id));
        let generics = self.generics_of_type(id);
        for token in supertypes(module, id) {
            self.site = Site::Supertype(id, token);
            let supertype = self.kind_of_token(token, &generics);
            let facts = self.kinds[supertype].clone();
            if let Some(head) = facts.head {
                let any = self.place(Place::Any(id));
                self.graph.edge(any, head);
                // A value of the supertype does not show the type arguments that it lacks.
                let hidden = generics.of_type.iter().filter(|it| !facts.parts.contains(it));
                hidden
                    .filter_map(|&it| self.kinds[it].names)
                    .for_each(|it| self.graph.edge(it, head));
            }
            if facts.token.is_some_and(|it| it.table() == Some(Table::TypeDef)) {
                self.inherit_arguments(supertype, &generics);
            } else if Library::of(module, token, "").rule.is(Trait::Holds) {
                let (items, contents) = (
                    self.kind_of_token(token, &Generics::default()),
                    self.place(Place::Contents(self.root_class(id))),
                );
                self.kinds[items].names.inspect(|&names| self.graph.edge(names, contents));
            }
        }
    }

    /// A container makes a `Store<T>` for each `IStore<T>` that is asked for.
    fn inherit_arguments(&mut self, supertype: Kind, generics: &Generics) {
        let facts = self.kinds[supertype].clone();
        for (number, argument) in (0..).zip(facts.parts.iter()) {
            if let (Some(token), Some(own)) = (facts.token, self.kinds[*argument].head)
                && generics.of_type.contains(argument)
            {
                let inherited = self.place(Place::TypeArgument(token, number));
                self.graph.edge(inherited, own);
            }
        }
    }

    /// For `typeof(Store<>)`, whose arguments are chosen at run time.
    pub(super) fn leave_open(&mut self, id: TypeDefId) {
        let generics = self.generics_of_type(id);
        if generics.of_type.is_empty() || !self.used_late.insert(id.token()) {
            return;
        }
        for number in 0..generics.of_type.len() as u32 {
            self.link(Place::LateTypes, Place::TypeArgument(id.token(), number));
        }
        for token in supertypes(self.module, id) {
            let supertype = self.kind_of_token(token, &generics);
            self.inherit_arguments(supertype, &generics);
        }
    }

    fn link_methods(
        &mut self,
        id: TypeDefId,
        ancestors: &Ancestors<'r>,
        groups: &mut Groups<'m, 'r>,
    ) {
        let (module, types) = (self.module, self.types);
        let own = groups.of(module, Definition { home: Home::Own, id });
        let mut names: Vec<_> = own.iter().collect();
        names.sort_by_key(|(_, methods)| methods[0].token().0);
        for &ancestor in ancestors.all.iter().skip(1).filter(|_| !own.is_empty()) {
            let home = types.module(ancestor.home);
            let theirs = groups.of(home, ancestor);
            for (name, methods) in &names {
                match theirs.get(*name) {
                    Some(declared) if ancestor.home == Home::Own => {
                        self.link_groups(declared, methods, groups)
                    }
                    Some(_) => {
                        let library = Library::of(home, ancestor.id.token(), name);
                        methods.iter().for_each(|&it| self.override_foreign(it, name, &library));
                    }
                    None => {}
                }
            }
        }
        if ancestors.gap.is_some() {
            let library = Library { name: "", type_name: "", rule: Rule::default().unknown() };
            for (name, methods) in &names {
                methods.iter().for_each(|&it| self.override_foreign(it, name, &library));
            }
        }
        self.link_inherited_implementations(id, ancestors, groups);

        for (_, row) in module.rows_about::<rows::MethodImpl>(id) {
            let (Some(body), Some((owner, name))) =
                (row.body.id(), module.member_parts(row.declaration))
            else {
                continue;
            };
            let (name, generics) = (module.string(name), self.generics_of_type(id));
            match self.call(row.declaration, &generics).and_then(|it| it.callee.own) {
                Some(declared) => {
                    for port in self.ports_of(&[body]) {
                        self.link_port(Place::Port(declared, port), Place::Port(body, port), port);
                    }
                    self.link_variant_result(declared, body, Place::Port(declared, Port::Result));
                }
                None => self.override_foreign(body, name, &Library::of(module, owner, name)),
            }
        }
    }

    /// A method of a base class can implement an interface that only the derived class lists.
    fn link_inherited_implementations(
        &mut self,
        id: TypeDefId,
        ancestors: &Ancestors<'r>,
        groups: &mut Groups<'m, 'r>,
    ) {
        let module = self.module;
        let own = |id| Definition { home: Home::Own, id };
        let bases: Vec<_> =
            ancestors.classes().iter().take_while(|it| it.home == Home::Own).collect();
        for interface in module.interfaces(id).filter(|_| bases.len() > 1) {
            let Some(interface) = module.generic_definition(interface).id() else { continue };
            for (name, declared) in groups.of(module, own(interface)).iter() {
                let nearest =
                    bases.iter().find_map(|&&it| groups.of(module, it).get(name).cloned());
                nearest.inspect(|methods| self.link_groups(declared, methods, groups));
            }
        }
    }

    /// The ports that can carry something, of any of the methods.
    fn ports_of(&mut self, methods: &[MethodId]) -> Vec<Port> {
        let mut all = vec![Port::Itself, Port::Result];
        for &method in methods {
            let generics = self.generics_of_method(method);
            let (parameters, _) = self.ports(method, &generics);
            // What an override assigns to a `ref` parameter goes back to the callers of the declaration.
            let assigned = parameters.iter().filter(|it| self.kinds.is_reference(it.kind));
            assigned.filter_map(|it| it.node).for_each(|node| self.graph.mark_filled(node));
            let followed = (0..).zip(parameters).filter(|(_, it)| it.node.is_some());
            all.extend(followed.map(|(number, _)| Port::Parameter(number)));
            all.extend((0..generics.of_method.len() as u32).map(Port::TypeArgument));
        }
        all.sort();
        all.dedup();
        all
    }

    /// Overloads meet in junctions, so that many of them in two types take no edge for each pair.
    fn link_groups(
        &mut self,
        declared: &[MethodId],
        overriding: &[MethodId],
        groups: &mut Groups<'m, 'r>,
    ) {
        let [_, ports] = [declared, overriding].map(|methods| {
            let known = groups.ports.get(&methods[0]).cloned();
            known.unwrap_or_else(|| {
                let ports: Rc<[Port]> = self.ports_of(methods).into();
                for &method in methods {
                    for port in self.ports_of(&[method]) {
                        self.link_port(
                            Place::Port(method, port),
                            Place::Declared(methods[0], port),
                            port,
                        );
                        self.link_port(
                            Place::Overriding(methods[0], port),
                            Place::Port(method, port),
                            port,
                        );
                    }
                }
                groups.ports.insert(methods[0], ports.clone());
                ports
            })
        });
        for &port in ports.iter() {
            self.link_port(
                Place::Declared(declared[0], port),
                Place::Overriding(overriding[0], port),
                port,
            );
        }
        for &method in overriding {
            self.link_variant_result(
                declared[0],
                method,
                Place::Declared(declared[0], Port::Result),
            );
        }
    }

    fn link_port(&mut self, declared: Place<'m>, overriding: Place<'m>, port: Port) {
        let (declared, overriding) = (self.place(declared), self.place(overriding));
        match port {
            Port::Parameter(_) => self.graph.alias(declared, overriding),
            Port::TypeArgument(_) => self.graph.edge(declared, overriding),
            Port::Result => self.graph.alias(overriding, declared),
            Port::Itself => self.graph.edge(overriding, declared),
        }
    }

    /// An `ISource<Order>` can pass for an `ISource<object>`, and an override can return a narrower type.
    fn link_variant_result(&mut self, declared: MethodId, overriding: MethodId, target: Place<'m>) {
        let owner = self.module.declaring_type(declared);
        let generics = self.generics_of_method(overriding);
        let (_, result) = self.ports(overriding, &generics);
        let (_, wide) = self.ports(declared, &Generics::default());
        if self.is_variant(owner.token())
            || self.kinds[wide.kind].is_open && wide.kind != result.kind
        {
            let target = self.place(target);
            self.convert(result, Kind::OBJECT, target);
        }
    }

    /// The library calls the method with values of its own choice, and takes its result.
    fn override_foreign(&mut self, method: MethodId, name: &'m str, library: &Library<'m>) {
        let (module, rule) = (self.module, &library.rule);
        if rule.is(Trait::Ignores) {
            return;
        }
        self.site = Site::Declaration(method.token());
        let generics = self.generics_of_method(method);
        let (parameters, result) = self.ports(method, &generics);
        let given = (!rule.is(Trait::Passes)).then(|| self.given_to(library));
        let mut inputs = parameters;
        let type_arguments =
            generics.of_method.iter().map(|&it| Value::new(it, self.kinds[it].names));
        inputs.extend(type_arguments);
        for (number, input) in (0..).zip(inputs) {
            let Some(node) = input.node else { continue };
            self.overridden.insert(name);
            let slot = self.place(Place::Slot(name, number));
            self.graph.edge(slot, node);
            if given.is_some() {
                let taken = self.place(Place::Taken(library.name));
                self.graph.alias(taken, node);
            } else if self.kinds[input.kind].is_open && !rule.is(Trait::Holds) {
                let blind = self.blind();
                self.graph.edge(blind, node);
            }
        }

        let Some(node) = result.node else { return };
        let owner = module.declaring_type(method);
        // The type arguments of a generic collection are known, and its untyped members would add those of all others.
        let is_untyped =
            library.name == "System.Collections" && self.kinds[result.kind].parts.is_empty();
        if !(is_untyped && self.kinds[result.kind].is_open && !generics.of_type.is_empty()) {
            let contents = self.place(Place::Contents(self.root_class(owner)));
            self.graph.edge(node, contents);
        }
        let taker = given.unwrap_or_else(|| self.place(Place::Inside(library.type_name)));
        self.graph.edge(node, taker);
        self.graph.read(node, rule.arguments, self.cause(rule, rule.arguments));
    }
}
