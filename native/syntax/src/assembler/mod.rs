//! Turns IL text into rows, of a new module or of one that exists.
//!
//! There is no syntax tree: each rule reads its text and answers with a token or a signature.

mod argument_types;
mod attributes;
mod body;
mod classes;
mod entry;
mod instructions;
mod lines;
mod manifest;
mod member_refs;
mod members;
mod replace;
mod signatures;
mod type_refs;
mod values;

use std::borrow::Cow;

pub(crate) use attributes::is_security_attribute;
pub use entry::{Assembled, Files, Fragment, Names, Patcher, assemble, assembly_references};
pub use replace::{forget_old_body, is_bodiless};
use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{
    AssemblyRefId, Code, Diagnostic, Id, MethodId, Module, References, Row, Table, Token, TypeDefId,
};

use crate::outline::{self, Declaration};
use crate::parser::Parser;
use crate::{GLOBAL, Result, Source, codes};

struct Assembler<'a> {
    text: Parser<'a>,
    module: &'a mut Module,
    references: &'a dyn References,
    known: &'a mut Patcher,
    files: Files<'a>,
    /// A patch names types by its target's references, and may declare again what the target has.
    is_patch: bool,
    /// The patch is a custom enhancer's, which cannot know what names its target uses, and so may replace nothing.
    only_adds: bool,
    /// How many rows each table had before this text.
    original_rows: [u32; Table::SLOTS],
    /// Assembly references, by their alias or their name in lower case.
    scopes: FxHashMap<String, AssemblyRefId>,
    /// What this text declares, by owner, table, name and signature.
    members: FxHashMap<(TypeDefId, Table, Cow<'a, str>, Vec<u8>), Token>,
    /// The rows that join a type to an interface, or a generic parameter to a constraint.
    relations: FxHashMap<(Token, Token), Token>,
    /// The name in `System` of a base type that no `extends` states; empty once a type has its base.
    implicit_bases: FxHashMap<TypeDefId, &'static str>,
    /// The rows whose flags were given as a number, and so get no implied bits.
    exact_flags: FxHashSet<Token>,
    /// The directives that have set a field of the PE headers.
    stated_headers: Vec<&'static str>,
    /// The name of the `.res` file, and where the text has it.
    win32_file: Option<(Cow<'a, str>, usize)>,
    data: values::Data<'a>,
    lines: lines::Lines<'a>,
    signature: signatures::State,
    /// The type whose text is being read.
    class: TypeDefId,
    class_generics: Vec<Cow<'a, str>>,
    method_generics: Vec<Cow<'a, str>>,
    /// Whether the text has named something that only its own type or method gives a meaning.
    used_context: bool,
    warnings: Vec<Diagnostic>,
}

/// One `.class` with what its braces hold; a type may have several. Outside any, the type is [`GLOBAL`].
struct Block<'d, 'a> {
    class: TypeDefId,
    header: Option<&'d Declaration<'a>>,
    declarations: &'d [Declaration<'a>],
}

impl<'a> Assembler<'a> {
    fn new(
        source: &'a Source,
        module: &'a mut Module,
        references: &'a dyn References,
        known: &'a mut Patcher,
    ) -> Self {
        let rows =
            |number| Table::from_number(number as u8).map_or(0, |table| module.row_count(table));
        Self {
            text: Parser::new(source, 0),
            original_rows: std::array::from_fn(rows),
            module,
            references,
            known,
            files: &|_| Err("only a file can name other files".to_owned()),
            is_patch: true,
            only_adds: false,
            scopes: FxHashMap::default(),
            members: FxHashMap::default(),
            relations: FxHashMap::default(),
            implicit_bases: FxHashMap::default(),
            exact_flags: FxHashSet::default(),
            stated_headers: Vec::new(),
            win32_file: None,
            data: values::Data::default(),
            lines: lines::Lines::default(),
            signature: signatures::State::default(),
            class: GLOBAL,
            class_generics: Vec::new(),
            method_generics: Vec::new(),
            used_context: false,
            warnings: Vec::new(),
        }
    }

    /// Assembles the text as if it stood in the braces of `class`, with leading attributes going to `target`.
    /// Returns the rows of its outermost types and members.
    fn run(&mut self, class: TypeDefId, target: Token) -> Result<Vec<Token>> {
        let outline = outline::read(self.text.source)?;
        self.find_line_directives()?;

        self.declare_scopes(&outline)?;
        let blocks = self.declare_classes(class, &outline)?;
        for block in &blocks {
            self.class_header(block)?;
            self.declare_data(block.declarations)?;
        }
        blocks.iter().try_for_each(|block| self.default_base(block))?;
        for block in &blocks {
            self.declare_members(block)?;
        }
        self.declare_exports(&outline)?;
        for (index, block) in blocks.iter().enumerate() {
            self.enter(block.class);
            self.complete(
                block.declarations,
                if index == 0 { target } else { block.class.token() },
            )?;
        }
        self.finish_data()?;
        let declared = outline.iter().map(|declaration| declaration.token.get());
        Ok(declared.filter(|token| !token.is_null()).collect())
    }

