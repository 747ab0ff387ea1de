//! The methods and fields behind tokens, as the tokens instantiate them.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{access, method};
use weft_model::signature::convention;
use weft_model::{FieldId, Home, MethodId, Table, Token, limits, rows};

use super::by_token::ByToken;
use super::{Def, Fault, Kind, List, Signature, Traits, Ty, World};
use crate::codes;
use crate::finding::{Problem, count, member_name};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Method {
    /// The type that the token names.
    pub owner: Ty,
    /// That type, or its base that declares the method.
    pub declarer: Ty,
    /// `None` for a method of an array, or with a fault.
    pub definition: Option<(Def, MethodId)>,
    pub flags: u16,
    pub signature: Signature,
    pub arguments: List,
    pub is_constructor: bool,
    /// Whether it suspends a runtime-async caller.
    pub is_await: bool,
    pub is_unmanaged_entry: bool,
    /// The signature can still be used to follow the stack.
    pub fault: Option<Fault>,
    /// Whether any code of the module may use it, with no further check.
    pub is_plain: bool,
    traits: Traits,
}

impl Method {
    pub fn has(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    pub fn has_this(&self) -> bool {
        self.signature.convention & convention::HAS_THIS != 0
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Field {
    pub owner: Ty,
    pub declarer: Ty,
    pub definition: Result<Def, Fault>,
    pub flags: u16,
    pub ty: Ty,
    /// Whether any code of the module may use it, with no further check.
    pub is_plain: bool,
}

const UNMANAGED_ENTRY: (&str, &str) =
    ("System.Runtime.InteropServices", "UnmanagedCallersOnlyAttribute");

type Index<'a> = Rc<[(&'a [u8], Token)]>;

#[derive(Default)]
pub(super) struct Members<'a> {
    by_name: FxHashMap<Def, Index<'a>>,
    methods: ByToken<'a, Result<Method, Fault>>,
    fields: ByToken<'a, Field>,
    unmanaged_entries: Option<FxHashSet<Token>>,
    checked: FxHashMap<(Token, Token), Result<(), Fault>>,
}

