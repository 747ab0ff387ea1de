//! From tokens and signatures to interned types.

use std::hash::{Hash, Hasher};

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHasher};
use weft_model::signature::{MethodSig, Primitive, TypeSig};
use weft_model::{Home, Table, Token};

use super::by_token::ByToken;
use super::{Fault, Kind, List, Signature, Ty, World};
use crate::finding::count;

/// The most dimensions that the runtime gives an array.
const MAX_RANK: u32 = 32;

/// A signature, and how many of its parameters come before the variable arguments.
type Sized = (Signature, usize);
/// The signature of a method's locals, the unused ones and the opaque one.
type AddedLocals = (Token, Range<usize>, Option<u16>);

/// Blobs are shared, so their addresses make better keys than the tokens that lead to them.
#[derive(Default)]
pub(super) struct Loaded<'a> {
    types: ByToken<'a, Ty>,
    signatures: FxHashMap<*const u8, Result<Sized, Fault>>,
    fields: FxHashMap<*const u8, (Ty, u64)>,
    locals: ByToken<'a, Result<List, Fault>>,
    added_locals: FxHashMap<AddedLocals, Result<List, Fault>>,
}

/// Where in a signature a type stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// A result or an operand, which may be `void`.
    Anywhere,
    Variable,
    Element,
    Argument,
}

struct Loader<'w, 'a> {
    world: &'w mut World<'a>,
    home: Home<'a>,
    modifiers: u64,
    /// The number of the parameter being read.
    position: usize,
}

impl Loader<'_, '_> {
    fn refuse(&mut self, text: String) -> Ty {
        let fault = self.world.malformed(self.home, text);
        self.world.unknown(fault)
    }

    fn load(&mut self, signature: &TypeSig, place: Place) -> Ty {
        let ty = self.load_any(signature, place);
        let is_misplaced = match self.world.kind(ty) {
            Kind::Primitive(Primitive::Void) => place != Place::Anywhere,
            Kind::ByRef(_) => matches!(place, Place::Element | Place::Argument),
            Kind::Primitive(Primitive::TypedReference) => place == Place::Element,
            Kind::Named(def, _) => place == Place::Element && self.world.def(def).is_ref_struct,
            Kind::Pointer(_) | Kind::Function(_) => place == Place::Argument,
            _ => false,
        };
        if !is_misplaced {
            return ty;
        }
        let role = match place {
            Place::Element => "an array's element",
            Place::Argument => "a type argument",
            _ => "the type of a variable",
        };
        self.refuse(format!(
            "{} cannot be {role}",
            self.world.resolver.module(self.home).describe(signature)
        ))
    }

    fn load_any(&mut self, signature: &TypeSig, place: Place) -> Ty {
        let kind = match signature {
            TypeSig::Primitive(primitive) => return Ty::of(*primitive),
            TypeSig::Class(token) => return self.named(*token, false, &[]),
            TypeSig::ValueType(token) => return self.named(*token, true, &[]),
            TypeSig::Instance { generic, is_value_type, arguments } => {
                return self.named(*generic, *is_value_type, arguments);
            }
            TypeSig::Pinned(inner) => return self.load(inner, place),
            TypeSig::Modified { is_required, modifier, inner } => {
                let module = self.world.resolver.module(self.home);
                let name =
                    module.type_name_parts(*modifier).map(|(_, name)| module.string_bytes(name));
                let mut hasher = FxHasher::default();
                (self.modifiers, self.position, is_required, name).hash(&mut hasher);
                self.modifiers = hasher.finish();
                return self.load(inner, place);
            }
            TypeSig::TypeParam(number) => Kind::TypeParam(*number),
            TypeSig::MethodParam(number) => Kind::MethodParam(*number),
            TypeSig::Vector(element) => Kind::Vector(self.load(element, Place::Element)),
            TypeSig::Array(_, shape) if !(1..=MAX_RANK).contains(&shape.rank) => {
                return self.refuse(format!("an array cannot have {} dimensions", shape.rank));
            }
            TypeSig::Array(element, shape) => {
                Kind::Array(self.load(element, Place::Element), shape.rank)
            }
            TypeSig::Pointer(target) | TypeSig::ByRef(target)
                if matches!(target.unmodified(), TypeSig::ByRef(_)) =>
            {
                return self.refuse("nothing can point to a managed reference".to_owned());
            }
            TypeSig::Pointer(target) => Kind::Pointer(self.load(target, Place::Anywhere)),
            TypeSig::ByRef(target) => Kind::ByRef(self.load(target, Place::Anywhere)),
            TypeSig::FunctionPointer(signature) => {
                let position = self.position;
                let signature = self.signature(signature);
                self.position = position;
                Kind::Function(Signature { modifiers: 0, ..signature })
            }
        };
        self.world.intern(kind)
    }

    fn named(&mut self, token: Token, is_value_type: bool, arguments: &[TypeSig]) -> Ty {
        let def = match self.world.resolve(self.home, token) {
            Ok(def) => def,
            Err(fault) => return self.world.unknown(fault),
        };
        let info = *self.world.def(def);
        let name = || info.module.type_name(info.id);
        if info.is_value_type != is_value_type {
            let [is, called] =
                if is_value_type { ["class", "value type"] } else { ["value type", "class"] };
            return self.refuse(format!("a signature calls the {is} {} a {called}", name()));
        }
        if info.arity != arguments.len() {
            return self.refuse(format!(
                "{} takes {}, not {}",
                name(),
                count(info.arity, "type argument"),
                arguments.len()
            ));
        }
        let arguments = self.list(arguments, Place::Argument);
        self.world.named(def, arguments)
    }

