//! Static types, each once, with what the analysis asks of them.

use std::ops::Index;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Home, MethodId, Module, Table, Token, TypeDefId, limits};

use super::graph::Node;
use super::{Flow, Place, Port, Value};
use crate::obfuscation::kept::Site;
use crate::obfuscation::libraries::{Library, Trait};

/// A type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Kind(u32);

impl Kind {
    /// A number, a string or a pointer.
    pub const PLAIN: Self = Self(0);
    pub const OBJECT: Self = Self(1);
    /// Any `!n` or `!!n` for which a [`Generics`] has no argument.
    const OF_TYPE: Self = Self(2);
    const OF_METHOD: Self = Self(3);
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    Named(Token),
    Parameter(Token, u32),
    Array,
    Reference,
}

#[derive(Clone, Default)]
pub(super) struct Facts {
    /// Its type arguments, or the type of its elements.
    pub parts: Rc<[Kind]>,
    pub token: Option<Token>,
    /// The module's types that it can be, leaving the parts aside.
    pub head: Option<Node>,
    /// Those and the ones of its parts.
    pub names: Option<Node>,
    /// Whether a value can be, or hold, more than `names` says.
    pub is_followed: bool,
    /// Whether that is so whatever its type parameters stand for.
    pub is_open: bool,
    pub is_delegate: bool,
    pub names_type_parameter: bool,
    pub names_method_parameter: bool,
    /// For a class of this module that derives from a collection.
    contents: Option<Node>,
    is_array: bool,
    is_reference: bool,
}

/// What `!n` and `!!n` stand for.
#[derive(Clone, Default)]
pub(super) struct Generics {
    pub of_type: Rc<[Kind]>,
    pub of_method: Rc<[Kind]>,
    /// In a body, the method or type that declares them; null if there are none.
    pub owner: Token,
}

/// What a named type is, whatever its arguments.
#[derive(Clone, Copy, Default)]
struct Head {
    node: Option<Node>,
    contents: Option<Node>,
    is_delegate: bool,
    /// Whether its values are followed if those of its arguments are.
    follows_arguments: bool,
    is_open: bool,
}

pub(super) struct Kinds {
    facts: Vec<Facts>,
    known: FxHashMap<(Form, Vec<Kind>), Kind>,
    heads: FxHashMap<Token, Head>,
}

impl Index<Kind> for Kinds {
    type Output = Facts;

    fn index(&self, kind: Kind) -> &Facts {
        &self.facts[kind.0 as usize]
    }
}

impl Kinds {
    pub fn new() -> Self {
        let followed = Facts { is_followed: true, ..Facts::default() };
        let facts = vec![
            Facts::default(),
            Facts { is_open: true, ..followed.clone() },
            Facts { names_type_parameter: true, ..followed.clone() },
            Facts { names_method_parameter: true, ..followed },
        ];
        Self { facts, known: FxHashMap::default(), heads: FxHashMap::default() }
    }

    pub fn is_reference(&self, kind: Kind) -> bool {
        self[kind].is_reference
    }

    /// Whether something can be put into a value of this type.
    pub fn is_holder(&self, kind: Kind) -> bool {
        let facts = &self[kind];
        facts.is_followed && (facts.token.is_some() || !facts.parts.is_empty())
    }

    /// Of an array or a managed pointer. Where the type is not known, the element could be anything.
    pub fn element(&self, kind: Kind) -> Kind {
        let facts = &self[kind];
        match facts.parts.first() {
            Some(&element) if facts.is_array || facts.is_reference => element,
            _ if facts.is_followed => Kind::OBJECT,
            _ => Kind::PLAIN,
        }
    }

    pub fn dereferenced(&self, kind: Kind) -> Kind {
        if self.is_reference(kind) { self.element(kind) } else { kind }
    }

    /// Whether it is a delegate whose arguments or result may need following.
    pub fn is_callback(&self, kind: Kind) -> bool {
        let Facts { parts, is_delegate, .. } = &self[kind];
        *is_delegate && (parts.is_empty() || parts.iter().any(|&it| self[it].is_followed))
    }
}