impl<'a> World<'a> {
    /// The fields and methods of that name that a type itself declares.
    pub fn members_named<'n>(
        &mut self,
        def: Def,
        name: &'n [u8],
    ) -> impl Iterator<Item = Token> + use<'a, 'n> {
        let (module, id) = (self.def(def).module, self.def(def).id);
        let index = self.members.by_name.entry(def).or_insert_with(|| {
            let fields = module
                .fields(id)
                .map(|field| (module.string_bytes(module.get(field).name), field.token()));
            let methods = module
                .methods(id)
                .map(|method| (module.string_bytes(module.get(method).name), method.token()));
            let mut index: Vec<_> = fields.chain(methods).collect();
            index.sort_unstable();
            index.into()
        });
        let index = index.clone();
        let start = index.partition_point(|&(other, _)| other < name);
        (start..index.len()).map_while(move |at| (index[at].0 == name).then_some(index[at].1))
    }

    /// Finds the member that a `MemberRef` names, and the type that declares it. `matches` gets each candidate with
    /// the arguments of its type, in terms of the parameters of `owner`'s definition.
    fn find_member(
        &mut self,
        (home, token): (Home<'a>, Token),
        owner: Ty,
        signature: Option<Signature>,
        mut matches: impl FnMut(&mut Self, Home<'a>, Token, List) -> Result<bool, Fault>,
    ) -> Result<(Ty, Def, Token), Fault> {
        let module = self.resolver.module(home);
        let (parent, name) = module.member_parts(token).unwrap_or_default();
        let name = module.string_bytes(name);
        let mut current = self.definition(owner)?.map(|def| self.self_type(def));
        let mut doubt = None;
        for _ in 0..limits::TYPE_NESTING {
            let Some(ty) = current else { break };
            let Some(def) = self.definition(ty)? else { break };
            for candidate in self.candidates((def, self.arguments(ty)), name, signature) {
                match matches(self, self.def(def).home, candidate, self.arguments(ty)) {
                    Ok(true) => {
                        return Ok((
                            self.substitute(ty, self.arguments(owner), List::default()),
                            def,
                            candidate,
                        ));
                    }
                    Ok(false) => {}
                    Err(fault) => doubt = doubt.or(Some(fault)),
                }
            }
            current = if name == b".ctor" { None } else { self.base(ty)? };
        }
        Err(doubt
            .or_else(|| self.excuse(home, parent))
            .unwrap_or_else(|| self.no_member(home, token)))
    }

    fn no_member(&mut self, home: Home<'a>, token: Token) -> Fault {
        let module = self.resolver.module(home);
        let name = member_name(module, token);
        let text = match (module.field_type(token), module.method_sig(token)) {
            (Ok(ty), _) => format!("the field {} {name} does not exist", module.describe(&ty)),
            (_, Ok(signature)) => {
                format!("the method {} does not exist", module.describe_method(&name, &signature))
            }
            _ => format!("{name} does not exist"),
        };
        self.broken_in(home, Problem::new(codes::MISSING_MEMBER, text))
    }

    /// The type that a member's token names.
    fn parent(&mut self, home: Home<'a>, parent: Token) -> Ty {
        // The globals of another module are found only at run time.
        if parent.table() == Some(Table::ModuleRef) {
            Ty::ANY
        } else {
            self.type_token(home, parent)
        }
    }

    /// Fails only if the signature cannot be read.
    #[inline]
    pub fn method(&mut self, home: Home<'a>, token: Token) -> Result<Method, Fault> {
        if let Some(&found) = self.members.methods.get(home, token) {
            return found;
        }
        let found = self.load_method(home, token);
        self.members.methods.insert(self.own, (home, token), found);
        found
    }

    #[inline(never)]
    fn load_method(&mut self, home: Home<'a>, token: Token) -> Result<Method, Fault> {
        let module = self.resolver.module(home);
        let (declared, fixed) = self.signature(home, token)?;
        let arguments = self.method_arguments(home, token)?;
        let (parent, name) = module.member_parts(token).unwrap_or_default();
        let owner = self.parent(home, parent);
        let mut method = Method {
            owner,
            declarer: owner,
            definition: None,
            flags: access::PUBLIC,
            signature: self.substitute_signature(declared, self.arguments(owner), arguments),
            arguments,
            is_constructor: module.string_is(name, ".ctor"),
            is_await: module.is_type(parent, "System.Runtime.CompilerServices", "AsyncHelpers")
                && module.string(name).contains("Await")
                && !module.is_core_library(),
            is_unmanaged_entry: false,
            fault: None,
            is_plain: false,
            traits: self.traits_of_all(self.items(arguments).iter().copied().chain([owner])),
        };
        if let Err(fault) = self.bind((home, token), declared, fixed, &mut method) {
            method.signature = self.blurred(declared);
            (method.fault, method.definition) = (Some(fault), None);
        }
        method.is_plain = !method.traits.has_generics
            && !method.traits.is_restricted
            && declared.generic_count == 0
            && method
                .definition
                .is_some_and(|(def, _)| self.is_open_to_module(self.def(def).home, method.flags));
        Ok(method)
    }

    /// Whatever a token failed to instantiate must not be taken for the caller's own generic parameters.
    pub fn blurred(&mut self, signature: Signature) -> Signature {
        let blur = |world: &Self, ty: Ty| if world.traits(ty).is_open() { Ty::ANY } else { ty };
        let params: Vec<Ty> =
            self.items(signature.params).iter().map(|&ty| blur(self, ty)).collect();
        Signature { result: blur(self, signature.result), params: self.list(&params), ..signature }
    }

    fn bind(
        &mut self,
        (home, token): (Home<'a>, Token),
        declared: Signature,
        fixed: usize,
        method: &mut Method,
    ) -> Result<(), Fault> {
        let module = self.resolver.module(home);
        if token.table() == Some(Table::MethodSpec)
            && method.arguments.len() != declared.generic_count as usize
        {
            let takes = count(declared.generic_count as usize, "type argument");
            return Err(self.malformed(
                home,
                format!(
                    "{} takes {takes}, not {}",
                    member_name(module, token),
                    method.arguments.len()
                ),
            ));
        }
        method.arguments.into_iter().try_for_each(|at| self.known(self.item(at)).map(drop))?;
        let kind = self.known(method.owner)?;
        let token = module.uninstantiated(token);
        let direct = token
            .id()
            .or_else(|| module.get(token.id::<rows::MemberRef>()?).parent.id::<rows::MethodDef>());
        // Another definition can stand in for the method's type, and then the name must be looked up there.
        let owner = self.definition(method.owner)?.filter(|&def| self.def(def).home == home);
        let (def, id) = if let Some(direct) = owner.zip(direct) {
            direct
        } else {
            self.known_signature(declared)?;
            if matches!(kind, Kind::Vector(_) | Kind::Array(..)) {
                let name = module.string(module.member_parts(token).unwrap_or_default().1);
                return if self.is_array_method(kind, name, declared) {
                    Ok(())
                } else {
                    Err(self.no_member(home, token))
                };
            }
            let params = self.items(declared.params)[..fixed].to_vec();
            let wanted = Signature { params: self.list(&params), ..declared };
            let (declarer, def, found) = self.find_member(
                (home, token),
                method.owner,
                Some(wanted),
                |world, home, candidate, arguments| {
                    Ok(candidate.table() == Some(Table::MethodDef)
                        && world.has_signature(home, candidate, arguments, wanted)?)
                },
            )?;
            method.declarer = declarer;
            (def, MethodId::new(found.row()))
        };
        (method.definition, method.flags) = (Some((def, id)), self.def(def).module.get(id).flags);
        let (module, (namespace, name)) = (self.def(def).module, UNMANAGED_ENTRY);
        let marked = || {
            module
                .attributes_of_type(namespace, name)
                .into_iter()
                .map(|it| module.get(it).parent)
                .collect()
        };
        method.is_unmanaged_entry = method.has(method::STATIC)
            && match self.def(def).home {
                Home::Own => {
                    self.members.unmanaged_entries.get_or_insert_with(marked).contains(&id.token())
                }
                Home::Foreign(_) => module.find_attribute(id, namespace, name).is_some(),
            };
        Ok(())
    }

    /// Whether a method has that signature once the arguments of its type are put in.
    pub fn has_signature(
        &mut self,
        home: Home<'a>,
        method: Token,
        arguments: List,
        wanted: Signature,
    ) -> Result<bool, Fault> {
        let (found, _) = self.signature(home, method)?;
        let shape =
            |it: Signature| (it.convention, it.generic_count, it.params.len(), it.modifiers);
        if shape(found) != shape(wanted) {
            return Ok(false);
        }
        let found = self.substitute_signature(found, arguments, List::default());
        self.known_signature(found)?;
        self.known_signature(wanted)?;
        Ok(found == wanted)
    }

    /// The runtime gives every array type these methods (ECMA-335 II.14.2).
    fn is_array_method(&mut self, array: Kind, name: &str, signature: Signature) -> bool {
        let (element, rank) = match array {
            Kind::Array(element, rank) => (element, rank as usize),
            Kind::Vector(element) => (element, 1),
            _ => return false,
        };
        let address = self.intern(Kind::ByRef(element));
        let params = self.items(signature.params);
        let are_indexes =
            |params: &[Ty]| params.len() == rank && params.iter().all(|&ty| ty == Ty::INT32);
        signature.convention == convention::HAS_THIS
            && match (name, params) {
                ("Get", _) => are_indexes(params) && signature.result == element,
                ("Address", _) => are_indexes(params) && signature.result == address,
                ("Set", [indexes @ .., value]) => {
                    are_indexes(indexes) && *value == element && signature.result == Ty::VOID
                }
                (".ctor", [_, ..]) => {
                    params.iter().all(|&ty| ty == Ty::INT32) && signature.result == Ty::VOID
                }
                _ => false,
            }
    }

    /// Checks that the method exists, and is fully and validly instantiated in the current scope.
    pub fn check_method(&mut self, token: Token, method: &Method) -> Result<(), Fault> {
        method.fault.map_or(Ok(()), Err)?;
        if !method.traits.has_generics && method.signature.generic_count == 0 {
            return Ok(());
        }
        let key = (self.scope_key(method.traits), token);
        if let Some(&outcome) = self.members.checked.get(&key) {
            return outcome;
        }
        let outcome = self.check_instantiation(method);
        self.members.checked.insert(key, outcome);
        outcome
    }

    fn check_instantiation(&mut self, method: &Method) -> Result<(), Fault> {
        self.check_type(method.owner)?;
        method.arguments.into_iter().try_for_each(|at| self.check_type(self.item(at)))?;
        match method.definition {
            Some(_) if method.signature.generic_count > 0 && method.arguments.is_empty() => {
                Err(self.malformed(Home::Own, "the generic method lacks its type arguments"))
            }
            Some((def, id)) if !method.arguments.is_empty() => self.check_arguments(
                self.def(def).home,
                id.token(),
                self.arguments(method.declarer),
                method.arguments,
            ),
            _ => Ok(()),
        }
    }

    /// The `Invoke` of a delegate type.
    pub fn invoke_signature(&mut self, delegate: Ty) -> Option<Signature> {
        let def = self.definition(delegate).ok()??;
        let invoke = self
            .members_named(def, b"Invoke")
            .find(|token| token.table() == Some(Table::MethodDef))?;
        let (signature, _) = self.signature(self.def(def).home, invoke).ok()?;
        Some(self.substitute_signature(signature, self.arguments(delegate), List::default()))
    }

    /// Whether the type itself has a virtual method of that name.
    pub fn overrides(&mut self, def: Def, name: &[u8]) -> bool {
        let module = self.def(def).module;
        self.members_named(def, name)
            .filter_map(Token::id)
            .any(|id: MethodId| module.get(id).flags & method::VIRTUAL != 0)
    }

    /// A field that the module under test names.
    #[inline]
    pub fn field(&mut self, token: Token) -> Field {
        if let Some(&field) = self.members.fields.get(Home::Own, token) {
            return field;
        }
        let field = self.load_field(token);
        self.members.fields.insert(self.own, (Home::Own, token), field);
        field
    }

    #[inline(never)]
    fn load_field(&mut self, token: Token) -> Field {
        let parent = self.own.member_parts(token).unwrap_or_default().0;
        let owner = self.parent(Home::Own, parent);
        let (declared, modifiers) = self.field_signature(Home::Own, token);
        let found = match token.table() {
            Some(Table::Field) => self.resolve(Home::Own, parent).map(|def| (owner, def, token)),
            _ => self.known(declared).and_then(|_| {
                self.find_member(
                    (Home::Own, token),
                    owner,
                    None,
                    |world, home, candidate, arguments| {
                        if candidate.table() != Some(Table::Field) {
                            return Ok(false);
                        }
                        let (ty, its_modifiers) = world.field_signature(home, candidate);
                        world.known(ty)?;
                        Ok((world.substitute(ty, arguments, List::default()), its_modifiers)
                            == (declared, modifiers))
                    },
                )
            }),
        };
        let Ok((declarer, def, found)) = found else {
            return Field {
                owner,
                declarer: owner,
                definition: found.map(|it| it.1),
                flags: 0,
                ty: Ty::ANY,
                is_plain: false,
            };
        };
        let flags = self.def(def).module.get(FieldId::new(found.row())).flags;
        let ty = self.substitute(declared, self.arguments(owner), List::default());
        let traits = self.traits(owner);
        let is_plain = !traits.has_generics
            && !traits.is_restricted
            && self.is_open_to_module(self.def(def).home, flags);
        Field { owner, declarer, definition: Ok(def), flags, ty, is_plain }
    }
}
