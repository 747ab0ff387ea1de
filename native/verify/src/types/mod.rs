//! Types as small numbers that are equal when the types are, with what is known about them.
//!
//! `!n` and `!!n` are interned without their owner, so that what a token means can be worked out once.
//! Only questions about them depend on the current [`Scope`].

mod access;
mod by_token;
mod constraints;
mod definitions;
mod dialect;
mod fault;
mod framework;
mod load;
mod members;
mod names;
mod overloads;
mod relations;
mod scope;

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};
use weft_model::signature::Primitive;
use weft_model::{Module, Resolver, Token};

pub(crate) use definitions::Def;
pub(crate) use fault::{Cause, Fault};
pub(crate) use framework::has_framework_key;
pub(crate) use members::{Field, Method};
pub(crate) use scope::Scope;

use crate::limits;
use dialect::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Ty(u32);

impl Ty {
    /// Stands where nothing more can be said, and converts to and from everything.
    pub const ANY: Self = Self(0);
    /// The type of `ldnull`.
    pub const NULL: Self = Self(Primitive::Object as u32 + 1);
    pub const VOID: Self = Self::of(Primitive::Void);
    pub const INT32: Self = Self::of(Primitive::Int32);
    pub const NATIVE: Self = Self::of(Primitive::IntPtr);
    pub const STRING: Self = Self::of(Primitive::String);
    pub const OBJECT: Self = Self::of(Primitive::Object);

    pub const fn of(primitive: Primitive) -> Self {
        Self(primitive as u32)
    }
}

/// An interned list of types. It iterates over positions for [`World::item`], and so borrows nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct List {
    start: u32,
    len: u32,
}

impl List {
    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}

impl IntoIterator for List {
    type Item = usize;
    type IntoIter = Range<usize>;

    fn into_iter(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub convention: u8,
    pub generic_count: u32,
    pub result: Ty,
    pub params: List,
    /// A hash of the custom modifiers and their places, which tell overloads apart but not values.
    pub modifiers: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// A type that could not be loaded, or that is made from one.
    Unknown(Fault),
    Null,
    Primitive(Primitive),
    Named(Def, List),
    TypeParam(u32),
    MethodParam(u32),
    Vector(Ty),
    Array(Ty, u32),
    Pointer(Ty),
    ByRef(Ty),
    Function(Signature),
    /// An object of one of these types, where paths meet. A common base would lose their interfaces.
    Either(List),
}

/// What the evaluation stack makes of a type (ECMA-335 III.1.1).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Int32,
    Int64,
    Native,
    Float,
    Object,
    Address,
    /// A value type or a generic parameter.
    Struct,
    Any,
}

/// What a type inherits from its parts.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Traits {
    /// One more than the highest `!n`.
    type_params: u32,
    /// One more than the highest `!!n`.
    method_params: u32,
    size: u32,
    depth: u32,
    has_generics: bool,
    /// Not all code of the module may name it.
    is_restricted: bool,
}

impl Traits {
    fn with(self, other: Self) -> Self {
        Self {
            type_params: self.type_params.max(other.type_params),
            method_params: self.method_params.max(other.method_params),
            size: self.size.saturating_add(other.size),
            depth: self.depth.max(other.depth),
            has_generics: self.has_generics | other.has_generics,
            is_restricted: self.is_restricted | other.is_restricted,
        }
    }

    fn is_open(self) -> bool {
        self.type_params > 0 || self.method_params > 0
    }
}

struct Info {
    kind: Kind,
    slot: Slot,
    traits: Traits,
}

/// Each thread has its own. No answer depends on what was asked before.
pub(crate) struct World<'a> {
    pub own: &'a Module,
    pub dialect: Dialect,
    pub scope: Scope,
    /// What has kept checks from being made, since the caller last emptied it.
    pub gaps: Vec<Fault>,
    pub resolver: Resolver<'a, 'a>,
    types: Vec<Info>,
    ids: FxHashMap<Kind, Ty>,
    items: Vec<Ty>,
    /// By the hash of the items, or the next number that is free.
    lists: FxHashMap<u64, List>,
    faults: fault::Faults,
    definitions: definitions::Definitions<'a>,
    framework: framework::Framework<'a>,
    loaded: load::Loaded<'a>,
    members: members::Members<'a>,
    overloads: overloads::AllOverloads,
    relations: relations::Relations,
    checked: FxHashMap<(Token, Ty), Result<(), Fault>>,
}

