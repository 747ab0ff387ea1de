//! What is read because of how it is declared: its supertypes, its attributes, its name and its visibility.

use weft_model::attribute::Arguments;
use weft_model::flags::{field, method, semantics, type_def};
use weft_model::{
    CustomAttributeId, Definition, Home, MethodId, Table, Token, TypeDefId, Viewer, rows,
};
use weft_toolkit::types::Reach;

use super::kinds::{Generics, Kind};
use super::{Flow, Place, Port, Value};
use crate::obfuscation::kept::{Reason, Site, members, name_of, supertypes};
use crate::obfuscation::libraries::{Library, Rule, Trait};
use crate::obfuscation::literals::Literals;
use crate::obfuscation::reads::{Reads, Step};

impl<'m, 'r: 'm> Flow<'_, 'm, 'r> {
    pub(super) fn read_declarations(&mut self, literals: &Literals) {
        let module = self.module;
        for id in module.ids::<rows::TypeDef>() {
            self.read_supertypes(id);
            self.read_serializable(id);
            for member in members(module, id) {
                self.site = Site::Declaration(member);
                // Naming an instance of a generic type is enough for a container to make it.
                self.value_of(member);
                let name = module.string(name_of(module, member));
                if literals.has(name) {
                    self.find_by_name(member, name);
                } else if let Some(method) = member.id().filter(|_| name == ".ctor") {
                    self.call_late(method);
                }
            }
        }
        module.ids().for_each(|attribute| self.read_attribute(attribute));
    }

    /// What a field holds, or a getter or a method returns.
    pub(super) fn value_of(&mut self, member: Token) -> Value {
        let module = self.module;
        if let Some(id) = member.id() {
            let generics = self.generics_of_type(module.declaring_type(id));
            let kind =
                module.field_type(member).map_or(Kind::PLAIN, |it| self.kind(&it, &generics));
            return self.load(kind, Place::Field(id));
        }
        let getter = || module.accessor(member, semantics::GETTER);
        member.id().or_else(getter).map_or(Value::PLAIN, |method| {
            let generics = self.generics_of_method(method);
            self.ports(method, &generics).1
        })
    }

    /// Reflection and `dynamic` can reach a member whose name stands in a string.
    fn find_by_name(&mut self, member: Token, name: &'m str) {
        let (named, info) =
            (*self.named.entry(name).or_insert_with(|| self.graph.node()), self.member(member));
        self.graph.edge(info, named);
        self.use_late(member);
        let (value, results) = (self.value_of(member), self.place(Place::LateResults));
        self.add(value, Kind::OBJECT, results);
    }

    /// Reflection can give a member any of the values that it is given anywhere.
    pub(super) fn use_late(&mut self, member: Token) {
        let accessors = self.module.accessors(member).map(|(_, accessor)| accessor);
        member.id().into_iter().chain(accessors).for_each(|method| self.call_late(method));
        if member.table() == Some(Table::Field) {
            let late = self.place(Place::LateArguments);
            let Value { kind, node, .. } = self.value_of(member);
            node.filter(|_| self.kinds[kind].is_open).inspect(|&it| self.graph.edge(late, it));
        }
    }

    pub(super) fn call_late(&mut self, method: MethodId) {
        if self.used_late.insert(method.token()) {
            let (generics, late) =
                (self.generics_of_method(method), self.place(Place::LateArguments));
            let (parameters, _) = self.ports(method, &generics);
            // What stands for a type parameter is known by that.
            let open = parameters.iter().filter(|it| self.kinds[it.kind].is_open);
            open.filter_map(|it| it.node).for_each(|it| self.graph.edge(late, it));
            for number in 0..generics.of_method.len() as u32 {
                self.link(Place::LateTypes, Place::Port(method, Port::TypeArgument(number)));
            }
        }
    }

    /// The rule for a supertype or an attribute of `user`, unless that is this module's own affair.
    fn rule_for(&self, of: Token, user: Option<TypeDefId>) -> Option<Rule> {
        let library = Library::of(self.module, of, "");
        let is_own = self.module.generic_definition(of).table() == Some(Table::TypeDef);
        (!is_own || user.is_some_and(|user| self.is_merged(&library, user))).then_some(library.rule)
    }

