//! Every text file that Weft reads, as Windows' tools save it.

use std::fs::File;

use serde_json::json;
use weft_e2e::{Assembly, Compile, Ran, Run, read, require, weft, weft_persistence, write};

#[derive(Debug, Clone, Copy)]
enum Saved {
    Utf8,
    Utf8WithMark,
    Utf16,
    Utf16BigEndian,
    Latin1,
}

impl Saved {
    const READABLE: [Self; 4] = [Self::Utf8, Self::Utf8WithMark, Self::Utf16, Self::Utf16BigEndian];

    fn bytes(self, text: &str) -> Vec<u8> {
        let marked = format!("\u{FEFF}{text}");
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithMark => marked.into(),
            Self::Utf16 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16BigEndian => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Latin1 => text.chars().map(|it| u8::try_from(it).unwrap()).collect(),
        }
    }
}

const MAPPING: &str =
    "<mapping version=\"1\">\r\n<class name=\"Order\" table=\"aufträge\" />\r\n</mapping>\r\n";
const PATCH: &str = r#".class Order { .method public static string Greet() { ldstr "grüß" ret } }"#;

fn shop() -> Assembly {
    let source = r#"System.Console.WriteLine(Order.Greet());
        class Größe { }
        [Weft.Persistence.Persistent] public class Order { public int Count { get; set; } public static string Greet() => ""; }"#;
    Compile::source("Shop.cs", source).reference(&weft_persistence()).build()
}

/// Saves a request, its patch and its mapping, each in its own way, and runs the request on a copy.
fn enhance(shop: &Assembly, [request, patch, mapping]: [Saved; 3]) -> (Assembly, Ran) {
    let copy = shop.copy();
    let file = |name: &str| copy.folder().join(name);
    let fields = json!({
        "version": 1,
        "baseDirectory": copy.folder(),
        "input": copy.path(),
        "patches": ["grüß.il"],
        "mapping": "Shop.mapping.xml",
    });
    write(file("request.json"), request.bytes(&fields.to_string()));
    write(file("grüß.il"), patch.bytes(PATCH));
    write(file("Shop.mapping.xml"), mapping.bytes(MAPPING));
    let ran = weft().args(["enhance", "--request"]).arg(file("request.json")).run();
    (copy, ran)
}

#[test]
fn a_request_a_patch_and_a_mapping_mean_the_same_in_each_encoding() {
    require!(Dotnet);
    let shop = shop();
    let (plain, ran) = enhance(&shop, [Saved::Utf8; 3]);
    ran.success();
    assert_eq!(plain.run().success().stdout, "grüß\n");
    let text = |name: &str| String::from_utf8(read(plain.folder().join(name))).unwrap();
    let (completed, script) = (text("Shop.mapping.xml"), text("Shop.sqlite.sql"));
    assert!(completed.contains("Count") && script.contains("aufträge"), "{completed}{script}");

    for saved in Saved::READABLE {
        let (copy, ran) = enhance(&shop, [saved; 3]);
        ran.success();
        assert_eq!(copy.run().success().stdout, "grüß\n", "{saved:?}");
        let file = |name: &str| copy.folder().join(name);
        assert!(read(file("Shop.mapping.xml")) == saved.bytes(&completed), "{saved:?}");

        // A script that an editor has saved again is still known as Weft's own.
        write(copy.path(), shop.bytes());
        write(copy.pdb_path(), read(shop.pdb_path()));
        write(file("Shop.sqlite.sql"), saved.bytes(&script));
        let again = weft().args(["enhance", "--request"]).arg(file("request.json")).run().success();
        assert_eq!(again.stderr, "");
        assert!(read(file("Shop.sqlite.sql")) == saved.bytes(&script), "{saved:?}");
    }

    for (index, name) in ["request.json", "grüß.il(1,", "Shop.mapping.xml(2,"].iter().enumerate()
    {
        let mut ways = [Saved::Utf8; 3];
        ways[index] = Saved::Latin1;
        let (copy, ran) = enhance(&shop, ways);
        assert_ne!(ran.says(name).says("not text in UTF-8").code, Some(0));
        assert!(copy.bytes() == shop.bytes());
    }
}

#[test]
fn a_log_is_restored_in_each_encoding_and_in_spite_of_a_stray_byte() {
    require!(Dotnet);
    let shop = shop().enhanced(&["--obfuscate"]);
    let map = String::from_utf8(read(shop.path().with_extension("weft-map.json"))).unwrap();
    let parsed: serde_json::Value = serde_json::from_str(&map).unwrap();
    let mut names = parsed["names"].as_object().unwrap().iter();
    let (new_name, _) = names.find(|(_, old)| *old == "Größe").unwrap();

    let restore = |map_saved: Saved, log_saved: Saved| {
        let (map_file, log) = (shop.folder().join("map.json"), shop.folder().join("log.txt"));
        write(&map_file, map_saved.bytes(&map));
        write(&log, log_saved.bytes(&format!("ungültig\r\n  at {new_name}\r\n")));
        weft().args(["deobfuscate", "--map"]).arg(map_file).stdin(File::open(log).unwrap()).run()
    };
    for saved in Saved::READABLE {
        assert_eq!(restore(saved, saved).success().stdout, "ungültig\n  at Größe\n", "{saved:?}");
    }
    let stray = restore(Saved::Utf8, Saved::Latin1).success();
    assert_eq!(stray.stdout, "ung\u{FFFD}ltig\n  at Größe\n");
    restore(Saved::Latin1, Saved::Utf8).exits_with(1).says("not text in UTF-8");
}