impl<'a> World<'a> {
    pub fn new(resolver: Resolver<'a, 'a>) -> Self {
        let mut world = Self {
            own: resolver.own,
            dialect: Dialect::of(resolver.own),
            scope: Scope::default(),
            gaps: Vec::new(),
            resolver,
            types: Vec::new(),
            ids: FxHashMap::default(),
            items: Vec::new(),
            lists: FxHashMap::default(),
            faults: fault::Faults::default(),
            definitions: definitions::Definitions::default(),
            framework: framework::Framework::default(),
            loaded: load::Loaded::default(),
            members: members::Members::default(),
            overloads: FxHashMap::default(),
            relations: relations::Relations::default(),
            checked: FxHashMap::default(),
        };
        for code in 0..=Ty::NULL.0 {
            let other = if code == Ty::NULL.0 { Kind::Null } else { Kind::Unknown(Fault::SILENT) };
            let kind = Primitive::from_code(code as u8).map_or(other, Kind::Primitive);
            world.types.push(Info {
                kind,
                slot: world.slot_of(kind),
                traits: Traits { size: 1, ..Traits::default() },
            });
            world.ids.entry(kind).or_insert(Ty(code));
        }
        world
    }

    #[inline]
    pub fn kind(&self, ty: Ty) -> Kind {
        self.types[ty.0 as usize].kind
    }

    #[inline]
    pub fn slot(&self, ty: Ty) -> Slot {
        self.types[ty.0 as usize].slot
    }

    #[inline]
    fn traits(&self, ty: Ty) -> Traits {
        self.types[ty.0 as usize].traits
    }

    fn traits_of_all(&self, types: impl IntoIterator<Item = Ty>) -> Traits {
        types.into_iter().fold(Traits::default(), |all, ty| all.with(self.traits(ty)))
    }

    #[inline]
    pub fn item(&self, position: usize) -> Ty {
        self.items[position]
    }

    #[inline]
    pub fn items(&self, list: List) -> &[Ty] {
        &self.items[list.into_iter()]
    }

    pub fn list(&mut self, types: &[Ty]) -> List {
        if types.is_empty() {
            return List::default();
        }
        let mut key = FxBuildHasher.hash_one(types);
        while let Some(&list) = self.lists.get(&key) {
            if self.items(list) == types {
                return list;
            }
            key = key.wrapping_add(1);
        }
        let list = List { start: self.items.len() as u32, len: types.len() as u32 };
        self.items.extend_from_slice(types);
        self.lists.insert(key, list);
        list
    }