    fn read_supertypes(&mut self, id: TypeDefId) {
        let (module, any) = (self.module, self.place(Place::Any(id)));
        for token in supertypes(module, id) {
            self.site = Site::Supertype(id, token);
            let Some(rule) = self.rule_for(token, Some(id)) else { continue };
            let is_base = token == module.get(id).extends;
            // An object gets to a library through an interface only where it is passed, and that is followed.
            if rule.is(Trait::Unknown) && (!is_base || self.is_aspect(token)) {
                continue;
            }
            let further = self.types.resolver.ancestry(Definition { home: Home::Own, id }).skip(2);
            let further = further.flatten().filter(|it| is_base && it.home != Home::Own);
            let rules =
                further.map(|it| Library::of(self.types.module(it.home), it.id.token(), "").rule);
            let reads = rules.fold(rule.base, |all, it| all | it.base);
            let (cause, generics) = (self.cause(&rule, reads), self.generics_of_type(id));
            self.graph.read(any, reads, cause);
            let supertype = self.kind_of_token(token, &generics);
            for &argument in self.kinds[supertype].parts.clone().iter() {
                self.read(
                    Value::new(argument, None),
                    rule.arguments.without(Reads::PRINTED),
                    cause,
                );
            }
        }
    }

    /// Weft has written out the calls to an aspect, and those are followed.
    fn is_aspect(&self, of: Token) -> bool {
        let class = self.types.resolver.resolve_type(Home::Own, of);
        let derives =
            |it| self.types.derives_from(it, Reach::OutsideFramework, ("Weft", "AspectAttribute"));
        class.is_ok_and(|it| derives(it).unwrap_or(false))
    }

    fn read_serializable(&mut self, id: TypeDefId) {
        let module = self.module;
        let name = module.string(module.get(id).name);
        // Compilers mark closures, and F# every type, as serialisable.
        if module.get(id).flags & type_def::SERIALIZABLE == 0
            || name.starts_with('<')
            || name.contains(['@', '$'])
            || module
                .find_attribute(id, "Microsoft.FSharp.Core", "CompilationMappingAttribute")
                .is_some()
        {
            return;
        }
        let (reads, cause) = (
            Reads::NAME.deep() | Reads::DATA,
            Reason::Serialized.at(Site::Declaration(id.token())),
        );
        let exactly = self.place(Place::Exactly(id));
        self.graph.read(exactly, reads, cause);
        for stored in module.fields(id) {
            if module.get(stored).flags & (field::STATIC | field::NOT_SERIALIZED) == 0 {
                self.kept.keep(stored, cause);
                let value = self.value_of(stored.token());
                self.read(value, reads, cause);
            }
        }
    }

    fn read_attribute(&mut self, attribute: CustomAttributeId) {
        let module = self.module;
        let (of, parent) = (module.attribute_type(attribute), module.get(attribute).parent);
        let member = module
            .owner_of(parent)
            .filter(|_| parent.table() == Some(Table::Param))
            .unwrap_or(parent);
        let owner = member.id().or_else(|| Some(module.declared_member(member)?.0));
        self.site = Site::Attribute(attribute);
        let kind = self.kind_of_token(of, &Generics::default());
        if module.generic_definition(of).table() == Some(Table::TypeDef) {
            self.pass_to_own_attribute(attribute);
        }
        let key = (of, owner.filter(|_| of.table() != Some(Table::TypeRef)));
        let rule = self.attribute_rules.get(&key).copied().unwrap_or_else(|| {
            let rule =
                self.rule_for(of, owner).filter(|it| !it.is(Trait::Unknown) || !self.is_aspect(of));
            *self.attribute_rules.entry(key).or_insert(rule)
        });
        let Some(rule) = rule else { return };
        if rule.is(Trait::Service) {
            self.services.insert(parent);
        }
        let reads = rule.arguments.without(Reads::PRINTED);
        if !reads.is_empty() {
            let cause = self.cause(&rule, reads);
            self.kinds[kind]
                .parts
                .clone()
                .iter()
                .for_each(|&it| self.read(Value::new(it, None), reads, cause));
            for id in self.types_named_by(attribute) {
                let named = self.place(Place::Any(id));
                self.graph.read(named, reads, cause);
            }
        }

        let Some(owner) = owner.filter(|_| !rule.marks.is_empty()) else { return };
        let cause = self.cause(&rule, rule.marks);
        if parent != member {
            self.kept.keep(parent, cause);
            if !rule.is(Trait::Unknown) {
                return;
            }
        }
        let any = self.place(Place::Any(owner));
        self.graph.read(any, rule.marks, cause);
        match (member.table(), member.id()) {
            (Some(Table::TypeDef), _) => return,
            (_, Some(method)) if !rule.marks.has_any(Reads::METHODS) => {
                return self.kept.keep_parameters(method, cause);
            }
            (Some(Table::MethodDef), _) => self.kept.keep_member(member, cause),
            _ => self.kept.keep_data(member, cause),
        }
        let info = self.member(member);
        self.graph.read(info, rule.marks, cause);
    }

