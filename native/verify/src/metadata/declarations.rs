//! A type's name, what it derives from, and the declarations of its methods.

use rustc_hash::FxHashSet;
use weft_model::flags::method::{ABSTRACT, PINVOKE, RT_SPECIAL_NAME, STATIC, VIRTUAL};
use weft_model::flags::{access, generic_param, method_impl, type_def};
use weft_model::signature::convention;
use weft_model::{Home, MethodId, Token, limits, rows};

use super::Subject;
use crate::codes;
use crate::finding::count;
use crate::types::{Signature, Ty};

impl Subject<'_, '_> {
    pub fn check_name(&mut self) {
        let (module, row) = (self.module, self.module.get(self.id));
        let (namespace, name) = (module.string(row.namespace), module.string(row.name));
        let enclosing = module.enclosing_type(self.id);
        let first = match enclosing {
            Some(enclosing) => module.find_nested_type(enclosing, namespace, name),
            None => module.find_type(namespace, name),
        };
        if first.is_some_and(|first| first != self.id) {
            self.refuse(self.id, codes::DUPLICATE, "another type has the same name");
        }
        if name.is_empty() {
            self.refuse(self.id, codes::BAD_DECLARATION, "a type has no name");
        }
        if enclosing.is_some() != (row.flags & type_def::VISIBILITY > type_def::PUBLIC) {
            self.refuse(
                self.id,
                codes::BAD_DECLARATION,
                "its visibility does not agree with whether it is nested",
            );
        }
        let info = *self.world.def(self.def);
        self.check_generic_params(self.id.token(), info.is_interface() || info.is_delegate());
    }

    fn check_generic_params(&mut self, owner: Token, may_vary: bool) {
        let mut numbers: Vec<usize> =
            self.module.generic_params(owner).map(|(_, row)| row.number.into()).collect();
        if numbers.is_empty() {
            return;
        }
        numbers.sort_unstable();
        if !numbers.iter().copied().eq(0..numbers.len()) {
            self.refuse(
                owner,
                codes::BAD_DECLARATION,
                "its generic parameters are not numbered from zero without gaps",
            );
        }
        for param in self.world.generic_params(Home::Own, owner).iter() {
            if !may_vary && param.flags & generic_param::VARIANCE != 0 {
                self.refuse(
                    owner,
                    codes::BAD_DECLARATION,
                    "only interfaces and delegates can have variant parameters",
                );
            }
            for at in param.constraints {
                self.check_use(owner, self.world.item(at));
            }
        }
    }

    /// Returns the base types from the nearest on, if they are all sound.
    pub fn check_parents(&mut self) -> Option<Vec<Ty>> {
        let info = *self.world.def(self.def);
        let (base, interfaces) = self.world.parents(self.def);
        for at in interfaces {
            self.check_parent(self.world.item(at), true);
        }
        let text = match base {
            _ if info.is_interface() && !info.is_abstract() => "an interface must be abstract",
            Some(_) if info.is_interface() => "an interface cannot have a base type",
            None if !info.is_interface() && self.ty != Ty::OBJECT && self.id.row() != 1 => {
                "a class needs a base type"
            }
            _ if self.derives_from_itself() => "it derives from itself",
            _ => {
                base.is_none_or(|base| self.check_parent(base, false)).then_some(())?;
                return self.bases();
            }
        };
        self.refuse(self.id, codes::BAD_BASE, text);
        None
    }

    fn derives_from_itself(&mut self) -> bool {
        let (mut pending, mut seen) = (vec![self.def], FxHashSet::default());
        while let Some(def) = pending.pop().filter(|_| seen.len() < crate::limits::SUPERTYPES) {
            let (base, interfaces) = self.world.parents(def);
            for parent in base.into_iter().chain(self.world.items(interfaces).iter().copied()) {
                // A cycle through a reference is that assembly's fault as much, and ends at the limit.
                if let crate::types::Kind::Named(parent, _) = self.world.kind(parent)
                    && self.world.def(parent).home == Home::Own
                    && seen.insert(parent)
                {
                    pending.push(parent);
                }
            }
        }
        seen.contains(&self.def)
    }

    fn bases(&mut self) -> Option<Vec<Ty>> {
        let mut bases = Vec::new();
        while bases.len() < limits::TYPE_NESTING {
            match self.world.base(bases.last().copied().unwrap_or(self.ty)) {
                Ok(Some(base)) => bases.push(base),
                Ok(None) => return Some(bases),
                Err(fault) => {
                    self.world.admit(fault);
                    return None;
                }
            }
        }
        self.world.admit(crate::types::Fault::TOO_COMPLEX);
        None
    }

