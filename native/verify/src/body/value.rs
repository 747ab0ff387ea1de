//! What a stack slot holds, where it can be stored, and what it becomes where paths meet.

use weft_model::Token;

use crate::types::{Kind, Slot, Ty, World};

/// Where a value came from, if a rule depends on that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Other,
    /// The `this` of a class's constructor.
    This,
    /// An address within the method's own arguments or locals.
    Frame,
    /// An address from `readonly. ldelema`.
    ReadOnly,
    /// The pointer to a method; null if that could not be resolved.
    Method(Token),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Value {
    pub slot: Slot,
    /// For an address, what it points to. An object of a value type is boxed. Numbers have no type beyond their slot.
    pub ty: Ty,
    pub origin: Origin,
}

/// How well a value suits its use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    Safe,
    /// Runtimes take it and compilers emit it, but nothing proves it safe.
    Unsafe,
    Wrong,
}

impl Fit {
    pub fn safe_if(holds: bool) -> Self {
        if holds { Self::Safe } else { Self::Wrong }
    }

    pub fn unsafe_if(holds: bool) -> Self {
        if holds { Self::Unsafe } else { Self::Wrong }
    }
}

impl Value {
    pub const ANY: Self = Self::plain(Slot::Any);
    pub const INT32: Self = Self::plain(Slot::Int32);
    pub const NATIVE: Self = Self::plain(Slot::Native);

    pub const fn plain(slot: Slot) -> Self {
        Self { slot, ty: Ty::ANY, origin: Origin::Other }
    }

    pub const fn object(ty: Ty) -> Self {
        Self { slot: Slot::Object, ty, origin: Origin::Other }
    }

    pub const fn address(ty: Ty, origin: Origin) -> Self {
        Self { slot: Slot::Address, ty, origin }
    }

    /// What loading a variable of that type pushes.
    #[inline]
    pub fn of(world: &World<'_>, ty: Ty) -> Self {
        match world.slot(ty) {
            slot @ (Slot::Object | Slot::Struct) => Self { slot, ty, origin: Origin::Other },
            Slot::Address => match world.kind(ty) {
                Kind::ByRef(target) => Self::address(target, Origin::Other),
                _ => Self::ANY,
            },
            slot => Self::plain(slot),
        }
    }

    pub fn is_null(self) -> bool {
        self.ty == Ty::NULL
    }

    /// Whether it is an object reference that a compiler may use as a null pointer.
    fn can_be_null_pointer(self, world: &World<'_>) -> bool {
        self.is_null() || world.dialect.is_fsharp && self.ty == Ty::STRING
    }

    pub fn name(self, world: &World<'_>) -> String {
        match self.slot {
            Slot::Int32 => "int32".to_owned(),
            Slot::Int64 => "int64".to_owned(),
            Slot::Native => "native int".to_owned(),
            Slot::Float => "a floating-point number".to_owned(),
            Slot::Address => format!("{}&", world.name(self.ty)),
            Slot::Object if !matches!(world.slot(self.ty), Slot::Object | Slot::Any) => {
                format!("boxed {}", world.name(self.ty))
            }
            Slot::Object | Slot::Struct | Slot::Any => world.name(self.ty),
        }
    }

    /// Whether it is a generic parameter's value that can only be an object, and so works without `box`.
    pub fn is_unboxed_object(self, world: &mut World<'_>) -> bool {
        self.slot == Slot::Struct && world.is_generic_param(self.ty) && {
            let answer = world.is_reference(self.ty);
            world.holds(answer)
        }
    }

    pub fn is_a(self, world: &mut World<'_>, ty: Ty) -> bool {
        let answer = world.assignable(self.ty, ty);
        world.holds(answer)
    }

    /// Whether it can be stored in a variable of that type (ECMA-335 III.1.6 and III.1.8.1.2.3).
    #[inline]
    pub fn fit(self, world: &mut World<'_>, ty: Ty) -> Fit {
        let target = Self::of(world, ty);
        match (self.slot, target.slot) {
            (Slot::Object, Slot::Object) if self.is_a(world, ty) => Fit::Safe,
            (Slot::Object, Slot::Object) => {
                Fit::unsafe_if(world.dialect.is_cpp && target.is_a(world, self.ty))
            }
            (Slot::Address, Slot::Address) if world.same_storage(self.ty, target.ty) => Fit::Safe,
            (Slot::Address, Slot::Address) => Fit::unsafe_if(world.is_pun(self.ty, target.ty)),
            (Slot::Struct, Slot::Struct) if self.ty == ty => Fit::Safe,
            (Slot::Any, _)
            | (_, Slot::Any)
            | (Slot::Int32 | Slot::Native, Slot::Int32 | Slot::Native) => Fit::Safe,
            (Slot::Int64, Slot::Int64) | (Slot::Float, Slot::Float) => Fit::Safe,
            (Slot::Int64, Slot::Native) | (Slot::Native, Slot::Int64) => Fit::Unsafe,
            (Slot::Address, slot) | (slot, Slot::Address) if world.dialect.is_pointer(slot) => {
                Fit::Unsafe
            }
            (Slot::Object, Slot::Address) if self.ty == Ty::STRING => {
                Fit::unsafe_if(world.dialect.is_cpp)
            }
            (Slot::Object, Slot::Native | Slot::Address) => {
                Fit::unsafe_if(self.can_be_null_pointer(world))
            }
            (Slot::Object, Slot::Struct) => {
                Fit::unsafe_if(target.is_unboxed_object(world) && self.is_a(world, ty))
            }
            (Slot::Struct, Slot::Object | Slot::Struct) => {
                Fit::unsafe_if(self.is_unboxed_object(world) && self.is_a(world, ty))
            }
            _ => Fit::Wrong,
        }
    }

    /// What a slot holds where a path with `other` joins those with `self` (ECMA-335 III.1.8.1.3).
    pub fn merge(self, world: &mut World<'_>, other: Self) -> Option<Self> {
        if self == other {
            return Some(self);
        }
        let merged = match (self.slot, other.slot) {
            (Slot::Any, _) | (_, Slot::Any) => Self::ANY,
            (Slot::Object, Slot::Object) => Self::object(world.either(self.ty, other.ty)),
            (Slot::Address, Slot::Address) => {
                world.same_storage(self.ty, other.ty).then_some(self)?
            }
            (Slot::Native, Slot::Int32 | Slot::Int64 | Slot::Native)
            | (Slot::Int32 | Slot::Int64, Slot::Native) => Self::NATIVE,
            (Slot::Address, slot) if world.dialect.is_pointer(slot) => self,
            (slot, Slot::Address) if world.dialect.is_pointer(slot) => other,
            (Slot::Address | Slot::Native, Slot::Object) if other.can_be_null_pointer(world) => {
                self
            }
            (Slot::Object, Slot::Address | Slot::Native) if self.can_be_null_pointer(world) => {
                other
            }
            _ if [self, other]
                .iter()
                .all(|it| it.slot == Slot::Object || it.is_unboxed_object(world)) =>
            {
                Self::object(world.either(self.ty, other.ty))
            }
            _ => return None,
        };
        Some(Self {
            origin: if self.origin == other.origin { self.origin } else { Origin::Other },
            ..merged
        })
    }
}
