//! Seeded properties of the IL parser and printer.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use weft_model::{Module, NoReferences, rows};
use weft_syntax::{Selection, Source, assemble, disassemble};

const SAMPLE: &str = include_str!("../../../tests/fixtures/languages/Handwritten.il");

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn parse(text: &str) -> weft_syntax::Result<Module> {
    let no_files = &|_: &str| Err("there are no files".to_owned());
    Ok(assemble(&Source::new("Test.il", text), "Test.dll", &NoReferences, no_files)?.module)
}

fn print(module: &Module) -> String {
    disassemble(module, &NoReferences, Selection::default()).unwrap().text
}

fn with_method(code: &str) -> Module {
    let text = format!(
        ".assembly extern mscorlib {{}} .assembly Test {{}} .class C {{ .method static void M() {{ {code} pop ret }} }}"
    );
    let mut module = parse(&text).unwrap();
    module.image.symbols = None;
    module
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_name_survives(name in "[^\0]{1,12}") {
        let mut module = with_method("ldnull");
        let method = module.ids::<rows::MethodDef>().next().unwrap();
        let renamed = module.add_string(&name);
        module.update(method, |row| row.name = renamed);
        let again = parse(&print(&module)).unwrap();
        prop_assert_eq!(again.string(again.get(method).name), name);
    }

    #[test]
    fn any_literal_or_number_survives(units in prop::collection::vec(any::<u16>(), 0..8), bits: u64, kind in 0..4) {
        let hex = |bytes: Vec<u8>| bytes.iter().map(|byte| format!("{byte:02X} ")).collect::<String>();
        let module = with_method(&match kind {
            0 => format!("ldstr bytearray ({})", hex(units.iter().flat_map(|unit| unit.to_le_bytes()).collect())),
            1 => format!("ldc.r8 ({})", hex(bits.to_le_bytes().into())),
            2 => format!("ldc.r4 ({})", hex((bits as u32).to_le_bytes().into())),
            _ => format!("ldc.i8 {}", bits as i64),
        });
        let again = parse(&print(&module)).unwrap();
        let method = module.ids::<rows::MethodDef>().next().unwrap();
        let first = |module: &Module| module.body(method).unwrap().instructions().next().unwrap().operand;
        prop_assert_eq!(first(&again), first(&module));
        if let weft_model::il::Operand::String(literal) = first(&again) {
            prop_assert_eq!(again.user_string(literal).unwrap().collect::<Vec<_>>(), units);
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn shuffled_words_give_a_module_or_a_located_error(edits in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index)>(), 1..4)) {
        let mut words: Vec<_> = SAMPLE.split_inclusive([' ', '\n']).filter(|word| *word != " ").collect();
        for (to, from) in edits {
            let (to, from) = (to.index(words.len()), from.index(words.len()));
            words[to] = words[from];
        }
        match parse(&words.concat()) {
            Ok(module) => drop(module.write(None)),
            Err(error) => prop_assert!(error.location.is_some(), "{error:?}"),
        }
    }
}
