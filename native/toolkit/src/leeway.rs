//! Keeps the code that one enhancer adds from tripping the null guards that a later one writes.

use rustc_hash::FxHashSet;
use weft_model::{FieldId, MethodId};

/// It lasts for the whole chain.
#[derive(Debug, Default)]
pub struct Leeway {
    /// Whether an enhancer of the chain [guards against null](crate::Enhancer::guards_against_null).
    pub is_needed: bool,
    /// A thread-static `bool`. Added code sets it while it runs the user's code only to look at a value, and
    /// then no guard throws.
    pub pause: Option<FieldId>,
    /// The parameters, counted from zero, to which added code may pass null.
    pub null_arguments: FxHashSet<(MethodId, usize)>,
}
