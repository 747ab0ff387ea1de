//! Which libraries are merged, and why each other one stays a file of its own.

mod code;
mod obstacles;
mod outsiders;
mod texts;

use rustc_hash::FxHashSet;
use weft_model::{Diagnostic, Location, Unresolved};

pub(crate) use self::code::AttributeRead;
use self::code::{Sighting, Survey};
use crate::names::Names;
use crate::pool::{MAIN, Pool};
use crate::{Options, Role, codes};

pub(crate) struct Choice {
    /// The main assembly, and then the libraries, each after those that it uses.
    pub merged: Vec<usize>,
    /// Without those that the user has excluded.
    pub left_out: Vec<usize>,
    pub names: Names,
    /// Those that ask a merged library.
    pub attribute_reads: Vec<AttributeRead>,
    /// A clause about some code that may search the types of a merged library.
    pub search: Option<String>,
}

/// Why a member is not merged.
struct Cause {
    kind: Kind,
    /// Follows "because".
    clause: String,
    location: Option<Location>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Nobody has asked for it.
    Unwanted,
    Obstacle,
    /// Text names it, and the user may know that nothing comes of that.
    Named,
    /// It has to stay with another that does.
    Consequence,
}

struct Chooser<'p> {
    pool: &'p Pool<'p>,
    options: &'p Options,
    /// By member. The main assembly has one only if it cannot be renamed or rewritten.
    causes: Vec<Option<Cause>>,
}

pub(crate) fn choose(
    pool: &Pool<'_>,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Choice, Unresolved> {
    let mut chooser = Chooser { pool, options, causes: pool.all().map(|_| None).collect() };
    for member in pool.all().skip(1) {
        let name = pool.name(member);
        options.anyway.matches_text(name);
        if pool.role(member) == Role::Beside || options.exclude.matches_text(name) {
            chooser.leave(member, Kind::Unwanted, String::new(), None);
        }
    }
    chooser.find_obstacles()?;
    let surveys: Vec<Survey> = pool.all().map(|it| Survey::of(pool, it)).collect();
    chooser.find_names(&surveys)?;
    let names = loop {
        chooser.follow_outsiders();
        let merged = chooser.remaining();
        let names = Names::new(pool, &merged);
        chooser.find_clashes(&merged, &names, &surveys)?;
        if chooser.remaining() == merged {
            break names;
        }
    };

    let merged = chooser.in_order_of_use();
    chooser.report(diagnostics);
    chooser.warn_of_changes(&surveys, diagnostics);
    let is_left_out = |&it: &usize| {
        it != MAIN && chooser.causes[it].as_ref().is_some_and(|it| it.kind != Kind::Unwanted)
    };
    let reads = surveys.iter().flat_map(|it| it.attribute_reads.iter().copied());
    let attribute_reads = reads.filter(|it| merged[1..].contains(&it.subject)).collect();
    let mut sightings = surveys
        .iter()
        .enumerate()
        .flat_map(|(member, survey)| survey.sightings.iter().map(move |it| (member, it)));
    let search = sightings.find_map(|(member, (site, subject, sighting))| match sighting {
        Sighting::Lists(how) if merged[1..].contains(subject) => Some(format!(
            "{} takes the assembly {} for {how}",
            pool.member(member).method_name(site.method),
            pool.name(*subject)
        )),
        _ => None,
    });
    Ok(Choice {
        search,
        merged,
        attribute_reads,
        left_out: pool.all().filter(is_left_out).collect(),
        names,
    })
}

