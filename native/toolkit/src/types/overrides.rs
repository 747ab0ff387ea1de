//! Which method overrides or implements which (ECMA-335 II.10.3 and II.12.2).

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::method::{ABSTRACT, NEW_SLOT, VIRTUAL};
use weft_model::{Definition, Error, MethodId, Table, Token, Unresolved, rows};

use super::{Instance, MethodDefinition, Signature, Type, TypeDefinition, Types};

type Result<T> = std::result::Result<T, Unresolved>;

/// A method as a member of one instance of its type.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Method<'r> {
    pub owner: Instance<'r>,
    pub id: MethodId,
}

impl<'r> Method<'r> {
    pub fn definition(&self) -> MethodDefinition<'r> {
        Definition { home: self.owner.definition.home, id: self.id }
    }
}

/// The methods of one type and name, by [`parameter_list`].
pub(super) type Overloads<'r> = FxHashMap<Signature<'r>, Vec<MethodId>>;

/// The `MethodImpl` rows of one type. Each list has the tokens of the declarations' types.
#[derive(Default)]
pub(super) struct ExplicitOverrides<'r> {
    by_body: FxHashMap<MethodId, Vec<(Token, MethodId)>>,
    by_declaration: FxHashMap<MethodDefinition<'r>, Vec<(Token, MethodId)>>,
}

