//! What enhancers tell hot reload, beyond what it sees in the journal.
//!
//! A body that an enhancer has changed restarts the program when it is edited, with no word from the enhancer. It must
//! only say which other edits would change its work.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use weft_model::flags::access;
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FieldId, INJECTED_PREFIX, MethodId, Module, Result, TypeDefId, flags};

use crate::build::TypeBuilder;
use crate::pattern::Patterns;

#[derive(Default)]
pub struct Reload {
    /// Whether anybody will read this.
    pub is_wanted: bool,
    /// Whether edited methods can be repaired in the running program. If not, nothing is added for that.
    pub has_agent: bool,
    pub rules: Vec<Rule>,
    /// The methods whose code has decided something, whether or not it was changed.
    pub studied: FxHashSet<MethodId>,
    /// The methods that must not run unenhanced even for a moment.
    pub pinned: FxHashSet<MethodId>,
    /// The fields to whose accesses an enhancer adds code, each with what loads it, stores it and takes its address.
    /// Without those, a body that names the field cannot be repaired.
    pub fields: BTreeMap<FieldId, Option<[MethodId; 3]>>,
    /// The module after the last [`settle`](Self::settle).
    pub settled: Option<Module>,
}

/// Edits that restart the program, although they leave all enhanced bodies alone.
pub enum Rule {
    /// Any edit, even to the layout of a method.
    Everything,
    /// A change to the declaration of a member whose name fits the patterns.
    Members(String),
    /// The same, and to the lambdas and local functions in such a member.
    Functions(String),
    /// A change to the fields, properties or constructors of the type, or of one derived from it.
    Data(TypeDefId),
    /// A change to the declarations of a class that implements `INotifyPropertyChanged`.
    Notifying,
    /// An edit to a body that has this keyword or name.
    Word(&'static str),
    /// The same, even if only its layout changes.
    PinnedWord(&'static str),
}

impl Rule {
    pub fn members(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::Members(spelled(&Patterns::new(patterns)))
    }

    pub fn functions(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::Functions(spelled(&Patterns::new(patterns)))
    }
}

/// No pattern stands for every name.
fn spelled(patterns: &Patterns) -> String {
    if patterns.is_empty() { "*".to_owned() } else { patterns.to_string() }
}

impl Reload {
    /// Gives the field plain accessors, which a repaired body calls. The enhancer must go on to intercept their
    /// accesses as any others, and then call [`settle`](Self::settle).
    pub fn intercept(&mut self, module: &mut Module, field: FieldId) -> Result<()> {
        if !self.is_wanted || self.fields.contains_key(&field) {
            return Ok(());
        }
        let (owner, of) = (module.declaring_type(field), module.field_type(field.token())?);
        // A generic type needs a token for each instance, and `ldfld` takes a struct in two forms.
        let is_plain = !module.is_value_type(owner)
            && module.generic_params(owner).next().is_none()
            && *of.unmodified() == of;
        let accessors = (self.has_agent && is_plain).then(|| add_accessors(module, field, &of));
        self.fields.insert(field, accessors.transpose()?);
        Ok(())
    }

    /// For a field of which no single access may go unseen.
    pub fn pin_field(&mut self, field: FieldId) {
        self.fields.insert(field, None);
    }

    /// Whether a method of this name is one of the first two accessors.
    pub fn loads_or_stores(name: &str) -> bool {
        let verb = name.strip_prefix(INJECTED_PREFIX).and_then(|rest| rest.split_once(':'));
        matches!(verb, Some(("Load" | "Store", _)))
    }

    /// For an enhancer that would add code to each `ret`.
    pub fn study_what_never_returns(&mut self, module: &Module) {
        let only_throws = |&method: &MethodId| {
            let body = module.raw_body(method).ok().flatten();
            body.is_some_and(|it| {
                it.instructions().flatten().all(|it| it.instruction.op != Op::Ret)
            })
        };
        if self.is_wanted {
            self.studied.extend(module.ids().filter(only_throws));
        }
    }

    /// Says that all changes so far within the compiler's code are those to intercepted fields.
    pub fn settle(&mut self, module: &Module) {
        self.settled = self.has_agent.then(|| module.clone());
    }
}

fn add_accessors(module: &mut Module, field: FieldId, of: &TypeSig) -> Result<[MethodId; 3]> {
    let (owner, row) = (module.declaring_type(field), module.get(field));
    let is_static = row.flags & flags::field::STATIC != 0;
    let object = Vec::from_iter((!is_static).then(|| module.type_sig(owner)));
    let name = module.string(row.name).to_owned();
    let mut add = |verb: &str, ops: [Op; 2], result: TypeSig, value: Option<&TypeSig>| {
        let params: Vec<_> = object.iter().chain(value).cloned().collect();
        let mut body = Body::default();
        (0..params.len() as u16).for_each(|number| _ = body.load_argument(number));
        body.emit(ops[usize::from(is_static)], field).emit(Op::Ret, ());
        TypeBuilder::new(module, owner).method(
            &format!("{INJECTED_PREFIX}{verb}:{name}"),
            access::ASSEMBLY,
            &MethodSig::new_static(result, params),
            &body,
        )
    };
    Ok([
        add("Load", [Op::Ldfld, Op::Ldsfld], of.clone(), None)?,
        add("Store", [Op::Stfld, Op::Stsfld], TypeSig::VOID, Some(of))?,
        add("Address", [Op::Ldflda, Op::Ldsflda], of.clone().by_ref(), None)?,
    ])
}
