//! Finds the field or the property that a `[Member]` asks for.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;
use weft_model::flags::{field, semantics};
use weft_model::signature::TypeSig;
use weft_model::{Definition, Home, Module, Token, TypeDefId, Unresolved, Viewer, rows};
use weft_toolkit::source::{FieldRole, has_plain_getter};
use weft_toolkit::types::{Access, Instance, MethodDefinition, Type, Types};

use super::advice::Passing;

#[derive(Clone)]
pub(super) struct Member<'r> {
    pub name: String,
    pub of: Type<'r>,
    pub owner: Instance<'r>,
    pub is_static: bool,
    pub access: Reach<'r>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach<'r> {
    Field(Definition<'r, rows::Field>),
    Getter(MethodDefinition<'r>),
}

/// What one type's own code could read, under the names of the source. A nearer member hides one further up.
#[derive(Default)]
pub(super) struct Readable<'r> {
    pub all: Vec<Member<'r>>,
    /// From this place on, members are seen only through `InternalsVisibleTo` or nesting, and yield to the others.
    pub first_of_friends: usize,
    pub by_name: FxHashMap<String, usize>,
}

/// All that the choice of a member by its type depends on, within one type.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Wanted<'r> {
    pub advice: MethodDefinition<'r>,
    pub parameter: String,
    pub of: Type<'r>,
    pub passing: Passing,
    pub inferred: Vec<Option<Type<'r>>>,
}

/// Shared by the advised methods of one type.
#[derive(Default)]
pub(super) struct Members<'r> {
    readable: OnceCell<Result<Readable<'r>, Unresolved>>,
    /// A place among the readable members, or why there are several.
    pub chosen: RefCell<FxHashMap<Wanted<'r>, Result<Option<usize>, String>>>,
}

impl<'r> Members<'r> {
    pub fn readable(
        &self,
        types: Types<'_, 'r>,
        host: TypeDefId,
    ) -> Result<&Readable<'r>, Unresolved> {
        self.readable.get_or_init(|| Readable::find(types, host)).as_ref().map_err(Clone::clone)
    }
}

impl<'r> Readable<'r> {
    fn find(types: Types<'_, 'r>, host: TypeDefId) -> Result<Self, Unresolved> {
        let (lineage, access, mut found) =
            (types.lineage(&types.own(host))?, Access { types, host }, Self::default());
        for (depth, owner) in lineage.iter().enumerate() {
            let home = owner.definition.home;
            let viewer = Viewer {
                is_inside: depth == 0,
                is_derived: true,
                sees_internals: home == Home::Own,
            };
            found
                .add(types, owner, |member| types.module(home).visibility(member).admits(viewer))?;
        }
        found.first_of_friends = found.all.len();
        for owner in lineage.iter().skip(1) {
            found.add(types, owner, |member| {
                access.to_inherited_member(owner.definition.home, member)
            })?;
        }
        Ok(found)
    }

    fn add(
        &mut self,
        types: Types<'_, 'r>,
        owner: &Instance<'r>,
        is_visible: impl Fn(Token) -> bool,
    ) -> Result<(), Unresolved> {
        let Definition { home, id } = owner.definition;
        let module = types.module(home);
        let mut add = |name: &str, declared: TypeSig, is_static, access| {
            if !self.by_name.contains_key(name) {
                let of = types.declared_in(owner, declared.unmodified())?;
                self.by_name.insert(name.to_owned(), self.all.len());
                self.all.push(Member {
                    name: name.to_owned(),
                    of,
                    owner: owner.clone(),
                    is_static,
                    access,
                });
            }
            Ok::<_, Unresolved>(())
        };
        for id in module.fields(id).filter(|it| is_visible(it.token())) {
            let flags = module.get(id).flags;
            if let Some(name) = name_to_read(module, id).filter(|_| flags & field::LITERAL == 0) {
                let access = Reach::Field(Definition { home, id });
                add(name, module.field_type(id.token())?, flags & field::STATIC != 0, access)?;
            }
        }
        for property in module.properties(id) {
            let getter = module.accessor(property, semantics::GETTER);
            let Some(id) = getter.filter(|it| is_visible(it.token())) else { continue };
            let signature = module.method_sig(id.token())?;
            if signature.params.is_empty() {
                let (name, access) = (
                    module.string(module.get(property).name),
                    Reach::Getter(Definition { home, id }),
                );
                add(name, signature.result, module.is_static(id), access)?;
            }
        }
        Ok(())
    }
}

/// A plain auto-property is read from its field, because its getter may be advised too.
fn name_to_read(module: &Module, field: weft_model::FieldId) -> Option<&str> {
    match FieldRole::of(module, field) {
        FieldRole::Declared(name) => Some(name),
        FieldRole::Backing(name) | FieldRole::Captured(name) => {
            let property = module.find_property(module.declaring_type(field), name);
            property.is_none_or(|it| has_plain_getter(module, it)).then_some(name)
        }
        FieldRole::Event(_) | FieldRole::Generated => None,
    }
}
