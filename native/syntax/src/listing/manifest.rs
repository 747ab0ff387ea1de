//! The directives about the assembly as a whole.

use rustc_hash::FxHashSet;
use weft_model::flags::assembly;
use weft_model::{ModuleId, Result, Str, Token, rows};

use super::{Folder, Listing, Purpose};
use crate::headers::{
    self, HEADER_FIELDS, METADATA_VERSION, USUAL_METADATA_VERSION, WIN32_RESOURCES,
};
use crate::keywords::{ASSEMBLY, EXPORTED_TYPE, FILE, RESOURCE, spell};
use crate::lexer::EXTENSION;
use crate::{fingerprint, literal};

/// Leaves room for a staging suffix within any file system's limit.
const MAX_FILE_NAME: usize = 150;

impl Listing<'_> {
    pub(super) fn manifest(&mut self) -> Result<()> {
        if let Err(cause) = self.module.image.check_rewritable() {
            self.warn(format!("The text holds only the managed part of this assembly: {cause}."));
        }
        self.references()?;
        self.assembly()?;
        self.files()?;
        self.exported_types()?;
        self.resources()?;
        self.gap()?;
        self.line(&format!(".module {}", self.name(self.module.get(ModuleId::new(1)).name)))?;
        self.attributes(ModuleId::new(1))?;
        self.attributes_of_references()?;
        self.headers()?;
        self.win32_resources()
    }

    fn name(&self, name: Str) -> String {
        literal::name(self.module.string(name)).into_owned()
    }

    fn references(&mut self) -> Result<()> {
        let module = self.module;
        for (id, row) in module.rows::<rows::ModuleRef>() {
            self.line(&format!(".module extern {}", self.name(row.name)))?;
            self.attributes(id)?;
        }
        for (id, row) in module.rows::<rows::AssemblyRef>() {
            let key = module.blob(row.public_key_or_token);
            let whole = if key.is_empty() { 0 } else { row.flags & assembly::PUBLIC_KEY };
            let alias = self.printer.alias(id).map(|alias| format!(" as {}", literal::name(alias)));
            let (flags, name) = (spell(&[ASSEMBLY], row.flags, whole), self.name(row.name));
            self.open(&format!(".assembly extern {flags}{name}{}", alias.unwrap_or_default()))?;
            self.attributes(id)?;
            self.optional_bytes(
                if whole == 0 { ".publickeytoken =" } else { ".publickey =" },
                key,
            )?;
            self.optional_bytes(".hash =", module.blob(row.hash))?;
            self.version_and_culture([row.major, row.minor, row.build, row.revision], row.culture)?;
            self.close()?;
        }
        Ok(())
    }

    fn assembly(&mut self) -> Result<()> {
        let Some(id) = self.module.assembly_id() else { return Ok(()) };
        let row = self.module.get(id);
        let key = self.module.blob(row.public_key);
        let flags =
            spell(&[ASSEMBLY], row.flags, if key.is_empty() { 0 } else { assembly::PUBLIC_KEY });
        self.gap()?;
        self.open(&format!(".assembly {flags}{}", self.name(row.name)))?;
        self.attributes(id)?;
        self.permission_sets(id.token())?;
        self.optional_bytes(".publickey =", key)?;
        self.line(&format!(".hash algorithm 0x{:08X}", row.hash_algorithm))?;
        self.version_and_culture([row.major, row.minor, row.build, row.revision], row.culture)?;
        self.close()
    }

    fn optional_bytes(&mut self, directive: &str, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() { Ok(()) } else { self.bytes(directive, bytes, "") }
    }

    fn version_and_culture(&mut self, version: [u16; 4], culture: Str) -> Result<()> {
        self.line(&format!(".ver {}", version.map(|part| part.to_string()).join(":")))?;
        match self.module.string(culture) {
            "" => Ok(()),
            culture => self.line(&format!(".locale {}", literal::text(culture))),
        }
    }

    fn files(&mut self) -> Result<()> {
        for (id, row) in self.module.rows::<rows::File>() {
            let directive =
                format!(".file {}{} .hash =", spell(&[FILE], row.flags, 0u32), self.name(row.name));
            self.bytes(&directive, self.module.blob(row.hash), "")?;
            if self.module.image.headers.entry_point == id.token() {
                self.line("  .entrypoint")?;
            }
            self.attributes(id)?;
        }
        Ok(())
    }

    fn exported_types(&mut self) -> Result<()> {
        let mut exported: Vec<_> = self.module.rows::<rows::ExportedType>().collect();
        // The text can only name an enclosing type that it has already declared.
        if exported.iter().any(|&(id, _)| self.module.enclosing(id) > Some(id.token())) {
            exported.sort_by_cached_key(|&(id, _)| self.module.nesting(id).count());
        }
        for (id, row) in exported {
            let flags = spell(&[EXPORTED_TYPE], row.flags, 0u32);
            self.open(&format!(".class extern {flags}{}", self.printer.simple_name(id.token())))?;
            self.attributes(id)?;
            self.implementation(row.implementation, "")?;
            if row.type_def_hint != 0 {
                self.line(&format!(".class 0x{:08X}", row.type_def_hint))?;
            }
            self.close()?;
        }
        Ok(())
    }

    fn implementation(&mut self, place: Token, after_file: &str) -> Result<()> {
        self.line(&if let Some(id) = place.id() {
            format!(".assembly extern {}", self.printer.assembly_scope(id))
        } else if let Some(id) = place.id::<rows::File>() {
            format!(".file {}{after_file}", self.name(self.module.get(id).name))
        } else {
            format!(".class extern {}", self.printer.class_name(place)?)
        })
    }

    fn resources(&mut self) -> Result<()> {
        let module = self.module;
        let mut taken = FxHashSet::default();
        for (id, row) in module.rows::<rows::ManifestResource>() {
            let data = row
                .implementation
                .is_null()
                .then(|| module.image.managed_resource(row.offset))
                .transpose()?;
            let name = module.string(row.name);
            let mut header = format!(
                ".mresource {}{}",
                spell(&[RESOURCE], row.flags, u32::from(row.flags & 7 == 0)),
                literal::name(name)
            );
            if let Some((folder, data)) = self.folder.zip(data) {
                let mut file = name.to_owned();
                if !(is_safe_file_name(name)
                    && taken.insert(name.to_lowercase())
                    && (folder.is_free)(name, data))
                {
                    file = folder.free_name(&format!(".{}.resource", id.row()), data);
                    header += &format!(" as {}", literal::quoted(&file, '\''));
                }
                self.out.files.push((file, data.to_vec()));
            }
            self.gap()?;
            self.open(&header)?;
            self.attributes(id)?;
            match data {
                Some(data) => self.line(&format!("// {}", describe_data(data)))?,
                None => {
                    self.implementation(row.implementation, &format!(" at 0x{:X}", row.offset))?
                }
            }
            self.close()?;
        }
        Ok(())
    }

    fn headers(&mut self) -> Result<()> {
        let own = &self.module.image.headers;
        let usual = headers::usual(!own.entry_point.is_null());
        for field in HEADER_FIELDS {
            let directive = format!("{} 0x{:X}", field.directive, (field.get)(own));
            if !field.is_extension {
                self.line(&directive)?;
            } else if (field.get)(own) != (field.get)(&usual) {
                self.line(&format!("{EXTENSION} {directive}"))?;
            }
        }
        match self.module.runtime_version.as_str() {
            USUAL_METADATA_VERSION => Ok(()),
            version => {
                self.line(&format!("{EXTENSION} {METADATA_VERSION} {}", literal::text(version)))
            }
        }
    }

    fn win32_resources(&mut self) -> Result<()> {
        let resources = self.module.image.win32_resources()?;
        if resources.is_empty() {
            return Ok(());
        }
        let data = resources.to_res();
        let Some(folder) = self.folder else {
            let hint = if self.purpose == Purpose::Assembling {
                "; `weft dasm -o` keeps them"
            } else {
                ""
            };
            return self.line(&format!("// Win32 resources: {}{hint}", describe_data(&data)));
        };
        let file = folder.free_name(".res", &data);
        self.line(&format!("{EXTENSION} {WIN32_RESOURCES} {}", literal::quoted(&file, '\'')))?;
        self.out.files.push((file, data));
        Ok(())
    }
}

impl Folder<'_> {
    /// `App.res`, or the first of `App-2.res`, `App-3.res` and so on that replaces nothing else.
    fn free_name(&self, ending: &str, data: &[u8]) -> String {
        let (mut name, mut number) = (format!("{}{ending}", self.stem), 1);
        while !(self.is_free)(&name, data) {
            number += 1;
            name = format!("{}-{number}{ending}", self.stem);
        }
        name
    }
}

fn describe_data(data: &[u8]) -> String {
    format!("{} bytes, SHA-256 {}", data.len(), fingerprint(data))
}

/// Whether the name is that of one ordinary file on every system, and not one that the listing gives out itself.
fn is_safe_file_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let (first, last) =
        (lower.split('.').next().unwrap_or(""), lower.rsplit('.').next().unwrap_or(""));
    let is_device = matches!(
        first.trim_end_matches(|it: char| it.is_ascii_digit()),
        "con" | "prn" | "aux" | "nul" | "com" | "lpt"
    );
    name.len() <= MAX_FILE_NAME
        && name.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_')
        && name.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '.' | '_' | '-'))
        && !is_device
        && !matches!(last, "" | "il" | "res" | "resource")
}
