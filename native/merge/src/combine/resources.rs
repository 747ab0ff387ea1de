//! The embedded resources, which keep their names.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use weft_model::rows;

use super::{Combiner, Result, trimming};
use crate::pool::MAIN;

#[derive(PartialEq, Eq)]
pub(crate) enum Fate {
    Copied,
    /// It instructs the trimmer, which reads one of each name.
    Joined,
    /// The F# compiler would take a library's for that of the result.
    OnlyOfMain,
}

pub(crate) fn fate_of(name: &str) -> Fate {
    if name.starts_with("ILLink.") && name.ends_with(".xml") {
        Fate::Joined
    } else if name.starts_with("FSharpSignature") || name.starts_with("FSharpOptimization") {
        Fate::OnlyOfMain
    } else {
        Fate::Copied
    }
}

impl Combiner<'_> {
    /// Those of one name have the same contents, or their library would not have been chosen.
    pub(super) fn declare_resources(&mut self) -> Result<()> {
        let (mut names, mut joined) = (FxHashSet::default(), BTreeMap::<_, (u32, Vec<_>)>::new());
        for (part, member, module) in self.parts() {
            for (id, row) in module.rows::<rows::ManifestResource>() {
                let name = module.string(row.name);
                match fate_of(name) {
                    Fate::Joined if row.implementation.is_null() => {
                        let (_, texts) = joined.entry(name).or_insert((row.flags, Vec::new()));
                        texts.push((member, module.image.managed_resource(row.offset)?));
                    }
                    Fate::OnlyOfMain if part != MAIN => {}
                    _ if !names.insert(name) => {}
                    _ => _ = self.cloners[part].declare(&mut self.target, id, None)?,
                }
            }
        }
        for (name, (flags, texts)) in joined {
            let assembly = self.target.assembly_name().unwrap_or_default().name;
            let text = trimming::join(self.plan, assembly, &texts).map_err(|it| it.within(name))?;
            let (offset, name) =
                (self.target.image.add_managed_resource(&text)?, self.target.add_string(name));
            self.target.add(rows::ManifestResource { offset, flags, name, ..Default::default() });
        }
        Ok(())
    }
}
