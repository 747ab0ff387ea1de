//! Remembers what has been found out about types.

use std::convert::Infallible;
use std::hash::Hash;
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard};

use rustc_hash::FxHashMap;
use weft_model::{Home, Module, References, Resolver, Token, TypeDefId};

use super::overrides::{ExplicitOverrides, Method, Overloads};
use super::{Ancestors, Instance, Reach, TypeDefinition};

/// It borrows only the references, so it can be kept while the module is edited. Threads can share it.
pub struct Index<'r> {
    pub references: &'r dyn References,
    pub(super) definitions: Memo<(Home<'r>, Token), TypeDefinition<'r>>,
    /// How the edited module names a type, as far as that is known.
    pub(crate) own_tokens: Memo<TypeDefinition<'r>, Token>,
    pub(super) ancestors: Memo<(TypeDefinition<'r>, Reach), Arc<Ancestors<'r>>>,
    pub(super) lineages: Memo<Instance<'r>, Arc<[Instance<'r>]>>,
    pub(super) supertypes: Memo<Instance<'r>, Arc<[Instance<'r>]>>,
    pub(super) listed_interfaces: Memo<Instance<'r>, Arc<[Instance<'r>]>>,
    pub(super) overloads: Memo<(Instance<'r>, String), Arc<Overloads<'r>>>,
    pub(super) overridden: Memo<Method<'r>, Option<Method<'r>>>,
    pub(super) explicit_overrides: Memo<TypeDefinition<'r>, Arc<ExplicitOverrides<'r>>>,
}

/// The index, with the edited module as it is now.
#[derive(Clone, Copy)]
pub struct Types<'m, 'r> {
    pub resolver: Resolver<'m, 'r>,
    pub(super) index: &'m Index<'r>,
}

impl<'r> Index<'r> {
    pub fn new(references: &'r dyn References) -> Self {
        Self {
            references,
            definitions: Memo::default(),
            own_tokens: Memo::default(),
            ancestors: Memo::default(),
            lineages: Memo::default(),
            supertypes: Memo::default(),
            listed_interfaces: Memo::default(),
            overloads: Memo::default(),
            overridden: Memo::default(),
            explicit_overrides: Memo::default(),
        }
    }

    pub fn types<'m>(&'m self, module: &'m Module) -> Types<'m, 'r> {
        Types { resolver: Resolver::new(module, self.references), index: self }
    }

    /// Call it after giving a type of the edited module another base, interface or method that later questions must see.
    pub fn forget(&self, edited: TypeDefId) {
        self.explicit_overrides.write().remove(&TypeDefinition { home: Home::Own, id: edited });
        self.overloads.clear();
        self.overridden.clear();
        self.ancestors.clear();
        [&self.lineages, &self.supertypes, &self.listed_interfaces]
            .iter()
            .for_each(|it| it.clear());
    }
}

impl<'m, 'r: 'm> Types<'m, 'r> {
    pub fn module(self, home: Home<'r>) -> &'m Module {
        self.resolver.module(home)
    }
}

/// No lock is held while an answer is worked out, so that may ask further questions. Two threads may then both do it.
pub struct Memo<K, V>(RwLock<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    pub fn get_or(&self, key: &K, find: impl FnOnce() -> V) -> V {
        let Ok(value) = self.get_or_try(key, || Ok::<_, Infallible>(find()));
        value
    }

    pub fn get_or_try<E>(&self, key: &K, find: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if let Some(known) = self.get(key) {
            return Ok(known);
        }
        let found = find()?;
        Ok(self.write().entry(key.clone()).or_insert(found).clone())
    }

    pub(crate) fn write(&self) -> RwLockWriteGuard<'_, FxHashMap<K, V>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// A new map, since emptying the old one would cost its capacity each time.
    fn clear(&self) {
        *self.write() = FxHashMap::default();
    }
}
