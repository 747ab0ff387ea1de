//! The import of `mscoree.dll` and the jump to it, which 32-bit Windows loaders expect of an assembly.

use super::Directory;
use crate::Put;

/// The import address table: one entry and its terminator.
pub(crate) const ADDRESS_TABLE_SIZE: usize = 8;

pub(crate) struct Startup {
    pub imports: Directory,
    pub entry_point: u32,
    /// The address of the one absolute address in the image.
    pub relocation: u32,
}

/// Appends the imports and the stub to a section that starts with room for the address table.
pub(crate) fn write(section: &mut Vec<u8>, rva: u32, image_base: u32, is_library: bool) -> Startup {
    const DESCRIPTORS_SIZE: u32 = 40;
    let function: &[u8] = if is_library { b"\0\0_CorDllMain\0" } else { b"\0\0_CorExeMain\0" };

    let start = rva + section.len() as u32;
    let lookup_table = start + DESCRIPTORS_SIZE;
    let function_name = lookup_table + ADDRESS_TABLE_SIZE as u32;
    let library_name = function_name + function.len() as u32;
    for field in [lookup_table, 0, 0, library_name, rva, 0, 0, 0, 0, 0, function_name, 0] {
        section.put_u32(field);
    }
    section.extend_from_slice(function);
    section.extend_from_slice(b"mscoree.dll\0");
    section[..4].copy_from_slice(&function_name.to_le_bytes());
    let imports = Directory { rva: start, size: rva + section.len() as u32 - start };

    // `jmp [address table]`, placed so that its operand is aligned.
    section.pad_to(4);
    section.extend_from_slice(&[0, 0, 0xFF, 0x25]);
    let relocation = rva + section.len() as u32;
    section.put_u32(image_base.wrapping_add(rva));
    Startup { imports, entry_point: relocation - 2, relocation }
}
