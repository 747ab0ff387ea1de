use std::borrow::Cow;

use bytes::Bytes;
use object::pe;
use once_cell::sync::OnceCell;

use crate::{
    Cursor, Error, ErrorKind, Metadata, Pieces, Put, Remap, Result, Table, limits,
    pe::{CodeView, DebugEntry, DebugKind, Directory, Headers, Layout},
    rows,
    symbols::Symbols,
    win32::Win32Resources,
};

#[derive(Debug, Clone, Copy, Default)]
pub struct WriteOptions<'a> {
    /// The name under which a separate PDB will be stored, if it is not the name that the compiler gave it.
    pub pdb_file_name: Option<&'a str>,
    /// A PDB that was not loaded would no longer fit, so the image stops pointing at it.
    pub code_changed: bool,
}

/// A managed PE file and, once they are loaded, its symbols.
#[derive(Debug, Clone)]
pub struct Image {
    pub metadata: Metadata,
    pub symbols: Option<Symbols>,
    /// The headers to write. Those of the file as it was read are in its [`Layout`].
    pub headers: Headers,
    file: Pieces,
    joined_file: OnceCell<Bytes>,
    layout: Layout,
    debug: Vec<DebugEntry>,
    replaced_win32: Option<Win32Resources>,
    keeps_original_resources: bool,
    added_resources: Vec<u8>,
}

impl Image {
    /// An image without a source file.
    pub fn new(metadata: Metadata) -> Self {
        Self {
            metadata,
            symbols: None,
            headers: Headers::default(),
            file: Pieces::default(),
            joined_file: OnceCell::new(),
            layout: Layout::default(),
            debug: vec![DebugEntry::reproducible()],
            replaced_win32: None,
            keeps_original_resources: true,
            added_resources: Vec::new(),
        }
    }

    /// This image without a row, a managed resource or an entry point.
    pub fn emptied(&self) -> Self {
        let symbols =
            |old: &Symbols| Symbols { is_embedded: old.is_embedded, ..Symbols::default() };
        Self {
            symbols: self.symbols.as_ref().map(symbols),
            headers: Headers { entry_point: crate::Token::NULL, ..self.headers.clone() },
            file: self.file.clone(),
            layout: self.layout.clone(),
            debug: self.debug.clone(),
            replaced_win32: self.replaced_win32.clone(),
            keeps_original_resources: false,
            ..Self::new(Metadata::new(&self.metadata.runtime_version))
        }
    }

    pub fn read(file: Bytes) -> Result<Self> {
        Self::read_pieces(file.into())
    }

    /// Reads what [`write`](Self::write) gave, without joining it.
    pub fn read_pieces(file: Pieces) -> Result<Self> {
        if file.len() as u64 > limits::FILE_SIZE {
            return Err(Error::limit(format!(
                "the file is larger than the limit of {} bytes",
                limits::FILE_SIZE
            )));
        }
        let layout = Layout::read(&file)?;
        let metadata = layout
            .range(layout.metadata)
            .and_then(|range| file.part(range))
            .ok_or_else(|| Error::malformed("the metadata lies outside the sections"))?;
        let metadata = Metadata::read(&metadata)?;
        if metadata.row_count(Table::Module) == 0 {
            return Err(Error::malformed("the metadata has no Module row"));
        }
        if let Some(table) =
            Table::ALL.iter().find(|&&table| table.is_debug() && metadata.row_count(table) > 0)
        {
            return Err(Error::malformed(format!(
                "the metadata has a {table:?} table, which belongs in a PDB"
            )));
        }
        let debug = DebugEntry::read_all(&file, &layout)?;
        Ok(Self { headers: layout.il_only_headers(), file, layout, debug, ..Self::new(metadata) })
    }

    /// The file as it was read.
    pub fn file(&self) -> &Bytes {
        self.joined_file.get_or_init(|| self.file.joined())
    }

