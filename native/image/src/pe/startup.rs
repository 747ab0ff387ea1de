//! The import of `mscoree.dll` and the jump to it, which 32-bit Windows loaders expect of an assembly.

use object::{pe::IMAGE_FILE_DLL, write::pe::NtHeaders};

use super::Directory;
use crate::Put;

/// The import address table: one entry and its terminator.
pub(crate) const ADDRESS_TABLE_SIZE: usize = 8;

pub(crate) struct Startup {
    /// What the address table holds.
    pub function_name: u32,
    pub imports: Directory,
    pub entry_point: u32,
    /// The address of the one absolute address in the image.
    pub relocation: u32,
}

/// Appends the imports and the stub to the part of a section that starts at `rva`.
pub(crate) fn write(
    section: &mut Vec<u8>,
    rva: u32,
    address_table: u32,
    nt: &NtHeaders,
) -> Startup {
    const DESCRIPTORS_SIZE: u32 = 40;
    let is_library = nt.characteristics.contains(IMAGE_FILE_DLL);
    let function: &[u8] = if is_library { b"\0\0_CorDllMain\0" } else { b"\0\0_CorExeMain\0" };

    let start = rva + section.len() as u32;
    let lookup_table = start + DESCRIPTORS_SIZE;
    let function_name = lookup_table + ADDRESS_TABLE_SIZE as u32;
    let library_name = function_name + function.len() as u32;
    for field in [lookup_table, 0, 0, library_name, address_table, 0, 0, 0, 0, 0, function_name, 0]
    {
        section.put_u32(field);
    }
    section.extend_from_slice(function);
    section.extend_from_slice(b"mscoree.dll\0");
    let imports = Directory { rva: start, size: rva + section.len() as u32 - start };

    // `jmp [address table]`, placed so that its operand is aligned.
    section.pad_to(4);
    section.extend_from_slice(&[0, 0, 0xFF, 0x25]);
    let relocation = rva + section.len() as u32;
    section.put_u32((nt.image_base as u32).wrapping_add(address_table));
    Startup { function_name, imports, entry_point: relocation - 2, relocation }
}

impl Startup {
    /// The section `.reloc`: one block with one entry, and one that fills it up.
    pub fn relocations(&self) -> Vec<u8> {
        const PAGE: u32 = 0x1000;
        const HIGH_LOW: u32 = 3 << 12;
        let (page, offset) = (self.relocation / PAGE * PAGE, self.relocation % PAGE);
        [page, 12, HIGH_LOW | offset].into_iter().flat_map(u32::to_le_bytes).collect()
    }
}