    fn types_named_by(&self, attribute: CustomAttributeId) -> Vec<TypeDefId> {
        let mut found = Vec::new();
        // An attribute that cannot be read is refused when its types are renamed, if it names any.
        _ = self.types.resolver.map_named_types(attribute.token(), &mut |name| {
            found.extend(self.module.own_named_type(name));
        });
        found
    }

    /// The `typeof`s in an attribute of this module go to its constructor, fields and properties.
    fn pass_to_own_attribute(&mut self, attribute: CustomAttributeId) {
        let (module, resolver) = (self.module, self.types.resolver);
        let constructor = self.call(module.get(attribute).constructor, &Generics::default());
        let Some(constructor) = constructor.and_then(|it| it.callee.own) else { return };
        let Ok(arguments) = resolver.attribute_arguments(Home::Own, attribute) else { return };
        let class = Definition { home: Home::Own, id: module.declaring_type(constructor) };
        let named = arguments.named.into_iter().filter_map(|argument| {
            let mut classes =
                resolver.ancestry(class).flatten().take_while(|it| it.home == Home::Own);
            let place = classes.find_map(|it| match argument.is_field {
                true => module.find_field(it.id, &argument.name).map(Place::Field),
                false => {
                    let setter = module.accessor(
                        module.find_property(it.id, &argument.name)?,
                        semantics::SETTER,
                    )?;
                    Some(Place::Port(setter, Port::Parameter(0)))
                }
            })?;
            Some((place, argument.value))
        });
        let fixed =
            (0..).map(|it| Place::Port(constructor, Port::Parameter(it))).zip(arguments.fixed);
        for (place, value) in fixed.chain(named) {
            Arguments { fixed: vec![value], named: Vec::new() }.map_named_types(&mut |name| {
                if let Some(id) = module.own_named_type(name) {
                    self.leave_open(id);
                    let (source, target) = (self.place(Place::Any(id)), self.place(place));
                    // The type of an enum's value is named in the same way.
                    self.graph.step(
                        source,
                        target,
                        if module.is_enum(id) { Step::Same } else { Step::Describes },
                    );
                }
            });
        }
    }

    /// Needs all bodies read, since any of them can call the library that looks for these.
    pub(super) fn read_found_by_convention(&mut self) {
        let module = self.module;
        for id in module.ids::<rows::TypeDef>().filter(|&id| module.visibility(id).is_public()) {
            let name = module.string(module.get(id).name);
            if let Some((_, &site)) = self.scans.iter().find(|(ending, _)| name.ends_with(*ending))
            {
                let exactly = self.place(Place::Exactly(id));
                self.graph.read(
                    exactly,
                    Reads::NAME | Reads::DATA | Reads::ACTIONS,
                    Reason::Serialized.at(site),
                );
            }
        }
        let Some(site) = self.operator_reader else { return };
        for (id, row) in module.rows::<rows::MethodDef>() {
            if row.flags & method::SPECIAL_NAME != 0 && module.string(row.name).starts_with("op_") {
                self.kept.keep(id, Reason::NameRead.at(site));
            }
        }
    }

    /// Another assembly can serialise whatever the public API hands it.
    pub(super) fn read_surface(&mut self) {
        let module = self.module;
        let viewer = Viewer { is_inside: false, is_derived: true, sees_internals: false };
        for id in module.ids().filter(|&id| module.is_exposed(id, false)) {
            let any = self.place(Place::Any(id));
            self.graph.read(any, Reads::DATA, Reason::Returned.at(Site::Declaration(id.token())));
            for member in members(module, id).filter(|&it| module.visibility(it).admits(viewer)) {
                let mut handed = vec![self.value_of(member)];
                if let Some(method) = member.id() {
                    let generics = self.generics_of_method(method);
                    let is_virtual = module.get(method).flags & (method::VIRTUAL | method::FINAL)
                        == method::VIRTUAL;
                    let (parameters, _) = self.ports(method, &generics);
                    let can_get_back = |it: &Value| {
                        is_virtual
                            || !self.kinds[it.kind].parts.is_empty()
                            || self.kinds[it.kind].is_delegate
                    };
                    handed.extend(parameters.into_iter().filter(can_get_back));
                }
                let cause = Reason::Returned.at(Site::Declaration(member));
                // Its callers know what they put in for a type parameter.
                for Value { kind, node, .. } in handed {
                    let is_named =
                        self.kinds[kind].token.is_some() && self.kinds[kind].parts.is_empty();
                    self.read(
                        Value::new(if is_named { kind } else { Kind::PLAIN }, node),
                        Reads::DATA,
                        cause,
                    );
                }
            }
        }
    }
}
