//! Narrows a type's members of one name to those that can have a signature, so that many overloads cost no more than few.

use rustc_hash::FxHashMap;
use weft_model::{Table, Token};

use super::{Def, List, Signature, World};

/// Up to this many, trying each is quicker than sorting them.
const FEW: usize = 16;

/// By the type, its arguments and the first member of the name.
pub(super) type AllOverloads = FxHashMap<(Def, List, Token), Overloads>;

#[derive(Default)]
pub(super) struct Overloads {
    by_signature: FxHashMap<Signature, Vec<Token>>,
    /// Those with a type that could not be loaded, which may be any.
    doubtful: Vec<Token>,
}

impl World<'_> {
    /// The members of that name, in their order, less methods for which [`Self::has_signature`] is sure to be false.
    pub fn candidates(
        &mut self,
        (def, arguments): (Def, List),
        name: &[u8],
        wanted: Option<Signature>,
    ) -> Vec<Token> {
        let first: Vec<_> = self.members_named(def, name).take(FEW + 1).collect();
        if first.len() <= FEW {
            return first;
        }
        let Some(wanted) = wanted.filter(|&it| self.known_signature(it).is_ok()) else {
            return self.members_named(def, name).collect();
        };
        let key = (def, arguments, first[0]);
        if !self.overloads.contains_key(&key) {
            let sorted = self.sort_overloads(def, arguments, name);
            self.overloads.insert(key, sorted);
        }
        let Overloads { by_signature, doubtful } = &self.overloads[&key];
        let mut found: Vec<_> =
            by_signature.get(&wanted).into_iter().flatten().chain(doubtful).copied().collect();
        found.sort_unstable();
        found
    }

    fn sort_overloads(&mut self, def: Def, arguments: List, name: &[u8]) -> Overloads {
        let (home, mut sorted) = (self.def(def).home, Overloads::default());
        for method in
            self.members_named(def, name).filter(|it| it.table() == Some(Table::MethodDef))
        {
            let declared = self.signature(home, method);
            let signature =
                declared.map(|(it, _)| self.substitute_signature(it, arguments, List::default()));
            match signature.ok().filter(|&it| self.known_signature(it).is_ok()) {
                Some(signature) => sorted.by_signature.entry(signature).or_default().push(method),
                None => sorted.doubtful.push(method),
            }
        }
        sorted
    }
}
