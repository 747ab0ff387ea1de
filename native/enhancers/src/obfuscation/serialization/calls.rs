//! Which methods call a library, and by which ways values get from one method to another.

use rustc_hash::FxHashMap;
use weft_model::attribute::TypeName;
use weft_model::flags::field;
use weft_model::il::Op;
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Definition, FieldId, Home, MethodId, Module, Resolver, Token, TypeDefId, rows};
use weft_toolkit::Failure;
use weft_toolkit::types::{Reach, Types};

use super::handed::Handed;
use super::libraries::{Reads, library_of, listing_method};
use crate::obfuscation::kept::{Kept, Reason};
use crate::obfuscation::virtuals;

/// Whether a value of this type can be, or hold, an object of any type.
pub(super) fn holds_anything(of: &TypeSig) -> bool {
    match of.unmodified() {
        TypeSig::Primitive(Primitive::Object) => true,
        TypeSig::Vector(item) | TypeSig::ByRef(item) => holds_anything(item),
        other => other.arguments().iter().any(holds_anything),
    }
}

/// Whether what a method is given, or lets its callers fill, could be of any type.
pub(super) fn passes_on(module: &Module, method: MethodId) -> bool {
    let is_open = |param: &TypeSig| match *param.unmodified() {
        TypeSig::Class(token) => {
            ["Type", "Delegate"].iter().any(|name| module.is_type(token, "System", name))
        }
        _ => holds_anything(param),
    };
    module.string_is(module.get(method).name, "MoveNext")
        || module.generic_params(module.declaring_type(method)).next().is_some()
        || module.method_sig(method.token()).is_ok_and(|it| {
            let is_container = !it.result.arguments().is_empty() && holds_anything(&it.result);
            it.generic_count > 0 || is_container || it.params.iter().any(is_open)
        })
}

/// Whether only its body says what a method returns.
pub(super) fn hides_result(module: &Module, method: MethodId) -> bool {
    module.string_is(module.get(method).name, "MoveNext")
        || module.method_sig(method.token()).is_ok_and(|it| holds_anything(&it.result))
}

/// The method of this module that a token calls.
pub(super) fn own_method(resolver: Resolver<'_, '_>, token: Token) -> Option<MethodId> {
    own_owner(resolver.own, token)?;
    resolver.resolve_method(Home::Own, token).ok().filter(|it| it.home == Home::Own).map(|it| it.id)
}

fn own_field(resolver: Resolver<'_, '_>, token: Token) -> Option<FieldId> {
    own_owner(resolver.own, token)?;
    resolver.resolve_field(Home::Own, token).ok().filter(|it| it.home == Home::Own).map(|it| it.id)
}

fn own_owner(module: &Module, member: Token) -> Option<TypeDefId> {
    module.generic_definition(module.member_parts(member)?.0).id()
}

#[derive(Clone, Copy)]
enum Callee {
    Own(MethodId),
    Library(Reads),
    /// In an assembly that we know nothing about.
    Unknown {
        takes_object: bool,
    },
    Framework,
}

/// A method, or a junction through which all overloads of one type and name reach all those of another. A junction goes
/// by the first of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Method(MethodId),
    Declarations(MethodId),
    Overrides(MethodId),
}

impl From<MethodId> for Node {
    fn from(method: MethodId) -> Self {
        Self::Method(method)
    }
}

/// A method also "calls" its overrides, its state machine, its delegates, and the initialisers of generic types.
#[derive(Default)]
pub(super) struct Calls {
    /// The property of each accessor.
    properties: FxHashMap<MethodId, Token>,
    classified: FxHashMap<Token, Callee>,
    /// For each token of a field, the field if it can hold anything.
    open_fields: FxHashMap<Token, Option<FieldId>>,
    pub callers: FxHashMap<Node, Vec<Node>>,
    pub callees: FxHashMap<Node, Vec<Node>>,
    /// Both ways, for the fields that can hold anything.
    pub field_users: FxHashMap<FieldId, Vec<MethodId>>,
    pub fields_read: FxHashMap<MethodId, Vec<FieldId>>,
    pub to_libraries: Vec<(MethodId, Reads)>,
}

impl Calls {
    pub fn new(module: &Module) -> Self {
        let accessors =
            module.rows::<rows::MethodSemantics>().map(|(_, row)| (row.method, row.association));
        let properties = accessors.filter(|(_, member)| member.id::<rows::Property>().is_some());
        Self { properties: properties.collect(), ..Self::default() }
    }

    pub fn scan(
        &mut self,
        resolver: Resolver<'_, '_>,
        method: MethodId,
        kept: &mut Kept<'_>,
        handed: &mut Handed<'_>,
    ) -> Result<(), Failure> {
        let module = resolver.own;
        let Some(body) = module.raw_body(method)? else { return Ok(()) };
        for decoded in body.instructions() {
            let instruction = decoded?.instruction;
            let token = instruction.token();
            match instruction.op {
                Op::Ldtoken => keep_in_expression(resolver, &self.properties, token, kept),
                Op::Call | Op::Callvirt | Op::Newobj | Op::Ldftn | Op::Ldvirtftn => {
                    self.link_initialiser(module, method, token);
                    match *self.classified.entry(token).or_insert_with(|| classify(resolver, token))
                    {
                        Callee::Own(callee) => self.link(method, callee),
                        Callee::Library(reads) => self.to_libraries.push((method, reads)),
                        Callee::Unknown { takes_object } => {
                            for argument in all_type_arguments(module, token)? {
                                handed.add_signature(&argument, Reads::DataOfModels);
                            }
                            self.to_libraries
                                .extend(takes_object.then_some((method, Reads::DataOfModels)));
                        }
                        Callee::Framework => {}
                    }
                }
                Op::Ldfld | Op::Ldflda | Op::Stfld => {
                    self.use_field(resolver, method, instruction.op, token)
                }
                Op::Ldsfld | Op::Ldsflda | Op::Stsfld => {
                    self.link_initialiser(module, method, token);
                    self.use_field(resolver, method, instruction.op, token);
                }
                _ => {}
            }
        }
        let machine = module.attributes(method).filter_map(|it| module.attribute_text(it));
        let machine =
            machine.filter_map(|name| module.find_named_type(&TypeName::parse(name).ok()?));
        for step in machine.filter_map(|machine| module.find_method(machine, "MoveNext")) {
            self.link(method, step);
        }
        Ok(())
    }

