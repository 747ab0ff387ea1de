//! The written file is compared with what was verified.

use weft_e2e::{Configuration, Language, require};
use weft_model::flags::{access, field, method};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Module, Table, TypeDefId, rows};
use weft_verify::{Extent, verify_written};

use crate::{open, references};

/// It has a type that nothing uses before all others, so that removing it changes nearly every signature.
fn moved_rows() -> Module {
    let tour = Language::CSharp.tour(Configuration::Release);
    let mut module = open(&tour.and_source("0.cs", "interface Unused { }").build());
    let first = TypeDefId::new(1);
    module.add_field(first, "added", access::ASSEMBLY | field::STATIC, &TypeSig::INT32);
    let signature = MethodSig::new_static(TypeSig::VOID, []);
    let added = module.add_method(first, "Added", access::ASSEMBLY | method::STATIC, &signature);
    module.set_body(added, Body::default().emit(Op::Ret, ())).unwrap();
    module
}

#[test]
fn a_cell_that_does_not_map_back_is_found() {
    require!(Dotnet);
    let (mut edited, references) = (moved_rows(), references());
    for removes_type in [false, true] {
        if removes_type {
            edited.remove(edited.find_type("", "Unused").unwrap());
            edited.finish_removals(&references).unwrap();
        }
        let output = edited.write(None).unwrap();
        assert_eq!(output.remap.moves(Table::TypeDef), removes_type);
        let mut written = Module::read(output.assembly.into()).unwrap();
        written.image.load_symbols(&output.pdb.unwrap().into()).unwrap();
        let check =
            |it: &Module, extent| verify_written(&edited, (it, &output.remap), &references, extent);
        assert_eq!(check(&written, Extent::Changed), []);
        assert_eq!(check(&written, Extent::All), []);

        let mut cells = vec![
            (Table::MethodDef, "name"),
            (Table::MethodDef, "signature"),
            (Table::Field, "flags"),
            (Table::MethodSpec, "method"),
            (Table::MethodImpl, "body"),
            (Table::MethodSemantics, "method"),
            (Table::CustomAttribute, "parent"),
            (Table::LocalScope, "method"),
            (Table::MethodDebugInformation, "sequence_points"),
        ];
        if removes_type {
            cells.extend([(Table::TypeSpec, "signature"), (Table::StandAloneSig, "signature")]);
        }
        for (table, name) in cells {
            let column = table.column_names().iter().position(|&it| it == name).unwrap();
            let rows =
                if table.is_debug() { &written.symbols().unwrap().metadata } else { &*written };
            let mut values = (1..=rows.row_count(table)).map(|row| rows.cell(table, row, column));
            let other = values.find(|&it| it != rows.cell(table, 1, column)).unwrap();
            let mut damaged = written.clone();
            damaged.set_cell(table, 1, column, other);
            let found = check(&damaged, Extent::Changed);
            let said = found.first().map(|it| it.diagnostic().message).unwrap_or_default();
            assert!(said.contains(&format!("'{name}' of row")), "{table:?}.{name}: {said}");
        }

        let mut damaged = written.clone();
        damaged.add_child(TypeDefId::new(2), rows::Field::default());
        assert!(!check(&damaged, Extent::Changed).is_empty());
    }
}
