//! The assemblies that an enhancer has looked into, by the number in their handles.

use weft_model::{AssemblyName, Definition, Home, Module, ModuleId, Token};

use crate::Call;
use crate::protocol::Kind;
use crate::wire::{Refusal, Reply, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Library(pub u16);

/// A row of any of them. Unlike a [`Definition`] it borrows nothing, and so lasts from one request to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Row {
    pub library: Library,
    pub token: Token,
}

impl Library {
    pub const OWN: Self = Self(0);

    pub fn row(self, token: impl Into<Token>) -> Row {
        Row { library: self, token: token.into() }
    }

    pub fn one(self, token: Option<impl Into<Token>>) -> Value {
        token.map(|it| Value::definition(self.row(it))).into()
    }

    pub fn all(self, tokens: impl IntoIterator<Item = impl Into<Token>>) -> Value {
        Value::List(tokens.into_iter().map(|it| Value::definition(self.row(it))).collect())
    }

    /// A netmodule's own row stands in for the assembly that it lacks.
    pub fn assembly(self, module: &Module) -> Value {
        let token = module.assembly_id().map_or(ModuleId::new(1).token(), Token::from);
        Value::handle(Kind::Assembly, self.row(token))
    }
}

#[derive(Clone, PartialEq, Eq)]
enum Origin {
    Assembly(String),
    Module(String),
    /// The index among the opened files.
    Opened(usize),
}

/// All but the edited module, from number one on.
#[derive(Default)]
pub(crate) struct Libraries(Vec<Origin>);

impl Libraries {
    pub fn add_opened(&mut self, index: usize) -> Library {
        self.number(Origin::Opened(index))
    }

    fn number(&mut self, origin: Origin) -> Library {
        let index = self.0.iter().position(|it| *it == origin).unwrap_or_else(|| {
            self.0.push(origin);
            self.0.len() - 1
        });
        Library(index as u16 + 1)
    }
}

impl<'a> Call<'a> {
    #[inline]
    pub(crate) fn home(&self, library: Library) -> Reply<Home<'a>> {
        let Some(index) = usize::from(library.0).checked_sub(1) else { return Ok(Home::Own) };
        let module = match self.run.libraries.borrow().0.get(index) {
            Some(Origin::Assembly(name)) => self.references.assembly(&AssemblyName::simple(name)),
            Some(Origin::Module(name)) => self.references.module(name),
            Some(Origin::Opened(index)) => self.opened.get(*index),
            None => None,
        };
        module.map(Home::Foreign).ok_or_else(Refusal::protocol)
    }

    #[inline]
    pub(crate) fn module_of(&self, library: Library) -> Reply<&Module> {
        Ok(self.resolver().module(self.home(library)?))
    }

    pub(crate) fn library_at(&self, home: Home<'_>) -> Library {
        let Home::Foreign(module) = home else { return Library::OWN };
        let opened = self.opened.iter().position(|it| std::ptr::eq(it, module));
        self.run.libraries.borrow_mut().number(match (opened, module.assembly_name()) {
            (Some(index), _) => Origin::Opened(index),
            (None, Some(assembly)) => Origin::Assembly(assembly.name.to_owned()),
            (None, None) => Origin::Module(file_name(module).to_owned()),
        })
    }

    pub(crate) fn row_at<R: weft_model::Row>(&self, definition: Definition<'_, R>) -> Row {
        self.library_at(definition.home).row(definition.id)
    }

    /// Whether it is a file to copy from, which the edited module must not come to refer to.
    pub(crate) fn is_opened(&self, library: Library) -> bool {
        let index = usize::from(library.0).wrapping_sub(1);
        matches!(self.run.libraries.borrow().0.get(index), Some(Origin::Opened(_)))
    }

    pub(crate) fn check_can_refer_to(&self, row: Row) -> Reply<()> {
        if !self.is_opened(row.library) {
            return Ok(());
        }
        let name = self.module_of(row.library)?.row_name(row.token);
        Refusal::argument(format!(
            "{name} is in {}, which was only read and will not be there at run time. Call AddCopy, and use the copy.",
            self.library_name(row.library)?
        ))
    }

    pub(crate) fn library_name(&self, library: Library) -> Reply<&str> {
        let module = self.module_of(library)?;
        Ok(module.assembly_name().map_or_else(|| file_name(module), |it| it.name))
    }
}

fn file_name(module: &Module) -> &str {
    module.string(module.get(ModuleId::new(1)).name)
}
