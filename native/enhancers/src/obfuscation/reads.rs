//! Which names some code reads of a value, and of the types around that value.

use std::ops::{BitOr, BitOrAssign};

/// A set of kinds of names, once for each [`Part`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Reads(u64);

/// Whose names are meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Itself,
    /// The types of its fields and properties, and of theirs.
    Held,
    /// The types that its methods take and return.
    Signatures,
    /// The type that declares a member.
    Owner,
    Supertypes,
}

const PARTS: [Part; 5] =
    [Part::Itself, Part::Held, Part::Signatures, Part::Owner, Part::Supertypes];
const KINDS: u32 = 12;

/// `libraries.txt` explains these.
impl Reads {
    pub const NONE: Self = Self(0);
    pub const NAME: Self = Self(1);
    pub const MEMBER_NAME: Self = Self(1 << 1);
    pub const PARAMETER_NAMES: Self = Self(1 << 2);
    pub const PRINTED: Self = Self(1 << 3);
    pub const FIELDS: Self = Self(1 << 4);
    pub const HIDDEN_FIELDS: Self = Self(1 << 5);
    pub const METHODS: Self = Self(1 << 6);
    pub const HIDDEN_METHODS: Self = Self(1 << 7);
    pub const HANDLER: Self = Self(1 << 8);
    pub const ACTIONS: Self = Self(1 << 9);
    pub const CONVENTIONS: Self = Self(1 << 10);
    pub const DATA: Self = Self::FIELDS.deep();

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn has_any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }

    pub fn only(self, these: Self) -> Self {
        Self(self.0 & these.0)
    }

    pub fn without(self, these: Self) -> Self {
        Self(self.0 & !these.0)
    }

    /// What is read of that part.
    pub const fn of(self, part: Part) -> Self {
        Self(self.0 >> (part as u32 * KINDS) & ((1 << KINDS) - 1))
    }

    /// All that is read of any part, as read of this one.
    pub const fn on(self, part: Part) -> Self {
        let (mut kinds, mut index) = (0, 0);
        while index < PARTS.len() {
            kinds |= self.of(PARTS[index]).0;
            index += 1;
        }
        Self(kinds << (part as u32 * KINDS))
    }

    /// Also of all that it holds.
    pub const fn deep(self) -> Self {
        Self(self.0 | self.of(Part::Itself).on(Part::Held).0)
    }

    /// With the hidden members of each kind of which the public ones are read.
    pub fn with_hidden(self) -> Self {
        let twins = [(Self::FIELDS, Self::HIDDEN_FIELDS), (Self::METHODS, Self::HIDDEN_METHODS)];
        let twins = twins.into_iter().filter(|&(public, _)| self.has_any(public));
        twins.fold(self, |all, (_, hidden)| all | hidden)
    }
}

impl BitOr for Reads {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Reads {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// How a value relates to the one that it comes from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Step {
    #[default]
    Same,
    /// It is the other's `Type`.
    Describes,
    /// It is a delegate of the other, a method.
    Points,
    /// It is the other, or anything that the other holds.
    Within,
    To(Part),
}

impl Step {
    /// What is read of the source, if `reads` is read of the value.
    pub fn back(self, reads: Reads) -> Reads {
        match self {
            Self::Describes if reads.has_any(Reads::PRINTED) => reads | Reads::NAME,
            Self::Same | Self::Describes => reads,
            // What is read of a delegate's results goes to them by edges of their own.
            Self::Points => reads.without(reads.on(Part::Held) | Reads::PRINTED),
            Self::Within => reads.deep(),
            Self::To(part @ (Part::Owner | Part::Supertypes)) => reads | reads.on(part),
            Self::To(part) => reads.on(part),
        }
    }
}