    /// The same bytes, shared with the file if they are part of it.
    pub fn share(&self, bytes: &[u8]) -> Bytes {
        let whole = self.file.iter().next();
        match whole.filter(|whole| whole.as_ptr_range().contains(&bytes.as_ptr())) {
            Some(whole) => whole.slice_ref(bytes),
            None => Bytes::copy_from_slice(bytes),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The file from an address to the end of its section.
    #[inline]
    pub fn bytes_from(&self, rva: u32) -> Option<&[u8]> {
        self.file.head_of(self.layout.range_from(rva)?)
    }

    /// Fails for mixed-mode and composite images, which can be read but not written.
    pub fn check_rewritable(&self) -> Result<()> {
        self.layout.check_rewritable()
    }

    pub fn debug_entries(&self) -> &[DebugEntry] {
        &self.debug
    }

    /// Which PDB the image says it has.
    pub fn code_view(&self) -> Option<CodeView> {
        self.debug
            .iter()
            .filter(|entry| !entry.is_about_native_code())
            .find_map(DebugEntry::code_view)
    }

    /// Loads the embedded PDB, and says whether there is one.
    pub fn load_embedded_symbols(&mut self) -> Result<bool> {
        let Some(entry) = self.debug.iter().find(|entry| entry.kind == DebugKind::EMBEDDED_PDB)
        else {
            return Ok(false);
        };
        let symbols = Symbols::read(&entry.inflate_pdb()?.into(), &self.metadata, None);
        self.symbols = Some(Symbols {
            is_embedded: true,
            ..symbols.map_err(|error| error.within("the embedded PDB"))?
        });
        Ok(true)
    }

    /// Loads a separate PDB. Fails with [`ErrorKind::PdbMismatch`] if it is from another build, and with
    /// [`ErrorKind::WindowsPdb`] if it is this image's PDB but not portable.
    pub fn load_symbols(&mut self, pdb: &Bytes) -> Result<()> {
        self.load_symbols_from_pieces(&pdb.clone().into())
    }

    /// Loads the PDB that [`write`](Self::write) gave, without joining it.
    pub fn load_symbols_from_pieces(&mut self, pdb: &Pieces) -> Result<()> {
        let mismatch = |cause| Error::new(ErrorKind::PdbMismatch, cause);
        let view = self
            .code_view()
            .ok_or_else(|| mismatch("the assembly was compiled without symbols"))?;
        match (pdb.head().starts_with(b"Microsoft C/C++ "), view.is_portable) {
            (true, false) => {
                return Err(Error::new(ErrorKind::WindowsPdb, "the symbols are a Windows PDB"));
            }
            (true, true) => {
                return Err(mismatch("it is a Windows PDB, and the assembly names a portable one"));
            }
            (false, _) => self.symbols = Some(Symbols::read(pdb, &self.metadata, Some(&view))?),
        }
        Ok(())
    }

    /// The debug directory to write, and the PDB if it is a file of its own.
    pub(crate) fn write_symbols(
        &self,
        remap: &Remap,
        options: WriteOptions<'_>,
    ) -> Result<(Vec<DebugEntry>, Option<Pieces>)> {
        let entries = self.debug.iter().filter(|entry| !entry.is_about_native_code()).cloned();
        let Some(symbols) = &self.symbols else {
            let still_fits = !options.code_changed && !remap.moves(Table::MethodDef);
            return Ok((
                entries.filter(|entry| still_fits || !entry.is_about_symbols()).collect(),
                None,
            ));
        };

        let pdb = symbols.write(remap)?;
        let path = match (self.code_view(), options.pdb_file_name.filter(|_| !symbols.is_embedded))
        {
            (Some(view), Some(name)) => {
                format!("{}{name}", &view.path[..view.path.len() - view.file_name().len()])
            }
            (Some(view), None) => view.path,
            (None, _) => options.pdb_file_name.unwrap_or_default().to_owned(),
        };
        let mut written =
            vec![DebugEntry::for_pdb(&path, pdb.id), DebugEntry::for_checksum(&pdb.checksum)];
        written.extend(entries.filter(|entry| !entry.is_about_symbols()));
        if symbols.is_embedded {
            written.push(DebugEntry::for_embedded(&pdb.bytes)?);
        }
        Ok((written, (!symbols.is_embedded).then_some(pdb.bytes)))
    }

    pub fn win32_resources(&self) -> Result<Cow<'_, Win32Resources>> {
        if let Some(replaced) = &self.replaced_win32 {
            return Ok(Cow::Borrowed(replaced));
        }
        let directory = self.layout.directories[pe::IMAGE_DIRECTORY_ENTRY_RESOURCE];
        if directory.size == 0 {
            return Ok(Cow::Owned(Win32Resources::default()));
        }
        let tree = self
            .bytes_from(directory.rva)
            .ok_or_else(|| Error::malformed("the Win32 resources lie outside the sections"))?;
        let data_at = |rva, size| self.file().get(self.layout.range(Directory { rva, size })?);
        Win32Resources::from_section(tree, &data_at).map(Cow::Owned)
    }

    pub fn set_win32_resources(&mut self, resources: Win32Resources) {
        self.replaced_win32 = Some(resources);
    }

    /// The data of the embedded resource whose `ManifestResource` row has this offset.
    pub fn managed_resource(&self, offset: u32) -> Result<&[u8]> {
        let original = self.original_resources()?;
        let tail = match (offset as usize).checked_sub(original.len().next_multiple_of(8)) {
            Some(added) => self.added_resources.get(added..),
            None => original.get(offset as usize..),
        };
        let mut cursor = Cursor::new(tail.unwrap_or_default());
        cursor
            .u32()
            .and_then(|size| cursor.take(size as usize))
            .map_err(|error| error.within("a managed resource"))
    }

    /// Stores a resource's data and returns the offset for its `ManifestResource` row.
    pub fn add_managed_resource(&mut self, data: &[u8]) -> Result<u32> {
        let offset =
            self.original_resources()?.len().next_multiple_of(8) + self.added_resources.len();
        self.added_resources.put_u32(data.len() as u32);
        self.added_resources.extend_from_slice(data);
        self.added_resources.pad_to(8);
        Ok(offset as u32)
    }

    /// Stores anew the data of the resources that have a row, so that no other stays in the file.
    pub fn drop_unused_resources(&mut self) -> Result<()> {
        let rows = self.metadata.rows::<rows::ManifestResource>();
        let embedded = rows.filter(|(_, row)| row.implementation.is_null());
        let kept = embedded.map(|(id, row)| Ok((id, self.managed_resource(row.offset)?.to_vec())));
        let kept: Vec<_> = kept.collect::<Result<_>>()?;
        (self.keeps_original_resources, self.added_resources) = (false, Vec::new());
        for (id, data) in kept {
            let offset = self.add_managed_resource(&data)?;
            self.metadata.update(id, |row| row.offset = offset);
        }
        Ok(())
    }

    /// `section` must end on a multiple of eight.
    pub(crate) fn write_managed_resources(&self, section: &mut Pieces) -> Result<()> {
        section.push(self.share(self.original_resources()?));
        if !self.added_resources.is_empty() {
            section.pad_to(8);
            section.push(self.added_resources.clone());
        }
        Ok(())
    }

    fn original_resources(&self) -> Result<&[u8]> {
        if self.layout.resources.size == 0 || !self.keeps_original_resources {
            return Ok(&[]);
        }
        let range = self.layout.range(self.layout.resources);
        range
            .map(|range| &self.file()[range])
            .ok_or_else(|| Error::malformed("the managed resources lie outside the sections"))
    }
}
