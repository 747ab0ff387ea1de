//! A type's base classes and interfaces.
//!
//! [`Types::ancestors`] gives definitions, and goes as far as the references allow. The other questions give instances,
//! and fail if a reference is missing. All refuse a hierarchy past the [`limits`].

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use weft_model::{Definition, Error, ErrorKind, Token, Unresolved, limits};

use super::{Instance, TypeDefinition, Types};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    All,
    /// Stops at [the framework](weft_model::AssemblyName::is_framework), which spares loading it.
    OutsideFramework,
}

#[derive(Debug, Default)]
pub struct Ancestors<'r> {
    /// The type itself, its base classes and then all their interfaces, each once and the nearest first.
    pub all: Vec<TypeDefinition<'r>>,
    class_count: usize,
    /// Whether `gap`, if there is one, is about an interface.
    pub has_all_bases: bool,
    /// Why there may be more: the first supertype that could not be found.
    pub gap: Option<Unresolved>,
}

impl<'r> Ancestors<'r> {
    /// The type itself and its base classes.
    pub fn classes(&self) -> &[TypeDefinition<'r>] {
        &self.all[..self.class_count]
    }
}

impl<'m, 'r: 'm> Types<'m, 'r> {
    pub fn ancestors(
        self,
        of: TypeDefinition<'r>,
        reach: Reach,
    ) -> Result<Arc<Ancestors<'r>>, Error> {
        self.index.ancestors.get_or_try(&(of, reach), || {
            let is_wanted = |owner: &TypeDefinition<'r>, parent| {
                reach == Reach::All || !self.module(owner.home).is_framework_type(parent)
            };
            let (mut all, mut gap) = (Vec::new(), None);
            for class in self.resolver.ancestry(of) {
                match class {
                    Ok(class) => {
                        all.push(class);
                        if !is_wanted(&class, self.base_token(class)) {
                            break;
                        }
                    }
                    Err(Unresolved::Malformed(cause)) if cause.kind() == ErrorKind::Limit => {
                        return Err(cause);
                    }
                    Err(cause) => gap = Some(cause),
                }
            }
            let (class_count, has_all_bases) = (all.len(), gap.is_none());
            self.add_interfaces(
                &mut all,
                |&it| it,
                |owner, token| {
                    let found = is_wanted(owner, token).then(|| self.definition(owner.home, token));
                    Ok::<_, Error>(
                        found.and_then(|it| it.map_err(|cause| _ = gap.get_or_insert(cause)).ok()),
                    )
                },
            )?;
            Ok(Arc::new(Ancestors { all, class_count, has_all_bases, gap }))
        })
    }

    /// Whether the class is the one of that name or derives from it, as far as its bases can be found.
    pub fn derives_from(
        self,
        class: TypeDefinition<'r>,
        reach: Reach,
        (namespace, name): (&str, &str),
    ) -> Result<bool, Error> {
        Ok(self.ancestors(class, reach)?.classes().iter().any(|&it| {
            let module = self.module(it.home);
            let base = module.generic_definition(self.base_token(it));
            module.is_type(it.id, namespace, name) || module.is_type(base, namespace, name)
        }))
    }

    /// A type and then its base classes.
    pub fn lineage(self, of: &Instance<'r>) -> Result<Arc<[Instance<'r>]>, Unresolved> {
        self.index.lineages.get_or_try(of, || {
            let mut lineage = vec![of.clone()];
            for base in self.resolver.ancestry(of.definition).skip(1) {
                let (base, derived) = (base?, &lineage[lineage.len() - 1]);
                let named = self.type_in(derived, self.base_token(derived.definition));
                let named = named.map_err(|cause| self.among_supertypes(of, cause))?;
                lineage.push(Instance { definition: base, arguments: named.arguments().to_vec() });
            }
            Ok(lineage.into())
        })
    }

    /// The interfaces that the type lists itself, with all that those inherit, each once.
    pub fn listed_interfaces(self, of: &Instance<'r>) -> Result<Arc<[Instance<'r>]>, Unresolved> {
        self.index.listed_interfaces.get_or_try(of, || {
            Ok(self.with_interfaces(std::slice::from_ref(of))?.into_iter().skip(1).collect())
        })
    }

    /// The [lineage](Self::lineage), and then all its interfaces: what a value of this type converts to, variance aside.
    pub fn supertypes(self, of: &Instance<'r>) -> Result<Arc<[Instance<'r>]>, Unresolved> {
        self.index
            .supertypes
            .get_or_try(of, || Ok(self.with_interfaces(&self.lineage(of)?)?.into()))
    }

    pub fn is_interface(self, of: &Instance<'r>) -> bool {
        self.module(of.definition.home).is_interface(of.definition.id)
    }

    fn with_interfaces(self, types: &[Instance<'r>]) -> Result<Vec<Instance<'r>>, Unresolved> {
        let mut all = types.to_vec();
        self.add_interfaces(
            &mut all,
            |it| it.definition,
            |owner, token| {
                let named = self
                    .type_in(owner, token)
                    .map_err(|cause| self.among_supertypes(&types[0], cause));
                named.map(|it| Instance::of(&it))
            },
        )?;
        Ok(all)
    }

    /// Appends, breadth first, what `follow` makes of each interface that one of `found` lists.
    fn add_interfaces<T: Clone + Eq + Hash, E: From<Error>>(
        self,
        found: &mut Vec<T>,
        definition: impl Fn(&T) -> TypeDefinition<'r>,
        mut follow: impl FnMut(&T, Token) -> Result<Option<T>, E>,
    ) -> Result<(), E> {
        let (mut seen, mut next) = (FxHashSet::default(), 0);
        while let Some(Definition { home, id }) = found.get(next).map(&definition) {
            for token in self.module(home).interfaces(id) {
                let interface = follow(&found[next], token)?;
                found.extend(interface.filter(|it| seen.insert(it.clone())));
                if seen.len() > limits::INTERFACES {
                    let (name, limit) = (self.name_of(definition(&found[0])), limits::INTERFACES);
                    return Err(
                        Error::limit(format!("{name} has more than {limit} interfaces")).into()
                    );
                }
            }
            next += 1;
        }
        Ok(())
    }

    fn base_token(self, of: TypeDefinition<'r>) -> Token {
        self.module(of.home).get(of.id).extends
    }

    fn name_of(self, of: TypeDefinition<'r>) -> String {
        self.module(of.home).dotted_name(of.id)
    }

    #[cold]
    fn among_supertypes(self, of: &Instance<'r>, cause: Unresolved) -> Unresolved {
        match cause {
            Unresolved::Malformed(error) => error
                .within(format_args!("the supertypes of {}", self.name_of(of.definition)))
                .into(),
            other => other,
        }
    }
}
