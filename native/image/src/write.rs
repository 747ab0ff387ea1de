//! Lays out a fresh PE file around the metadata.

use object::{
    LittleEndian as LE, pe,
    write::pe::{SectionRange, Writer},
};

use crate::pe::{DebugEntry, DebugKind, Directory, startup};
use crate::{
    Error, FieldRvaId, Image, ModuleId, Pieces, Remap, Result, Table, WriteOptions,
    content_id::ContentId, limits,
};

const MVID_SECTION: &str = ".mvid";
/// From the NT signature.
const STAMP_OFFSET: usize = 8;

/// What the rows' addresses point at. The caller supplies it, since only it understands IL and signatures.
pub trait Contents: Sync {
    fn code(&self) -> Result<Code>;

    fn field_data(&self) -> Result<Vec<DataBlock<'_>>>;
}

/// All method bodies, to be placed at a multiple of four.
#[derive(Debug)]
pub struct Code {
    pub bytes: Pieces,
    /// By stable id, where each method's body is in `bytes`, or [`Code::NO_BODY`].
    pub offsets: Vec<u32>,
}

impl Code {
    pub const NO_BODY: u32 = u32::MAX;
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
    pub assembly: Pieces,
    /// `None` without symbols, or if they are embedded.
    pub pdb: Option<Pieces>,
}

/// The code section, and where things are in it.
struct Text {
    bytes: Pieces,
    rva: u32,
    cli_header: Directory,
    mvid_offset: Option<usize>,
}

impl Text {
    /// What has been appended since the section had this length.
    fn since(&self, start: usize) -> Directory {
        match self.bytes.len() - start {
            0 => Directory::default(),
            size => Directory { rva: self.rva + start as u32, size: size as u32 },
        }
    }
}

