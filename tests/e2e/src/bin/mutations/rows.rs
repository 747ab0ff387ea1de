//! Changes, adds or removes one declaration.

use weft_image::metadata::Column;
use weft_model::flags::{access, generic_param, type_def};
use weft_model::signature::TypeSig;
use weft_model::{Id, Module, Row, Table, Token, TypeDefId, rows};

use crate::mutate::Random;

/// Those that are edited most often stand twice.
const TABLES: [Table; 16] = [
    Table::TypeDef,
    Table::TypeDef,
    Table::Field,
    Table::Field,
    Table::MethodDef,
    Table::MethodDef,
    Table::Param,
    Table::InterfaceImpl,
    Table::GenericParam,
    Table::GenericParamConstraint,
    Table::NestedClass,
    Table::MethodImpl,
    Table::CustomAttribute,
    Table::FieldLayout,
    Table::TypeRef,
    Table::MemberRef,
];

/// Returns what it did, if anything.
pub fn mutate(module: &mut Module, random: &mut Random) -> Option<String> {
    match random.below(8) {
        0 => {
            let token = any_token(module, random)?;
            let name = name_of(module, token);
            module.remove(token);
            Some(format!("{name} is removed"))
        }
        1 | 2 => add(module, random),
        3 => retype(module, random),
        _ => change_cell(module, random),
    }
}

fn any<R: Row>(module: &Module, random: &mut Random) -> Option<Id<R>> {
    random.pick(&module.ids::<R>().collect::<Vec<_>>())
}

fn any_row<R: Row>(module: &Module, random: &mut Random) -> Option<R> {
    any::<R>(module, random).map(|id| module.get(id))
}

fn any_in(module: &Module, tables: &[Table], random: &mut Random) -> Option<Token> {
    let table = random.pick(tables)?;
    random.pick(&module.tokens(table).collect::<Vec<_>>())
}

fn any_token(module: &Module, random: &mut Random) -> Option<Token> {
    any_in(module, &TABLES, random)
}

fn name_of(module: &Module, token: Token) -> String {
    format!("{token} of {}", module.row_name(token))
}

fn change_cell(module: &mut Module, random: &mut Random) -> Option<String> {
    let token = any_token(module, random)?;
    let (table, name) = (token.table()?, name_of(module, token));
    let column = random.below(table.columns().len());
    let old = module.cell(table, token.row(), column);
    let new = match table.columns()[column] {
        Column::List(_) | Column::Rva => return None,
        // The low bits hold the access, and most that matters.
        Column::U16 | Column::U32 => old ^ 1 << random.below(14).min(random.below(16)),
        _ => module.cell(table, any_in(module, &[table], random)?.row(), column),
    };
    module.set_cell(table, token.row(), column, new);
    let column = table.column_names()[column];
    (old != new).then(|| format!("{name} has the {column} {new:#x} for {old:#x}"))
}

/// Gives a field, a parameter or a result the type of some field.
fn retype(module: &mut Module, random: &mut Random) -> Option<String> {
    let new = module.field_type(any_in(module, &[Table::Field], random)?).ok()?;
    let (token, described) =
        (any_in(module, &[Table::Field, Table::MethodDef], random)?, module.describe(&new));
    if let Some(field) = token.id::<rows::Field>() {
        let signature = module.add_blob(&new.encode_as_field());
        module.update(field, |row| row.signature = signature);
    } else {
        let mut signature = module.method_sig(token).ok()?;
        let at = random.below(signature.params.len() + 1);
        *signature.params.get_mut(at).unwrap_or(&mut signature.result) = new;
        let signature = module.add_blob(&signature.encode());
        module.update(token.id::<rows::MethodDef>()?, |row| row.signature = signature);
    }
    Some(format!("{} is retyped with {described}", name_of(module, token)))
}

/// Most of what it adds is a copy of a row that belongs to something else.
fn add(module: &mut Module, random: &mut Random) -> Option<String> {
    let class: TypeDefId = any(module, random)?;
    let definition = any_in(module, &[Table::TypeDef, Table::MethodDef], random)?;
    let added: Token = match random.below(10) {
        0 | 1 => {
            let row: rows::MethodDef = any_row(module, random)?;
            module.add_child(class, row).token()
        }
        2 => {
            let row: rows::Field = any_row(module, random)?;
            module.add_child(class, row).token()
        }
        3 => module.add_field(class, "added", access::PRIVATE, &TypeSig::TypeParam(0)).token(),
        4 => {
            let row: rows::InterfaceImpl = any_row(module, random)?;
            module.add(rows::InterfaceImpl { class, ..row }).token()
        }
        5 => {
            let row: rows::MethodImpl = any_row(module, random)?;
            module.add(rows::MethodImpl { class, ..row }).token()
        }
        6 => {
            let row: rows::CustomAttribute = any_row(module, random)?;
            module.add(rows::CustomAttribute { parent: definition, ..row }).token()
        }
        7 => module.add_generic_param(definition, "Added", generic_param::VALUE_TYPE).token(),
        8 => {
            let owner = any(module, random)?;
            module.add(rows::GenericParamConstraint { owner, constraint: class.token() }).token()
        }
        _ => {
            let twin: rows::TypeDef = any_row(module, random)?;
            let [namespace, name] =
                [twin.namespace, twin.name].map(|it| module.string(it).to_owned());
            module.add_type(&namespace, &name, type_def::PUBLIC, class.token()).token()
        }
    };
    Some(format!("{} is added", name_of(module, added)))
}