    /// The types that a type is made from.
    fn parts(&self, kind: Kind) -> impl Iterator<Item = Ty> + use<'_> {
        let (first, rest) = parts_of(kind);
        first.into_iter().chain(self.items(rest).iter().copied())
    }

    pub fn intern(&mut self, kind: Kind) -> Ty {
        if let Some(&ty) = self.ids.get(&kind) {
            return ty;
        }
        let unknown = self.parts(kind).find(|&part| self.slot(part) == Slot::Any);
        let mut traits = self.traits_of_all(self.parts(kind));
        (traits.size, traits.depth) = (traits.size.saturating_add(1), traits.depth + 1);
        match kind {
            Kind::TypeParam(number) => traits.type_params = number.saturating_add(1),
            Kind::MethodParam(number) => traits.method_params = number.saturating_add(1),
            Kind::Named(def, _) => {
                traits.has_generics |= self.def(def).arity > 0;
                traits.is_restricted |= !self.def(def).is_visible;
            }
            _ => {}
        }
        traits.has_generics |= traits.is_open();
        let ty = if let Some(unknown) = unknown {
            unknown
        } else if traits.size > limits::TYPE_SIZE || traits.depth > limits::TYPE_DEPTH {
            self.unknown(Fault::TOO_COMPLEX)
        } else {
            self.types.push(Info { kind, slot: self.slot_of(kind), traits });
            Ty(self.types.len() as u32 - 1)
        };
        self.ids.insert(kind, ty);
        ty
    }

    pub fn unknown(&mut self, fault: Fault) -> Ty {
        self.intern(Kind::Unknown(fault))
    }

    /// Fails for a type that could not be loaded.
    #[inline]
    pub fn known(&self, ty: Ty) -> Result<Kind, Fault> {
        match self.kind(ty) {
            Kind::Unknown(fault) => Err(fault),
            kind => Ok(kind),
        }
    }

    pub fn known_signature(&self, signature: Signature) -> Result<(), Fault> {
        self.parts(Kind::Function(signature)).try_for_each(|ty| self.known(ty).map(drop))
    }

    fn slot_of(&self, kind: Kind) -> Slot {
        match kind {
            Kind::Unknown(_) => Slot::Any,
            Kind::Primitive(primitive) => match primitive {
                Primitive::Int64 | Primitive::UInt64 => Slot::Int64,
                Primitive::IntPtr | Primitive::UIntPtr => Slot::Native,
                Primitive::Single | Primitive::Double => Slot::Float,
                Primitive::String | Primitive::Object => Slot::Object,
                Primitive::Void | Primitive::TypedReference => Slot::Struct,
                _ => Slot::Int32,
            },
            Kind::Named(def, _) => match self.def(def).underlying {
                Some(primitive) => self.slot(Ty::of(primitive)),
                None if self.def(def).is_value_type => Slot::Struct,
                None => Slot::Object,
            },
            Kind::TypeParam(_) | Kind::MethodParam(_) => Slot::Struct,
            Kind::Null | Kind::Vector(_) | Kind::Array(..) | Kind::Either(_) => Slot::Object,
            Kind::Pointer(_) | Kind::Function(_) => Slot::Native,
            Kind::ByRef(_) => Slot::Address,
        }
    }

    /// What of the scope an answer about such a type depends on, as part of a cache's key.
    #[inline]
    fn scope_key(&self, traits: Traits) -> Token {
        match traits {
            Traits { method_params: 1.., .. } if !self.scope.method().is_null() => {
                self.scope.method().token()
            }
            _ if traits.is_open() => self.scope.owner().token(),
            _ => Token::NULL,
        }
    }

    /// Puts arguments in for generic parameters. Those without an argument stay.
    pub fn substitute(&mut self, ty: Ty, of_type: List, of_method: List) -> Ty {
        if !self.traits(ty).is_open() {
            return ty;
        }
        let argument =
            |list: List, number: u32| self.items(list).get(number as usize).copied().unwrap_or(ty);
        let kind = match self.kind(ty) {
            Kind::TypeParam(number) => return argument(of_type, number),
            Kind::MethodParam(number) => return argument(of_method, number),
            Kind::Named(def, arguments) => {
                Kind::Named(def, self.substitute_all(arguments, of_type, of_method))
            }
            Kind::Vector(element) => Kind::Vector(self.substitute(element, of_type, of_method)),
            Kind::Array(element, rank) => {
                Kind::Array(self.substitute(element, of_type, of_method), rank)
            }
            Kind::Pointer(target) => Kind::Pointer(self.substitute(target, of_type, of_method)),
            Kind::ByRef(target) => Kind::ByRef(self.substitute(target, of_type, of_method)),
            Kind::Function(signature) => {
                Kind::Function(self.substitute_signature(signature, of_type, of_method))
            }
            _ => return ty,
        };
        self.intern(kind)
    }

    pub fn substitute_all(&mut self, types: List, of_type: List, of_method: List) -> List {
        if of_type.is_empty() && of_method.is_empty()
            || !self.items(types).iter().any(|&ty| self.traits(ty).is_open())
        {
            return types;
        }
        let types: Vec<Ty> = types
            .into_iter()
            .map(|at| self.substitute(self.item(at), of_type, of_method))
            .collect();
        self.list(&types)
    }

    pub fn substitute_signature(
        &mut self,
        signature: Signature,
        of_type: List,
        of_method: List,
    ) -> Signature {
        let result = self.substitute(signature.result, of_type, of_method);
        Signature {
            result,
            params: self.substitute_all(signature.params, of_type, of_method),
            ..signature
        }
    }

    /// The type arguments of an instance; none for any other type.
    pub fn arguments(&self, ty: Ty) -> List {
        match self.kind(ty) {
            Kind::Named(_, arguments) => arguments,
            _ => List::default(),
        }
    }
}

fn parts_of(kind: Kind) -> (Option<Ty>, List) {
    match kind {
        Kind::Named(_, list) | Kind::Either(list) => (None, list),
        Kind::Vector(inner) | Kind::Array(inner, _) | Kind::Pointer(inner) | Kind::ByRef(inner) => {
            (Some(inner), List::default())
        }
        Kind::Function(signature) => (Some(signature.result), signature.params),
        _ => (None, List::default()),
    }
}