impl Image {
    /// Writes the image with an MVID, and a PDB id, that follow from the content.
    pub fn write(
        &self,
        remap: &Remap,
        contents: &dyn Contents,
        options: WriteOptions<'_>,
    ) -> Result<Written> {
        self.check_rewritable()?;
        let win32 = self.win32_resources()?;
        let has_mvid_section =
            self.layout().sections.iter().any(|section| section.name == MVID_SECTION);
        let has_stub =
            self.headers.nt.machine == pe::IMAGE_FILE_MACHINE_I386 && !self.headers.is_64_bit;
        let (writable, constant): (Vec<_>, Vec<_>) =
            contents.field_data()?.into_iter().partition(|block| block.is_writable);
        let has_writable_data = !writable.is_empty();
        let optional_sections = [has_mvid_section, has_writable_data, !win32.is_empty(), has_stub];

        // The writer lays the sections out, but writes only the headers.
        let mut headers = Vec::new();
        let (section_alignment, file_alignment) = self.alignments()?;
        let mut writer =
            Writer::new(self.headers.is_64_bit, section_alignment, file_alignment, &mut headers);
        writer.reserve_dos_header_and_stub();
        writer.reserve_nt_headers(pe::IMAGE_NUMBEROF_DIRECTORY_ENTRIES);
        writer.reserve_section_headers(
            1 + optional_sections.iter().filter(|&&is_present| is_present).count() as u16,
        );

        let data_flags = pe::IMAGE_SCN_CNT_INITIALIZED_DATA | pe::IMAGE_SCN_MEM_READ;
        let mut sections: Vec<(SectionRange, Pieces)> = Vec::new();
        let mut mvid_offsets = Vec::new();
        if has_mvid_section {
            let range = writer.reserve_section(
                *b".mvid\0\0\0",
                data_flags | pe::IMAGE_SCN_MEM_DISCARDABLE,
                16,
                16,
            );
            mvid_offsets.push(range.file_offset as usize);
            sections.push((range, vec![0; 16].into()));
        }
        // Before the code, so that every address is known when the tables are written.
        let mut field_addresses = vec![0; self.metadata.row_count(Table::FieldRva) as usize + 1];
        if has_writable_data {
            let mut bytes = Pieces::default();
            self.place_data(&writable, &mut bytes, writer.virtual_len(), &mut field_addresses)?;
            let size = section_size(&bytes)?.max(1);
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

        let (rva, file_offset) = (writer.virtual_len(), writer.reserved_len() as u32);
        let (symbols, text) = rayon::join(
            || self.write_symbols(remap, options),
            || {
                self.write_text(
                    remap,
                    contents.code()?,
                    &constant,
                    (rva, has_stub),
                    field_addresses,
                )
            },
        );
        let ((debug, pdb), mut text) = (symbols?, text?);

        // The debug directory needs the finished PDB, so it stands at the end.
        let (mut tail, start) = (Vec::new(), text.bytes.len() as u32);
        let size = DebugEntry::write_all(&debug, &mut tail, rva + start, file_offset + start);
        if size > 0 {
            writer.set_data_directory(pe::IMAGE_DIRECTORY_ENTRY_DEBUG, rva + start, size);
        }
        let startup =
            has_stub.then(|| startup::write(&mut tail, rva + start, rva, &self.headers.nt));
        text.bytes.push(tail);
        if let Some(startup::Startup { function_name, imports, .. }) = startup {
            text.bytes.overwrite(0, &function_name.to_le_bytes());
            let table_size = startup::ADDRESS_TABLE_SIZE as u32;
            writer.set_data_directory(pe::IMAGE_DIRECTORY_ENTRY_IAT, rva, table_size);
            writer.set_data_directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT, imports.rva, imports.size);
        }
        let cli = text.cli_header;
        writer.set_data_directory(pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR, cli.rva, cli.size);
        let range = writer.reserve_text_section(section_size(&text.bytes)?);
        mvid_offsets.extend(text.mvid_offset.map(|offset| range.file_offset as usize + offset));
        sections.push((range, text.bytes));

        if !win32.is_empty() {
            let bytes = win32.to_section(writer.virtual_len()).into();
            sections.push((writer.reserve_rsrc_section(section_size(&bytes)?), bytes));
        }
        let mut nt = self.headers.nt.clone();
        nt.address_of_entry_point = 0;
        if let Some(startup) = startup {
            nt.address_of_entry_point = startup.entry_point;
            writer.add_reloc(startup.relocation, pe::IMAGE_REL_BASED_HIGHLOW);
            sections.push((writer.reserve_reloc_section(), startup.relocations().into()));
        }

        let is_reproducible = debug.iter().any(|entry| entry.kind == DebugKind::REPRODUCIBLE);
        if is_reproducible {
            nt.time_date_stamp = 0;
        }
        let stamp_offset = writer.nt_headers_offset() as usize + STAMP_OFFSET;
        writer.write_dos_header_and_stub().map_err(|error| Error::limit(error.to_string()))?;
        writer.write_nt_headers(nt);
        writer.write_section_headers();
        let mut file = Pieces::from(headers);
        for (range, bytes) in sections {
            file.pad_until(range.file_offset as usize);
            file.append(bytes);
            file.pad_until((range.file_offset + range.file_size) as usize);
        }

        let id = ContentId::of(&file);
        mvid_offsets.into_iter().for_each(|offset| file.overwrite(offset, &id.guid));
        // Otherwise the stamp is the time of the build, which programs display.
        if is_reproducible {
            file.overwrite(stamp_offset, &id.stamp.to_le_bytes());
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

    /// The code section up to the end of the metadata.
    fn write_text(
        &self,
        remap: &Remap,
        code: Code,
        data: &[DataBlock<'_>],
        (rva, has_stub): (u32, bool),
        mut field_addresses: Vec<u32>,
    ) -> Result<Text> {
        let cli_offset = if has_stub { startup::ADDRESS_TABLE_SIZE } else { 0 };
        let cli_size = size_of::<pe::ImageCor20Header>();
        let mut text = Text {
            bytes: vec![0; cli_offset + cli_size].into(),
            rva,
            cli_header: Directory { rva: rva + cli_offset as u32, size: cli_size as u32 },
            mvid_offset: None,
        };
        let code_address = rva + text.bytes.len() as u32;
        text.bytes.append(code.bytes);
        self.place_data(data, &mut text.bytes, rva, &mut field_addresses)?;

        text.bytes.pad_to(8);
        let start = section_size(&text.bytes)? as usize;
        self.write_managed_resources(&mut text.bytes)?;
        let resources = text.since(start);
        text.bytes.pad_to(4);
        let start = text.bytes.len();
        text.bytes.pad_until(start + self.headers.strong_name_size as usize);
        let strong_name = text.since(start);

        text.bytes.pad_to(4);
        let start = section_size(&text.bytes)? as usize;
        let addresses = |table, row: u32| match table {
            Table::MethodDef => match code.offsets[row as usize] {
                Code::NO_BODY => 0,
                offset => code_address + offset,
            },
            _ => field_addresses[row as usize],
        };
        let offsets = self.metadata.write(&mut text.bytes, remap, None, &addresses)?;
        section_size(&text.bytes)?;
        let header = self.cli_header(remap, [text.since(start), resources, strong_name]);
        text.bytes.overwrite(cli_offset, object::bytes_of(&header));

        let mvid = self.metadata.get(ModuleId::new(1)).mvid.0.checked_sub(1);
        text.mvid_offset = mvid.map(|index| offsets.guids + index as usize * 16);
        if let Some(offset) = text.mvid_offset {
            text.bytes.overwrite(offset, &[0; 16]);
        }
        Ok(text)
    }

    fn place_data(
        &self,
        blocks: &[DataBlock<'_>],
        section: &mut Pieces,
        rva: u32,
        addresses: &mut [u32],
    ) -> Result<()> {
        for block in blocks {
            let padding = block.address.wrapping_sub(section_size(section)?) % DataBlock::ALIGNMENT;
            section.pad_until(section.len() + padding as usize);
            for &(field, offset) in &block.fields {
                addresses[field.row() as usize] = rva + section.len() as u32 + offset;
            }
            section.push(self.share(block.bytes));
        }
        Ok(())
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

fn section_size(bytes: &Pieces) -> Result<u32> {
    if bytes.len() as u64 > limits::FILE_SIZE {
        return Err(Error::limit(format!(
            "the output would be larger than the limit of {} bytes",
            limits::FILE_SIZE
        )));
    }
    Ok(bytes.len() as u32)
}
