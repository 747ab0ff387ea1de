use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use weft_model::il::{
    Body, Flow, Handler, HandlerKind, Instruction, Item, Label, Op, Operand, OperandKind,
    SourceSpan, Span,
};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{DocumentId, MethodId, Module, Token, TypeDefId, rows};

use crate::{empty_module, reopen, seeded};

/// A body with positions as instruction numbers, so that two can be compared whatever their labels.
#[derive(Debug, Clone, PartialEq)]
struct Listing {
    lines: Vec<Line>,
    handlers: Vec<[usize; 4]>,
}

#[derive(Debug, Clone, PartialEq)]
struct Line {
    op: Op,
    operand: Operand,
    targets: Vec<usize>,
    source: Option<SourceSpan>,
}

const METHOD: MethodId = MethodId::new(1);

fn source() -> impl Strategy<Value = SourceSpan> {
    (1..3u32, 0..70_000u32, 0..3u32, 1..300u16, 1..300u16).prop_map(
        |(document, line, lines, column, width)| {
            let document = DocumentId::new(document);
            if line % 5 == 0 {
                return SourceSpan::hidden(document);
            }
            let end_column = if lines == 0 { column + width } else { width };
            SourceSpan {
                document,
                start_line: line,
                end_line: line + lines,
                start_column: column,
                end_column,
            }
        },
    )
}

fn listing() -> impl Strategy<Value = Listing> {
    let ops: Vec<Op> =
        Op::ALL.iter().copied().filter(|&op| op.full() == op && op != Op::Ldstr).collect();
    let number = (any::<i64>(), 0..64u32).prop_map(|(bits, shift)| bits >> shift);
    let line =
        (select(ops), number, vec(any::<Index>(), 1..4), proptest::option::weighted(0.3, source()));
    (vec(line, 1..400), vec(any::<[Index; 4]>(), 0..25)).prop_map(|(lines, handlers)| {
        let count = lines.len();
        let lines = lines.into_iter().map(|(op, number, targets, source)| {
            let (operand, target_count) = match op.operand() {
                OperandKind::None => (Operand::None, 0),
                OperandKind::Target => (Operand::None, 1),
                OperandKind::Switch => (Operand::None, targets.len()),
                OperandKind::Byte => (Operand::Int(number as u8 as i32), 0),
                OperandKind::Int => (Operand::Int(number as i32), 0),
                OperandKind::Long => (Operand::Long(number), 0),
                OperandKind::Single => (Operand::Single(number as u32), 0),
                OperandKind::Double => (Operand::Double(number as u64), 0),
                OperandKind::Variable => (Operand::Variable(number as u16), 0),
                _ if op.flow() == Flow::Call => (METHOD.into(), 0),
                _ => (Operand::Token(Token(0x0100_0001)), 0),
            };
            let targets =
                targets.iter().take(target_count).map(|target| target.index(count)).collect();
            Line { op, operand, targets, source }
        });
        let handlers = handlers.into_iter().map(|bounds| {
            let mut bounds = bounds.map(|bound| bound.index(count + 1));
            bounds.sort_unstable();
            bounds
        });
        Listing { lines: lines.collect(), handlers: handlers.collect() }
    })
}

fn to_body(listing: &Listing) -> Body {
    let mut body = Body::default();
    let labels: Vec<Label> = (0..=listing.lines.len()).map(|_| body.new_label()).collect();
    for (line, &label) in listing.lines.iter().zip(&labels) {
        let targets: Vec<Label> = line.targets.iter().map(|&target| labels[target]).collect();
        let operand = match line.op.operand() {
            OperandKind::Target => targets[0].into(),
            OperandKind::Switch => body.add_switch(targets).into(),
            _ => line.operand,
        };
        body.place(label).items.extend(line.source.map(Item::Source));
        body.emit(line.op, operand);
    }
    body.place(labels[listing.lines.len()]);
    body.handlers.extend(listing.handlers.iter().map(|bounds| {
        let [a, b, c, d] = bounds.map(|bound| labels[bound]);
        Handler {
            kind: HandlerKind::Finally,
            protected: Span { start: a, end: b },
            handler: Span { start: c, end: d },
        }
    }));
    body
}

fn to_listing(body: &Body) -> Listing {
    let positions = body.label_positions();
    let number = |label: Label| {
        let before = &body.items[..positions[label.0 as usize].unwrap() as usize];
        before.iter().filter(|item| matches!(item, Item::Instruction(_))).count()
    };
    let (mut lines, mut source) = (Vec::new(), None);
    for item in &body.items {
        match item {
            Item::Source(span) => source = Some(*span),
            Item::Label(_) => {}
            Item::Instruction(instruction @ Instruction { op, operand }) => {
                let targets: Vec<usize> =
                    body.targets(instruction).iter().map(|&target| number(target)).collect();
                let operand = if targets.is_empty() { *operand } else { Operand::None };
                lines.push(Line { op: *op, operand, targets, source: source.take() });
            }
        }
    }
    let handlers = body.handlers.iter().map(|it| {
        [it.protected.start, it.protected.end, it.handler.start, it.handler.end].map(number)
    });
    Listing { lines, handlers: handlers.collect() }
}

fn module_with(body: &Body) -> Module {
    let mut module = empty_module();
    for _ in 0..2 {
        module.image.symbols.as_mut().unwrap().metadata.add(rows::Document::default());
    }
    module.add_method(
        TypeDefId::new(1),
        "Run",
        0,
        &MethodSig::new_static(TypeSig::INT32, [TypeSig::INT32; 2]),
    );
    module.set_body(METHOD, body).unwrap();
    module
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn bodies_round_trip(listing in listing()) {
        let written = module_with(&to_body(&listing)).write(None)?;
        prop_assert_eq!(to_listing(&reopen(&written).body(METHOD)?), listing);
    }
}

#[test]
fn a_branch_is_short_exactly_while_it_reaches() {
    for (distance, expected) in [(127, Op::BrS), (128, Op::Br)] {
        let mut body = Body::default();
        let target = body.new_label();
        body.emit(Op::Br, target);
        (0..distance).for_each(|_| _ = body.emit(Op::Nop, ()));
        body.place(target).emit(Op::Ret, ());
        let module = module_with(&body);
        assert_eq!(
            module
                .raw_body(METHOD)
                .unwrap()
                .unwrap()
                .instructions()
                .next()
                .unwrap()
                .unwrap()
                .written,
            expected
        );
    }
}

#[test]
fn the_stack_is_measured_on_a_path_that_only_a_backward_branch_reaches() {
    let mut body = Body::default();
    let (early, late) = (body.new_label(), body.new_label());
    body.emit(Op::Br, late).place(early).emit(Op::Dup, ()).emit(Op::Throw, ()).place(late);
    (0..9).for_each(|_| _ = body.emit(Op::Ldnull, ()));
    body.emit(Op::Br, early);
    assert_eq!(module_with(&body).raw_body(METHOD).unwrap().unwrap().max_stack, 10);
}
