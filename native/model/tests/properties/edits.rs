//! Random edits anywhere in a module, over two generations. What the module says by name must be
//! the same before writing and after reading.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use weft_model::il::{AsyncSteps, Await, Body, Item, Op, Scope, SourceSpan, Span};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    Edit, ErrorKind, Id, MethodId, Module, NoReferences, Row, Table, Token, TypeDefId, flags, rows,
};

use crate::{empty_module, reopen, seeded};

const EDIT_KINDS: u8 = 15;

fn pick<R: Row>(module: &Module, index: Index) -> Option<Id<R>> {
    let ids: Vec<Id<R>> = module.ids().collect();
    (!ids.is_empty()).then(|| *index.get(&ids))
}

/// Does nothing if the module has no row that the edit needs.
fn apply(module: &mut Module, number: u32, (kind, [a, b, c]): (u8, [Index; 3])) -> Option<()> {
    let name = format!("n{number}");
    let owner: TypeDefId = pick(module, a)?;
    let signature = MethodSig::new_static(TypeSig::VOID, []);
    match kind {
        0 => _ = module.add_type("Ns", &name, 0, Token::NULL),
        1 => _ = module.add_nested_type(owner, &name, flags::type_def::NESTED_PUBLIC, Token::NULL),
        2 => {
            let field = module.add_field(owner, &name, flags::field::STATIC, &TypeSig::INT32);
            module.set_field_data(field, number.to_le_bytes().to_vec());
        }
        3 | 4 => _ = module.add_method(owner, &name, 0, &signature),
        5 => _ = module.add_param(pick(module, b)?, 1, &name, 0),
        6 => {
            let method = pick::<rows::MethodDef>(module, b).filter(|_| number.is_multiple_of(2));
            let parameter =
                module.add_generic_param(method.map_or(owner.token(), Token::from), &name, 0);
            module
                .add(rows::GenericParamConstraint { owner: parameter, constraint: owner.token() });
        }
        7 => {
            let (method, property) =
                (pick(module, b)?, module.add_property(owner, &name, &signature));
            module.add(rows::MethodSemantics {
                semantics: 2,
                method,
                association: property.token(),
            });
        }
        8 | 9 => {
            let parents = [
                Some(owner.token()),
                pick::<rows::MethodDef>(module, b).map(Token::from),
                pick::<rows::Param>(module, b).map(Token::from),
                pick::<rows::GenericParam>(module, b).map(Token::from),
                pick::<rows::GenericParamConstraint>(module, b).map(Token::from),
            ];
            module.add_attribute(
                (*c.get(&parents))?,
                pick::<rows::MethodDef>(module, c)?.token(),
                name.as_bytes(),
            );
        }
        10 => {
            let param = pick::<rows::Param>(module, b)?;
            module.remove(param);
        }
        11 => module.rename_type(owner, "Renamed", &name),
        12 | 13 => {
            let method = pick::<rows::MethodDef>(module, b).filter(|_| kind == 12);
            let mut without = module.clone();
            without.remove(method.map_or(owner.token(), Token::from));
            without.finish_removals(&NoReferences).ok()?;
            *module = without;
        }
        _ => set_body(module, &name, number, pick(module, a)?, pick(module, b)?, pick(module, c)?),
    }
    Some(())
}

fn set_body(
    module: &mut Module,
    name: &str,
    line: u32,
    method: MethodId,
    callee: MethodId,
    field: Id<rows::Field>,
) {
    let of = module.type_sig(module.declaring_type(callee));
    let pdb = &mut module.image.symbols.as_mut().unwrap().metadata;
    let (document, scope) =
        (pdb.add(rows::Document::default()), pdb.add(rows::LocalScope::default()));
    let name = pdb.add_string(name);
    pdb.add_child(scope, rows::LocalVariable { name, ..Default::default() });

    let mut body = Body::default();
    let (start, local) = (body.here(), body.add_local(of));
    body.items.push(Item::Source(SourceSpan {
        document,
        start_line: line,
        end_line: line,
        start_column: 1,
        end_column: 2,
    }));
    body.emit(Op::Call, callee).emit(Op::Ldsfld, field).emit(Op::Stloc, local).emit(Op::Ret, ());
    let span = Span { start, end: body.here() };
    body.debug.scopes.push(Scope { id: scope, span });
    let awaits = vec![Await { suspend: start, resume: start, resume_method: callee }];
    body.debug.async_steps = Some(AsyncSteps { catch_handler: None, awaits });
    module.set_body(method, &body).unwrap();
}

