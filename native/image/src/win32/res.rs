//! The `.res` file that resource compilers write.

use super::{Name, Resource, Win32Resources};
use crate::{Cursor, Error, Put, Result};

/// How the empty record begins that opens every 32-bit `.res` file.
const SIGNATURE: [u8; 16] = [0, 0, 0, 0, 32, 0, 0, 0, 0xFF, 0xFF, 0, 0, 0xFF, 0xFF, 0, 0];
const ID_FOLLOWS: u16 = 0xFFFF;
/// Names the header file of a dialog; it is meant for editors, and linkers drop it.
const RT_DLGINCLUDE: u16 = 17;
const MOVEABLE_AND_PURE: u16 = 0x30;

impl Win32Resources {
    pub fn from_res(file: &[u8]) -> Result<Self> {
        let read = Self::from_res_with_repeats(file)?;
        match read
            .resources
            .windows(2)
            .find(|pair| place_in_tree(&pair[0]) == place_in_tree(&pair[1]))
        {
            Some([Resource { kind, name, language, .. }, _]) => Err(Error::malformed(format!(
                "the resource with type {kind}, name {name} and language {language} occurs twice"
            ))),
            _ => Ok(read),
        }
    }

    /// For what was extracted from an assembly: some of .NET's own have their version twice.
    pub fn from_res_with_repeats(file: &[u8]) -> Result<Self> {
        if !file.starts_with(&SIGNATURE) {
            return Err(Error::malformed("it is not a compiled 32-bit resource file"));
        }
        let mut cursor = Cursor::new(file);
        let mut resources = Vec::new();
        while !cursor.is_empty() {
            let start = cursor.position();
            let resource = read_record(&mut cursor)
                .map_err(|error| error.within(format_args!("the resource at offset {start}")))?;
            if !matches!(resource.kind, Name::Id(0 | RT_DLGINCLUDE)) {
                resources.push(resource);
                Self::check_count(resources.len())?;
            }
        }
        resources.sort_by_cached_key(place_in_tree);
        Ok(Self { resources })
    }

    pub fn to_res(&self) -> Vec<u8> {
        let mut out = SIGNATURE.to_vec();
        out.resize(32, 0);
        for resource in &self.resources {
            let mut header = Vec::new();
            write_name(&mut header, &resource.kind);
            write_name(&mut header, &resource.name);
            header.pad_to(4);
            header.put_u32(0);
            header.put_u16(MOVEABLE_AND_PURE);
            header.put_u16(resource.language);
            header.put_u64(0);

            out.put_u32(resource.data.len() as u32);
            out.put_u32(header.len() as u32 + 8);
            out.extend(header);
            out.extend_from_slice(&resource.data);
            out.pad_to(4);
        }
        out
    }
}

/// Windows searches each table by bisection: names first, without regard to case, then ids.
fn place_in_tree(resource: &Resource) -> impl Ord + use<> {
    let key = |name: &Name| match name {
        Name::Text(text) => (None, text.iter().map(|&unit| upper_case(unit)).collect()),
        Name::Id(id) => (Some(*id), Vec::new()),
    };
    (key(&resource.kind), key(&resource.name), resource.language)
}

fn upper_case(unit: u16) -> u32 {
    match char::from_u32(unit.into()).map(char::to_uppercase) {
        Some(mut upper) if upper.len() == 1 => upper.next().map_or(unit.into(), u32::from),
        _ => unit.into(),
    }
}

fn read_record(cursor: &mut Cursor) -> Result<Resource> {
    let data_size = cursor.u32()? as usize;
    let header_size = cursor.u32()? as usize;
    let mut header = Cursor::new(cursor.take(header_size.saturating_sub(8))?);
    let kind = read_name(&mut header)?;
    let name = read_name(&mut header)?;
    header.align(4)?;
    let _data_version_and_flags = header.take(6)?;
    let language = header.u16()?;
    let data = cursor.take(data_size)?.to_vec();
    // Some tools leave out the padding after the last record.
    let padding = cursor.position().next_multiple_of(4) - cursor.position();
    cursor.take(padding.min(cursor.rest().len()))?;
    Ok(Resource { kind, name, language, code_page: 0, data })
}

fn read_name(header: &mut Cursor) -> Result<Name> {
    let mut unit = header.u16()?;
    if unit == ID_FOLLOWS {
        return header.u16().map(Name::Id);
    }
    let mut text = Vec::new();
    while unit != 0 {
        if text.len() == u16::MAX.into() {
            return Err(Error::limit(format!("its name is longer than {} characters", u16::MAX)));
        }
        text.push(unit);
        unit = header.u16()?;
    }
    Ok(Name::Text(text))
}

fn write_name(out: &mut Vec<u8>, name: &Name) {
    match name {
        Name::Id(id) => [ID_FOLLOWS, *id].into_iter().for_each(|unit| out.put_u16(unit)),
        Name::Text(text) => text.iter().chain(&[0]).for_each(|&unit| out.put_u16(unit)),
    }
}
