//! Lays out a fresh PE file around the metadata.

use std::cell::Cell;

use object::write::WritableBuffer;
use object::{
    LittleEndian as LE, pe,
    write::pe::{SectionRange, Writer},
};

use crate::pe::{DebugEntry, DebugKind, Directory, startup};
use crate::{
    Error, FieldRvaId, Image, MethodId, ModuleId, Put, Remap, Result, Table, WriteOptions,
    content_id::ContentId, limits,
};

const MVID_SECTION: &str = ".mvid";
/// From the NT signature.
const STAMP_OFFSET: usize = 8;

/// What the rows' addresses point at. The caller supplies it, since only it understands IL and signatures.
pub trait Contents {
    /// An estimate of what `write_body` appends in all.
    fn bodies_size(&self) -> usize;

    /// Appends the method's body, aligned, and returns its offset in `section`; `None` if it has no body.
    fn write_body(&mut self, method: MethodId, section: &mut Vec<u8>) -> Result<Option<usize>>;

    fn field_data(&self) -> Result<Vec<DataBlock<'_>>>;
}

/// Static data that one or more fields map.
#[derive(Debug)]
pub struct DataBlock<'a> {
    pub bytes: &'a [u8],
    /// The block is placed at an address that equals this one modulo [`DataBlock::ALIGNMENT`].
    pub address: u32,
    pub is_writable: bool,
    /// Each field and its offset in the block.
    pub fields: Vec<(FieldRvaId, u32)>,
}

impl DataBlock<'_> {
    /// The largest packing that a type can ask for.
    pub const ALIGNMENT: u32 = 128;
}

/// The bytes of an image, with an empty slot for the strong name.
#[derive(Debug)]
pub struct Written {
    pub assembly: Vec<u8>,
    /// `None` without symbols, or if they are embedded.
    pub pdb: Option<Vec<u8>>,
}

/// The code section, and where things are in it.
struct Text {
    bytes: Vec<u8>,
    directories: Vec<(usize, Directory)>,
    startup: Option<startup::Startup>,
    mvid_offset: Option<usize>,
}

/// Takes all of the file but the code section. That is nearly all of it, and is completed in place, not copied.
struct AroundText<'a> {
    frame: &'a mut Vec<u8>,
    text: &'a Cell<*const u8>,
}

impl WritableBuffer for AroundText<'_> {
    fn reserve(&mut self, _: u64) -> std::result::Result<(), ()> {
        Ok(())
    }

    fn write_bytes(&mut self, bytes: &[u8]) {
        if bytes.as_ptr() != self.text.get() {
            self.frame.extend_from_slice(bytes);
        }
    }
}

