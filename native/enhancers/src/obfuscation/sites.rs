//! Says in words what asks for a name, and where that stands in the source.

use rustc_hash::FxHashMap;
use weft_model::il::SourceSpan;
use weft_model::{Location, MethodId, Module, Table, Token, TypeDefId};
use weft_toolkit::source::Source;

use super::kept::{Kept, Site, name_of};

pub(super) struct Sites<'k, 'm> {
    kept: &'k Kept<'m>,
    module: &'m Module,
    pub source: Source<'m>,
    /// The visible sequence points. One method can have thousands of sites.
    lines: FxHashMap<MethodId, Vec<(u32, SourceSpan)>>,
    types: FxHashMap<TypeDefId, Option<Location>>,
}

impl<'k, 'm> Sites<'k, 'm> {
    pub fn new(kept: &'k Kept<'m>) -> Self {
        let (module, lines, types) = (kept.module, FxHashMap::default(), FxHashMap::default());
        Self { kept, module, source: Source::new(module), lines, types }
    }

    /// A noun phrase; none for [`Site::Itself`].
    pub fn describe(&self, site: Site) -> Option<String> {
        let module = self.module;
        let type_name = |of| module.dotted_name(module.generic_definition(of));
        Some(match site {
            Site::Itself => return None,
            Site::Code { method, callee, .. } => {
                let within = self.name(self.source.member_of(method).token());
                match module.member_parts(callee) {
                    Some((owner, name)) => {
                        format!(
                            "the call of {}.{} in {within}",
                            type_name(owner),
                            module.string(name)
                        )
                    }
                    None => format!("a string in {within}"),
                }
            }
            Site::Attribute(id) => format!(
                "the attribute {} on {}",
                type_name(module.attribute_type(id)),
                self.name(module.get(id).parent)
            ),
            Site::Supertype(id, of) => {
                format!("{} as a supertype of {}", type_name(of), module.dotted_name(id))
            }
            Site::Declaration(token) => format!("the declaration of {}", self.name(token)),
            Site::Instance(member, of) => format!("{}<> in {}", type_name(of), self.name(member)),
            Site::File(index) => self.kept.files.get(index)?.0.clone(),
        })
    }

    pub fn name(&self, token: Token) -> String {
        let module = self.module;
        match module.declared_member(token) {
            Some((owner, _)) => {
                format!("{}.{}", module.dotted_name(owner), module.string(name_of(module, token)))
            }
            None if token.table() == Some(Table::TypeDef) => module.dotted_name(token),
            None => module.row_name(token),
        }
    }

    pub fn locate(&mut self, site: Site) -> Option<Location> {
        match site {
            Site::Itself => None,
            Site::Code { method, offset, .. } => {
                self.line(method, offset).or_else(|| self.declaration(method.token()))
            }
            Site::Attribute(id) => self.declaration(self.module.get(id).parent),
            Site::Supertype(id, _) => self.declaration(id.token()),
            Site::Declaration(token) | Site::Instance(token, _) => self.declaration(token),
            Site::File(index) => self.kept.files.get(index)?.1.clone(),
        }
    }

    /// A PDB has lines only for code, so this is the first line of the member, or else of its type.
    fn declaration(&mut self, token: Token) -> Option<Location> {
        let module = self.module;
        let token = match token.table()? {
            Table::Param | Table::GenericParam => module.owner_of(token)?,
            _ => token,
        };
        let method = token.id().or_else(|| Some(module.accessors(token).next()?.1));
        let code = method.map(|it| self.source.state_machine(it).map_or(it, |it| it.move_next));
        code.and_then(|code| self.line(code, 0)).or_else(|| {
            let id = token.id().or_else(|| Some(module.declared_member(token)?.0))?;
            self.types.entry(id).or_insert_with(|| module.type_location(id)).clone()
        })
    }

    fn line(&mut self, method: MethodId, offset: u32) -> Option<Location> {
        let symbols = self.module.symbols()?;
        let lines = self.lines.entry(method).or_insert_with(|| {
            let points = symbols.sequence_points(method).unwrap_or_default().into_iter();
            points.filter(|it| !it.span.is_hidden()).map(|it| (it.offset, it.span)).collect()
        });
        let index = lines.partition_point(|&(start, _)| start <= offset).saturating_sub(1);
        self.module.location_of_span(lines.get(index)?.1)
    }
}
