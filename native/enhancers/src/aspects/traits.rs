//! The flags of `Weft.Members`, and which of them describe a member.

use weft_model::flags::{access, method, semantics};
use weft_model::{MethodId, Module, Token};

pub const METHODS: u32 = 0x1;
pub const CONSTRUCTORS: u32 = 0x2;
pub const GETTERS: u32 = 0x4;
pub const SETTERS: u32 = 0x8;
pub const EVENTS: u32 = 0x10;
pub const OPERATORS: u32 = 0x20;
pub const PARAMETERS: u32 = 0x40;
pub const RESULTS: u32 = 0x80;
pub const FIELDS: u32 = 0x100_0000;
pub const PUBLIC: u32 = 0x100;
const PROTECTED: u32 = 0x200;
const INTERNAL: u32 = 0x400;
pub const PRIVATE: u32 = 0x800;
const STATIC: u32 = 0x1_0000;
const INSTANCE: u32 = 0x2_0000;
const GROUPS: [u32; 3] = [0xFF | FIELDS, 0xFF00, 0xFF_0000];

pub const NAMES: [(&str, u32); 18] = [
    ("All", 0),
    ("Methods", METHODS),
    ("Constructors", CONSTRUCTORS),
    ("Getters", GETTERS),
    ("Setters", SETTERS),
    ("Properties", GETTERS | SETTERS),
    ("Events", EVENTS),
    ("Operators", OPERATORS),
    ("Parameters", PARAMETERS),
    ("Results", RESULTS),
    ("Fields", FIELDS),
    ("Public", PUBLIC),
    ("Protected", PROTECTED),
    ("Internal", INTERNAL),
    ("Private", PRIVATE),
    ("NonPublic", PROTECTED | INTERNAL | PRIVATE),
    ("Static", STATIC),
    ("Instance", INSTANCE),
];

pub fn admit(wanted: u32, traits: u32) -> bool {
    GROUPS.iter().all(|group| wanted & group == 0 || wanted & group & traits != 0)
}

/// `role` is its [`semantics`] if it is an accessor.
pub fn of_method(module: &Module, id: MethodId, role: u16) -> u32 {
    let row = module.get(id);
    let is_named = |name| module.string_is(row.name, name);
    let kind = match role {
        semantics::GETTER => GETTERS,
        semantics::SETTER => SETTERS,
        semantics::ADD_ON | semantics::REMOVE_ON | semantics::FIRE => EVENTS,
        _ if is_named(".ctor") || is_named(".cctor") => CONSTRUCTORS,
        _ if row.flags & method::SPECIAL_NAME != 0
            && module.string(row.name).starts_with("op_") =>
        {
            OPERATORS
        }
        _ => METHODS,
    };
    kind | of_flags(row.flags)
}

/// The visibility of a method or a field, and whether it is static.
pub fn of_member(module: &Module, member: Token) -> u32 {
    of_flags(module.member_flags(member))
}

fn of_flags(flags: u16) -> u32 {
    let visibility = match flags & access::MASK {
        access::PUBLIC => PUBLIC,
        access::FAMILY | access::FAMILY_AND_ASSEMBLY => PROTECTED,
        access::FAMILY_OR_ASSEMBLY => PROTECTED | INTERNAL,
        access::ASSEMBLY => INTERNAL,
        _ => PRIVATE,
    };
    visibility | if flags & method::STATIC != 0 { STATIC } else { INSTANCE }
}