impl Image {
    /// Writes the image with an MVID, and a PDB id, that follow from the content.
    pub fn write(
        &self,
        remap: &Remap,
        contents: &mut dyn Contents,
        options: WriteOptions<'_>,
    ) -> Result<Written> {
        self.check_rewritable()?;
        let (debug, pdb) = self.write_symbols(remap, options)?;
        let win32 = self.win32_resources()?;
        let has_mvid_section =
            self.layout().sections.iter().any(|section| section.name == MVID_SECTION);
        let has_stub =
            self.headers.nt.machine == pe::IMAGE_FILE_MACHINE_I386 && !self.headers.is_64_bit;
        let has_writable_data = contents.field_data()?.iter().any(|block| block.is_writable);
        let optional_sections = [has_mvid_section, has_writable_data, !win32.is_empty(), has_stub];

        let (mut frame, text_address) = (Vec::new(), Cell::new(std::ptr::null()));
        let mut buffer = AroundText { frame: &mut frame, text: &text_address };
        let (section_alignment, file_alignment) = self.alignments()?;
        let mut writer =
            Writer::new(self.headers.is_64_bit, section_alignment, file_alignment, &mut buffer);
        writer.reserve_dos_header_and_stub();
        writer.reserve_nt_headers(pe::IMAGE_NUMBEROF_DIRECTORY_ENTRIES);
        writer.reserve_section_headers(
            1 + optional_sections.iter().filter(|&&is_present| is_present).count() as u16,
        );

        let data_flags = pe::IMAGE_SCN_CNT_INITIALIZED_DATA | pe::IMAGE_SCN_MEM_READ;
        let mut sections: Vec<(SectionRange, Vec<u8>)> = Vec::new();
        let mut mvid_offsets = Vec::new();
        if has_mvid_section {
            let range = writer.reserve_section(
                *b".mvid\0\0\0",
                data_flags | pe::IMAGE_SCN_MEM_DISCARDABLE,
                16,
                16,
            );
            mvid_offsets.push(range.file_offset as usize);
            sections.push((range, vec![0; 16]));
        }
        // Before the code, so that every address is known when the tables are written.
        let mut field_addresses = vec![0; self.metadata.row_count(Table::FieldRva) as usize + 1];
        if has_writable_data {
            let mut bytes = Vec::new();
            place_data(contents, true, &mut bytes, writer.virtual_len(), &mut field_addresses)?;
            let size = section_size(&bytes)?.max(1);
            bytes.resize(size as usize, 0);
            sections.push((
                writer.reserve_section(
                    *b".sdata\0\0",
                    data_flags | pe::IMAGE_SCN_MEM_WRITE,
                    size,
                    size,
                ),
                bytes,
            ));
        }

        let start = (writer.virtual_len(), writer.reserved_len() as u32);
        let text = self.write_text(remap, contents, &debug, has_stub, start, field_addresses)?;
        let range = writer.reserve_text_section(section_size(&text.bytes)?);
        mvid_offsets.extend(text.mvid_offset.map(|offset| range.file_offset as usize + offset));
        text_address.set(text.bytes.as_ptr());
        let text_index = sections.len();
        sections.push((range, text.bytes));
        for (index, directory) in text.directories {
            writer.set_data_directory(index, directory.rva, directory.size);
        }
        if !win32.is_empty() {
            let bytes = win32.to_section(writer.virtual_len());
            sections.push((writer.reserve_rsrc_section(section_size(&bytes)?), bytes));
        }
        let mut nt = self.headers.nt.clone();
        nt.address_of_entry_point = 0;
        if let Some(startup) = text.startup {
            nt.address_of_entry_point = startup.entry_point;
            writer.add_reloc(startup.relocation, pe::IMAGE_REL_BASED_HIGHLOW);
            writer.reserve_reloc_section();
        }

        let is_reproducible = debug.iter().any(|entry| entry.kind == DebugKind::REPRODUCIBLE);
        if is_reproducible {
            nt.time_date_stamp = 0;
        }
        let stamp_offset = writer.nt_headers_offset() as usize + STAMP_OFFSET;
        writer.write_dos_header_and_stub().map_err(|error| Error::limit(error.to_string()))?;
        writer.write_nt_headers(nt);
        writer.write_section_headers();
        for (range, bytes) in &sections {
            writer.write_section(range.file_offset, bytes);
        }
        writer.write_reloc_section();
        let (range, mut file) = sections.swap_remove(text_index);
        file.splice(..0, frame.drain(..range.file_offset as usize));
        file.append(&mut frame);

        let id = ContentId::of(&file);
        for offset in mvid_offsets {
            file[offset..offset + 16].copy_from_slice(&id.guid);
        }
        // Otherwise the stamp is the time of the build, which programs display.
        if is_reproducible {
            file[stamp_offset..stamp_offset + 4].copy_from_slice(&id.stamp.to_le_bytes());
        }
        if self.headers.has_checksum {
            crate::pe::update_checksum(&mut file)?;
        }
        Ok(Written { assembly: file, pdb })
    }

    fn alignments(&self) -> Result<(u32, u32)> {
        let (section, file) = (self.headers.section_alignment, self.headers.file_alignment);
        if section.is_power_of_two()
            && file.is_power_of_two()
            && 0x200 <= file
            && file <= section
            && section <= 1 << 16
        {
            return Ok((section, file));
        }
        Err(Error::malformed(format!(
            "no loader accepts sections aligned to {section} in memory and {file} in the file"
        )))
    }

