//! The resource tree of a PE file: tables of types, then names, then languages.

use object::LittleEndian as LE;
use object::pe::ImageResourceDirectoryEntry as Entry;
use object::read::pe::{ResourceDirectory, ResourceDirectoryEntryData, ResourceNameOrId};
use rustc_hash::FxHashSet;

use super::{Name, Resource, Win32Resources};
use crate::{Error, Put, Result};

const TABLE_SIZE: usize = 16;
const ENTRY_SIZE: usize = 8;
const LEAF_SIZE: usize = 16;
const DATA_ALIGNMENT: usize = 8;
/// Marks an offset as that of a text name or of a table.
const INDIRECT: u32 = 1 << 31;
/// Each resource repeats the names above it, so an honest tree can be larger once flattened.
const EXPANSION: usize = 16;

impl Win32Resources {
    /// `directory` runs from the root of the tree to the end of its section. `data_at` gives the
    /// bytes at an RVA, or `None` if the image has fewer than that size there.
    pub fn from_section<'a>(
        directory: &[u8],
        data_at: &dyn Fn(u32, u32) -> Option<&'a [u8]>,
    ) -> Result<Self> {
        read(directory, data_at).map_err(|error| error.within("the Win32 resources"))
    }

    /// The contents of a section that starts at `rva`.
    pub fn to_section(&self, rva: u32) -> Vec<u8> {
        let kinds: Vec<_> = self.resources.chunk_by(|a, b| a.kind == b.kind).collect();
        let names: Vec<Vec<_>> =
            kinds.iter().map(|kind| kind.chunk_by(|a, b| a.name == b.name).collect()).collect();
        let name_count: usize = names.iter().map(Vec::len).sum();
        let tables = 1 + kinds.len() + name_count;
        let leaves = tables * TABLE_SIZE + (tables - 1 + self.len()) * ENTRY_SIZE;

        let mut tree = TreeWriter {
            out: Vec::new(),
            next_child: TABLE_SIZE + kinds.len() * ENTRY_SIZE,
            tail: Vec::new(),
            tail_start: leaves + self.len() * LEAF_SIZE,
        };
        tree.branch(kinds.iter().zip(&names).map(|(kind, names)| (&kind[0].kind, names.len())));
        for names in &names {
            tree.branch(names.iter().map(|languages| (&languages[0].name, languages.len())));
        }
        for languages in names.iter().flatten() {
            tree.languages(languages);
        }
        for resource in &self.resources {
            tree.leaf(resource, rva);
        }
        tree.out.extend(tree.tail);
        tree.out.pad_to(4);
        tree.out
    }
}

fn read<'a>(
    directory: &[u8],
    data_at: &dyn Fn(u32, u32) -> Option<&'a [u8]>,
) -> Result<Win32Resources> {
    let mut tree = TreeReader {
        directory: ResourceDirectory::new(directory),
        visited: FxHashSet::from_iter([0]),
        budget: directory.len().saturating_mul(EXPANSION),
    };
    let mut resources = Vec::new();
    let mut extents = Vec::new();
    for entry in tree.directory.root().map_err(outside)?.entries {
        let kind = tree.name(entry)?;
        for entry in tree.table(entry)? {
            let name = tree.name(entry)?;
            for entry in tree.table(entry)? {
                let (Name::Id(language), ResourceDirectoryEntryData::Data(leaf)) =
                    (tree.name(entry)?, entry.data(tree.directory).map_err(outside)?)
                else {
                    return Err(wrong_depth());
                };
                tree.spend(2 * (kind.text().len() + name.text().len()))?;
                let (kind, name, code_page) = (kind.clone(), name.clone(), leaf.code_page.get(LE));
                resources.push(Resource { kind, name, language, code_page, data: Vec::new() });
                extents.push((leaf.offset_to_data.get(LE), leaf.size.get(LE)));
                Win32Resources::check_count(resources.len())?;
            }
        }
    }
    check_disjoint(extents.clone())?;
    for (resource, (rva, size)) in resources.iter_mut().zip(extents) {
        let data = if size == 0 { Some(&[][..]) } else { data_at(rva, size) };
        resource.data = data
            .ok_or_else(|| {
                Error::malformed(format!("{size} bytes at RVA 0x{rva:X} lie outside the image"))
            })?
            .to_vec();
    }
    Ok(Win32Resources { resources })
}

