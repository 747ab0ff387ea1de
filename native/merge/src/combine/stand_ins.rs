//! Makes one type of the copies that several libraries have of an attribute of the framework's.

use rustc_hash::FxHashMap;
use weft_model::{Module, Table, Token};

use super::{Combiner, Result};

const MEMBERS: [Table; 3] = [Table::Field, Table::MethodDef, Table::Property];

impl Combiner<'_> {
    /// The type gets each member that any of the copies has.
    pub(super) fn share_stand_ins(&mut self) -> Result<()> {
        let pool = self.plan.pool;
        let mut shared: Vec<_> =
            self.plan.names.shared.iter().map(|(&copy, &kept)| (copy, kept)).collect();
        shared.sort_unstable();
        let mut known = FxHashMap::default();
        for ((member, id), (keeper, kept)) in shared {
            let (Some(part), Some(class)) = (self.plan.part_of(member), self.copy_of(keeper, kept))
            else {
                continue;
            };
            let (module, other) = (pool.member(member), pool.member(keeper));
            for original in MEMBERS.iter().flat_map(|&it| other.members_in(kept, it)) {
                known.insert(
                    (class, identity(other, original)?),
                    self.copy_of(keeper, original).unwrap_or_default(),
                );
            }
            let cloner = &mut self.cloners[part];
            cloner.bind(id, class);
            for original in MEMBERS.iter().flat_map(|&it| module.members_in(id, it)) {
                let key = (class, identity(module, original)?);
                match known.get(&key) {
                    Some(&twin) => cloner.bind(original, twin),
                    None => {
                        _ = known
                            .insert(key, cloner.declare(&mut self.target, original, Some(class))?)
                    }
                }
            }
        }
        Ok(())
    }
}

/// A member's kind, name and types, in words that are the same for every module.
fn identity(module: &Module, member: Token) -> Result<(Option<Table>, &str, Vec<String>)> {
    let name = module.string(module.declared_member(member).unwrap_or_default().1);
    let types = match member.table() {
        Some(Table::Field) => vec![module.field_type(member)?],
        _ => module
            .method_sig(member)
            .map(|it| it.params.into_iter().chain([it.result]).collect())?,
    };
    Ok((member.table(), name, types.iter().map(|it| module.describe(it)).collect()))
}
