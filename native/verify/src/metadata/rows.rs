//! Rows that can be checked one at a time, and the order of tables.

use weft_image::metadata::{Column, Key};
use weft_model::signature::convention;
use weft_model::{AssemblyRefId, CustomAttributeId, Home, Id, Module, Table, Token, Unresolved};

use super::Checker;
use crate::finding::{Problem, member_name};
use crate::types::{Fault, Scope, World, has_framework_key};
use crate::{Finding, codes};

impl Checker {
    pub fn check_row(&mut self, world: &mut World<'_>, token: Token, findings: &mut Vec<Finding>) {
        let module = world.own;
        world.scope = Scope::default();
        let outcome = match token.table() {
            Some(Table::AssemblyRef) => check_assembly(world, Id::new(token.row())),
            Some(Table::CustomAttribute) => self.check_attribute(world, Id::new(token.row())),
            Some(Table::TypeRef | Table::TypeSpec) => {
                let ty = world.type_token(Home::Own, token);
                world.known(ty).map(drop)
            }
            _ if module.signature_blob(token).first() == Some(&convention::FIELD) => {
                world.field(token).definition.map(drop)
            }
            _ => world.method(Home::Own, token).and_then(|method| method.fault.map_or(Ok(()), Err)),
        };
        if let Some(problem) = outcome.err().and_then(|fault| world.admit(fault)) {
            let subject = token.id().map_or(token, |id: CustomAttributeId| module.get(id).parent);
            findings.push(Finding::new(module, subject, problem));
        }
    }

    fn check_attribute(
        &mut self,
        world: &mut World<'_>,
        id: CustomAttributeId,
    ) -> Result<(), Fault> {
        let (module, row) = (world.own, world.own.get(id));
        if self.sound_attributes.contains(&(row.constructor, row.value)) {
            return Ok(());
        }
        let name = || member_name(module, row.constructor);
        let text = if !module
            .member_parts(row.constructor)
            .is_some_and(|(_, name)| module.string_is(name, ".ctor"))
        {
            format!("an attribute names {}, which is no constructor", name())
        } else if let Err(Unresolved::Malformed(error)) =
            world.resolver.attribute_arguments(Home::Own, id)
        {
            format!("the arguments of {} cannot be read: {error}", name())
        } else {
            self.sound_attributes.insert((row.constructor, row.value));
            return Ok(());
        };
        Err(world.broken(Problem::new(codes::BAD_ATTRIBUTE, text)))
    }
}

fn check_assembly(world: &mut World<'_>, id: AssemblyRefId) -> Result<(), Fault> {
    let module = world.own;
    if !module.referenced_name(id).name.eq_ignore_ascii_case("System.Private.CoreLib")
        || has_framework_key(module)
    {
        return Ok(());
    }
    let text = "the assembly refers to System.Private.CoreLib, which compilers and other runtimes cannot resolve";
    Err(world.broken(Problem::new(codes::PRIVATE_CORE_LIBRARY, text)))
}

/// Runtimes search these tables by halving, and so miss rows that are out of order.
pub(crate) fn check_sort_order(module: &Module, findings: &mut Vec<Finding>) {
    for &table in Table::ALL.iter().filter(|&&table| module.is_marked_sorted(table)) {
        let Key::Sorted(column) = table.key() else { continue };
        let keys = (1..=module.row_count(table)).map(|row| {
            match (table.columns()[column], module.cell(table, row, column)) {
                (Column::Coded(coded), token) => coded.encode(Token(token)).unwrap_or_default(),
                (_, row) => row,
            }
        });
        if !keys.is_sorted() {
            let text = format!(
                "the {table:?} table is not sorted by its '{}' column",
                table.column_names()[column]
            );
            findings.push(Finding::new(module, Token::NULL, Problem::new(codes::UNSORTED, text)));
        }
    }
}
