//! Reads the PE and CLI headers.

use std::ops::Range;

use object::{
    LittleEndian as LE, pe,
    read::pe::{ImageNtHeaders, ImageOptionalHeader, optional_header_magic},
    write::pe::NtHeaders,
};

use crate::{Error, ErrorKind, Pieces, Result, Token, flags::runtime};

const DEFAULT_SECTION_ALIGNMENT: u32 = 0x2000;
const DEFAULT_FILE_ALIGNMENT: u32 = 0x200;
/// The Windows loader's limit.
const MAX_SECTIONS: usize = 96;
/// From the NT signature, in PE32 and PE32+ alike.
const CHECKSUM_OFFSET: usize = 88;
/// ReadyToRun marks the target system by XOR on the machine: Windows, Linux, Apple, FreeBSD, NetBSD, Sun.
const SYSTEM_MARKS: [u16; 6] = [0, 0x7B79, 0x4644, 0xADC4, 0x1993, 0x1992];
const READY_TO_RUN_MACHINES: [u16; 6] = [0x014C, 0x8664, 0x01C4, 0xAA64, 0x6264, 0x5064];
const READY_TO_RUN_ANY_CPU: u32 = 0x1;
const READY_TO_RUN_COMPONENT: u32 = 0x20;

/// An address and a size.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Directory {
    pub rva: u32,
    pub size: u32,
}

#[derive(Debug, Clone)]
pub struct Section {
    pub name: String,
    pub rva: u32,
    pub virtual_size: u32,
    /// The raw data with its padding, which is known to lie within the file.
    pub file_range: Range<usize>,
    pub characteristics: u32,
}

impl Section {
    pub fn is_writable(&self) -> bool {
        self.characteristics & pe::IMAGE_SCN_MEM_WRITE.0 != 0
    }
}

/// The header fields that a rewritten image takes over from its source.
#[derive(Debug, Clone)]
pub struct Headers {
    pub nt: NtHeaders,
    pub is_64_bit: bool,
    pub section_alignment: u32,
    pub file_alignment: u32,
    pub has_checksum: bool,
    pub runtime_version: (u16, u16),
    /// See [`flags::runtime`](crate::flags::runtime).
    pub runtime_flags: u32,
    /// A method or, in a multi-module assembly, a file.
    pub entry_point: Token,
    /// The size of the signature's slot, which is written as zeros.
    pub strong_name_size: u32,
}

impl Default for Headers {
    /// A library for any CPU.
    fn default() -> Self {
        Self {
            nt: NtHeaders {
                machine: pe::IMAGE_FILE_MACHINE_I386,
                time_date_stamp: 0,
                characteristics: pe::IMAGE_FILE_EXECUTABLE_IMAGE
                    | pe::IMAGE_FILE_LARGE_ADDRESS_AWARE
                    | pe::IMAGE_FILE_DLL,
                major_linker_version: 48,
                minor_linker_version: 0,
                address_of_entry_point: 0,
                image_base: 0x1000_0000,
                major_operating_system_version: 4,
                minor_operating_system_version: 0,
                major_image_version: 0,
                minor_image_version: 0,
                major_subsystem_version: 4,
                minor_subsystem_version: 0,
                subsystem: pe::IMAGE_SUBSYSTEM_WINDOWS_CUI,
                dll_characteristics: pe::IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE
                    | pe::IMAGE_DLLCHARACTERISTICS_NX_COMPAT
                    | pe::IMAGE_DLLCHARACTERISTICS_NO_SEH
                    | pe::IMAGE_DLLCHARACTERISTICS_TERMINAL_SERVER_AWARE,
                size_of_stack_reserve: 0x10_0000,
                size_of_stack_commit: 0x1000,
                size_of_heap_reserve: 0x10_0000,
                size_of_heap_commit: 0x1000,
            },
            is_64_bit: false,
            section_alignment: DEFAULT_SECTION_ALIGNMENT,
            file_alignment: DEFAULT_FILE_ALIGNMENT,
            has_checksum: false,
            runtime_version: (2, 5),
            runtime_flags: runtime::IL_ONLY,
            entry_point: Token::NULL,
            strong_name_size: 0,
        }
    }
}

/// Where things are in a managed PE file.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    pub headers: Headers,
    pub sections: Vec<Section>,
    /// The PE data directories, by their `IMAGE_DIRECTORY_ENTRY_*` number.
    pub directories: [Directory; 16],
    pub metadata: Directory,
    pub resources: Directory,
    pub strong_name: Directory,
    pub vtable_fixups: Directory,
    /// The flags of the ReadyToRun header, if there is one.
    pub ready_to_run: Option<u32>,
    /// File offsets, for the strong name's digest.
    pub checksum_offset: usize,
    pub directories_offset: usize,
    pub section_table_end: usize,
    pub cli_header_offset: usize,
}

