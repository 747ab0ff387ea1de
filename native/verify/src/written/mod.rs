//! Checks that the written file says what the verified module does: each token in it must map back to the one that
//! it was written for, and the row that it names must be that row.

mod bodies;
mod rows;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use weft_image::Remap;
use weft_model::{MethodId, Module, References, Table, Token, renumbers_code};

use self::bodies::Buffers;
use crate::finding::Problem;
use crate::{Extent, Finding, Options, codes, verify_methods};

/// How many bodies a thread compares at least.
const COMPARED_TOGETHER: usize = 2048;

#[derive(Clone, Copy)]
struct Comparison<'a> {
    edited: &'a Module,
    written: &'a Module,
    remap: &'a Remap,
    extent: Extent,
}

/// Where `written` is not what `edited` is. Each finding's subject is a row of `edited`.
pub fn verify_written(
    edited: &Module,
    (written, remap): (&Module, &Remap),
    references: &dyn References,
    extent: Extent,
) -> Vec<Finding> {
    let comparison = Comparison { edited, written, remap, extent };
    // While no row moves, all else is copied.
    let covers_all = extent == Extent::All || renumbers_code(remap);
    let mut methods: Vec<MethodId> = match covers_all {
        true => edited.ids().collect(),
        false => edited.changed_methods().map(|(method, _)| method).collect(),
    };
    methods.retain(|&method| !remap.id(method).is_null());

    let tables = if covers_all { Table::ALL } else { &[] };
    let (mut findings, of_bodies): (Vec<_>, Vec<_>) = rayon::join(
        || tables.par_iter().filter_map(|&table| comparison.compare_table(table)).collect(),
        || {
            let methods = methods.par_iter().with_min_len(COMPARED_TOGETHER);
            let compare =
                |buffers: &mut _, &method: &MethodId| comparison.compare_body(method, buffers);
            methods.map_init(Buffers::default, compare).flatten_iter().collect()
        },
    );
    findings.extend(of_bodies);
    let entry_point = edited.image.headers.entry_point;
    if !comparison.maps_back(written.image.headers.entry_point, entry_point) {
        let problem = Problem::new(codes::BAD_DECLARATION, "the entry point was written wrongly");
        findings.push(Finding::new(edited, entry_point, problem));
    }
    if extent == Extent::All && findings.is_empty() {
        findings = comparison.new_errors(&methods, references);
    }
    findings
}

impl Comparison<'_> {
    /// A token that names nothing is written as it is, or as null if it has no row.
    #[inline]
    fn maps_back(&self, written: Token, edited: Token) -> bool {
        self.remap.stable_token(written) == edited
            || written == edited && !self.edited.contains(edited)
            || written.is_null() && edited.is_null()
    }

    /// Checks the written bodies anew, in case they have errors that they did not have in that place before.
    fn new_errors(&self, methods: &[MethodId], references: &dyn References) -> Vec<Finding> {
        let errors = |module, methods: &[MethodId]| {
            let verdict = verify_methods(module, methods, references, Options::default());
            verdict.findings.into_iter().filter(Finding::is_error)
        };
        let as_written: Vec<_> = methods.iter().map(|&method| self.remap.id(method)).collect();
        let mut found: Vec<_> = errors(self.written, &as_written).collect();
        found.iter_mut().for_each(|it| it.subject = self.remap.stable_token(it.subject));
        let mut faulty: Vec<MethodId> = found.iter().filter_map(|it| it.subject.id()).collect();
        faulty.dedup();
        let known: FxHashSet<_> =
            errors(self.edited, &faulty).map(|it| (it.subject, it.offset)).collect();
        found.retain(|it| !known.contains(&(it.subject, it.offset)));
        found
    }
}
