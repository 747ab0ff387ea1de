//! Keeps the names that are read of a type or a member, and goes on to the types around it.

use weft_model::flags::semantics;
use weft_model::{Definition, Home, MethodId, Table, Token, TypeDefId, rows};
use weft_toolkit::source::backing_field;

use super::kinds::{Generics, Kind};
use super::{BlindSpot, Flow, Origin, Place, Value};
use crate::obfuscation::kept::{Cause, Reason, members, supertypes};
use crate::obfuscation::libraries::is_conventional;
use crate::obfuscation::literals::is_record_printer;
use crate::obfuscation::reads::{Part, Reads};

impl<'m, 'r: 'm> Flow<'_, 'm, 'r> {
    pub(super) fn solve(&mut self) {
        while let Some((node, reads, cause)) = self.graph.advance() {
            self.site = cause.site;
            match self.origins.get(&node).copied() {
                Some(Origin::Type(id)) => self.read_type(id, reads, cause),
                Some(Origin::Member(token)) => self.read_member(token, reads, cause),
                Some(Origin::Blind(site))
                    if cause.reason != Reason::Returned
                        && reads.on(Part::Itself) != Reads::PRINTED =>
                {
                    self.origins.remove(&node);
                    self.blind_spots.push(BlindSpot { site, reader: Some(cause.site) });
                }
                _ => {}
            }
        }
    }

    fn read_type(&mut self, id: TypeDefId, reads: Reads, cause: Cause) {
        let module = self.module;
        // A closure or a state machine is only the frame of a method.
        if module.string(module.get(id).name).starts_with('<') && self.is_frame(id) {
            return;
        }
        if reads.has_any(Reads::NAME) {
            self.kept.keep_type(id, cause);
        }
        if reads.has_any(Reads::PRINTED) {
            self.read_printed(id, cause);
        }
        let of_members =
            reads.without(Reads::NAME | Reads::MEMBER_NAME | Reads::PRINTED | Reads::HANDLER);
        if of_members.is_empty() {
            return;
        }
        for member in members(module, id) {
            match member.id() {
                Some(method) => self.read_method_of(id, method, reads, cause),
                None => self.read_data_of(member, reads, cause),
            }
        }

        let above = reads.of(Part::Supertypes);
        let held = reads.of(Part::Held);
        for token in supertypes(module, id) {
            let is_base = token == module.get(id).extends;
            let inherited = if is_base { of_members | held.only(Reads::NAME) } else { Reads::NONE };
            let kind = self.kind_of_token(token, &Generics::default());
            if let Some(own) = self.kinds[kind].token.and_then(Token::id) {
                let exactly = self.place(Place::Exactly(own));
                self.graph.read(exactly, inherited | above | above.on(Part::Supertypes), cause);
            }
            let of_arguments =
                if is_base || !above.is_empty() { above | held.deep() } else { Reads::NONE };
            for &argument in self.kinds[kind].parts.clone().iter() {
                self.read(Value::new(argument, None), of_arguments, cause);
            }
        }
    }

    /// Anonymous types and those that are local to a file have such names too, but are data.
    fn is_frame(&self, id: TypeDefId) -> bool {
        self.module.enclosing(id).is_some()
            || self.module.string(self.module.get(id).name).starts_with("<>z__")
    }

    /// Without a `ToString` of its own, an object prints the name of its class. A record prints its members.
    fn read_printed(&mut self, id: TypeDefId, cause: Cause) {
        let module = self.module;
        let classes = self.types.resolver.ancestry(Definition { home: Home::Own, id }).flatten();
        let mut printers = classes.filter_map(|class| {
            let home = self.types.module(class.home);
            let is_root =
                ["Object", "ValueType"].iter().any(|it| home.is_type(class.id, "System", it));
            let all = home.members_named(class.id, Table::MethodDef, "ToString").into_iter();
            let mut all =
                all.filter(|&it| !is_root && home.call_shape(it).is_ok_and(|it| it.params == 0));
            Some((class.home, all.next()?.id::<rows::MethodDef>()?))
        });
        match printers.next() {
            Some((Home::Own, printer)) if is_record_printer(module, printer) => {
                for member in members(module, id)
                    .filter(|&it| is_data(it) && module.visibility(it).is_public())
                {
                    let value = self.held_by(member);
                    self.read(value, Reads::PRINTED, cause);
                }
            }
            None if !module.is_interface(id) => {
                self.kept.keep_type(id, Reason::NameRead.at(cause.site))
            }
            _ => {}
        }
    }

    /// What a member holds, apart from the type arguments of its class. Those come with each value of that class.
    fn held_by(&mut self, member: Token) -> Value {
        let module = self.module;
        let declared = match member.table() {
            Some(Table::Field) => module.field_type(member),
            _ => module.method_sig(member).map(|it| it.result),
        };
        let kind = declared.map_or(Kind::PLAIN, |it| self.kind(&it, &Generics::default()));
        Value::new(kind, self.value_of(member).node)
    }

