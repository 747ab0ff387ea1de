//! The ways into the assembler.

use rustc_hash::FxHashMap;
use weft_model::il::{Body, Item, Label, Local};
use weft_model::signature::TypeSig;
use weft_model::{
    Diagnostic, DocumentId, MethodId, Module, ModuleId, NoReferences, References, Table, Token,
};

use super::{Assembler, GLOBAL};
use crate::lexer::Kind;
use crate::{Result, Source, outline};

/// Reads a file that the text names, such as a resource's. The error is a clause that says why it cannot.
pub type Files<'a> = &'a dyn Fn(&str) -> std::result::Result<Vec<u8>, String>;

#[derive(Debug)]
pub struct Assembled {
    /// It has symbols: from the `.line` directives or, if there are none, for the IL text itself.
    pub module: Module,
    pub warnings: Vec<Diagnostic>,
}

/// A module with no more than the text's identity and assembly references, by which to find its framework.
pub fn assembly_references(source: &Source) -> Result<Module> {
    let (mut module, mut known) = (Module::new(""), Patcher::default());
    let mut assembler = Assembler::new(source, &mut module, &NoReferences, &mut known);
    assembler.is_patch = false;
    assembler.declare_scopes(&outline::read(source)?)?;
    if assembler.module.core_reference().is_none() {
        assembler.default_core();
    }
    Ok(module)
}

/// Assembles a whole module, which is called `file_name` unless the text has a `.module`.
///
/// `references` are needed only where a signature leaves out `class` or `valuetype`, as ikdasm's do.
pub fn assemble(
    source: &Source,
    file_name: &str,
    references: &dyn References,
    files: Files<'_>,
) -> Result<Assembled> {
    let (mut module, mut known) = (Module::new(file_name), Patcher::default());
    module.image.symbols = Some(Default::default());
    let mut assembler = Assembler {
        is_patch: false,
        files,
        ..Assembler::new(source, &mut module, references, &mut known)
    };
    assembler.run(GLOBAL, ModuleId::new(1).token())?;
    assembler.finish_headers();
    let warnings = assembler.warnings;
    Ok(Assembled { module, warnings })
}

/// Applies IL text to a module that exists. Keep one for each module, as it remembers the types that it has found.
///
/// Types are looked up in the module's own references. `[mscorlib]`, `[System.Runtime]`, `[netstandard]` and no scope
/// at all lead to its framework, and `class` or `valuetype` may be left out. Every member that the text names must
/// exist. An error has the line and column; after one the module is half edited, and must not be written.
#[derive(Debug, Default)]
pub struct Patcher {
    /// By scope and full name.
    pub(super) types: FxHashMap<(String, String), Token>,
    pub(super) is_value_type: FxHashMap<Token, Option<bool>>,
    pub(super) documents: FxHashMap<String, DocumentId>,
}

/// What a [fragment](Patcher::fragment) can name, besides its own labels and locals and the method's parameters and
/// locals. Its own names hide these, and these hide the method's.
#[derive(Debug, Clone, Copy, Default)]
pub struct Names<'a> {
    pub arguments: &'a [(String, u16)],
    pub locals: &'a [(String, Local)],
    pub labels: &'a [(String, Label)],
}

#[derive(Debug)]
pub struct Fragment {
    pub items: Vec<Item>,
    /// Whether the text means the same in every method that has the arguments which it names by number.
    pub is_portable: bool,
}

impl Patcher {
    /// Applies a patch file: `.class` reopens a type to add or replace members, attributes and interfaces, or adds a
    /// type. If the module has symbols, they point at the text. Returns the warnings.
    pub fn apply(
        &mut self,
        module: &mut Module,
        references: &dyn References,
        source: &Source,
        files: Files<'_>,
    ) -> Result<Vec<Diagnostic>> {
        let mut assembler = Assembler { files, ..Assembler::new(source, module, references, self) };
        assembler.run(GLOBAL, ModuleId::new(1).token())?;
        Ok(assembler.warnings)
    }

    /// Like [`Self::apply`], for text that is no file and so gets no source positions. It may replace no type or
    /// member, and a warning is an error. Returns the outermost types and members, in order.
    ///
    /// If `target` is a type, the text stands in its braces; otherwise it stands outside any. Leading `.custom`
    /// directives go on `target`, which may be any row that can have attributes.
    pub fn apply_to(
        &mut self,
        module: &mut Module,
        references: &dyn References,
        target: Token,
        source: &Source,
    ) -> Result<Vec<Token>> {
        let mut assembler = Assembler::new(source, module, references, self);
        (assembler.lines.is_anonymous, assembler.only_adds) = (true, true);
        let declared = assembler.run(target.id().unwrap_or(GLOBAL), target)?;
        assembler.warnings.into_iter().next().map_or(Ok(declared), |first| Err(first.into()))
    }

    /// Assembles instructions for `body`, which is `method`'s, and returns them for the caller to splice into
    /// `body.items`. Their locals, `switch` tables and handlers are already in `body`.
    ///
    /// The text is what a method's braces can hold, less the directives that describe the method itself. Its labels
    /// are its own. If it declares `.locals`, then `ldloc.0` and the like count those; otherwise the method's.
    /// An operand that is written `%` is left as `Operand::None`, for the caller to fill in.
    pub fn fragment(
        &mut self,
        module: &mut Module,
        references: &dyn References,
        (method, body): (MethodId, &mut Body),
        names: Names<'_>,
        source: &Source,
    ) -> Result<Fragment> {
        let extent = |it: &Body| (it.locals.added.len(), it.switches.len(), it.handlers.len());
        let before = extent(body);
        let mut assembler = Assembler::new(source, module, references, self);
        assembler.enter_context(method.token());
        let items = assembler.fragment(method, body, names)?;
        let is_portable =
            !assembler.used_context && names.labels.is_empty() && extent(body) == before;
        Ok(Fragment { items, is_portable })
    }

    /// Reads one type, such as ``List`1<!T>``, as the code of `context` (a type or a method) would name it.
    pub fn parse_type(
        &mut self,
        module: &mut Module,
        references: &dyn References,
        context: Token,
        source: &Source,
    ) -> Result<TypeSig> {
        let mut assembler = Assembler::new(source, module, references, self);
        assembler.enter_context(context);
        let parsed = assembler.type_sig()?;
        match assembler.text.next.kind {
            Kind::End => Ok(parsed),
            _ => Err(assembler.text.expected("the end of the type")),
        }
    }
}

impl Assembler<'_> {
    fn enter_context(&mut self, context: Token) {
        match (context.table(), context.id()) {
            (_, Some(method)) => {
                self.enter(self.module.declaring_type(method));
                self.enter_method(method);
            }
            (Some(Table::TypeDef), _) => self.enter(weft_model::Id::new(context.row())),
            _ => {}
        }
    }
}
