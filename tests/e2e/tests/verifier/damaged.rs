//! The faults that no assembler writes.

use weft_e2e::{Assembly, write};
use weft_model::{MethodId, Module, rows};

use crate::{assemble, verify, without_folder};

const SOUND: &str = "
.assembly extern System.Runtime { .ver 10:0:0:0 } .assembly Faults { }
.class C extends [System.Runtime]System.Object {
  .method static void M() { .locals (int32 only) ldc.i4 0x12345678 ldc.i4.0 add stloc only ret }
  .field static literal int32 A = int32(1)
  .field static literal int32 B = int32(2)
}";
/// Stands twelve bytes after the start of the method's header.
const FIRST_INSTRUCTION: [u8; 5] = [0x20, 0x78, 0x56, 0x34, 0x12];

pub fn findings() -> String {
    let sound = assemble(SOUND);
    let with_byte = |from_code: isize, value: u8| {
        let mut bytes = sound.bytes();
        let code = bytes.windows(5).position(|it| it == FIRST_INSTRUCTION).unwrap();
        bytes[code.strict_add_signed(from_code)] = value;
        sound.with_bytes(&bytes)
    };
    let damaged = [
        with_byte(5, 0xF0),
        with_byte(-10, 1),
        // The PDB has a line for the instruction that now lies inside an ldc.i4.s.
        with_byte(5, 0x1F),
        edited(&sound, |module| {
            let symbols = &mut module.image.symbols.as_mut().unwrap().metadata;
            symbols.update(weft_model::LocalVariableId::new(1), |row| row.slot = 5);
        }),
        edited(&sound, |module| {
            let first = module.get(weft_model::FieldId::new(1));
            module.update(weft_model::FieldId::new(2), |row| row.name = first.name);
        }),
        unsorted(&sound),
        assemble(
            &SOUND.replace("ldc.i4 0x12345678 ldc.i4.0 add stloc only ret", &nested_blocks(1100)),
        ),
    ];
    damaged.iter().map(|it| without_folder(it, &verify(it, &[]).stderr)).collect()
}

fn edited(sound: &Assembly, edit: impl FnOnce(&mut Module)) -> Assembly {
    let mut module = Module::read(sound.bytes().into()).unwrap();
    module.image.load_symbols(&weft_e2e::read(sound.pdb_path()).into()).unwrap();
    assert!(module.has_body(MethodId::new(1)));
    edit(&mut module);
    let output = module.write(None).unwrap();
    let copy = sound.with_bytes(&output.assembly);
    write(copy.pdb_path(), output.pdb.unwrap());
    copy
}

/// Swaps the two rows of the table `Constant`.
fn unsorted(sound: &Assembly) -> Assembly {
    let mut bytes = sound.bytes();
    let module = Module::read(bytes.clone().into()).unwrap();
    let row = |number: u8| {
        [
            8,
            0,
            number << 2,
            0,
            module.get(weft_model::Id::<rows::Constant>::new(number.into())).value.0 as u8,
            0,
        ]
    };
    let at = bytes.windows(12).position(|it| it == [row(1), row(2)].concat()).unwrap();
    bytes[at..at + 12].rotate_left(6);
    sound.with_bytes(&bytes)
}

fn nested_blocks(depth: usize) -> String {
    let handlers: String = (0..depth).map(|level| format!("h{level}: endfinally ")).collect();
    let blocks: String = (0..depth)
        .map(|level| format!(".try start to h{level} finally handler h{level} to h{} ", level + 1))
        .collect();
    format!("start: leave h{depth} {handlers} h{depth}: ret {blocks}")
}
