//! Copies the chosen assemblies into one module.

mod attribute_reads;
mod attributes;
mod globals;
mod links;
pub(crate) mod resources;
mod source_link;
mod stand_ins;
mod trimming;
mod visibility;

use weft_model::attribute::TypeName;
use weft_model::{
    AssemblyId, CloneOptions, Cloner, Diagnostic, Module, ModuleId, Table, Token, Unresolved, rows,
};

use crate::choice::Choice;
use crate::names::{Names, outermost_types};
use crate::pool::{MAIN, Pool};
use crate::{Merged, NAME, Options, Part, codes, merged_into};

type Result<T> = std::result::Result<T, Unresolved>;

const ASSEMBLY: AssemblyId = AssemblyId::new(1);

/// What is known before anything is copied.
#[derive(Clone, Copy)]
struct Plan<'p> {
    pool: &'p Pool<'p>,
    /// The members of the pool. A part is a position in this.
    merged: &'p [usize],
    names: &'p Names,
}

impl Plan<'_> {
    fn part_of(&self, member: usize) -> Option<usize> {
        self.merged.iter().position(|&it| it == member)
    }

    fn part_named(&self, assembly: &str) -> Option<usize> {
        self.part_of(self.pool.named(assembly)?)
    }
}

struct Combiner<'p> {
    plan: Plan<'p>,
    target: Module,
    /// By part.
    cloners: Vec<Cloner<'p>>,
}

/// `All` for `All.dll`.
pub(crate) fn assembly_name_of(file_name: &str) -> &str {
    file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem)
}

pub(crate) fn combine(
    pool: &Pool<'_>,
    choice: &Choice,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Merged> {
    let plan = Plan { pool, merged: &choice.merged, names: &choice.names };
    let respelling = |member| move |name: &TypeName| links::respell(plan, member, name);
    let respellings: Vec<_> = plan.merged.iter().copied().map(respelling).collect();
    let cloners = plan.merged.iter().zip(&respellings).map(|(&member, respelling)| {
        let mut cloner = Cloner::new(pool.home(member), pool, CloneOptions::default());
        cloner.respell_with(respelling);
        cloner
    });

    let main = pool.member(MAIN);
    let new_file =
        options.file_name.as_deref().filter(|it| !main.is_assembly(assembly_name_of(it)));
    let mut target = main.emptied(new_file.unwrap_or(main.string(main.get(ModuleId::new(1)).name)));
    target.set_editor(NAME);
    let mut combiner = Combiner { plan, target, cloners: cloners.collect() };
    combiner.declare_assembly(new_file.map(assembly_name_of))?;
    let initializers = combiner.declare_globals()?;
    combiner.declare_types(diagnostics)?;
    combiner.share_stand_ins()?;
    combiner.link()?;
    let forwarded = combiner.copy_forwarders()?;
    combiner.declare_attributes(diagnostics)?;
    combiner.declare_resources()?;
    let carriers = combiner.declare_carriers(&choice.attribute_reads)?;
    combiner.finish()?;
    combiner.redirect_attribute_reads(&choice.attribute_reads, &carriers)?;
    combiner.call_initializers(initializers)?;
    combiner.retire_reload_agents()?;
    combiner.keep_overrides_accessible();
    if !options.keep_public {
        combiner.internalize(forwarded, choice.search.as_deref(), diagnostics)?;
    }
    combiner.join_source_links();
    combiner.mark();

    let Combiner { target, cloners, .. } = combiner;
    let part = |(&member, cloner): (&usize, Cloner<'_>)| Part {
        member,
        counterparts: cloner.into_counterparts(),
    };
    Ok(Merged { module: target, parts: plan.merged.iter().zip(cloners).map(part).collect() })
}

impl<'p> Combiner<'p> {
    /// Each part with its member and its module.
    fn parts(&self) -> impl Iterator<Item = (usize, usize, &'p Module)> + use<'p> {
        let Plan { pool, merged, .. } = self.plan;
        merged.iter().enumerate().map(move |(part, &member)| (part, member, pool.member(member)))
    }

    /// The copy of a member's definition, if the member is merged.
    fn copy_of(&self, member: usize, definition: impl Into<Token>) -> Option<Token> {
        self.cloners[self.plan.part_of(member)?].counterpart(definition)
    }

    fn declare_assembly(&mut self, new_name: Option<&str>) -> Result<()> {
        self.cloners[MAIN].declare_with(&mut self.target, ASSEMBLY, None, |_, _| false)?;
        if let Some(name) = new_name.map(|it| self.target.add_string(it)) {
            self.target.update(ASSEMBLY, |row| row.name = name);
        }
        Ok(())
    }

    fn declare_types(&mut self, diagnostics: &mut Vec<Diagnostic>) -> Result<()> {
        let Plan { pool, names, .. } = self.plan;
        for (part, member, module) in self.parts() {
            let own =
                outermost_types(module).filter(|&id| !names.shared.contains_key(&(member, id)));
            let own = Vec::from_iter(own);
            self.cloners[part].declare_types(&mut self.target, &own)?;
            for id in own {
                let copy = self.cloners[part].counterpart(id).and_then(Token::id);
                if let Some(((namespace, keeper), copy)) = names.moved.get(&(member, id)).zip(copy)
                {
                    self.target.rename_type(copy, namespace, module.string(module.get(id).name));
                    diagnostics.push(codes::RENAMED.detail(format!(
                        "{} of {} is now {}, because {} has a type of that name.",
                        module.type_name(id),
                        pool.name(member),
                        self.target.type_name(copy),
                        pool.name(*keeper)
                    )));
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let (main, target) = (self.plan.pool.member(MAIN), &mut self.target);
        let cloner = &mut self.cloners[MAIN];
        for token in main.tokens(Table::File).chain(main.tokens(Table::ModuleRef)) {
            cloner.map(target, token)?;
        }
        target.image.headers.entry_point = cloner.map(target, main.image.headers.entry_point)?;
        if let Some(symbols) = main.symbols() {
            let entry_point = cloner.map(target, symbols.entry_point)?;
            target.image.symbols.get_or_insert_default().entry_point = entry_point;
        }
        for (part, member, module) in self.parts() {
            let (cloner, target) = (&mut self.cloners[part], &mut self.target);
            // A file without code has a document too.
            if let Some(symbols) = module.symbols().filter(|_| main.symbols().is_some()) {
                for id in symbols.metadata.ids::<rows::Document>() {
                    cloner.map(target, id.token())?;
                }
            }
            cloner.finish(target).map_err(|cause| match cause {
                Unresolved::Malformed(error) => error.within(self.plan.pool.name(member)).into(),
                other => other,
            })?;
        }
        self.raise_versions();
        Ok(())
    }

    /// The result holds enhanced code if any part does. But it can still be obfuscated.
    fn mark(&mut self) {
        let mut names = Vec::new();
        for (part, member, module) in self.parts() {
            names.extend((part != MAIN).then(|| self.plan.pool.name(member).to_owned()));
            names.extend(merged_into(module).into_iter().filter(|_| part == MAIN));
            for (enhancer, settings) in module.applied_enhancers() {
                let is_kept = enhancer != NAME && (part == MAIN || enhancer != "obfuscation");
                if is_kept && self.target.applied(enhancer).is_none() {
                    self.target.mark_applied(enhancer, &settings);
                }
            }
        }
        self.target.mark_applied(NAME, &names.join(", "));
    }
}
