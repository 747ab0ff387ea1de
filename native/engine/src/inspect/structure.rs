//! What an assembly's file is made of.

use weft_image::flags::runtime;
use weft_model::{Module, Table, Token, rows};
use weft_syntax::Printer;

use crate::content::{CliHeader, Measured, Resource, Section, Structure};

const RUNTIME_FLAGS: [(u32, &str); 6] = [
    (runtime::IL_ONLY, "IL only"),
    (runtime::REQUIRES_32_BIT, "32-bit"),
    (runtime::IL_LIBRARY, "IL library"),
    (runtime::STRONG_NAME_SIGNED, "strong name"),
    (runtime::NATIVE_ENTRY_POINT, "native entry point"),
    (runtime::PREFERS_32_BIT, "32-bit only preferred"),
];

impl Structure {
    pub(super) fn of(module: &Module) -> weft_model::Result<Self> {
        let (layout, printer) = (module.image.layout(), Printer::new(module));
        let headers = &layout.headers;
        let section = |it: &weft_image::pe::Section| Section {
            name: it.name.clone(),
            address: it.rva,
            size: it.virtual_size,
            file_offset: it.file_range.start,
        };
        let entry_point =
            |token: Token| format!("{token} {}", printer.meaning(token).unwrap_or_default());
        let cli_header = CliHeader {
            runtime_version: format!("{}.{}", headers.runtime_version.0, headers.runtime_version.1),
            metadata_version: module.runtime_version.clone(),
            flags: RUNTIME_FLAGS
                .iter()
                .filter(|(bit, _)| headers.runtime_flags & bit != 0)
                .map(|&(_, word)| word)
                .collect(),
            entry_point: (!headers.entry_point.is_null()).then(|| entry_point(headers.entry_point)),
        };
        let tables = Table::ALL.iter().map(|&table| Measured {
            name: format!("{table:?}"),
            size: printer.row_count(table) as usize,
        });
        let assemblies = module.ids().map(|id| module.referenced_name(id).to_string());
        let modules = module
            .rows::<rows::ModuleRef>()
            .map(|(_, row)| format!("module {}", module.string(row.name)));
        let resources = module.rows::<rows::ManifestResource>().map(|(_, row)| {
            let data =
                row.implementation.is_null().then(|| module.image.managed_resource(row.offset));
            let (name, location) =
                (module.string(row.name).to_owned(), printer.meaning(row.implementation));
            Ok(Resource { name, size: data.transpose()?.map(<[u8]>::len), location })
        });
        Ok(Self {
            image: describe_image(module),
            sections: layout.sections.iter().map(section).collect(),
            cli_header,
            streams: module
                .streams()
                .iter()
                .map(|it| Measured { name: it.name.clone(), size: it.data.len() })
                .collect(),
            tables: tables.filter(|table| table.size > 0).collect(),
            references: assemblies.chain(modules).collect(),
            resources: resources.collect::<weft_model::Result<_>>()?,
            win32_resources: module.image.win32_resources()?.len(),
        })
    }
}

fn describe_image(module: &Module) -> String {
    const DLL: u16 = 0x2000;
    let (layout, il_only) = (module.image.layout(), &module.image.headers);
    let bitness = il_only.runtime_flags
        & (runtime::IL_ONLY | runtime::REQUIRES_32_BIT | runtime::PREFERS_32_BIT);
    let machine = match il_only.nt.machine.0 {
        0x014C if bitness == runtime::IL_ONLY || bitness & runtime::PREFERS_32_BIT != 0 => {
            "any CPU".to_owned()
        }
        0x014C => "x86".to_owned(),
        0x8664 => "x64".to_owned(),
        0x01C4 => "Arm".to_owned(),
        0xAA64 => "Arm64".to_owned(),
        other => format!("machine 0x{other:04X}"),
    };
    let format = if layout.headers.is_64_bit { "PE32+" } else { "PE32" };
    let kind = if layout.headers.nt.characteristics.0 & DLL == 0 { "program" } else { "library" };
    let native = match layout.ready_to_run {
        Some(_) => ", with ReadyToRun code",
        None if layout.check_rewritable().is_err() => ", mixed-mode",
        None => "",
    };
    let authenticode =
        if layout.has_authenticode() { ", with an Authenticode signature" } else { "" };
    format!("{format} {kind} for {machine}{native}{authenticode}")
}
