//! Copies whole assemblies into empty modules, with the cloner.

use camino::{Utf8Path, Utf8PathBuf};
use weft_model::{
    CloneOptions, Cloner, Home, Module, NoReferences, References, Table, Token, TypeDefId,
    Unresolved, rows,
};

use crate::corpus::{judge_remade, probe};
use crate::{Case, Change, Verdict, read, write};

/// The module at `path`, with its symbols if they are portable and fit.
pub fn load(path: &Utf8Path) -> Module {
    let mut module = Module::read(read(path).into()).expect("the module is readable");
    let pdb = module.image.code_view().map(|view| path.with_file_name(view.file_name()));
    let pdb = pdb.and_then(|pdb| std::fs::read(pdb).ok());
    if pdb.is_none_or(|pdb| module.image.load_symbols(&pdb.into()).is_err()) {
        module.image.load_embedded_symbols().expect("embedded symbols are readable");
    }
    module
}

/// Writes the module to `path`, and its symbols beside it.
pub fn save(module: &Module, path: &Utf8Path) -> weft_model::Result<()> {
    let pdb_path = path.with_extension("pdb");
    let output = module.write(pdb_path.file_name())?;
    write(path, output.assembly);
    output.pdb.into_iter().for_each(|pdb| write(&pdb_path, pdb));
    Ok(())
}

/// A module with the source's name, headers and assembly row, and nothing in it.
pub fn shell_of(source: &Module) -> Module {
    let name = source.get(weft_model::ModuleId::new(1)).name;
    let mut shell = Module::new(source.string(name));
    shell.image.metadata.runtime_version.clone_from(&source.runtime_version);
    shell.image.headers = source.image.headers.clone();
    let win32 = source.image.win32_resources().expect("the Win32 resources are readable");
    shell.image.set_win32_resources(win32.into_owned());
    if let Some(symbols) = source.symbols() {
        shell.image.symbols.get_or_insert_default().is_embedded = symbols.is_embedded;
    }
    if let Some(id) = source.assembly_id() {
        let mut cloner = Cloner::new(Home::Foreign(source), &NoReferences, CloneOptions::default());
        cloner.declare_with(&mut shell, id, None, |_, _| false).expect("it can have an assembly");
    }
    shell
}

/// Declares the source's types, global members and resources in the target.
pub fn declare_definitions<'r>(
    source: &'r Module,
    target: &mut Module,
    references: &'r dyn References,
) -> Result<Cloner<'r>, Unresolved> {
    let mut cloner = Cloner::new(Home::Foreign(source), references, CloneOptions::default());
    let globals = TypeDefId::new(1);
    cloner.bind(globals, globals);
    cloner.overwrite(target, globals.token())?;
    cloner.declare_parts(target, globals)?;
    let types = source.tokens(Table::TypeDef).skip(1).filter(|&it| source.enclosing(it).is_none());
    for token in types.chain(source.tokens(Table::ManifestResource)) {
        cloner.declare(target, token, None)?;
    }
    Ok(cloner)
}

/// Copies what the source says of itself, and the references and documents that nothing may use, and finishes.
pub fn finish_with_manifest(
    source: &Module,
    target: &mut Module,
    mut cloner: Cloner<'_>,
) -> Result<(), Unresolved> {
    for token in [Table::Module, Table::Assembly].iter().flat_map(|&table| source.tokens(table)) {
        cloner.declare_parts(target, token)?;
    }
    let tables = [Table::AssemblyRef, Table::ModuleRef, Table::File, Table::ExportedType];
    let documents = source.symbols().into_iter().flat_map(|it| it.metadata.ids::<rows::Document>());
    for token in
        tables.iter().flat_map(|&table| source.tokens(table)).chain(documents.map(Token::from))
    {
        cloner.map(target, token)?;
    }
    target.image.headers.entry_point = cloner.map(target, source.image.headers.entry_point)?;
    if let Some(symbols) = source.symbols() {
        let entry_point = cloner.map(target, symbols.entry_point)?;
        target.image.symbols.get_or_insert_default().entry_point = entry_point;
    }
    cloner.finish(target)
}

/// Writes a copy of the assembly at `input` to `output`.
pub fn copy(input: &Utf8Path, output: &Utf8Path) -> Result<(), Unresolved> {
    let source = load(input);
    let mut target = shell_of(&source);
    let cloner = declare_definitions(&source, &mut target, &NoReferences)?;
    finish_with_manifest(&source, &mut target, cloner)?;
    Ok(save(&target, output)?)
}

/// The verdict on a copy of each file: compared, verified, and compiled by the JIT.
pub fn judge_copies(files: &[Utf8PathBuf], each: impl Fn(&Utf8Path, &Verdict) + Sync) -> Verdict {
    let remake = |file: &Utf8Path, output: &Utf8Path| {
        copy(file, output).map_err(|cause| format!("{file}: {cause}"))?;
        Ok(Case { probe: Some(probe(file)), ..Case::new(file, output, Change::Copy) })
    };
    judge_remade(files, remake, each)
}