impl Layout {
    pub fn read(file: &Pieces) -> Result<Self> {
        let headers = file.head();
        if !headers.starts_with(b"MZ") {
            let cause = if file.is_empty() {
                "the file is empty"
            } else {
                "the file does not start with a PE header"
            };
            return Err(Error::new(ErrorKind::NotManaged, cause));
        }
        let mut layout = match optional_header_magic(headers) {
            Ok(pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC) => Self::read_nt::<pe::ImageNtHeaders64>(headers),
            _ => Self::read_nt::<pe::ImageNtHeaders32>(headers),
        }
        .map_err(|error| match file.len() {
            length if length < DEFAULT_FILE_ALIGNMENT as usize => Error::new(
                ErrorKind::Truncated,
                format!("the file ends after {length} bytes, within its PE headers"),
            ),
            _ => Error::malformed(format!("the PE headers are damaged ({error})")),
        })?;

        if layout.sections.len() > MAX_SECTIONS {
            return Err(Error::malformed(format!(
                "the file claims {} sections",
                layout.sections.len()
            )));
        }
        if let Some(end) = layout.sections.iter().map(|section| section.file_range.end).max()
            && end > file.len()
        {
            let message =
                format!("the file ends after {} bytes, but its sections need {end}", file.len());
            return Err(Error::new(ErrorKind::Truncated, message));
        }
        layout.read_cli_header(file)?;
        Ok(layout)
    }

    fn read_nt<Nt: ImageNtHeaders>(file: &[u8]) -> object::Result<Self> {
        let nt_offset = pe::ImageDosHeader::parse(file)?.nt_headers_offset() as usize;
        let mut offset = nt_offset as u64;
        let (nt, directories) = Nt::parse(file, &mut offset)?;
        let sections = nt.sections(file, offset)?;
        let mut layout = Self {
            headers: read_headers(nt),
            checksum_offset: nt_offset + CHECKSUM_OFFSET,
            directories_offset: nt_offset + size_of::<Nt>(),
            section_table_end: offset as usize
                + sections.len() * size_of::<pe::ImageSectionHeader>(),
            ..Self::default()
        };
        for (slot, directory) in layout.directories.iter_mut().zip(directories.iter()) {
            *slot = directory.into();
        }
        layout.sections.extend(sections.iter().map(|section| {
            let size = section.size_of_raw_data.get(LE) as usize;
            let start = if size == 0 { 0 } else { section.pointer_to_raw_data.get(LE) as usize };
            Section {
                name: String::from_utf8_lossy(section.raw_name()).into_owned(),
                rva: section.virtual_address.get(LE),
                virtual_size: section.virtual_size.get(LE),
                file_range: start..start.saturating_add(size),
                characteristics: section.characteristics.get(LE).0,
            }
        }));
        Ok(layout)
    }

    fn read_cli_header(&mut self, file: &Pieces) -> Result<()> {
        let rva = self.directories[pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].rva;
        if rva == 0 {
            return Err(Error::new(
                ErrorKind::NotManaged,
                "it is a native PE file, without a CLI header",
            ));
        }
        let outside = || Error::malformed("the CLI header lies outside the sections");
        let range = self.range_from(rva).ok_or_else(outside)?;
        self.cli_header_offset = range.start;
        let header = file.head_of(range).ok_or_else(outside)?;
        let (cli, _) =
            object::from_bytes::<pe::ImageCor20Header>(header).map_err(|()| outside())?;
        self.metadata = (&cli.meta_data).into();
        self.resources = (&cli.resources).into();
        self.strong_name = (&cli.strong_name_signature).into();
        self.vtable_fixups = (&cli.vtable_fixups).into();
        self.headers.runtime_version =
            (cli.major_runtime_version.get(LE), cli.minor_runtime_version.get(LE));
        self.headers.runtime_flags = cli.flags.get(LE).0;
        self.headers.entry_point = Token(cli.entry_point_token_or_rva.get(LE));
        self.headers.strong_name_size =
            self.range((&cli.strong_name_signature).into()).map_or(0, |slot| slot.len() as u32);
        if let Some([b'R', b'T', b'R', 0, _, _, _, _, a, b, c, d, ..]) =
            self.range((&cli.managed_native_header).into()).and_then(|range| file.head_of(range))
        {
            self.ready_to_run = Some(u32::from_le_bytes([*a, *b, *c, *d]));
        }
        Ok(())
    }

