//! Type definitions, wherever they are, and their generic parameters.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use weft_model::flags::{generic_param, type_def};
use weft_model::signature::Primitive;
use weft_model::{Definition, Home, Module, Token, TypeDefId, Unresolved, rows};

use super::by_token::ByToken;
use super::{Fault, Kind, List, Ty, World};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Def(u32);

#[derive(Clone, Copy)]
pub(crate) struct DefInfo<'a> {
    pub home: Home<'a>,
    pub module: &'a Module,
    pub id: TypeDefId,
    pub flags: u32,
    pub arity: usize,
    pub is_value_type: bool,
    pub is_ref_struct: bool,
    /// For an enum.
    pub underlying: Option<Primitive>,
    /// Whether all code of the module under test may name it.
    pub is_visible: bool,
    pub(super) has_variance: bool,
    primitive: Option<Primitive>,
    /// An embedded interop type, which the runtime takes to be the same as others of its identity.
    is_embedded: bool,
}

impl DefInfo<'_> {
    pub fn is_interface(&self) -> bool {
        self.flags & type_def::INTERFACE != 0
    }

    pub fn is_abstract(&self) -> bool {
        self.flags & type_def::ABSTRACT != 0
    }

    pub fn is(&self, namespace: &str, name: &str) -> bool {
        self.module.is_type(self.id, namespace, name)
    }

    pub fn is_delegate(&self) -> bool {
        self.module.is_type(self.module.get(self.id).extends, "System", "MulticastDelegate")
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct GenericParam {
    pub flags: u16,
    pub constraints: List,
}

#[derive(Default)]
pub(super) struct Definitions<'a> {
    all: Vec<DefInfo<'a>>,
    by_token: ByToken<'a, Result<Def, Fault>>,
    in_core: FxHashMap<&'static str, Result<Def, Fault>>,
    parents: FxHashMap<Def, (Option<Ty>, List)>,
    generic_params: FxHashMap<(Home<'a>, Token), Rc<[GenericParam]>>,
    pub(super) friends: FxHashMap<Home<'a>, super::access::Trust>,
}

impl<'a> World<'a> {
    #[inline]
    pub fn def(&self, def: Def) -> &DefInfo<'a> {
        &self.definitions.all[def.0 as usize]
    }

    /// The definition behind a `TypeDef` or a `TypeRef`.
    pub fn resolve(&mut self, home: Home<'a>, token: Token) -> Result<Def, Fault> {
        if let Some(&found) = self.definitions.by_token.get(home, token) {
            return found;
        }
        let found = match self.resolver.resolve_type(home, token) {
            _ if token.id::<rows::TypeSpec>().is_some() => {
                Err(self.malformed(home, "a signature names a type by a TypeSpec"))
            }
            Ok(definition) if definition.id.token() == token => {
                match self.counterpart(definition) {
                    Some(other) => self.resolve(other.home, other.id.token()),
                    None => Ok(self.define(definition)),
                }
            }
            Ok(definition) => self.resolve(definition.home, definition.id.token()),
            Err(error) => {
                Err(self.excuse(home, token).unwrap_or_else(|| self.unresolved(home, &error)))
            }
        };
        self.definitions.by_token.insert(self.own, (home, token), found);
        found
    }

    fn define(&mut self, definition: Definition<'a, rows::TypeDef>) -> Def {
        let Definition { home, id } = definition;
        let module = self.resolver.module(home);
        let row = module.get(id);
        let is_value_type = module.is_value_type(id);
        let in_core = module.string_is(row.namespace, "System") && module.is_core_library();
        let is_named = |name: &str| in_core && module.string_is(row.name, name);
        let has = |namespace, name| module.find_attribute(id, namespace, name).is_some();
        let is_delegate = module.is_type(row.extends, "System", "MulticastDelegate");
        let info = DefInfo {
            home,
            module,
            id,
            flags: row.flags,
            arity: module.generic_params(id).count(),
            is_value_type,
            is_ref_struct: is_value_type
                && (has("System.Runtime.CompilerServices", "IsByRefLikeAttribute")
                    || ["TypedReference", "ArgIterator", "RuntimeArgumentHandle"]
                        .into_iter()
                        .any(is_named)),
            underlying: module
                .is_enum(id)
                .then(|| self.resolver.underlying_type(definition).ok())
                .flatten(),
            is_visible: self.is_visible_everywhere(home, id),
            has_variance: module
                .generic_params(id)
                .any(|(_, param)| param.flags & generic_param::VARIANCE != 0),
            primitive: Primitive::ALL
                .iter()
                .copied()
                .find(|primitive| is_named(primitive.type_name())),
            is_embedded: (is_value_type || is_delegate || row.flags & type_def::IMPORT != 0)
                && has("System.Runtime.InteropServices", "TypeIdentifierAttribute"),
        };
        self.definitions.all.push(info);
        Def(self.definitions.all.len() as u32 - 1)
    }

    pub fn named(&mut self, def: Def, arguments: List) -> Ty {
        match *self.def(def) {
            DefInfo { primitive: Some(primitive), .. } => Ty::of(primitive),
            DefInfo { is_embedded: true, .. } => Ty::ANY,
            _ => self.intern(Kind::Named(def, arguments)),
        }
    }

    /// A type as its own code sees it, instantiated over its own parameters.
    pub fn self_type(&mut self, def: Def) -> Ty {
        let arguments: Vec<Ty> = (0..self.def(def).arity as u32)
            .map(|number| self.intern(Kind::TypeParam(number)))
            .collect();
        let arguments = self.list(&arguments);
        self.named(def, arguments)
    }

    fn core_definition(&mut self, name: &'static str) -> Result<Def, Fault> {
        if let Some(&found) = self.definitions.in_core.get(name) {
            return found;
        }
        let core = self.core_library();
        let found = match core.and_then(|core| self.resolver.find_type(core, "System", name)) {
            Ok(definition) => self.resolve(definition.home, definition.id.token()),
            Err(error @ Unresolved::Assembly(_)) => Err(self.gap(error.to_string())),
            Err(_) => Err(self.gap("the core library is not among the references".to_owned())),
        };
        self.definitions.in_core.insert(name, found);
        found
    }

    /// A type of the core library's `System` namespace.
    pub fn system_type(&mut self, name: &'static str) -> Ty {
        match self.core_definition(name) {
            Ok(def) => self.named(def, List::default()),
            Err(fault) => self.unknown(fault),
        }
    }

    /// `None` for arrays, pointers and generic parameters.
    pub fn definition(&mut self, ty: Ty) -> Result<Option<Def>, Fault> {
        match self.known(ty)? {
            Kind::Named(def, _) => Ok(Some(def)),
            Kind::Primitive(primitive) => self.core_definition(primitive.type_name()).map(Some),
            _ => Ok(None),
        }
    }

    /// What is known of a class, an interface or a value type other than a primitive.
    #[inline]
    pub fn info(&self, ty: Ty) -> Option<&DefInfo<'a>> {
        match self.kind(ty) {
            Kind::Named(def, _) => Some(self.def(def)),
            _ => None,
        }
    }

    /// The base type and the interfaces that a definition lists, in terms of its own parameters.
    pub fn parents(&mut self, def: Def) -> (Option<Ty>, List) {
        if let Some(&parents) = self.definitions.parents.get(&def) {
            return parents;
        }
        let DefInfo { home, module, id, .. } = *self.def(def);
        let extends = module.get(id).extends;
        let base = (!extends.is_null()).then(|| self.type_token(home, extends));
        let interfaces = module.rows_about::<rows::InterfaceImpl>(id);
        let interfaces: Vec<Ty> =
            interfaces.map(|(_, row)| self.type_token(home, row.interface)).collect();
        let parents = (base, self.list(&interfaces));
        self.definitions.parents.insert(def, parents);
        parents
    }

    pub fn base(&mut self, ty: Ty) -> Result<Option<Ty>, Fault> {
        let Some(def) = self.definition(ty)? else { return Ok(None) };
        Ok(self
            .parents(def)
            .0
            .map(|base| self.substitute(base, self.arguments(ty), List::default())))
    }

    /// The generic parameters of a type or a method, by number.
    pub fn generic_params(&mut self, home: Home<'a>, owner: Token) -> Rc<[GenericParam]> {
        if let Some(params) = self.definitions.generic_params.get(&(home, owner)) {
            return params.clone();
        }
        let module = self.resolver.module(home);
        let mut rows: Vec<_> = module.generic_params(owner).collect();
        rows.sort_by_key(|(_, row)| row.number);
        let load = |(id, row): (_, rows::GenericParam)| {
            let constraints = module.rows_about::<rows::GenericParamConstraint>(id);
            let constraints: Vec<Ty> =
                constraints.map(|(_, row)| self.type_token(home, row.constraint)).collect();
            GenericParam { flags: row.flags, constraints: self.list(&constraints) }
        };
        let params: Rc<[GenericParam]> = rows.into_iter().map(load).collect();
        self.definitions.generic_params.insert((home, owner), params.clone());
        params
    }

    /// The declaration of `!n` or `!!n` in the current scope.
    pub fn generic_param(&mut self, ty: Ty) -> Option<GenericParam> {
        let (owner, number) = match self.kind(ty) {
            Kind::TypeParam(number) => (self.scope.owner().token(), number),
            Kind::MethodParam(number) => (self.scope.method().token(), number),
            _ => return None,
        };
        self.generic_params(Home::Own, owner).get(number as usize).copied()
    }
}
