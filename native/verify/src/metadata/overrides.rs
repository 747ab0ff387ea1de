//! Overrides, and the methods that a class owes its bases and interfaces (ECMA-335 II.10.3 and II.12.2).

use std::rc::Rc;

use rustc_hash::FxHashSet;
use weft_model::flags::method::{ABSTRACT, FINAL, NEW_SLOT, STATIC, STRICT, VIRTUAL};
use weft_model::flags::{access, type_def};
use weft_model::{Home, MethodId, Token, rows};

use super::Subject;
use crate::codes;
use crate::finding::{Problem, member_name};
use crate::types::{Def, Fault, Kind, List, Method, Signature, Ty};

/// The methods that a type overrides by `MethodImpl` rows.
#[derive(Default)]
pub(super) struct Explicit {
    /// Each with the types whose method it is, in terms of the overriding type's parameters.
    methods: rustc_hash::FxHashMap<(Def, MethodId), Vec<Ty>>,
    /// Why some may be missing.
    fault: Option<Fault>,
}

/// A virtual method as some instance of its type has it.
#[derive(Clone, Copy)]
struct Virtual<'a> {
    owner: Ty,
    def: Def,
    id: MethodId,
    flags: u16,
    name: &'a [u8],
    signature: Signature,
}

impl<'a> Subject<'_, 'a> {
    pub fn check_inheritance(&mut self, bases: &[Ty]) {
        let module = self.module;
        for method in module
            .methods(self.id)
            .filter(|&id| module.get(id).flags & (VIRTUAL | NEW_SLOT | STATIC) == VIRTUAL)
        {
            let outcome = self.check_override(method, bases);
            self.pass_over(outcome);
        }
        let mut seen = FxHashSet::default();
        for (_, row) in module.rows_about::<rows::MethodImpl>(self.id) {
            let outcome = self.check_explicit(row, &mut seen);
            self.accept(self.id, outcome);
        }
        let info = *self.world.def(self.def);
        if !info.is_abstract() && info.flags & (type_def::IMPORT | type_def::WINDOWS_RUNTIME) == 0 {
            let outcome = self.check_complete(bases);
            self.pass_over(outcome);
        }
    }

    /// A broken type is reported where it is declared or named.
    fn pass_over(&mut self, outcome: Result<(), Fault>) {
        self.world.holds(outcome.map(|()| true));
    }

    fn virtual_method(&mut self, owner: Ty, def: Def, id: MethodId) -> Result<Virtual<'a>, Fault> {
        let info = *self.world.def(def);
        let row = info.module.get(id);
        let (declared, _) = self.world.signature(info.home, id.token())?;
        let signature =
            self.world.substitute_signature(declared, self.world.arguments(owner), List::default());
        Ok(Virtual {
            owner,
            def,
            id,
            flags: row.flags,
            name: info.module.string_bytes(row.name),
            signature,
        })
    }

    /// A method of `class` with the same name and signature, and flags that pass the test.
    fn find_like(
        &mut self,
        class: Ty,
        wanted: &Virtual<'a>,
        test: impl Fn(u16) -> bool,
    ) -> Result<Option<(Def, MethodId)>, Fault> {
        let Some(def) = self.world.definition(class)? else { return Ok(None) };
        let info = *self.world.def(def);
        let instance = (def, self.world.arguments(class));
        let candidates = self.world.candidates(instance, wanted.name, Some(wanted.signature));
        for id in candidates.into_iter().filter_map(Token::id::<rows::MethodDef>) {
            if test(info.module.get(id).flags)
                && self.world.has_signature(
                    info.home,
                    id.token(),
                    self.world.arguments(class),
                    wanted.signature,
                )?
            {
                return Ok(Some((def, id)));
            }
        }
        Ok(None)
    }

    fn check_override(&mut self, method: MethodId, bases: &[Ty]) -> Result<(), Fault> {
        let own = self.virtual_method(self.ty, self.def, method)?;
        for &base in bases {
            let Some((def, id)) = self.find_like(base, &own, |flags| flags & VIRTUAL != 0)? else {
                continue;
            };
            let info = *self.world.def(def);
            let flags = info.module.get(id).flags;
            let text = if flags & STRICT != 0 && !self.world.can_access(def, flags) {
                "is not accessible here"
            } else if flags & FINAL != 0 {
                "is sealed"
            } else if narrows(flags, own.flags, info.home == Home::Own) {
                "is more accessible"
            } else {
                return self.check_constraints(method, base, (def, id));
            };
            self.refuse(
                method,
                codes::BAD_OVERRIDE,
                format!("it overrides {}, which {text}", info.module.method_name(id)),
            );
            break;
        }
        Ok(())
    }

    /// A generic method may not ask more of its type arguments than the one that it overrides.
    fn check_constraints(
        &mut self,
        method: MethodId,
        base: Ty,
        (def, id): (Def, MethodId),
    ) -> Result<(), Fault> {
        if self.module.generic_params(method).next().is_none() {
            return Ok(());
        }
        use weft_model::flags::generic_param::{
            ALLOWS_REF_STRUCT, DEFAULT_CONSTRUCTOR, REFERENCE_TYPE, VALUE_TYPE,
        };
        let info = *self.world.def(def);
        let (own, inherited) = (
            self.world.generic_params(Home::Own, method.token()),
            self.world.generic_params(info.home, id.token()),
        );
        for (own, inherited) in own.iter().zip(inherited.iter()) {
            let bounds = self.world.substitute_all(
                inherited.constraints,
                self.world.arguments(base),
                List::default(),
            );
            let implied = if inherited.flags & VALUE_TYPE != 0 { DEFAULT_CONSTRUCTOR } else { 0 };
            let added = own.flags
                & !(inherited.flags | implied)
                & (REFERENCE_TYPE | VALUE_TYPE | DEFAULT_CONSTRUCTOR);
            let mut is_stricter =
                added != 0 || inherited.flags & !own.flags & ALLOWS_REF_STRUCT != 0;
            for at in own.constraints {
                let bound = self.world.item(at);
                self.world.known(bound)?;
                let is_implied = bound == Ty::OBJECT
                    || implied != 0 && bound == self.world.system_type("ValueType");
                is_stricter |= !is_implied
                    && !self
                        .world
                        .items(bounds)
                        .iter()
                        .any(|&other| self.world.same_storage(bound, other));
            }
            if is_stricter {
                let text = format!(
                    "its constraints are stricter than those of {}",
                    info.module.method_name(id)
                );
                self.refuse(method, codes::BAD_OVERRIDE, text);
                break;
            }
        }
        Ok(())
    }

    fn check_explicit(
        &mut self,
        row: rows::MethodImpl,
        seen: &mut FxHashSet<(Ty, Option<(Def, MethodId)>)>,
    ) -> Result<(), Fault> {
        let [body, declaration] =
            [row.body, row.declaration].map(|token| self.world.method(Home::Own, token));
        let (body, declaration) = (body?, declaration?);
        body.fault.or(declaration.fault).map_or(Ok(()), Err)?;
        let (Some((body_def, body_id)), Some(overridden)) =
            (body.definition, declaration.definition)
        else {
            return Ok(());
        };
        let subject = if body_def == self.def { body_id.token() } else { self.id.token() };
        let name = || member_name(self.module, row.declaration);
        let mut is_inherited = |ty: Ty| {
            let ty = if self.world.arguments(ty).is_empty()
                && self.world.definition(ty)? == Some(self.def)
            {
                self.ty
            } else {
                ty
            };
            self.world.assignable(self.ty, ty)
        };
        let text = if !is_inherited(declaration.declarer)? {
            format!("it overrides {}, which its type does not inherit", name())
        } else if !is_inherited(body.declarer)? {
            format!("{} is overridden by a method of another type", name())
        } else if !declaration.has(VIRTUAL) || declaration.has(FINAL) {
            format!("it overrides {}, which is sealed or not virtual", name())
        } else if body.has(STATIC) != declaration.has(STATIC) || !body.has(VIRTUAL | STATIC) {
            format!(
                "it overrides {}, and so must be {}",
                name(),
                if declaration.has(STATIC) { "static" } else { "virtual" }
            )
        } else if !seen.insert((declaration.declarer, declaration.definition)) {
            format!("{} is overridden twice", name())
        } else if !self.signatures_agree(&body, &declaration)? {
            let [expected, found] =
                [declaration, body].map(|it| self.world.signature_text("", it.signature));
            let problem = Problem::new(
                codes::BAD_OVERRIDE,
                format!(
                    "its signature is not that of {}",
                    member_name(self.module, row.declaration)
                ),
            );
            self.report(subject, problem.contrast(expected, found));
            return Ok(());
        } else if body_def == self.def {
            return self.check_constraints(body_id, declaration.declarer, overridden);
        } else {
            return Ok(());
        };
        self.refuse(subject, codes::BAD_OVERRIDE, text);
        Ok(())
    }

    fn signatures_agree(&mut self, body: &Method, declaration: &Method) -> Result<bool, Fault> {
        let (own, inherited) = (body.signature, declaration.signature);
        self.world.known_signature(own).and(self.world.known_signature(inherited))?;
        if own == inherited {
            return Ok(true);
        }
        // A method of a class can return a more derived type.
        self.world.scope.set_method(body.definition.map(|(_, id)| id).unwrap_or_default());
        let is_covariant = Signature { result: inherited.result, ..own } == inherited
            && !self.world.info(declaration.declarer).is_some_and(|info| info.is_interface())
            && self.world.reads_as(own.result, inherited.result);
        self.world.scope.set_method(MethodId::default());
        Ok(is_covariant)
    }

    fn explicit(&mut self, def: Def) -> Rc<Explicit> {
        if let Some(explicit) = self.checker.explicit.get(&def) {
            return explicit.clone();
        }
        let info = *self.world.def(def);
        let mut explicit = Explicit::default();
        for (_, row) in info.module.rows_about::<rows::MethodImpl>(info.id) {
            match self.world.method(info.home, row.declaration) {
                Ok(Method { definition: Some(method), declarer, .. }) => {
                    explicit.methods.entry(method).or_default().push(declarer)
                }
                Ok(Method { fault, .. }) => explicit.fault = explicit.fault.or(fault),
                Err(fault) => explicit.fault = explicit.fault.or(Some(fault)),
            }
        }
        self.checker.explicit.entry(def).or_insert(Rc::new(explicit)).clone()
    }

    fn overrides_explicitly(&mut self, class: Ty, wanted: &Virtual<'a>) -> Result<bool, Fault> {
        let Some(def) = self.world.definition(class)? else { return Ok(false) };
        let explicit = self.explicit(def);
        for &owner in explicit.methods.get(&(wanted.def, wanted.id)).into_iter().flatten() {
            let owner = self.world.substitute(owner, self.world.arguments(class), List::default());
            if self.world.assignable(owner, wanted.owner)? {
                return Ok(true);
            }
        }
        explicit.fault.map_or(Ok(false), Err)
    }

    /// A base that can be instantiated has been through this check itself.
    fn check_complete(&mut self, bases: &[Ty]) -> Result<(), Fault> {
        let classes: Vec<Ty> = std::iter::once(self.ty).chain(bases.iter().copied()).collect();
        let open = 1 + bases
            .iter()
            .take_while(|&&base| self.world.info(base).is_some_and(|info| info.is_abstract()))
            .count();
        for depth in 1..open {
            self.require(classes[depth], &classes[..depth], List::default(), |flags| {
                flags & VIRTUAL != 0
            })?;
        }

        // A reference assembly can leave out how its classes implement an interface.
        let trusted = (1..classes.len()).find(|&depth| {
            depth >= open || self.world.info(classes[depth]).is_none_or(|it| it.home != Home::Own)
        });
        let inherited =
            trusted.map_or(List::default(), |depth| self.world.supertypes(classes[depth]).0);
        let (supertypes, fault) = self.world.supertypes(self.ty);
        fault.map_or(Ok(()), Err)?;
        for at in supertypes {
            let interface = self.world.item(at);
            if self.world.info(interface).is_some_and(|info| info.is_interface())
                && !self.world.items(inherited).contains(&interface)
            {
                self.require(interface, &classes, supertypes, |flags| {
                    flags & VIRTUAL != 0 && flags & access::MASK == access::PUBLIC
                })?;
            }
        }
        Ok(())
    }

    /// Reports each abstract method of `owner` that neither `classes` nor a default among `supertypes` implements.
    fn require(
        &mut self,
        owner: Ty,
        classes: &[Ty],
        supertypes: List,
        matches: fn(u16) -> bool,
    ) -> Result<(), Fault> {
        let Kind::Named(def, _) = self.world.kind(owner) else { return Ok(()) };
        let info = *self.world.def(def);
        'methods: for id in self.abstract_methods(def).iter().copied() {
            let wanted = self.virtual_method(owner, def, id)?;
            for &class in classes {
                let by_name =
                    |flags: u16| matches(flags) && (info.is_interface() || flags & NEW_SLOT == 0);
                if wanted.flags & STATIC == 0 && self.find_like(class, &wanted, by_name)?.is_some()
                    || self.overrides_explicitly(class, &wanted)?
                {
                    continue 'methods;
                }
            }
            for at in supertypes {
                if self.overrides_explicitly(self.world.item(at), &wanted)? {
                    continue 'methods;
                }
            }
            let name =
                format!("{}::{}", self.world.name(owner), String::from_utf8_lossy(wanted.name));
            let text = format!(
                "it does not implement {}",
                self.world.signature_text(&name, wanted.signature)
            );
            self.refuse(self.id, codes::UNIMPLEMENTED, text);
        }
        Ok(())
    }

    /// The abstract methods of a type, but for those that only make an inherited one abstract again.
    fn abstract_methods(&mut self, def: Def) -> Rc<[MethodId]> {
        let info = *self.world.def(def);
        let is_abstract =
            |&id: &MethodId| info.module.get(id).flags & (ABSTRACT | FINAL) == ABSTRACT;
        self.checker
            .abstracts
            .entry(def)
            .or_insert_with(|| info.module.methods(info.id).filter(is_abstract).collect())
            .clone()
    }
}

/// Whether an override is less accessible than what it overrides (ECMA-335 II.10.3.3).
fn narrows(inherited: u16, own: u16, is_same_assembly: bool) -> bool {
    match (inherited & access::MASK, own & access::MASK) {
        (access::FAMILY_OR_ASSEMBLY, access::FAMILY) => is_same_assembly,
        (access::ASSEMBLY, access::FAMILY) => true,
        (inherited, own) => own < inherited,
    }
}