    #[inline]
    pub fn section_at(&self, rva: u32) -> Option<&Section> {
        let holds = |section: &&Section| {
            rva.checked_sub(section.rva).is_some_and(|o| (o as usize) < section.file_range.len())
        };
        self.sections.iter().find(holds)
    }

    /// The part of the file from an address to the end of its section.
    #[inline]
    pub fn range_from(&self, rva: u32) -> Option<Range<usize>> {
        let section = self.section_at(rva)?;
        Some(section.file_range.start + (rva - section.rva) as usize..section.file_range.end)
    }

    /// The part of the file that a directory covers; `None` if it is absent or leaves its section.
    pub fn range(&self, directory: Directory) -> Option<Range<usize>> {
        let tail = self.range_from(directory.rva)?;
        (directory.size as usize <= tail.len())
            .then(|| tail.start..tail.start + directory.size as usize)
    }

    pub fn has_authenticode(&self) -> bool {
        self.directories[pe::IMAGE_DIRECTORY_ENTRY_SECURITY].size != 0
    }

    /// Fails for an image whose native code would break if its rows or bodies moved.
    pub fn check_rewritable(&self) -> Result<()> {
        let flags = self.headers.runtime_flags;
        match self.ready_to_run {
            Some(header) if header & READY_TO_RUN_COMPONENT != 0 => Err(Error::unsupported(
                "it is one part of a composite ReadyToRun image, whose code lives in another file; \
                 enhance it before it is compiled ahead of time",
            )),
            Some(_) => Ok(()),
            None if flags & (runtime::IL_ONLY | runtime::NATIVE_ENTRY_POINT)
                != runtime::IL_ONLY
                || self.vtable_fixups.size != 0 =>
            {
                Err(Error::unsupported(
                    "it is a mixed-mode assembly, whose native code depends on the exact layout of the file; \
                     only IL-only assemblies can be rewritten",
                ))
            }
            None => Ok(()),
        }
    }

    /// The headers for writing the image back; for ReadyToRun, those of the IL-only image it was made from.
    pub fn il_only_headers(&self) -> Headers {
        let source = self.headers.clone();
        let Some(ready_to_run) = self.ready_to_run else { return source };
        let mut headers = Headers {
            runtime_version: source.runtime_version,
            runtime_flags: source.runtime_flags & !runtime::IL_LIBRARY | runtime::IL_ONLY,
            entry_point: source.entry_point,
            strong_name_size: source.strong_name_size,
            ..Headers::default()
        };
        headers.nt.time_date_stamp = source.nt.time_date_stamp;
        headers.nt.subsystem = source.nt.subsystem;
        if ready_to_run & READY_TO_RUN_ANY_CPU == 0 {
            let mut machines = SYSTEM_MARKS.iter().map(|mark| source.nt.machine.0 ^ mark);
            let machine = machines.find(|machine| READY_TO_RUN_MACHINES.contains(machine));
            headers.nt.machine = machine.map_or(source.nt.machine, pe::Machine);
            headers.nt.image_base = source.nt.image_base;
            headers.is_64_bit = source.is_64_bit;
        }
        headers
    }
}

impl From<&pe::ImageDataDirectory> for Directory {
    fn from(directory: &pe::ImageDataDirectory) -> Self {
        let (rva, size) = directory.address_range();
        Self { rva, size }
    }
}

fn read_headers(nt: &impl ImageNtHeaders) -> Headers {
    let (file, optional) = (nt.file_header(), nt.optional_header());
    Headers {
        nt: NtHeaders {
            machine: file.machine.get(LE),
            time_date_stamp: file.time_date_stamp.get(LE),
            characteristics: file.characteristics.get(LE),
            major_linker_version: optional.major_linker_version(),
            minor_linker_version: optional.minor_linker_version(),
            address_of_entry_point: optional.address_of_entry_point(),
            image_base: optional.image_base(),
            major_operating_system_version: optional.major_operating_system_version(),
            minor_operating_system_version: optional.minor_operating_system_version(),
            major_image_version: optional.major_image_version(),
            minor_image_version: optional.minor_image_version(),
            major_subsystem_version: optional.major_subsystem_version(),
            minor_subsystem_version: optional.minor_subsystem_version(),
            subsystem: optional.subsystem(),
            dll_characteristics: optional.dll_characteristics(),
            size_of_stack_reserve: optional.size_of_stack_reserve(),
            size_of_stack_commit: optional.size_of_stack_commit(),
            size_of_heap_reserve: optional.size_of_heap_reserve(),
            size_of_heap_commit: optional.size_of_heap_commit(),
        },
        is_64_bit: nt.is_type_64(),
        section_alignment: optional.section_alignment(),
        file_alignment: optional.file_alignment(),
        has_checksum: optional.check_sum() != 0,
        ..Headers::default()
    }
}