impl<'m, 'r: 'm> Flow<'_, 'm, 'r> {
    pub(super) fn kind(&mut self, of: &TypeSig, generics: &Generics) -> Kind {
        let argument = |all: &[Kind], number: u32| all.get(number as usize).copied();
        match of.unmodified() {
            TypeSig::Primitive(Primitive::Object | Primitive::TypedReference)
            | TypeSig::FunctionPointer(_) => Kind::OBJECT,
            &TypeSig::TypeParam(it) => argument(&generics.of_type, it).unwrap_or(Kind::OF_TYPE),
            &TypeSig::MethodParam(it) => {
                argument(&generics.of_method, it).unwrap_or(Kind::OF_METHOD)
            }
            TypeSig::Vector(element) | TypeSig::Array(element, _) => {
                let element = self.kind(element, generics);
                self.array_of(element)
            }
            TypeSig::ByRef(target) => {
                let target = self.kind(target, generics);
                self.reference_to(target)
            }
            named => match named.token() {
                Some(token) if self.module.is_type(token, "System", "Object") => Kind::OBJECT,
                Some(token) => {
                    let arguments = self.kinds_of(named.arguments(), generics);
                    self.intern(Form::Named(token), arguments)
                }
                None => Kind::PLAIN,
            },
        }
    }

    pub(super) fn kinds_of(&mut self, types: &[TypeSig], generics: &Generics) -> Vec<Kind> {
        types.iter().map(|it| self.kind(it, generics)).collect()
    }

    /// A token that names no type is for the verifier to report.
    pub(super) fn kind_of_token(&mut self, token: Token, generics: &Generics) -> Kind {
        self.module.type_of(token).map_or(Kind::PLAIN, |it| self.kind(&it, generics))
    }

    pub(super) fn array_of(&mut self, element: Kind) -> Kind {
        self.intern(Form::Array, vec![element])
    }

    pub(super) fn reference_to(&mut self, target: Kind) -> Kind {
        self.intern(Form::Reference, vec![target])
    }

    fn parameters_of(&mut self, owner: Token) -> Rc<[Kind]> {
        let count = self.module.generic_params(owner).count() as u32;
        (0..count).map(|it| self.intern(Form::Parameter(owner, it), Vec::new())).collect()
    }

    /// As the code of a type sees them.
    pub(super) fn generics_of_type(&mut self, id: TypeDefId) -> Generics {
        let of_type = self.parameters_of(id.token());
        let owner = if of_type.is_empty() { Token::NULL } else { id.token() };
        Generics { of_type, of_method: Rc::default(), owner }
    }

    pub(super) fn generics_of_method(&mut self, id: MethodId) -> Generics {
        let outer = self.generics_of_type(self.module.declaring_type(id));
        let of_method = self.parameters_of(id.token());
        let owner = if of_method.is_empty() { outer.owner } else { id.token() };
        Generics { of_method, owner, ..outer }
    }

