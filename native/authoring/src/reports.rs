//! An enhancer's own errors, warnings and messages, and the source lines that they point at.

use weft_model::{Diagnostic, Location, MethodId, Module, Severity, Token, TypeDefId};

use crate::protocol::Kind;
use crate::wire::{Arguments, Handle, Refusal, Reply, Value};
use crate::{Call, codes};

/// A diagnostic of Weft's or of an enhancer's.
#[derive(Debug)]
pub struct Said {
    /// The enhancer's code, which takes the place of the diagnostic's.
    pub own_code: Option<String>,
    pub diagnostic: Diagnostic,
}

impl From<Diagnostic> for Said {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { own_code: None, diagnostic }
    }
}

impl Call<'_> {
    pub(crate) fn report(
        &mut self,
        subject: Handle,
        severity: Severity,
        arguments: Arguments<'_>,
    ) -> Reply {
        let text = |index: usize| arguments.text(index).unwrap_or_default();
        let (code, message) = (text(0), text(1));
        // `NoWarn` could not list any other.
        let is_word = code.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '-' | '.'));
        if code.is_empty() || !is_word || code.to_uppercase().starts_with("WEFT") {
            let cure = "Use letters and digits that do not start with WEFT, such as SHOP001.";
            return Err(Refusal::Argument(format!(
                "'{code}' cannot be a diagnostic's code. {cure}"
            )));
        }
        if message.trim().is_empty() {
            return Err(Refusal::Argument("A diagnostic needs a message.".to_owned()));
        }
        let diagnostic = codes::THREW.with(severity, message).at(self.location(subject)?);
        self.said.push(Said { own_code: Some(code), diagnostic });
        Ok(Value::Null)
    }

    /// Symbols have lines only for code, so a type or a field gets the first line of code in the type.
    pub(crate) fn location(&self, subject: Handle) -> Reply<Option<Location>> {
        let (module, mut token) = (self.module_of(subject.library)?, subject.token());
        match subject.kind {
            Kind::Instruction => {
                let lines = crate::listing::source_lines(module, subject.method()?)?;
                let own = lines.into_iter().rfind(|(first, _)| *first <= subject.index);
                if let Some((_, location)) = own {
                    return Ok(Some(location));
                }
            }
            Kind::TypeParameter => token = module.owner_of(token).unwrap_or_default(),
            _ => {}
        }
        let methods = token.id().into_iter().chain(module.accessors(token).map(|(_, id)| id));
        let owner = token.id().or_else(|| Some(module.declared_member(token)?.0));
        Ok(first_line(module, methods).or_else(|| line_of_type(module, owner?)))
    }
}

fn line_of_type(module: &Module, id: TypeDefId) -> Option<Location> {
    let mut outward = module.nesting(id).filter_map(Token::id);
    outward
        .find_map(|id| first_line(module, module.methods(id)))
        .or_else(|| module.type_location(id))
}

fn first_line(module: &Module, mut methods: impl Iterator<Item = MethodId>) -> Option<Location> {
    methods.find_map(|method| module.method_location(method))
}
