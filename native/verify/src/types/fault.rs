//! Why a type or a member is not known, or may not be used.

use rustc_hash::FxHashMap;
use weft_model::{Code, Home, Unresolved};

use super::World;
use crate::codes;
use crate::finding::Problem;

/// An interned [`Cause`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Fault(u32);

impl Fault {
    pub const SILENT: Self = Self(0);
    pub const TOO_COMPLEX: Self = Self(1);
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    /// Nothing is wrong, and nothing more can be known before run time.
    Silent,
    /// A check could not be made. The text is a clause that says why.
    Gap(Code, String),
    Broken(Problem),
}

pub(super) struct Faults {
    causes: Vec<Cause>,
    ids: FxHashMap<Cause, Fault>,
}

impl Default for Faults {
    fn default() -> Self {
        let too_complex = Cause::Gap(
            codes::TOO_COMPLEX,
            "a type is too large, or has too many base types and interfaces".to_owned(),
        );
        Self { causes: vec![Cause::Silent, too_complex], ids: FxHashMap::default() }
    }
}

impl<'a> World<'a> {
    pub fn cause(&self, fault: Fault) -> &Cause {
        &self.faults.causes[fault.0 as usize]
    }

    #[cold]
    fn fault(&mut self, cause: Cause) -> Fault {
        let Faults { causes, ids } = &mut self.faults;
        *ids.entry(cause).or_insert_with_key(|cause| {
            causes.push(cause.clone());
            Fault(causes.len() as u32 - 1)
        })
    }

    pub(super) fn gap(&mut self, text: String) -> Fault {
        self.fault(Cause::Gap(codes::MISSING_REFERENCE, text))
    }

    pub fn broken(&mut self, problem: Problem) -> Fault {
        self.fault(Cause::Broken(problem))
    }

    /// What is wrong in a reference is no error of this module.
    pub(super) fn broken_in(&mut self, home: Home<'a>, problem: Problem) -> Fault {
        match home {
            Home::Own => self.broken(problem),
            Home::Foreign(module) => {
                let name = module.assembly_name().unwrap_or_default().name;
                self.gap(format!("the reference '{name}' does not fit the other references"))
            }
        }
    }

    pub(super) fn malformed(&mut self, home: Home<'a>, text: impl ToString) -> Fault {
        self.broken_in(home, Problem::new(codes::BAD_SIGNATURE, text.to_string()))
    }

    pub(super) fn unresolved(&mut self, home: Home<'a>, error: &Unresolved) -> Fault {
        match error {
            Unresolved::Assembly(_) => self.gap(error.to_string()),
            Unresolved::Malformed(_) => self.malformed(home, error),
            Unresolved::Type { .. } => {
                self.broken_in(home, Problem::new(codes::MISSING_TYPE, error.to_string()))
            }
            Unresolved::Member { .. } => {
                self.broken_in(home, Problem::new(codes::MISSING_MEMBER, error.to_string()))
            }
        }
    }

    /// Notes a gap, or returns the problem to report.
    #[cold]
    pub fn admit(&mut self, fault: Fault) -> Option<Problem> {
        match self.cause(fault) {
            Cause::Broken(problem) => return Some(problem.clone()),
            Cause::Gap(..) if !self.gaps.contains(&fault) => self.gaps.push(fault),
            _ => {}
        }
        None
    }

    /// Gives the benefit of the doubt. A broken type is reported where it is declared or named.
    #[inline]
    pub fn holds(&mut self, answer: Result<bool, Fault>) -> bool {
        answer.unwrap_or_else(|fault| {
            self.admit(fault);
            true
        })
    }
}