/// Everything in the module, by name alone.
fn facts(module: &Module) -> Vec<String> {
    let name = |token: Token| module.string(module.member_parts(token).unwrap().1);
    let attributes = |parent: Token| {
        let rows = module.attributes(parent).map(|id| module.get(id));
        format!(
            "{:?}",
            rows.map(|row| (name(row.constructor), module.blob(row.value))).collect::<Vec<_>>()
        )
    };
    let generics = |owner: Token| {
        let described = module.generic_params(owner).map(|(id, row)| {
            let (constraint, bound) =
                module.rows_about::<rows::GenericParamConstraint>(id).next().unwrap();
            let bound = module.type_name(bound.constraint);
            format!(
                "{} {} {} {bound} {}",
                row.number,
                module.string(row.name),
                attributes(id.token()),
                attributes(constraint.token())
            )
        });
        described.collect::<Vec<_>>().join(", ")
    };

    let mut facts = Vec::new();
    for id in module.ids::<rows::TypeDef>() {
        facts.push(format!(
            "type {} {} <{}>",
            module.type_name(id),
            attributes(id.token()),
            generics(id.token())
        ));
        facts.extend(
            module
                .fields(id)
                .map(|it| format!("field {} {:?}", name(it.token()), module.field_data(it))),
        );
        for property in module.properties(id) {
            let getter = module.accessors(property).next().unwrap().1;
            facts.push(format!(
                "property {} {}",
                module.string(module.get(property).name),
                name(getter.token())
            ));
        }
        for method in module.methods(id) {
            facts.push(format!(
                "{} {} <{}>",
                module.method_name(method),
                attributes(method.token()),
                generics(method.token())
            ));
            facts.extend(module.params(method).map(|it| {
                format!("param {} {}", module.string(module.get(it).name), attributes(it.token()))
            }));
            let Ok(body) = module.body(method) else { continue };
            let pdb = &module.symbols().unwrap().metadata;
            let variables = body
                .debug
                .scopes
                .iter()
                .flat_map(|scope| pdb.children::<rows::LocalVariable, _>(scope.id));
            facts.push(format!(
                "body {} {:?} {:?} {} {:?}",
                module.describe(&module.local_types(&body.locals).unwrap()[0]),
                body.instructions().take(2).map(|it| name(it.token())).collect::<Vec<_>>(),
                variables.map(|it| pdb.string(pdb.get(it).name)).collect::<Vec<_>>(),
                name(body.debug.async_steps.as_ref().unwrap().awaits[0].resume_method.token()),
                module.symbols().unwrap().source_at(method, 0).unwrap(),
            ));
        }
    }
    facts
}

/// What the journal should say, found by comparing every cell.
fn differences(before: &Module, after: &Module) -> Vec<(Token, Edit)> {
    let mut differences = Vec::new();
    for &table in Table::ALL {
        for row in 1..=after.row_count(table) {
            let token = Token::new(table, row);
            let differs =
                |column| before.cell(table, row, column) != after.cell(table, row, column);
            match (before.contains(token), after.contains(token)) {
                (false, true) => differences.push((token, Edit::Added)),
                (true, false) => differences.push((token, Edit::Removed)),
                (true, true) if (0..table.columns().len()).any(differs) => {
                    differences.push((token, Edit::Changed));
                }
                _ => {}
            }
        }
    }
    differences
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn edits_are_journalled_and_survive_the_remap(generations in vec(vec((0..EDIT_KINDS, any::<[Index; 3]>()), 0..80), 2)) {
        let mut module = empty_module();
        let mut numbers = 1..;
        module = reopen(&module.write(None)?);
        for edits in generations {
            let as_read = module.clone();
            edits.into_iter().zip(&mut numbers).for_each(|(edit, number)| _ = apply(&mut module, number, edit));
            prop_assert_eq!(module.changed_rows().collect::<Vec<_>>(), differences(&as_read, &module));
            let with_new_data = module.edits(Table::Field).filter(|&(_, edit)| edit == Edit::Added);
            prop_assert!(with_new_data.map(|(it, _)| it).eq(module.changed_field_data().into_iter().map(Token::from)));
            let written = module.write(None)?;
            let reopened = reopen(&written);
            prop_assert_eq!(facts(&reopened), facts(&module));
            for method in module.ids::<rows::MethodDef>() {
                prop_assert_eq!(reopened.method_name(written.remap.id(method)), module.method_name(method));
                prop_assert_eq!(written.remap.stable_token(written.remap.token(method.token())), method.token());
            }
            module = reopened;
        }
    }
}

#[test]
fn a_row_that_is_still_in_use_cannot_be_removed() {
    let mut module = empty_module();
    let method =
        module.add_method(TypeDefId::new(1), "Gone", 0, &MethodSig::new_static(TypeSig::VOID, []));
    module.add_attribute(TypeDefId::new(1), method.token(), &[]);
    module.remove(method);
    assert_eq!(module.write(None).unwrap_err().kind(), ErrorKind::InvalidEdit);
}