    fn write_text(
        &self,
        remap: &Remap,
        contents: &mut dyn Contents,
        debug: &[DebugEntry],
        has_stub: bool,
        (rva, file_offset): (u32, u32),
        mut field_addresses: Vec<u32>,
    ) -> Result<Text> {
        let cli_offset = if has_stub { startup::ADDRESS_TABLE_SIZE } else { 0 };
        let cli_range = cli_offset..cli_offset + size_of::<pe::ImageCor20Header>();
        let directory = |start: usize, end: usize| match end - start {
            0 => Directory::default(),
            size => Directory { rva: rva + start as u32, size: size as u32 },
        };
        let mut bytes = Vec::with_capacity(contents.bodies_size() + self.file().len());
        bytes.resize(cli_range.end, 0);

        let mut body_addresses = vec![0; self.metadata.row_count(Table::MethodDef) as usize + 1];
        for row in remap.order(Table::MethodDef) {
            if let Some(offset) = contents.write_body(MethodId::new(row), &mut bytes)? {
                section_size(&bytes)?;
                body_addresses[row as usize] = rva + offset as u32;
            }
        }
        place_data(contents, false, &mut bytes, rva, &mut field_addresses)?;

        bytes.pad_to(8);
        let start = bytes.len();
        self.write_managed_resources(&mut bytes)?;
        let resources = directory(start, bytes.len());
        bytes.pad_to(4);
        let start = bytes.len();
        bytes.resize(start + self.headers.strong_name_size as usize, 0);
        let strong_name = directory(start, bytes.len());

        bytes.pad_to(4);
        let start = bytes.len();
        let addresses = |table, row: u32| match table {
            Table::MethodDef => body_addresses[row as usize],
            _ => field_addresses[row as usize],
        };
        let offsets = self.metadata.write(&mut bytes, remap, None, &addresses)?;
        section_size(&bytes)?;
        let metadata = directory(start, bytes.len());
        let mvid = self.metadata.get(ModuleId::new(1)).mvid.0.checked_sub(1);
        let mvid_offset = mvid.map(|index| offsets.guids + index as usize * 16);
        if let Some(offset) = mvid_offset {
            bytes[offset..offset + 16].fill(0);
        }

        let start = bytes.len();
        let size = DebugEntry::write_all(debug, &mut bytes, rva, file_offset);
        let mut directories = vec![
            (pe::IMAGE_DIRECTORY_ENTRY_DEBUG, directory(start, start + size as usize)),
            (pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR, directory(cli_range.start, cli_range.end)),
        ];
        let is_library = self.headers.nt.characteristics.contains(pe::IMAGE_FILE_DLL);
        let startup = has_stub.then(|| {
            startup::write(&mut bytes, rva, self.headers.nt.image_base as u32, is_library)
        });
        if let Some(startup) = &startup {
            directories.push((pe::IMAGE_DIRECTORY_ENTRY_IMPORT, startup.imports));
            directories.push((pe::IMAGE_DIRECTORY_ENTRY_IAT, directory(0, cli_offset)));
        }
        bytes[cli_range].copy_from_slice(object::bytes_of(
            &self.cli_header(remap, [metadata, resources, strong_name]),
        ));
        Ok(Text { bytes, directories, startup, mvid_offset })
    }

    fn cli_header(
        &self,
        remap: &Remap,
        [metadata, resources, strong_name]: [Directory; 3],
    ) -> pe::ImageCor20Header {
        let entry = |Directory { rva, size }| pe::ImageDataDirectory {
            virtual_address: rva.into(),
            size: size.into(),
        };
        let absent = entry(Directory::default());
        pe::ImageCor20Header {
            cb: (size_of::<pe::ImageCor20Header>() as u32).into(),
            major_runtime_version: self.headers.runtime_version.0.into(),
            minor_runtime_version: self.headers.runtime_version.1.into(),
            meta_data: entry(metadata),
            flags: object::U32::new(LE, pe::CorFlags(self.headers.runtime_flags)),
            entry_point_token_or_rva: remap.token(self.headers.entry_point).0.into(),
            resources: entry(resources),
            strong_name_signature: entry(strong_name),
            code_manager_table: absent,
            vtable_fixups: absent,
            export_address_table_jumps: absent,
            managed_native_header: absent,
        }
    }
}

fn place_data(
    contents: &dyn Contents,
    writable: bool,
    section: &mut Vec<u8>,
    rva: u32,
    addresses: &mut [u32],
) -> Result<()> {
    for block in contents.field_data()?.iter().filter(|block| block.is_writable == writable) {
        let padding = block.address.wrapping_sub(section_size(section)?) % DataBlock::ALIGNMENT;
        section.resize(section.len() + padding as usize, 0);
        for &(field, offset) in &block.fields {
            addresses[field.row() as usize] = rva + section.len() as u32 + offset;
        }
        section.extend_from_slice(block.bytes);
    }
    Ok(())
}

fn section_size(bytes: &[u8]) -> Result<u32> {
    if bytes.len() as u64 > limits::FILE_SIZE {
        return Err(Error::limit(format!(
            "the output would be larger than the limit of {} bytes",
            limits::FILE_SIZE
        )));
    }
    Ok(bytes.len() as u32)
}