    /// The last pass, over all that can name a member. `owner` is the row whose braces these are.
    fn complete(&mut self, declarations: &[Declaration<'a>], owner: Token) -> Result<()> {
        let in_class = owner.table() == Some(Table::TypeDef);
        let mut target = owner;
        for declaration in declarations {
            let token = declaration.token.get();
            self.seek(declaration.rest.get());
            match declaration.directive {
                ".custom" => self.attribute(target)?,
                ".permissionset" => self.permission_set(owner)?,
                ".permission" => self.permission(owner)?,
                ".param" if in_class => target = self.generic_param_target(owner)?,
                ".interfaceimpl" if in_class => target = self.interface_target()?,
                ".override" if in_class => self.override_with()?,
                ".pack" | ".size" if in_class => self.layout(declaration.directive)?,
                ".line" | "#line" => drop(self.line()?),
                ".language" => drop(self.text.language()?),
                ".method" if !token.is_null() => {
                    self.method_body(Id::new(token.row()), declaration.at)?;
                    target = owner;
                    continue;
                }
                ".field" | ".module" | ".file" if !token.is_null() => {
                    target = token;
                    continue;
                }
                _ if !token.is_null() => {
                    if !declaration.is_class() {
                        self.complete(&declaration.children, token)?;
                    }
                    target = owner;
                    continue;
                }
                _ if declaration.rest.get() == DONE => continue,
                directive if self.accessor(directive, owner)? => {}
                _ => return Err(self.misplaced(declaration)),
            }
            self.text.expect_end()?;
        }
        Ok(())
    }

    fn misplaced(&mut self, declaration: &Declaration<'_>) -> Box<Diagnostic> {
        self.seek(declaration.at);
        self.text.expected("a declaration that can stand here")
    }

    fn seek(&mut self, at: usize) {
        self.text = Parser::new(self.text.source, at.min(self.text.source.text().len()));
    }

    fn enter(&mut self, class: TypeDefId) {
        self.class = class;
        self.class_generics = self.generic_names(class.token());
        self.method_generics.clear();
    }

    fn enter_method(&mut self, method: MethodId) {
        self.method_generics = self.generic_names(method.token());
    }

    fn generic_names(&self, owner: Token) -> Vec<Cow<'a, str>> {
        let names = self.module.generic_params(owner).map(|(_, row)| self.module.string(row.name));
        names.map(|name| Cow::Owned(name.to_owned())).collect()
    }

    /// Whether the row was there before this text.
    fn is_original(&self, token: impl Into<Token>) -> bool {
        let token = token.into();
        token.table().is_some_and(|table| token.row() <= self.original_rows[table as usize])
    }

    /// Adds a row about `subject`, in place of any that there is.
    fn describe<R: Row>(&mut self, subject: impl Into<Token>, row: R) {
        let existing = self.module.rows_about::<R>(subject).next();
        match existing {
            Some((id, _)) => self.module.update(id, |old| *old = row),
            None => drop(self.module.add(row)),
        }
    }

    /// Sets bits that follow from something else that the row has, such as a default value.
    fn imply(&mut self, token: Token, bits: impl Into<u32>) {
        let Some(table) = token.table().filter(|_| !self.exact_flags.contains(&token)) else {
            return;
        };
        if let Some(column) = table.column_names().iter().position(|&name| name == "flags") {
            let flags = self.module.cell(table, token.row(), column);
            self.module.set_cell(table, token.row(), column, flags | bits.into());
        }
    }

    #[cold]
    fn error(&self, code: Code, at: usize, message: impl AsRef<str>) -> Box<Diagnostic> {
        self.text.error(code, at, message.as_ref())
    }

    /// What the model refused while it took in the text at `at`.
    #[cold]
    fn refused(&self, at: usize, cause: impl std::fmt::Display) -> Box<Diagnostic> {
        self.error(codes::MISMATCH, at, format!("This cannot be assembled: {cause}."))
    }

    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.text.expect(open)?;
        let mut items = Vec::new();
        let mut continues = !self.text.eat(close);
        while continues {
            items.push(item(self)?);
            continues = self.text.continues(close)?;
        }
        Ok(items)
    }

    /// Notes that a pass has read a declaration to its end.
    fn done(&self, declaration: &Declaration<'_>) -> Result<()> {
        declaration.rest.set(DONE);
        self.text.expect_end()
    }
}

/// As the `rest` of a declaration: nothing is left to read.
const DONE: usize = usize::MAX;
