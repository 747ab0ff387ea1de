//! The directives about the assembly as a whole: identity, references, files, exports, resources and PE headers.

use weft_image::win32::Win32Resources;
use weft_model::flags::{assembly, runtime};
use weft_model::{AssemblyId, Blob, Id, ModuleId, Str, Token, rows};

use super::{Assembler, DONE};
use crate::headers::{self, HEADER_FIELDS};
use crate::keywords::{ASSEMBLY, EXPORTED_TYPE, FILE, RESOURCE};
use crate::outline::Declaration;
use crate::parser::Flags;
use crate::{Result, codes};

const SHA1: u32 = 0x8004;
const PUBLIC_RESOURCE: u32 = 1;

/// What the braces of `.assembly` and `.assembly extern` say.
#[derive(Default)]
struct Identity {
    version: [u16; 4],
    culture: Str,
    key: Blob,
    is_whole_key: bool,
    hash: Blob,
    hash_algorithm: Option<u32>,
}

impl<'a> Assembler<'a> {
    /// The first pass: all that a name in brackets can mean, and the headers.
    pub(super) fn declare_scopes(&mut self, outline: &[Declaration<'a>]) -> Result<()> {
        let mut last_file = Token::NULL;
        for declaration in outline {
            self.seek(declaration.rest.get());
            let token = match (declaration.directive, declaration.is_extern) {
                (".assembly", true) => self.assembly_ref(declaration)?,
                (".assembly", false) => self.assembly(declaration)?,
                (".module", true) => self.text.name().map(|name| self.module_ref(&name).token())?,
                (".module", false) => self.module_name()?,
                (".file", false) if !self.text.is("alignment") => {
                    last_file = self.file()?;
                    last_file
                }
                (".hash", false) if !last_file.is_null() => {
                    let hash = self.assigned_bytes()?;
                    self.module
                        .update::<rows::File>(Id::new(last_file.row()), |row| row.hash = hash);
                    Token::NULL
                }
                (".entrypoint", false) if !last_file.is_null() => {
                    self.module.image.headers.entry_point = last_file;
                    Token::NULL
                }
                (".mscorlib", false) => Token::NULL,
                _ if self.header(declaration)? => Token::NULL,
                _ => continue,
            };
            declaration.token.set(token);
            self.done(declaration)?;
        }
        Ok(())
    }

    fn header(&mut self, declaration: &Declaration<'_>) -> Result<bool> {
        self.seek(declaration.at);
        if self.text.eat(headers::METADATA_VERSION) {
            self.module.image.metadata.runtime_version = self
                .text
                .text()?
                .chars()
                .take(u8::MAX.into())
                .filter(char::is_ascii_graphic)
                .collect();
        } else if self.text.eat(headers::WIN32_RESOURCES) {
            let (at, name) = (self.text.at(), self.text.text()?);
            self.win32_file = Some((name, at));
        } else if let Some(field) =
            self.text.choice(HEADER_FIELDS.iter().map(|field| (field.directive, field)))
        {
            let value = self.text.integer(field.bits)?;
            if self.is_patch {
                let differs = (field.get)(&self.module.image.headers) != value;
                self.keep_manifest(differs, field.directive, declaration.at);
            } else {
                (field.set)(&mut self.module.image.headers, value);
                self.stated_headers.push(field.directive);
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Fills in what the text has left unsaid, which depends on whether there is an entry point.
    pub(super) fn finish_headers(&mut self) {
        let key = self.module.assembly_name().map_or(&[][..], |name| name.key_or_token);
        let slot =
            if key.is_empty() { 0 } else { weft_image::strong_name::signature_size(key) as u32 };
        let current = &mut self.module.image.headers;
        let usual = headers::usual(!current.entry_point.is_null());
        for field in
            HEADER_FIELDS.iter().filter(|field| !self.stated_headers.contains(&field.directive))
        {
            (field.set)(current, (field.get)(&usual));
        }
        current.runtime_flags = current.runtime_flags
            & !(runtime::IL_LIBRARY | runtime::NATIVE_ENTRY_POINT)
            | runtime::IL_ONLY;
        current.strong_name_size = slot;
    }

    fn module_name(&mut self) -> Result<Token> {
        if self.text.is_name() {
            let (at, name) = (self.text.at(), self.text.name()?);
            if self.is_patch {
                let differs = !self.module.string_is(self.module.get(ModuleId::new(1)).name, &name);
                self.keep_manifest(differs, ".module", at);
            } else {
                let name = self.module.add_string(&name);
                self.module.update(ModuleId::new(1), |row| row.name = name);
            }
        }
        Ok(ModuleId::new(1).token())
    }

    fn assigned_bytes(&mut self) -> Result<Blob> {
        self.text.expect("=")?;
        self.text.bytes().map(|bytes| self.module.add_blob(&bytes))
    }

    fn identity(&mut self, declaration: &Declaration<'_>) -> Result<Identity> {
        let (end, mut identity) = (self.text, Identity::default());
        for child in &declaration.children {
            self.seek(child.rest.get());
            match child.directive {
                ".ver" => {
                    for (index, part) in identity.version.iter_mut().enumerate() {
                        if index == 0 || self.text.eat(":") {
                            *part = self.text.u16()?;
                        }
                    }
                }
                ".locale" | ".culture" => {
                    let culture = match self.text.eat("=") {
                        true => self
                            .text
                            .bytes()?
                            .into_iter()
                            .filter(|&byte| byte != 0)
                            .map(char::from)
                            .collect(),
                        false => self.text.name().or_else(|_| self.text.text())?.replace('\0', ""),
                    };
                    identity.culture = self.module.add_string(&culture);
                }
                ".publickey" | ".publickeytoken" => {
                    (identity.key, identity.is_whole_key) =
                        (self.assigned_bytes()?, child.directive == ".publickey");
                }
                ".hash" if self.text.eat("algorithm") => {
                    identity.hash_algorithm = Some(self.text.integer(32)? as u32)
                }
                ".hash" => identity.hash = self.assigned_bytes()?,
                _ => continue,
            }
            self.done(child)?;
        }
        self.text = end;
        Ok(identity)
    }

    fn assembly_flags(&mut self) -> Result<Flags> {
        let mut flags = Flags::default();
        self.text.flags(ASSEMBLY, &mut flags)?;
        self.text.eat_phrase("legacy library");
        Ok(flags)
    }

    fn assembly(&mut self, declaration: &Declaration<'_>) -> Result<Token> {
        let (flags, name) = (self.assembly_flags()?, self.text.name()?);
        let Identity { version, culture, key, is_whole_key, hash_algorithm, .. } =
            self.identity(declaration)?;
        let [major, minor, build, revision] = version;
        if self.is_patch || self.module.assembly_id().is_some() {
            if !self.module.is_assembly(&name) {
                let own = self.module.assembly_name().unwrap_or_default().name;
                let message = format!(
                    "This declares the assembly '{name}', but the assembly is '{own}'. Use that name, or remove the directive."
                );
                return Err(self.error(codes::MISMATCH, declaration.at, message));
            }
            let (id, is_patch) = (AssemblyId::new(1), self.is_patch);
            let own = self.module.get(id);
            self.keep_manifest(
                is_patch && flags.over(own.flags) != own.flags,
                ".assembly",
                declaration.at,
            );
            for child in declaration.children.iter().filter(|_| is_patch) {
                let differs = match child.directive {
                    ".ver" => version != [own.major, own.minor, own.build, own.revision],
                    ".locale" | ".culture" => {
                        self.module.string(culture) != self.module.string(own.culture)
                    }
                    ".publickey" => self.module.blob(key) != self.module.blob(own.public_key),
                    ".hash" => hash_algorithm.is_some_and(|it| it != own.hash_algorithm),
                    _ => false,
                };
                self.keep_manifest(differs, child.directive, child.at);
            }
            return Ok(id.token());
        }
        let flags = flags.over(if is_whole_key { assembly::PUBLIC_KEY } else { 0 });
        let (name, hash_algorithm) =
            (self.module.add_string(&name), hash_algorithm.unwrap_or(SHA1));
        let row = rows::Assembly {
            hash_algorithm,
            major,
            minor,
            build,
            revision,
            flags,
            public_key: key,
            name,
            culture,
        };
        Ok(self.module.add(row).token())
    }

    fn assembly_ref(&mut self, declaration: &Declaration<'_>) -> Result<Token> {
        let (flags, name) = (self.assembly_flags()?, self.text.name()?);
        let alias = self.text.eat("as").then(|| self.text.name()).transpose()?;
        let Identity {
            version: [major, minor, build, revision],
            culture,
            key,
            is_whole_key,
            hash,
            ..
        } = self.identity(declaration)?;
        let scope = alias.as_ref().unwrap_or(&name).to_lowercase();
        let is_bare = key == Blob(0) && [major, minor, build, revision] == [0; 4];
        let id = match self.scopes.get(&scope) {
            Some(&id) => id,
            None if self.is_patch
                && let Some(id) = self.module.find_assembly_ref(&name) =>
            {
                // An assembly may refer to several versions of another.
                let is_own = self.module.rows::<rows::AssemblyRef>().any(|(_, own)| {
                    own.name == self.module.get(id).name
                        && [own.major, own.minor, own.build, own.revision]
                            == [major, minor, build, revision]
                });
                if let Some(stated) = declaration.children.iter().find(|it| it.directive == ".ver")
                {
                    self.keep_manifest(!is_own, ".ver", stated.at);
                }
                id
            }
            // The target's own references know these better than the patch does.
            None if self.is_patch && self.is_on_offer(&name) => return Ok(Token::NULL),
            None if is_bare && scope == "mscorlib" && name == scope => self.default_core(),
            None => {
                let (flags, name) = (
                    flags.over(if is_whole_key { assembly::PUBLIC_KEY } else { 0 }),
                    self.module.add_string(&name),
                );
                self.module.add(rows::AssemblyRef {
                    major,
                    minor,
                    build,
                    revision,
                    flags,
                    public_key_or_token: key,
                    name,
                    culture,
                    hash,
                })
            }
        };
        self.scopes.insert(scope, id);
        Ok(id.token())
    }

    fn file(&mut self) -> Result<Token> {
        let mut flags = Flags::default();
        self.text.flags(FILE, &mut flags)?;
        let text = self.text.name()?;
        let name = self.module.add_string(&text);
        let token = self.module.add(rows::File { flags: flags.value, name, hash: Blob(0) }).token();
        self.known.types.insert((".file".to_owned(), text.into_owned()), token);
        Ok(token)
    }

    /// Exported types and resources, which other declarations of the manifest can name.
    pub(super) fn declare_exports(&mut self, outline: &[Declaration<'a>]) -> Result<()> {
        for declaration in outline {
            self.seek(declaration.rest.get());
            declaration.token.set(match (declaration.directive, declaration.is_extern) {
                (".class", true) => self.exported_type(declaration)?,
                (".mresource", false) => self.resource(declaration)?,
                _ => continue,
            });
        }
        if let Some((name, at)) = self.win32_file.take() {
            let resources = Win32Resources::from_res_with_repeats(&self.read_file(&name, at)?);
            let resources = resources.map_err(|cause| {
                self.error(codes::MISSING_FILE, at, format!("'{name}' is no .res file: {cause}."))
            })?;
            self.module.image.set_win32_resources(resources);
        }
        Ok(())
    }

    fn read_file(&self, name: &str, at: usize) -> Result<Vec<u8>> {
        (self.files)(name).map_err(|cause| {
            self.error(codes::MISSING_FILE, at, format!("Cannot read '{name}': {cause}."))
        })
    }

    /// Where an exported type or a resource is, and the number that goes with that.
    fn implementation(&mut self, declaration: &Declaration<'_>) -> Result<(Token, u32)> {
        self.text.expect("{")?;
        let (mut found, mut number) = (Token::NULL, 0);
        for child in &declaration.children {
            self.seek(child.rest.get());
            let at = self.text.at();
            let place = match (child.directive, child.is_extern) {
                (".assembly", true) => {
                    let name = self.text.name()?;
                    let declared = self
                        .scopes
                        .get(&name.to_lowercase())
                        .copied()
                        .or_else(|| self.module.find_assembly_ref(&name));
                    Some(declared.unwrap_or_else(|| self.undeclared_assembly(&name, at)).token())
                }
                (".file", false) => {
                    let key = (".file".to_owned(), self.text.name()?.into_owned());
                    number =
                        if self.text.eat("at") { self.text.integer(32)? as u32 } else { number };
                    self.known.types.get(&key).copied()
                }
                (".class", true) if declaration.directive == ".class" => {
                    let mut outer = Some(Token::NULL);
                    while outer == Some(Token::NULL) || self.text.eat("/") {
                        let key = export_key(outer.unwrap_or_default(), &self.text.name()?);
                        outer = outer.and(self.known.types.get(&key).copied());
                    }
                    outer
                }
                (".class", false) => {
                    number = self.text.integer(32)? as u32;
                    Some(found)
                }
                _ => continue,
            };
            found = place.ok_or_else(|| {
                self.error(
                    codes::UNDEFINED,
                    at,
                    "Nothing of this name is declared before this line.",
                )
            })?;
            self.done(child)?;
        }
        Ok((found, number))
    }

    fn exported_type(&mut self, declaration: &Declaration<'_>) -> Result<Token> {
        let mut flags = Flags::default();
        self.text.flags(EXPORTED_TYPE, &mut flags)?;
        let start = self.text;
        self.text.name()?;
        let (implementation, type_def_hint) = self.implementation(declaration)?;
        let outer = implementation.id::<rows::ExportedType>().map_or(Token::NULL, Token::from);
        self.text = start;
        let full = self.type_name(!outer.is_null())?;
        let (namespace, name) = full.parts();
        if self.module.nesting(outer).count() >= weft_model::limits::TYPE_NESTING
            || implementation.is_null()
        {
            return Err(self.error(codes::SYNTAX, start.at(), "An exported type says where it is, with '.assembly extern', '.file' or '.class extern'."));
        }
        let original = self
            .module
            .find_exported_type(namespace, name)
            .filter(|&id| outer.is_null() && self.is_original(id));
        let (namespace, name) = (self.module.add_string(namespace), self.module.add_string(name));
        let row = rows::ExportedType {
            flags: flags.value,
            type_def_hint,
            name,
            namespace,
            implementation,
        };
        let id = original.unwrap_or_else(|| self.module.add(row));
        self.module.update(id, |old| *old = row);
        self.known.types.insert(export_key(outer, &full.full), id.token());
        Ok(id.token())
    }

    fn resource(&mut self, declaration: &Declaration<'_>) -> Result<Token> {
        let mut flags = Flags::default();
        self.text.flags(RESOURCE, &mut flags)?;
        let (at, name) = (self.text.at(), self.text.name()?);
        let file = self.text.eat("as").then(|| self.text.name()).transpose()?;
        let (implementation, mut offset) = self.implementation(declaration)?;
        if implementation.is_null() {
            let data = self.read_file(file.as_ref().unwrap_or(&name), at)?;
            offset = self
                .module
                .image
                .add_managed_resource(&data)
                .map_err(|cause| self.refused(at, cause))?;
        }
        let mut original = self
            .module
            .rows::<rows::ManifestResource>()
            .take_while(|&(id, _)| self.is_original(id));
        let replaced = original.find(|(_, row)| self.module.string_is(row.name, &name));
        drop(original);
        let flags = flags.over(replaced.map_or(PUBLIC_RESOURCE, |(_, row)| row.flags));
        let row = rows::ManifestResource {
            offset,
            flags,
            name: self.module.add_string(&name),
            implementation,
        };
        let id = replaced.map_or_else(|| self.module.add(row), |(id, _)| id);
        self.module.update(id, |old| *old = row);
        declaration.rest.set(DONE);
        Ok(id.token())
    }
}

fn export_key(outer: Token, name: &str) -> (String, String) {
    (format!(".class extern {outer}"), name.to_owned())
}