    fn check_parent(&mut self, parent: Ty, is_interface: bool) -> bool {
        if !self.check_use(self.id, parent) {
            return false;
        }
        let def = self.world.definition(parent);
        let Some(def) = self.accept(self.id, def) else { return false };
        let (code, text) = match def.map(|def| (def, *self.world.def(def))) {
            Some((_, info)) if is_interface && !info.is_interface() => {
                (codes::BAD_BASE, "is not an interface")
            }
            Some((_, info)) if !is_interface && info.is_interface() => {
                (codes::BAD_BASE, "is an interface, not a class")
            }
            Some((_, info)) if info.flags & type_def::SEALED != 0 => (codes::BAD_BASE, "is sealed"),
            Some((def, _)) if !self.world.can_name(def) => {
                (codes::INACCESSIBLE, "is not accessible here")
            }
            Some(_) => return true,
            None => (codes::BAD_BASE, "cannot be derived from"),
        };
        self.refuse(self.id, code, format!("{} {text}", self.world.name(parent)));
        false
    }

    pub fn check_methods(&mut self) {
        let module = self.module;
        let mut seen = FxHashSet::default();
        for method in module.methods(self.id) {
            let row = module.get(method);
            self.world.scope.set_method(method);
            let signature = self.world.signature(Home::Own, method.token());
            let Some((signature, _)) = self.accept(method, signature) else { continue };
            if row.flags & access::MASK != access::COMPILER_CONTROLLED
                && !seen.insert((module.string_bytes(row.name), module.blob(row.signature)))
            {
                self.refuse(
                    method,
                    codes::DUPLICATE,
                    "another method has the same name and signature",
                );
            }
            if let Some(text) = self.contradiction(method, row, signature) {
                self.refuse(method, codes::BAD_DECLARATION, text);
            }
            let declared = module.generic_params(method).count();
            if declared != signature.generic_count as usize {
                let text = format!(
                    "it declares {}, but its signature has {}",
                    count(declared, "generic parameter"),
                    signature.generic_count
                );
                self.refuse(method, codes::BAD_DECLARATION, text);
            } else if declared > 0 {
                self.check_generic_params(method.token(), false);
            }
            self.check_use(method, signature.result);
            for at in signature.params {
                self.check_use(method, self.world.item(at));
            }
        }
        self.world.scope.set_method(MethodId::default());
    }

    fn contradiction(
        &self,
        method: MethodId,
        row: rows::MethodDef,
        signature: Signature,
    ) -> Option<&'static str> {
        let (module, owner) = (self.module, self.world.def(self.def));
        let has = |flag: u16| row.flags & flag != 0;
        let is_provided = has(PINVOKE)
            || row.impl_flags & (method_impl::CODE_TYPE | method_impl::INTERNAL_CALL) != 0
            || owner.flags & (type_def::IMPORT | type_def::WINDOWS_RUNTIME) != 0;
        let is_native = row.impl_flags & method_impl::CODE_TYPE == method_impl::NATIVE;
        let is_accessor = || {
            module
                .find_attribute(
                    method,
                    "System.Runtime.CompilerServices",
                    "UnsafeAccessorAttribute",
                )
                .is_some()
        };
        let (is_constructor, is_initializer) =
            (module.string_is(row.name, ".ctor"), module.string_is(row.name, ".cctor"));
        Some(if module.string_is(row.name, "") {
            "a method has no name"
        } else if has(STATIC) == (signature.convention & convention::HAS_THIS != 0) {
            "its flags and its signature disagree on whether it is static"
        } else if has(ABSTRACT) && !has(VIRTUAL) {
            "an abstract method must be virtual"
        } else if has(ABSTRACT) && !owner.is_abstract() {
            "it is abstract, but its type is not"
        } else if has(ABSTRACT) && module.has_body(method) {
            "an abstract method cannot have a body"
        } else if is_native && module.has_body(method) {
            "a native method cannot have a body of IL"
        } else if !has(ABSTRACT) && !is_provided && !module.has_body(method) && !is_accessor() {
            "it has no body, and is neither abstract nor provided by the runtime"
        } else if has(STATIC) && has(VIRTUAL) && !owner.is_interface() {
            "only an interface can have a static virtual method"
        } else if !has(STATIC) && self.id.row() == 1 {
            "a global method must be static"
        } else if has(PINVOKE) && (owner.arity > 0 || signature.generic_count > 0) {
            "a P/Invoke method cannot be generic, or in a generic type"
        } else if !is_constructor && !is_initializer {
            return None;
        } else if has(VIRTUAL) || signature.result != Ty::VOID || signature.generic_count > 0 {
            "a constructor cannot be virtual or generic, or have a result"
        } else if has(STATIC) != is_initializer || is_initializer && !signature.params.is_empty() {
            ".cctor must be static and take no arguments, and .ctor must not be static"
        } else if !has(RT_SPECIAL_NAME) {
            "a constructor must be marked rtspecialname"
        } else if is_constructor && owner.is_interface() {
            "an interface cannot have an instance constructor"
        } else {
            return None;
        })
    }
}