    fn read_data_of(&mut self, member: Token, reads: Reads, cause: Cause) {
        let module = self.module;
        let is_public = module.visibility(member).is_public();
        if !is_data(member) {
            if reads.has_any(if is_public { Reads::METHODS } else { Reads::HIDDEN_METHODS }) {
                self.kept.keep_member(member, cause);
            }
            return;
        }
        if reads.has_any(if is_public { Reads::FIELDS } else { Reads::HIDDEN_FIELDS }) {
            self.kept.keep_data(member, cause);
            self.use_late(member);
            // Mappers set a property without a setter through the field that the compiler named after it.
            if let Some(property) =
                member.id().filter(|_| module.accessor(member, semantics::SETTER).is_none())
            {
                backing_field(module, property).inspect(|&field| self.kept.keep(field, cause));
            }
        }
        if is_public || reads.has_any(Reads::HIDDEN_FIELDS) {
            let value = self.held_by(member);
            self.read(value, reads.of(Part::Held).deep(), cause);
        }
    }

    fn read_method_of(&mut self, owner: TypeDefId, method: MethodId, reads: Reads, cause: Cause) {
        let module = self.module;
        let (name, is_public) =
            (module.string(module.get(method).name), module.visibility(method).is_public());
        let signatures = reads.of(Part::Signatures);
        if module.is_instance_constructor(method) {
            let by_data = if is_public { Reads::FIELDS } else { Reads::HIDDEN_FIELDS };
            if reads.has_any(by_data | Reads::PARAMETER_NAMES) {
                self.kept.keep_parameters(method, cause);
            }
            // A container goes on to the constructors of the parameters.
            self.read_signature(method, signatures.deep() | signatures.on(Part::Signatures), cause);
            return;
        }
        let is_action = reads.has_any(Reads::ACTIONS) && is_public && !module.is_static(method);
        if is_action
            || reads.has_any(if is_public { Reads::METHODS } else { Reads::HIDDEN_METHODS })
        {
            self.kept.keep_member(method.token(), cause);
            self.call_late(method);
        } else if is_conventional(reads, name, |it| module.find_property(owner, it).is_some()) {
            self.kept.keep(method, cause);
        }
        if is_action {
            self.bind(method, cause);
        }
        if is_public || reads.has_any(Reads::HIDDEN_METHODS) {
            self.read_signature(method, signatures.deep(), cause);
        }
    }

    fn read_signature(&mut self, method: MethodId, reads: Reads, cause: Cause) {
        if !reads.is_empty() {
            let generics = self.generics_of_method(method);
            let (parameters, result) = self.ports(method, &generics);
            parameters.iter().for_each(|it| self.read(Value::new(it.kind, None), reads, cause));
            self.read(result, reads, cause);
        }
    }

    fn read_member(&mut self, member: Token, reads: Reads, cause: Cause) {
        let module = self.module;
        let Some((owner, _)) = module.declared_member(member) else { return };
        let held = reads.of(Part::Held);
        if reads.has_any(Reads::MEMBER_NAME | Reads::PRINTED) {
            self.kept.keep(member, cause);
            // An expression tree names a property by its accessor.
            if let Some(property) = self.property_of(member) {
                self.kept.keep_data(property, cause);
            }
        }
        if !reads.of(Part::Owner).is_empty() {
            let exactly = self.place(Place::Exactly(owner));
            self.graph.read(exactly, reads.of(Part::Owner) | held.on(Part::Held), cause);
        }
        if !held.is_empty() {
            let value = self.value_of(member);
            self.read(value, held.deep(), cause);
        }
        let Some(method) = member.id() else { return };
        if reads.has_any(Reads::PARAMETER_NAMES) {
            self.kept.keep_parameters(method, cause);
        }
        if reads.has_any(Reads::HANDLER) {
            self.bind(method, cause);
        }
        self.read_signature(method, reads.of(Part::Signatures).deep(), cause);
    }

    fn property_of(&mut self, accessor: Token) -> Option<Token> {
        let semantics = self.module.rows::<rows::MethodSemantics>();
        let all = self
            .properties
            .get_or_insert_with(|| semantics.map(|(_, it)| (it.method, it.association)).collect());
        all.get(&accessor.id()?).copied()
    }

    /// A handler's parameters are filled from a request by name, and its result is serialised. Services are not.
    fn bind(&mut self, method: MethodId, cause: Cause) {
        let module = self.module;
        let (generics, bound) = (self.generics_of_method(method), self.place(Place::Bound));
        let (parameters, result) = self.ports(method, &generics);
        let mut is_service: Vec<_> = parameters.iter().map(|it| self.is_service(it.kind)).collect();
        for param in module.params(method) {
            let Some(is_service) = usize::from(module.get(param).sequence)
                .checked_sub(1)
                .and_then(|it| is_service.get_mut(it))
            else {
                continue;
            };
            *is_service |= self.services.contains(&param.token());
            if !*is_service {
                self.kept.keep(param, cause);
            }
        }
        let data = parameters.iter().zip(is_service).filter(|(_, is_service)| !is_service);
        for value in data.map(|(it, _)| Value::new(it.kind, None)).chain([result]) {
            self.add(value, Kind::OBJECT, bound);
            self.read(value, self.bound_reads, cause);
        }
    }

    /// No request can fill an interface, unless that parses itself.
    fn is_service(&self, kind: Kind) -> bool {
        let module = self.module;
        self.kinds[kind].token.is_some_and(|token| {
            let parses = |id| module.methods(id).any(|it| module.is_static(it));
            self.services.contains(&token)
                || token.id().is_some_and(|id| module.is_interface(id) && !parses(id))
        })
    }
}

fn is_data(member: Token) -> bool {
    matches!(member.table(), Some(Table::Field | Table::Property))
}