impl<'m, 'r: 'm> Types<'m, 'r> {
    pub fn method_name(self, of: &Method<'r>) -> &'m str {
        let module = self.module(of.owner.definition.home);
        module.string(module.get(of.id).name)
    }

    pub fn method_flags(self, of: &Method<'r>) -> u16 {
        self.module(of.owner.definition.home).get(of.id).flags
    }

    pub fn method_signature(self, of: &Method<'r>) -> Result<Signature<'r>> {
        self.member_in(&of.owner, of.id.token())
    }

    /// The methods that `owner` declares with the name and the parameters of `like`. Results and modifiers may differ.
    pub fn namesakes(self, owner: &Instance<'r>, like: &Method<'r>) -> Result<Vec<Method<'r>>> {
        let key = (owner.clone(), self.method_name(like).to_owned());
        let overloads = match self.index.overloads.get(&key) {
            Some(known) => known,
            None => {
                let Definition { home, id } = owner.definition;
                let named = self.module(home).members_named(id, Table::MethodDef, &key.1);
                if named.is_empty() {
                    return Ok(Vec::new());
                }
                self.index.overloads.get_or_try(&key, || self.sort_overloads(owner, &named))?
            }
        };
        let found =
            overloads.get(&parameter_list(self.method_signature(like)?)).into_iter().flatten();
        Ok(found.map(|&id| Method { owner: owner.clone(), id }).collect())
    }

    /// The method of `class` itself that names `slot` in a `MethodImpl` row.
    pub fn explicit_override(
        self,
        class: &Instance<'r>,
        slot: &Method<'r>,
    ) -> Result<Option<Method<'r>>> {
        let explicit = self.explicit_overrides(class.definition)?;
        for &(owner, id) in explicit.by_declaration.get(&slot.definition()).into_iter().flatten() {
            if self.type_in(class, owner)?.arguments() == slot.owner.arguments {
                return Ok(Some(Method { owner: class.clone(), id }));
            }
        }
        Ok(None)
    }

    /// The methods of base classes whose calls reach this one, the nearest first.
    pub fn overridden(self, method: &Method<'r>) -> Result<Vec<Method<'r>>> {
        let (mut found, mut seen) = (vec![method.clone()], FxHashSet::default());
        seen.insert(method.definition());
        let mut next = 0;
        while let Some(current) = found.get(next).cloned() {
            // A covariant override names its base explicitly.
            let mut explicit = self.explicit_declarations(&current)?;
            explicit.retain(|it| !self.is_interface(&it.owner));
            for base in self.overridden_by_name(&current)?.into_iter().chain(explicit) {
                if seen.insert(base.definition()) {
                    found.push(base);
                }
            }
            next += 1;
        }
        Ok(found.split_off(1))
    }

    /// The method that a call of `slot`, a method of an interface, runs on an object of `class`. That can be a base's
    /// method or an interface's default body.
    pub fn implementation(
        self,
        class: &Instance<'r>,
        slot: &Method<'r>,
    ) -> Result<Option<Method<'r>>> {
        let (lineage, mut is_listed) = (self.lineage(class)?, false);
        for (depth, part) in lineage.iter().enumerate() {
            is_listed |= self.listed_interfaces(part)?.contains(&slot.owner);
            let mut found = self.explicit_override(part, slot)?;
            if found.is_none() && is_listed && !self.is_interface(part) {
                let is_public = |it: &Method<'r>| {
                    self.module(it.owner.definition.home).visibility(it.id).is_public()
                };
                found = self.matching_virtual(part, slot)?.filter(is_public);
            }
            if let Some(found) = found {
                return self.final_override(&lineage[..depth], found).map(Some);
            }
        }
        self.default_implementation(class, slot)
    }

    /// The methods of its type's interfaces whose calls reach this one.
    pub fn implemented(self, method: &Method<'r>) -> Result<Vec<Method<'r>>> {
        let (supertypes, mut found) = (self.supertypes(&method.owner)?, Vec::new());
        let interfaces: Vec<_> =
            supertypes.iter().skip(1).filter(|it| self.is_interface(it)).collect();
        if interfaces.is_empty() {
            return Ok(found);
        }
        let (mut tried, mut shapes) = (FxHashSet::default(), FxHashSet::default());
        for part in [method.clone()].into_iter().chain(self.overridden(method)?) {
            let mut slots = self.explicit_declarations(&part)?;
            if shapes.insert((self.method_name(&part), self.method_signature(&part)?)) {
                for interface in &interfaces {
                    slots.extend(self.matching_virtual(interface, &part)?);
                }
            }
            for slot in slots {
                if self.is_interface(&slot.owner)
                    && tried.insert(slot.clone())
                    && self.implementation(&method.owner, &slot)?.as_ref() == Some(method)
                {
                    found.push(slot);
                }
            }
        }
        Ok(found)
    }

    fn overridden_by_name(self, method: &Method<'r>) -> Result<Option<Method<'r>>> {
        if self.method_flags(method) & (VIRTUAL | NEW_SLOT) != VIRTUAL {
            return Ok(None);
        }
        self.index.overridden.get_or_try(method, || {
            for base in self.lineage(&method.owner)?.iter().skip(1) {
                if let Some(found) = self.matching_virtual(base, method)? {
                    return Ok(Some(found));
                }
            }
            Ok(None)
        })
    }

    /// What takes the place of `method` in `derived`, which has the most derived class first.
    fn final_override(
        self,
        derived: &[Instance<'r>],
        mut method: Method<'r>,
    ) -> Result<Method<'r>> {
        // An explicit override fills a slot from another, and later classes can override either.
        let mut slots = vec![method.clone()];
        for class in derived.iter().rev() {
            let mut bodies = Vec::new();
            for slot in &mut slots {
                if let Some(body) = self.explicit_override(class, slot)? {
                    method = body.clone();
                    bodies.push(body);
                } else if let Some(namesake) = self.matching_virtual(class, slot)?
                    && self.overridden_by_name(&namesake)?.as_ref() == Some(slot)
                {
                    (method, *slot) = (namesake.clone(), namesake);
                }
            }
            bodies.dedup();
            slots.append(&mut bodies);
        }
        Ok(method)
    }

    /// The body that the most specific interface gives.
    fn default_implementation(
        self,
        class: &Instance<'r>,
        slot: &Method<'r>,
    ) -> Result<Option<Method<'r>>> {
        let mut best = slot.clone();
        for interface in self.supertypes(class)?.iter().filter(|it| self.is_interface(it)) {
            if let Some(found) = self.explicit_override(interface, slot)?
                && self.listed_interfaces(interface)?.contains(&best.owner)
            {
                best = found;
            }
        }
        Ok(Some(best).filter(|it| self.method_flags(it) & ABSTRACT == 0))
    }

    /// The virtual method of `owner` with the name and the very signature of `like`.
    fn matching_virtual(
        self,
        owner: &Instance<'r>,
        like: &Method<'r>,
    ) -> Result<Option<Method<'r>>> {
        for namesake in self.namesakes(owner, like)? {
            if self.method_flags(&namesake) & VIRTUAL != 0
                && self.method_signature(&namesake)? == self.method_signature(like)?
            {
                return Ok(Some(namesake));
            }
        }
        Ok(None)
    }

    fn explicit_declarations(self, method: &Method<'r>) -> Result<Vec<Method<'r>>> {
        let explicit = self.explicit_overrides(method.owner.definition)?;
        let mut found = Vec::new();
        for &(owner, id) in explicit.by_body.get(&method.id).into_iter().flatten() {
            found.extend(
                Instance::of(&self.type_in(&method.owner, owner)?)
                    .map(|owner| Method { owner, id }),
            );
        }
        Ok(found)
    }

    fn explicit_overrides(self, class: TypeDefinition<'r>) -> Result<Arc<ExplicitOverrides<'r>>> {
        self.index.explicit_overrides.get_or_try(&class, || {
            let (module, mut table) = (self.module(class.home), ExplicitOverrides::default());
            for (_, row) in module.rows_about::<rows::MethodImpl>(class.id) {
                let body = unless_missing(self.resolver.resolve_method(class.home, row.body))?;
                let slot =
                    unless_missing(self.resolver.resolve_method(class.home, row.declaration))?;
                let owner = module.member_parts(row.declaration).unwrap_or_default().0;
                let (Some(body), Some(slot)) = (body, slot) else { continue };
                let declares = |it: MethodDefinition<'r>, owner: TypeDefinition<'r>| {
                    owner
                        == Definition {
                            home: it.home,
                            id: self.module(it.home).declaring_type(it.id),
                        }
                };
                // The format lets a row name an inherited method, which no compiler does.
                if declares(body, class) && declares(slot, self.definition(class.home, owner)?) {
                    table.by_body.entry(body.id).or_default().push((owner, slot.id));
                    table.by_declaration.entry(slot).or_default().push((owner, body.id));
                }
            }
            Ok(Arc::new(table))
        })
    }

    fn sort_overloads(self, owner: &Instance<'r>, named: &[Token]) -> Result<Arc<Overloads<'r>>> {
        let mut overloads = Overloads::default();
        for &method in named {
            if let Some(signature) = unless_missing(self.member_in(owner, method))? {
                overloads.entry(parameter_list(signature)).or_default().extend(method.id());
            }
        }
        Ok(Arc::new(overloads))
    }
}

/// What overloads differ in. Only a virtual method marks its `in` parameters with a modifier.
fn parameter_list(signature: Signature<'_>) -> Signature<'_> {
    let params = signature.params.iter().map(|it| it.unmodified().clone()).collect();
    Signature { result: Type::VOID, params, ..signature }
}

/// A method that needs a missing reference can match none that was resolved.
fn unless_missing<T>(found: Result<T>) -> std::result::Result<Option<T>, Error> {
    match found {
        Err(Unresolved::Malformed(cause)) => Err(cause),
        found => Ok(found.ok()),
    }
}
