//! What a module's platform and compiler allow it beyond portable IL.

use weft_model::Module;
use weft_model::flags::runtime;

use super::Slot;

const MACHINE_X86: u16 = 0x014C;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Dialect {
    /// The integer that is as wide as a pointer wherever the module can run.
    pointer: Slot,
    /// C++/CLI casts down without `castclass`, and takes a string for the address of its bytes.
    pub is_cpp: bool,
    /// F# takes a null string for a null pointer, and leaves no trace of a cast between pointers.
    pub is_fsharp: bool,
}

impl Dialect {
    pub fn of(module: &Module) -> Self {
        let headers = &module.image.headers;
        let flags = headers.runtime_flags;
        let is_portable = headers.nt.machine.0 == MACHINE_X86
            && flags & runtime::IL_ONLY != 0
            && (flags & runtime::REQUIRES_32_BIT == 0 || flags & runtime::PREFERS_32_BIT != 0);
        let pointer = if headers.is_64_bit {
            Slot::Int64
        } else if is_portable {
            Slot::Native
        } else {
            Slot::Int32
        };
        let is_cpp =
            module.find_type("<CrtImplementationDetails>", "ModuleLoadException").is_some();
        let is_fsharp = module.ids().any(|id| module.referenced_name(id).name == "FSharp.Core");
        Self { pointer, is_cpp, is_fsharp }
    }

    /// Whether the JIT cannot tell the slot from `native int`.
    #[inline]
    pub fn is_pointer(self, slot: Slot) -> bool {
        slot == Slot::Native || slot == self.pointer
    }

    /// Whether memory can be reached through the slot. Portable code can hold a branch for 64 bits alone.
    #[inline]
    pub fn can_point(self, slot: Slot) -> bool {
        slot == Slot::Int64 || self.is_pointer(slot)
    }
}
