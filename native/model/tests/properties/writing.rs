//! The written file holds each body that is in use, and no byte of another.

use proptest::collection::vec;
use proptest::prelude::*;
use weft_model::il::{Body, Instruction, Item, Op, Operand};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Error, ErrorKind, MethodId, Module, Token, TypeDefId};

use crate::{empty_module, reopen, seeded};

#[derive(Debug, Clone, Copy)]
enum Fate {
    Kept,
    Set,
    Edited,
    Removed,
}

/// A body that can be found in a file by its mark. Sizes up to 63 bytes get a tiny header.
fn marked(mark: i64, nops: usize, callee: MethodId) -> Body {
    let mut body = Body::default();
    body.emit(Op::LdcI8, mark).emit(Op::Pop, ());
    (0..nops).for_each(|_| _ = body.emit(Op::Nop, ()));
    body.emit(Op::Call, callee).emit(Op::Ret, ());
    body
}

fn mark(index: usize, generation: i64) -> i64 {
    0x5EED_C0DE_0000_0000 | generation << 16 | index as i64
}

fn add_method(module: &mut Module, owner: TypeDefId, name: &str) -> MethodId {
    module.add_method(owner, name, 0, &MethodSig::new_static(TypeSig::VOID, []))
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn only_the_bodies_in_use_are_written(
        methods in vec((0..90usize, proptest::sample::select(&[Fate::Kept, Fate::Set, Fate::Edited, Fate::Removed][..])), 1..30),
        moves_rows: bool,
    ) {
        let mut module = empty_module();
        let owner = module.add_type("", "Owner", 0, Token::NULL);
        let callee = add_method(&mut module, owner, "Callee");
        let mut ids = Vec::new();
        for (index, &(nops, _)) in methods.iter().enumerate() {
            ids.push(add_method(&mut module, owner, &format!("M{index}")));
            module.set_body(ids[index], &marked(mark(index, 0), nops, callee))?;
        }

        let (mut module, mut jobs) = (reopen(&module.write(None)?), Vec::new());
        for (index, &(nops, fate)) in methods.iter().enumerate() {
            match fate {
                Fate::Kept => continue,
                Fate::Removed => module.remove(ids[index]),
                _ => module.set_body(ids[index], &marked(mark(index, 1), nops, callee))?,
            }
            if let Fate::Edited = fate {
                jobs.push((ids[index], marked(mark(index, 2), 90 - nops, callee)));
            }
        }
        module.edit_bodies(&jobs, |_, _, new, body| {
            body.clone_from(new);
            Ok::<_, Error>(())
        })?;
        if moves_rows {
            add_method(&mut module, TypeDefId::new(1), "First");
        }

        let output = module.write_pieces(None)?;
        let file = output.assembly.to_vec();
        for written in [Module::read(file.clone().into())?, Module::read_pieces(output.assembly)?] {
            for (index, &(_, fate)) in methods.iter().enumerate() {
                for generation in 0..3 {
                    let bytes = mark(index, generation).to_le_bytes();
                    let copies = file.windows(8).filter(|&it| it == bytes).count();
                    prop_assert_eq!(copies, usize::from(generation == fate as i64));
                }
                if !matches!(fate, Fate::Removed) {
                    let method = output.remap.id(ids[index]);
                    let code: Vec<_> = written.body(method)?.instructions().collect();
                    prop_assert_eq!(code[0].operand, Operand::Long(mark(index, fate as i64)));
                    prop_assert_eq!(written.row_name(code[code.len() - 2].token()), "Owner::Callee");
                    let is_fat = written.raw_body(method)?.unwrap().is_fat();
                    prop_assert!(!is_fat || written.get(method).rva % 4 == 0);
                }
            }
        }
    }
}

#[test]
fn code_cannot_be_put_between_a_verbatim_branch_and_its_target() {
    let mut module = empty_module();
    let method = add_method(&mut module, TypeDefId::new(1), "Run");
    let mut body = Body::default();
    let start = body.here();
    body.emit(Op::LdcI4, 8).emit(Op::Localloc, ()).emit(Op::Brtrue, start).emit(Op::Ret, ());
    module.set_body(method, &body).unwrap();

    let mut insert_before = |op| {
        module.enclose_bodies(&[(method, ())], |_, _, (), body| {
            let is_place = |item: &Item| matches!(item, Item::Instruction(it) if it.op == op);
            let place = body.items.iter().position(is_place).unwrap();
            body.items.insert(place, Item::Instruction(Instruction::new(Op::Break, ())));
            Ok::<_, Error>(())
        })
    };
    assert_eq!(insert_before(Op::Localloc).unwrap_err().kind(), ErrorKind::InvalidEdit);
    insert_before(Op::Ret).unwrap();
    assert_eq!(module.raw_body(method).unwrap().unwrap().code, b"\x1E\xFE\x0F\x2D\xFB\x01\x2A");
}