    fn list(&mut self, types: &[TypeSig], place: Place) -> List {
        let types: Vec<Ty> = types.iter().map(|item| self.load(item, place)).collect();
        self.world.list(&types)
    }

    fn signature(&mut self, signature: &MethodSig) -> Signature {
        let result = self.load(&signature.result, Place::Anywhere);
        let load = |param| {
            self.position += 1;
            self.load(param, Place::Variable)
        };
        let params: Vec<Ty> = signature.params.iter().map(load).collect();
        let (convention, generic_count) = (signature.convention, signature.generic_count);
        Signature {
            convention,
            generic_count,
            result,
            params: self.world.list(&params),
            modifiers: self.modifiers,
        }
    }
}

impl<'a> World<'a> {
    fn loader(&mut self, home: Home<'a>) -> Loader<'_, 'a> {
        Loader { world: self, home, modifiers: 0, position: 0 }
    }

    /// The result of a method of the module under test.
    pub fn result_type(&mut self, signature: &TypeSig) -> Ty {
        self.loader(Home::Own).load(signature, Place::Anywhere)
    }

    /// The type that a token names. A generic definition comes without arguments.
    pub fn type_token(&mut self, home: Home<'a>, token: Token) -> Ty {
        if let Some(&ty) = self.loaded.types.get(home, token) {
            return ty;
        }
        let loaded = match token.table() {
            Some(Table::TypeSpec) => match self.resolver.module(home).type_of(token) {
                Ok(signature) => Ok(self.loader(home).load(&signature, Place::Anywhere)),
                Err(error) => Err(self.malformed(home, error)),
            },
            _ => self.resolve(home, token).map(|def| self.named(def, List::default())),
        };
        let ty = loaded.unwrap_or_else(|fault| self.unknown(fault));
        self.loaded.types.insert(self.own, (home, token), ty);
        ty
    }

    /// The signature of a method or a call site as declared, and the number of its fixed parameters.
    pub fn signature(&mut self, home: Home<'a>, token: Token) -> Result<Sized, Fault> {
        let blob = self.resolver.module(home).signature_blob(token);
        if let Some(&found) =
            self.loaded.signatures.get(&blob.as_ptr()).filter(|_| !blob.is_empty())
        {
            return found;
        }
        let found = match MethodSig::decode(blob) {
            Ok(decoded) => {
                Ok((self.loader(home).signature(&decoded), decoded.fixed_params().len()))
            }
            Err(error) => Err(self.malformed(home, error)),
        };
        self.loaded.signatures.insert(blob.as_ptr(), found);
        found
    }

    /// The type of a field as declared, and the hash of its modifiers.
    pub fn field_signature(&mut self, home: Home<'a>, token: Token) -> (Ty, u64) {
        let blob = self.resolver.module(home).signature_blob(token);
        if let Some(&found) = self.loaded.fields.get(&blob.as_ptr()).filter(|_| !blob.is_empty()) {
            return found;
        }
        let mut loader = self.loader(home);
        let ty = match TypeSig::decode_field(blob) {
            Ok(decoded) => loader.load(&decoded, Place::Variable),
            Err(error) => loader.refuse(error.to_string()),
        };
        let found = (ty, loader.modifiers);
        self.loaded.fields.insert(blob.as_ptr(), found);
        found
    }

    pub(super) fn method_arguments(&mut self, home: Home<'a>, token: Token) -> Result<List, Fault> {
        match self.resolver.module(home).method_arguments(token) {
            Ok(arguments) => Ok(self.loader(home).list(&arguments, Place::Argument)),
            Err(error) => Err(self.malformed(home, error)),
        }
    }

    /// The locals with [`Ty::ANY`] for the `unused` ones and `int32` for the `opaque` one, whose types are not loaded.
    pub fn added_locals(
        &mut self,
        token: Token,
        unused: Range<usize>,
        opaque: Option<u16>,
    ) -> Result<List, Fault> {
        if unused.is_empty() && opaque.is_none() {
            return self.locals(token);
        }
        if let Some(&found) = self.loaded.added_locals.get(&(token, unused.clone(), opaque)) {
            return found;
        }
        let found = match TypeSig::decode_locals(self.own.signature_blob(token)) {
            Ok(signatures) => {
                let mut loader = self.loader(Home::Own);
                let load = |(number, signature)| match opaque {
                    _ if unused.contains(&number) => Ty::ANY,
                    Some(opaque) if number == usize::from(opaque) => Ty::INT32,
                    _ => loader.load(signature, Place::Variable),
                };
                let types: Vec<Ty> = signatures.iter().enumerate().map(load).collect();
                Ok(self.list(&types))
            }
            Err(error) => Err(self.malformed(Home::Own, error)),
        };
        self.loaded.added_locals.insert((token, unused, opaque), found);
        found
    }

    pub fn locals(&mut self, token: Token) -> Result<List, Fault> {
        if token.is_null() {
            return Ok(List::default());
        }
        if let Some(&found) = self.loaded.locals.get(Home::Own, token) {
            return found;
        }
        let found = match TypeSig::decode_locals(self.own.signature_blob(token)) {
            Ok(types) => Ok(self.loader(Home::Own).list(&types, Place::Variable)),
            Err(error) => Err(self.malformed(Home::Own, error)),
        };
        self.loaded.locals.insert(self.own, (Home::Own, token), found);
        found
    }
}
