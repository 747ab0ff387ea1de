//! Runs checks.

use weft_model::{MethodId, Module, Resolver, Token, TypeDefId};

use crate::{Options, Verdict, body};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Job {
    SortOrder,
    Row(Token),
    Type(TypeDefId),
    Body(MethodId),
}

impl Job {
    pub fn all(module: &Module) -> Vec<Self> {
        module.ids().map(Self::Body).collect()
    }
}

pub(crate) fn run(resolver: Resolver<'_, '_>, jobs: &[Job], _: Options) -> Verdict {
    let mut verdict = Verdict::default();
    let mut buffers = body::Buffers::default();
    for job in jobs {
        if let Job::Body(method) = *job
            && resolver.own.contains(method.token())
            && resolver.own.has_body(method)
        {
            verdict.methods += 1;
            verdict.findings.extend(body::check(resolver.own, method, &mut buffers));
        }
    }
    verdict
}