impl Chooser<'_> {
    fn is_merged(&self, member: usize) -> bool {
        member == MAIN || self.causes[member].is_none()
    }

    fn remaining(&self) -> Vec<usize> {
        self.pool.all().filter(|&it| self.is_merged(it)).collect()
    }

    /// Whether code that finds the member by its name would find it no more.
    fn loses_name(&self, member: usize) -> bool {
        let new_name = self.options.file_name.as_deref().map(crate::combine::assembly_name_of);
        member != MAIN || new_name.is_some_and(|it| !self.pool.member(MAIN).is_assembly(it))
    }

    /// The first cause counts.
    fn leave(&mut self, member: usize, kind: Kind, clause: String, location: Option<Location>) {
        let is_overruled = kind == Kind::Named
            && (!self.loses_name(member)
                || self.options.anyway.matches_text(self.pool.name(member)));
        if !is_overruled {
            self.causes[member].get_or_insert(Cause { kind, clause, location });
        }
    }

    fn in_order_of_use(&self) -> Vec<usize> {
        let (mut order, mut seen) = (vec![MAIN], FxHashSet::default());
        // A member comes up twice: to add those that it uses, and then to be listed.
        let mut pending: Vec<_> =
            self.remaining().into_iter().rev().map(|it| (it, false)).collect();
        while let Some((member, is_ready)) = pending.pop() {
            if is_ready {
                order.extend((member != MAIN).then_some(member));
            } else if seen.insert(member) {
                let used = self.pool.used_by(member).filter(|&it| self.is_merged(it));
                let used: Vec<_> = used.map(|it| (it, false)).collect();
                pending.push((member, true));
                pending.extend(used.into_iter().rev());
            }
        }
        order
    }

    fn report(&self, diagnostics: &mut Vec<Diagnostic>) {
        let Self { pool, options, .. } = *self;
        for (member, cause) in self.causes.iter().enumerate() {
            let Some(Cause { kind, clause, location }) = cause else { continue };
            let name = pool.name(member);
            let diagnostic = match (*kind, pool.role(member)) {
                (Kind::Unwanted, _) => continue,
                (Kind::Obstacle, _) if member == MAIN => codes::REFUSED
                    .error(format!("Nothing can be merged into {name}, because {clause}.")),
                _ if member == MAIN => codes::REFUSED.error(format!(
                    "The result cannot have another name than {name}, because {clause}. Give the output the file name of \
                     the input, in another folder."
                )),
                (Kind::Named, Role::Required) => codes::REFUSED.error(format!(
                    "{name} cannot be merged, because {clause}. Leave it out or, if that does no harm, add --anyway {name}."
                )),
                (_, Role::Required) => codes::REFUSED
                    .error(format!("{name} cannot be merged, because {clause}. Leave it out.")),
                (Kind::Consequence, _) => {
                    codes::STAYS.info(format!("{name} stays a file of its own, because {clause}."))
                }
                _ => codes::LEFT_OUT.warning(format!(
                    "{name} stays a file of its own, because {clause}. Confirm that with \
                     <WeftMergeExclude Include=\"{name}\" />{}.",
                    if *kind == Kind::Named { ", or name it in WeftMergeAnyway if that does no harm" } else { "" }
                )),
            };
            diagnostics.push(diagnostic.at(location.clone().or_else(|| pool.file(member))));
        }
        for pattern in options.exclude.unmatched().chain(options.anyway.unmatched()) {
            diagnostics.push(codes::UNUSED_PATTERN.warning(format!(
                "'{pattern}' matches no assembly that could be merged. Give an assembly's name, without its extension."
            )));
        }
    }

    /// What will run, but may not do what it did.
    fn warn_of_changes(&self, surveys: &[Survey], diagnostics: &mut Vec<Diagnostic>) {
        let (pool, merged) = (self.pool, self.remaining());
        if merged.len() == 1 {
            return;
        }
        let mut said = FxHashSet::default();
        for (member, survey) in surveys.iter().enumerate() {
            for (site, subject, sighting) in &survey.sightings {
                let name = pool.name(*subject);
                if !self.is_merged(*subject) || self.options.anyway.matches_text(name) {
                    continue;
                }
                let cure = format!(
                    "Add <WeftMergeExclude Include=\"{name}\" />, or name it in WeftMergeAnyway (--anyway) if that does no harm"
                );
                let method = pool.member(member).method_name(site.method);
                let diagnostic = match sighting {
                    Sighting::Lists(how) if *subject == MAIN => codes::READS_ASSEMBLY.info(format!(
                        "{method} calls {how} on {name}, which now also holds what the merged libraries did."
                    )),
                    _ if *subject == MAIN => continue,
                    Sighting::Reads(how) | Sighting::Lists(how) => codes::READS_ASSEMBLY.warning(format!(
                        "{method} takes the assembly {name} for {how}, and will now get {}, with its name, version, \
                         attributes and types. {cure}.",
                        pool.name(MAIN)
                    )),
                    Sighting::MayLoad(text) => codes::READS_ASSEMBLY.warning(format!(
                        "{method} has the text \"{text}\", and other code there loads assemblies by name. That would no \
                         longer find {name}. {cure}."
                    )),
                    Sighting::Names(_) | Sighting::NamesResource => continue,
                };
                // Without source lines it is somebody else's code, of which one example will do.
                let location = site.location(pool.member(member));
                if said.insert((member, *subject, location.clone())) {
                    diagnostics.push(diagnostic.at(location.or_else(|| pool.file(member))));
                }
            }
        }

        let used: FxHashSet<usize> = pool.all().flat_map(|it| pool.used_by(it)).collect();
        let is_idle = |it: &&usize| !used.contains(it) && !is_wefts(pool.name(**it));
        for &member in merged[1..].iter().filter(is_idle) {
            let message = format!(
                "No code refers to {}. If the program looks for that file, as for a plug-in, exclude it from the merge.",
                pool.name(member)
            );
            diagnostics.push(codes::UNREFERENCED.info(message).at(pool.file(member)));
        }
    }
}

/// Weft's own libraries are written to be merged.
fn is_wefts(assembly: &str) -> bool {
    ["Weft.Runtime", "Weft.Persistence"].contains(&assembly)
}
