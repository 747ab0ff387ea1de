use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Name, Resource, Win32Resources};
use crate::Result;

const RVA: u32 = 0x4000;
const TABLE: u32 = 1 << 31;

fn read(section: &[u8]) -> Result<Win32Resources> {
    Win32Resources::from_section(section, &|rva, size| {
        section.get(rva.checked_sub(RVA)? as usize..)?.get(..size as usize)
    })
}

/// Short text is an id, so that both forms meet in one table.
fn name(text: &str) -> Name {
    match text.as_bytes() {
        [id] => Name::Id((*id).into()),
        _ => Name::Text(text.encode_utf16().collect()),
    }
}

fn resources(keys: &[(&str, &str)]) -> Win32Resources {
    let resource = |&(kind, item): &(&str, &str)| Resource {
        kind: name(kind),
        name: name(item),
        language: 1033,
        code_page: 0,
        data: b"data".to_vec(),
    };
    Win32Resources { resources: keys.iter().map(resource).collect() }
}

fn refusal(mut section: Vec<u8>, offset: usize, value: u32) -> String {
    section[offset..offset + 4].copy_from_slice(&value.to_le_bytes());
    read(&section).unwrap_err().to_string()
}

#[test]
fn res_entries_are_sorted_as_windows_searches_them() {
    let file = resources(&[("b", "b"), ("b", "a"), ("b", "Zz"), ("b", "aa"), ("XY", "a")]).to_res();
    let sorted = resources(&[("XY", "a"), ("b", "aa"), ("b", "Zz"), ("b", "a"), ("b", "b")]);
    assert_eq!(Win32Resources::from_res(&file).unwrap(), sorted);
}

#[test]
fn a_duplicate_in_a_res_file_is_named() {
    let file = resources(&[("a", "ICON"), ("a", "icon")]).to_res();
    let message = Win32Resources::from_res(&file).unwrap_err().to_string();
    assert!(message.contains("type 97, name \"ICON\" and language 1033 occurs twice"), "{message}");
}

#[test]
fn damaged_trees_are_refused() {
    // The root has two entries, at 16 and 24. Tables follow at 32, 56, 80 and 104; leaves at 128.
    let section = || resources(&[("a", "a"), ("b", "b")]).to_section(RVA);
    for (offset, value, cause) in [
        (20, TABLE, "cycle"),
        (28, TABLE | 32, "shared branch"),
        (12, u32::MAX, "outside their section"),
        (20, 128, "three levels"),
        (100, TABLE | 80, "three levels"),
        (144, RVA + 161, "overlap"),
        (148, u32::MAX, "outside the image"),
    ] {
        let message = refusal(section(), offset, value);
        assert!(message.contains(cause), "{offset}: {message}");
    }
}

fn any_resources() -> impl Strategy<Value = Win32Resources> {
    btree_map(("[A-CÄ]{1,3}", "[A-C語]{1,3}", 0..3u16), vec(any::<u8>(), 0..20), 0..12).prop_map(
        |entries| {
            let resource = |((kind, item, language), data): ((String, String, u16), _)| Resource {
                kind: name(&kind),
                name: name(&item),
                language,
                code_page: 0,
                data,
            };
            Win32Resources { resources: entries.into_iter().map(resource).collect() }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn both_formats_keep_every_resource(original in any_resources()) {
        let sorted = Win32Resources::from_res(&original.to_res()).unwrap();
        prop_assert_eq!(sorted.len(), original.len());
        prop_assert!(original.resources.iter().all(|resource| sorted.resources.contains(resource)));
        prop_assert_eq!(read(&sorted.to_section(RVA)).unwrap(), sorted);
    }
}