    fn intern(&mut self, form: Form, parts: Vec<Kind>) -> Kind {
        let key = (form, parts);
        if let Some(&known) = self.kinds.known.get(&key) {
            return known;
        }
        let (form, parts) = &key;
        let any = |test: fn(&Facts) -> bool| parts.iter().any(|&it| test(&self.kinds[it]));
        let mut facts = Facts {
            parts: parts.as_slice().into(),
            is_followed: any(|it| it.is_followed),
            is_open: any(|it| it.is_open),
            names_type_parameter: any(|it| it.names_type_parameter),
            names_method_parameter: any(|it| it.names_method_parameter),
            is_array: *form == Form::Array,
            is_reference: *form == Form::Reference,
            ..Facts::default()
        };
        match *form {
            Form::Named(token) => self.add_head(&mut facts, token),
            Form::Parameter(owner, number) => {
                let of_method = |it| Place::Port(it, Port::TypeArgument(number));
                let place = owner.id().map_or(Place::TypeArgument(owner, number), of_method);
                (facts.head, facts.is_followed) = (Some(self.place(place)), true);
            }
            Form::Array | Form::Reference => {}
        }
        let of_parts = parts.iter().filter_map(|&it| self.kinds[it].names);
        facts.names = match facts.head.into_iter().chain(of_parts).collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(only),
            ref all => {
                let node = self.graph.node();
                all.iter().for_each(|&it| self.graph.edge(it, node));
                Some(node)
            }
        };
        let kind = Kind(self.kinds.facts.len() as u32);
        self.kinds.facts.push(facts);
        self.kinds.known.insert(key, kind);
        kind
    }

    fn add_head(&mut self, facts: &mut Facts, token: Token) {
        let head = self.kinds.heads.get(&token).copied().unwrap_or_else(|| {
            let head = self.classify(token);
            self.kinds.heads.insert(token, head);
            head
        });
        let is_open = head.is_open && facts.parts.is_empty();
        facts.is_open = is_open || facts.is_open && head.follows_arguments;
        facts.is_followed =
            is_open || head.is_delegate || facts.is_followed && head.follows_arguments;
        (facts.token, facts.head, facts.contents) = (Some(token), head.node, head.contents);
        facts.is_delegate = head.is_delegate;

        let mut rule = None;
        for (number, &argument) in (0..).zip(facts.parts.iter()) {
            let Some(names) = self.kinds[argument].names else { continue };
            let parameter = self.place(Place::TypeArgument(token, number));
            self.graph.edge(names, parameter);
            let rule = rule.get_or_insert_with(|| Library::of(self.module, token, "").rule);
            let mut cause = self.cause(rule, rule.instance);
            if let Site::Declaration(member) = cause.site {
                cause.site = Site::Instance(member, token);
            }
            self.graph.read(names, rule.instance, cause);
        }
    }

    fn classify(&mut self, token: Token) -> Head {
        let module = self.module;
        if let Some(id) = token.id().filter(|_| module.contains(token)) {
            let is_delegate = is_delegate(module, id);
            let is_buffer = module.has_compiler_attribute(id, "InlineArrayAttribute");
            let root = self.root_class(id);
            let base = module.get(root).extends;
            let is_collection = base.table() == Some(Table::TypeSpec)
                || Library::of(module, base, "").rule.is(Trait::Holds) && !module.is_value_type(id);
            return Head {
                node: Some(self.place(Place::Any(id))),
                contents: is_collection.then(|| self.place(Place::Contents(root))),
                is_delegate,
                follows_arguments: is_delegate || is_buffer,
                is_open: is_delegate || is_buffer,
            };
        }
        let Some((namespace, name)) = module.type_name_parts(token) else { return Head::default() };
        let holds = Library::of(module, token, "").rule.is(Trait::Holds);
        let below = Place::Below(module.string(namespace), module.string(name));
        let definition = self.types.resolver.resolve_type(Home::Own, token);
        // What cannot be found could be one.
        let is_delegate =
            definition.map_or(true, |it| is_delegate(self.types.module(it.home), it.id));
        Head {
            node: self.places.get(&below).copied().filter(|_| !holds),
            contents: None,
            is_delegate,
            follows_arguments: true,
            is_open: holds || is_delegate,
        }
    }

    /// The last of a class's bases that this module defines.
    pub(super) fn root_class(&self, id: TypeDefId) -> TypeDefId {
        let base =
            |&it: &TypeDefId| self.module.generic_definition(self.module.get(it).extends).id();
        let own =
            |it: &TypeDefId| base(it).filter(|it: &TypeDefId| self.module.contains(it.token()));
        std::iter::successors(Some(id), own).take(limits::TYPE_NESTING).last().unwrap_or(id)
    }

    /// Adds to `node` what is forgotten when the value is taken for one of another kind.
    pub(super) fn convert(&mut self, value: Value, kind: Kind, node: Node) {
        let (from, to) = (self.kinds.dereferenced(value.kind), self.kinds.dereferenced(kind));
        if from == to {
            return;
        }
        let (source, target) = (&self.kinds[from], &self.kinds[to]);
        let forgotten = source.parts.iter().filter(|it| !target.parts.contains(it));
        for names in forgotten.filter_map(|&it| self.kinds[it].names).chain(source.head) {
            self.graph.edge(names, node);
        }
        if let Some(contents) = source.contents.filter(|_| self.kinds.is_holder(to)) {
            self.graph.alias(contents, node);
        }
        // An `Action<object>` that passes for an `Action<Order>` will be given orders.
        if source.is_delegate && target.is_delegate {
            let narrowed = target.parts.iter().filter(|it| !source.parts.contains(it));
            for names in narrowed.filter_map(|&it| self.kinds[it].names) {
                self.graph.edge(names, node);
                self.graph.mark_filled(node);
            }
        }
    }
}

fn is_delegate(module: &Module, id: TypeDefId) -> bool {
    module.is_type(module.get(id).extends, "System", "MulticastDelegate")
}
