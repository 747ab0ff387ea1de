//! Prepares an enhanced assembly for hot reload, whose edits come straight from the compiler.
//!
//! The [`plan`] tells the source generator which edits must restart the program. For the other enhanced methods,
//! [`template`] keeps what Weft has put around the compiler's code, and the [`agent`] puts it back after an edit.

mod agent;
mod alignment;
mod fingerprint;
mod plan;
mod survey;
mod template;

use camino::Utf8PathBuf;
use rustc_hash::FxHashSet;
use weft_model::{Bytes, Edit, MethodId, Module, References, Table};
use weft_toolkit::{Failure, Reload, Rule};

/// The enhancers that add code only around a body, or to the accesses of fields that they have named.
const REPAIRABLE: [&str; 3] = ["persistence", "aspects", TRACE];
const TRACE: &str = "trace";

/// What an edit to a member does. Each restarts the program for more edits than the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Treatment {
    /// The new body runs enhanced in the same process.
    Repair,
    /// The same, unless its lambdas and local functions are other ones.
    RepairFunctions,
    /// The program restarts. If only the layout has changed, the method gets its old code back.
    Restore,
    /// The program restarts whenever the compiler would replace the method.
    Pin,
}

pub struct HotReload {
    /// Otherwise every edit to enhanced code restarts the program.
    repairs: bool,
    /// The assembly that does the repairs, in the running program.
    agent: Option<Bytes>,
    /// The files besides the source that decide what Weft does.
    inputs: Vec<Utf8PathBuf>,
    /// What holds for all code, because of custom enhancers.
    floor: Option<Treatment>,
    /// The methods that an enhancer has changed in a way of its own.
    rewritten: FxHashSet<MethodId>,
}

impl HotReload {
    pub fn new(repairs: bool, agent: Option<Bytes>, inputs: Vec<Utf8PathBuf>) -> Self {
        Self { repairs, agent, inputs, floor: None, rewritten: FxHashSet::default() }
    }

    /// For the enhancers to fill in.
    pub fn notes(&self) -> Reload {
        Reload { is_wanted: true, has_agent: self.agent.is_some(), ..Reload::default() }
    }

    /// Comes after each enhancer, since the journal knows only who changed a body last.
    pub fn note_edits(&mut self, module: &Module) {
        let changed = module.changed_methods().filter(|(_, editor)| !REPAIRABLE.contains(editor));
        self.rewritten.extend(changed.map(|(method, _)| method));
    }

    /// A custom enhancer may look at anything. Once it changes a declaration, the compiler's edits no longer fit.
    pub fn note_custom_enhancers(&mut self, module: &Module) {
        let tables = [Table::TypeDef, Table::Field, Table::MethodDef];
        let only_adds =
            tables.iter().flat_map(|&it| module.edits(it)).all(|(_, edit)| edit == Edit::Added);
        self.floor = Some(if only_adds { Treatment::Restore } else { Treatment::Pin });
        self.note_edits(module);
    }

    /// Returns the plan. It must be the last to add or remove methods, and leaves a module alone that has no enhanced code.
    pub fn prepare(
        self,
        (original, module): (&Module, &mut Module),
        references: &dyn References,
        notes: &Reload,
    ) -> Result<String, Failure> {
        let is_pinned = notes.rules.iter().any(|rule| matches!(rule, Rule::Everything));
        if is_pinned || self.floor == Some(Treatment::Pin) {
            return Ok(plan::for_everything(Treatment::Pin, &self.inputs));
        }
        module.set_editor("hot reload");
        let members = survey::members(&self, (original, module), notes)?;
        let plan = plan::write(&self, original, &members, notes)?;
        if let Some(agent) = &self.agent {
            agent::add((original, module), references, agent, (members, notes))?;
        }
        Ok(plan)
    }

    /// What becomes of a treatment under the settings.
    fn allowed(&self, wanted: Treatment) -> Treatment {
        let least = match (&self.agent, self.repairs) {
            (None, _) => Treatment::Pin,
            (Some(_), false) => Treatment::Restore,
            (Some(_), true) => Treatment::Repair,
        };
        wanted.max(self.floor.map_or(least, |floor| floor.max(least)))
    }
}
