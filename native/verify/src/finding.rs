//! What the verifier reports.

use std::fmt::Write;

use weft_model::{Code, Diagnostic, Location, Module, Severity, Table, Token};

use crate::codes;

/// A broken rule, before it has a place.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Problem {
    pub code: Code,
    /// A clause.
    pub text: String,
    /// What was expected, and what was found.
    pub contrast: Option<(String, String)>,
}

impl Problem {
    #[cold]
    pub fn new(code: Code, text: impl Into<String>) -> Self {
        Self { code, text: text.into(), contrast: None }
    }

    #[cold]
    pub fn contrast(self, expected: impl ToString, found: impl ToString) -> Self {
        Self { contrast: Some((expected.to_string(), found.to_string())), ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    /// The method, field or type that is at fault.
    pub member: Option<String>,
    pub offset: Option<u32>,
    /// The instruction at `offset`, with its operand.
    pub instruction: Option<String>,
    pub expected: Option<String>,
    pub found: Option<String>,
    pub location: Option<Location>,
    /// The enhancer that last set the method's body.
    pub enhancer: Option<&'static str>,
    /// The row that is at fault; null for the module as a whole.
    pub subject: Token,
    pub(crate) text: String,
}

impl Finding {
    pub(crate) fn new(module: &Module, subject: Token, problem: Problem) -> Self {
        let member = match subject.table() {
            Some(Table::TypeDef) => Some(module.type_name(subject)),
            Some(Table::MethodDef | Table::Field) => Some(member_name(module, subject)),
            _ => None,
        };
        let (expected, found) = problem.contrast.unzip();
        Self {
            code: problem.code,
            severity: codes::describe(problem.code).0,
            member,
            offset: None,
            instruction: None,
            expected,
            found,
            location: None,
            enhancer: None,
            text: problem.text,
            subject,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// A runtime resolves a reference only when it is used, and then the finding names the user.
    pub(crate) fn pardon_if_unused(&mut self) {
        if self.member.is_none()
            && [codes::MISSING_TYPE, codes::MISSING_MEMBER].contains(&self.code)
        {
            (self.code, self.severity) = (codes::DANGLING_REFERENCE, Severity::Warning);
        }
    }

    pub fn diagnostic(&self) -> Diagnostic {
        let mut message = self.member.clone().unwrap_or_default();
        // Writing to a string cannot fail.
        let _ = match (self.offset, &self.instruction) {
            (Some(offset), Some(instruction)) => {
                write!(message, " at IL_{offset:04x} ({instruction})")
            }
            (Some(offset), None) => write!(message, " at IL_{offset:04x}"),
            (None, _) => Ok(()),
        };
        if message.is_empty() {
            let mut letters = self.text.chars();
            message.extend(
                letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters),
            );
        } else {
            message += &format!(": {}", self.text);
        }
        if let (Some(expected), Some(found)) = (&self.expected, &self.found) {
            message += &format!(": expected {expected}, found {found}");
        }
        if let Some(enhancer) = self.enhancer {
            message += &format!(". The enhancer '{enhancer}' wrote this");
        }
        message += &format!(". {}", codes::describe(self.code).1);
        self.code.with(self.severity, message).at(self.location.clone())
    }
}

/// `Type::Member`, for a field, a method or a reference to one.
pub(crate) fn member_name(module: &Module, token: Token) -> String {
    match module.member_parts(token) {
        Some((parent, name)) => format!("{}::{}", module.type_name(parent), module.string(name)),
        None => token.to_string(),
    }
}

/// "1 value" or "2 values".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
