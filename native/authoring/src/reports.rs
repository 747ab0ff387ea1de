//! An enhancer's own errors and warnings, and the source lines that they point at.

use weft_model::{Diagnostic, Location, MethodId, Severity, Token, TypeDefId};

use crate::wire::{Handle, Kind, Refusal, Reply, Value};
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
    pub(crate) fn report(&mut self, subject: Handle, is_error: bool, arguments: &[Value]) -> Reply {
        let text = |index: usize| arguments.get(index).and_then(Value::as_text).unwrap_or_default();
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
        let severity = if is_error { Severity::Error } else { Severity::Warning };
        let diagnostic = codes::THREW.with(severity, message).at(self.location(subject)?);
        self.said.push(Said { own_code: Some(code), diagnostic });
        Ok(Value::Null)
    }

    /// Symbols have lines only for code, so a type or a field gets the first line of code in the type.
    fn location(&self, subject: Handle) -> Reply<Option<Location>> {
        let (module, token) = (&*self.module, Token(subject.id));
        let (token, own) = match subject.kind {
            Kind::Assembly => return Ok(None),
            Kind::Instruction => {
                let body = self.run.bodies.get(subject)?;
                let span = body.source_of(subject.index);
                (body.method.token(), span.and_then(|span| module.location_of_span(span)))
            }
            _ => (token, None),
        };
        let methods = token.id().into_iter().chain(module.accessors(token).map(|(_, id)| id));
        let owner = token.id().or_else(|| Some(module.declared_member(token)?.0));
        Ok(own.or_else(|| self.first_line(methods)).or_else(|| self.line_of_type(owner?)))
    }

    fn line_of_type(&self, id: TypeDefId) -> Option<Location> {
        let mut outward = self.module.nesting(id).filter_map(Token::id);
        outward.find_map(|id| self.first_line(self.module.methods(id)))
    }

    fn first_line(&self, methods: impl Iterator<Item = MethodId>) -> Option<Location> {
        methods.filter_map(|method| self.module.method_location(method)).next()
    }
}