/// Shared data would let a small file ask for any amount of memory.
fn check_disjoint(mut extents: Vec<(u32, u32)>) -> Result<()> {
    extents.retain(|&(_, size)| size != 0);
    extents.sort_unstable();
    match extents.windows(2).find(|pair| pair[1].0 - pair[0].0 < pair[0].1) {
        Some(pair) => Err(Error::malformed(format!("two overlap at RVA 0x{:X}", pair[1].0))),
        None => Ok(()),
    }
}

fn outside(_: object::Error) -> Error {
    Error::malformed("a count or an offset points outside their section")
}

fn wrong_depth() -> Error {
    Error::malformed("the tree does not have the three levels of type, name and language")
}

struct TreeReader<'a> {
    directory: ResourceDirectory<'a>,
    visited: FxHashSet<u32>,
    /// Bytes that may still be read. Tables and names that overlap use them up.
    budget: usize,
}

impl<'a> TreeReader<'a> {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.budget = (self.budget.checked_sub(bytes))
            .ok_or_else(|| Error::malformed("the tree holds more than its section has room for"))?;
        Ok(())
    }

    fn name(&mut self, entry: &Entry) -> Result<Name> {
        self.spend(ENTRY_SIZE)?;
        Ok(match entry.name_or_id() {
            ResourceNameOrId::Id(id) => Name::Id(id),
            ResourceNameOrId::Name(name) => {
                let text = name.data(self.directory).map_err(outside)?;
                self.spend(2 * text.len())?;
                Name::Text(text.iter().map(|unit| unit.get(LE)).collect())
            }
        })
    }

    fn table(&mut self, entry: &Entry) -> Result<&'a [Entry]> {
        let table = entry.data(self.directory).map_err(outside)?.table().ok_or_else(wrong_depth)?;
        if !self.visited.insert(entry.data_offset()) {
            return Err(Error::malformed("the tree has a cycle or a shared branch"));
        }
        Ok(table.entries)
    }
}

/// Writes level by level, so that children lie in the order in which they are mentioned.
struct TreeWriter {
    out: Vec<u8>,
    next_child: usize,
    /// Names and data, which follow the leaves.
    tail: Vec<u8>,
    tail_start: usize,
}

impl TreeWriter {
    fn header(&mut self, named: usize, total: usize) {
        self.out.extend([0; 12]);
        self.out.put_u16(named as u16);
        self.out.put_u16((total - named) as u16);
    }

    fn child(&mut self, size: usize) -> u32 {
        self.next_child += size;
        (self.next_child - size) as u32
    }

    fn tail_offset(&self) -> u32 {
        (self.tail_start + self.tail.len()) as u32
    }

    /// A table whose entries lead to tables, each with the given number of entries.
    fn branch<'a>(&mut self, entries: impl Iterator<Item = (&'a Name, usize)> + Clone) {
        let named = entries.clone().filter(|(name, _)| matches!(name, Name::Text(_))).count();
        self.header(named, entries.clone().count());
        for (name, children) in entries {
            match name {
                Name::Id(id) => self.out.put_u32((*id).into()),
                Name::Text(text) => {
                    self.out.put_u32(self.tail_offset() | INDIRECT);
                    self.tail.put_u16(text.len() as u16);
                    self.tail.extend(text.iter().flat_map(|unit| unit.to_le_bytes()));
                }
            }
            let table = self.child(TABLE_SIZE + children * ENTRY_SIZE);
            self.out.put_u32(table | INDIRECT);
        }
    }

    fn languages(&mut self, resources: &[Resource]) {
        self.header(0, resources.len());
        for resource in resources {
            let leaf = self.child(LEAF_SIZE);
            self.out.put_u32(resource.language.into());
            self.out.put_u32(leaf);
        }
    }

    fn leaf(&mut self, resource: &Resource, rva: u32) {
        self.tail.pad_to(DATA_ALIGNMENT);
        self.out.put_u32(rva.wrapping_add(self.tail_offset()));
        self.out.put_u32(resource.data.len() as u32);
        self.out.put_u32(resource.code_page);
        self.out.put_u32(0);
        self.tail.extend_from_slice(&resource.data);
    }
}
