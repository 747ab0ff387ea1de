//! What the verifier finds, in the engine's terms.

use camino::Utf8Path;
use weft_model::{Diagnostic, MethodId, Module, References, Token};

use crate::codes;
use crate::diagnostics::Entry;

pub(super) struct Finding {
    pub diagnostic: Diagnostic,
    /// The method or other row that it is about.
    pub subject: Token,
}

pub(super) struct Checked {
    pub findings: Vec<Finding>,
    pub methods: usize,
}

impl Finding {
    pub fn into_entry(self, assembly: &Utf8Path) -> Entry {
        Entry::about(assembly, self.diagnostic)
    }
}

/// Checks the given methods, or else the whole module.
pub(super) fn check(
    module: &Module,
    _: &dyn References,
    only: Option<&[MethodId]>,
    _: bool,
) -> Checked {
    let mut methods = only.map_or_else(|| module.ids().collect(), <[_]>::to_vec);
    methods.retain(|&method| module.has_body(method));
    let finding = |&method: &MethodId| {
        let cause = module.body(method).err()?;
        let diagnostic = codes::DAMAGED
            .error(format!("{} cannot be decoded: {cause}.", module.method_name(method)));
        Some(Finding { diagnostic, subject: method.token() })
    };
    Checked { findings: methods.iter().filter_map(finding).collect(), methods: methods.len() }
}