    /// Matches by name alone, which may join overloads needlessly but holds where references are missing.
    pub fn link_overrides(&mut self, types: Types<'_, '_>) -> Result<(), Failure> {
        let module = types.resolver.own;
        // An explicit implementation has its interface's name in front.
        let virtuals =
            |id| virtuals::by_name(module, id, |name| name.rsplit('.').next().unwrap_or(name));
        let groups: FxHashMap<TypeDefId, _> = module.ids().map(|id| (id, virtuals(id))).collect();
        for id in module.ids().filter(|id| !groups[id].is_empty()) {
            let ancestors = types.ancestors(Definition { home: Home::Own, id }, Reach::All)?;
            let own = ancestors.all.iter().skip(1).filter(|it| it.home == Home::Own);
            let bases: Vec<_> = own.map(|it| &groups[&it.id]).collect();
            for (name, methods) in &groups[&id] {
                for &method in methods {
                    self.link(method, Node::Declarations(methods[0]));
                    self.link(Node::Overrides(methods[0]), method);
                }
                for base in bases.iter().filter_map(|it| it.get(name)) {
                    self.link(Node::Declarations(base[0]), Node::Overrides(methods[0]));
                }
            }
        }
        Ok(())
    }

    fn link(&mut self, caller: impl Into<Node>, callee: impl Into<Node>) {
        let (caller, callee) = (caller.into(), callee.into());
        let callers = self.callers.entry(callee).or_default();
        if callers.last() != Some(&caller) {
            callers.push(caller);
            self.callees.entry(caller).or_default().push(callee);
        }
    }

    fn link_initialiser(&mut self, module: &Module, method: MethodId, member: Token) {
        let is_instance = |&(owner, _): &(Token, _)| owner.id::<rows::TypeSpec>().is_some();
        let owner =
            module.member_parts(member).filter(is_instance).and_then(|_| own_owner(module, member));
        if let Some(initialiser) = owner.and_then(|owner| module.find_method(owner, ".cctor")) {
            self.link(method, initialiser);
        }
    }

    fn use_field(&mut self, resolver: Resolver<'_, '_>, method: MethodId, op: Op, token: Token) {
        let is_open =
            |_: &FieldId| resolver.own.field_type(token).is_ok_and(|it| holds_anything(&it));
        let field = self
            .open_fields
            .entry(token)
            .or_insert_with(|| own_field(resolver, token).filter(is_open));
        let Some(field) = *field else { return };
        self.field_users.entry(field).or_default().push(method);
        if !matches!(op, Op::Stfld | Op::Stsfld) {
            self.fields_read.entry(method).or_default().push(field);
        }
    }
}

/// Those of a member's type, and those of the method itself.
pub(super) fn all_type_arguments(module: &Module, member: Token) -> Result<Vec<TypeSig>, Failure> {
    let mut arguments = module.method_arguments(member)?;
    let owner = module.member_parts(member).and_then(|(owner, _)| module.type_of(owner).ok());
    arguments.extend(owner.iter().flat_map(TypeSig::arguments).cloned());
    Ok(arguments)
}

fn classify(resolver: Resolver<'_, '_>, token: Token) -> Callee {
    let module = resolver.own;
    if let Some(own) = own_method(resolver, token) {
        return Callee::Own(own);
    }
    let Some((owner, name)) = module.member_parts(token) else { return Callee::Framework };
    let outermost = module.nesting(module.generic_definition(owner)).last();
    let namespace = outermost
        .and_then(|it| module.type_name_parts(it))
        .map_or("System", |(it, _)| module.string(it));
    let is_framework =
        namespace.split('.').next() == Some("System") || namespace.starts_with("Microsoft.FSharp");
    match library_of(module, owner).or_else(|| listing_method(namespace, module.string(name))) {
        Some(reads) => Callee::Library(reads),
        None if is_framework => Callee::Framework,
        None => {
            let object = TypeSig::Primitive(Primitive::Object);
            let signature = module.method_sig(token);
            Callee::Unknown { takes_object: signature.is_ok_and(|it| it.params.contains(&object)) }
        }
    }
}

/// Query providers turn the members in an expression tree into column names, and Razor a closure's into field names.
fn keep_in_expression(
    resolver: Resolver<'_, '_>,
    properties: &FxHashMap<MethodId, Token>,
    token: Token,
    kept: &mut Kept<'_>,
) {
    let module = resolver.own;
    if let Some(method) = own_method(resolver, token) {
        match properties.get(&method) {
            Some(&property) => kept.keep_member(property, Reason::Expression),
            None => kept.keep(method, Reason::Expression),
        }
    } else if let Some(id) = own_field(resolver, token)
        // The token of a field with data initialises an array.
        && module.get(id).flags & field::HAS_RVA == 0
    {
        kept.keep(id, Reason::Expression);
    }
}
