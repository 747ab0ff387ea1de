//! Removing a library of attributes that only the build reads, and that is not copied to the output.

use weft_model::{AssemblyRefId, Error, ErrorKind, Location, Module, Table, Token, rows};

use crate::{Applied, Context, Enhancer, Failure, codes};

/// Removes every attribute that these assemblies define, and the references to them. Returns whether there was one.
pub fn strip_library(context: &mut Context<'_>, assemblies: &[&str]) -> Result<bool, Failure> {
    let module = &mut *context.module;
    let is_listed = |name: &str| assemblies.iter().any(|it| it.eq_ignore_ascii_case(name));
    let libraries: Vec<AssemblyRefId> =
        module.ids().filter(|&it| is_listed(module.referenced_name(it).name)).collect();
    let Some(&first) = libraries.first() else { return Ok(false) };
    let name = module.referenced_name(first).name.to_owned();
    let attributes =
        module.attributes_where(|of| module.assembly_of(of).is_some_and(|it| is_listed(it.name)));
    attributes.into_iter().for_each(|attribute| module.remove(attribute));
    libraries.iter().for_each(|&library| module.remove(library));

    match module.finish_removals(context.references) {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == ErrorKind::InvalidEdit => {
            let message = format!(
                "The types of {name} exist only during the build, so code can only apply them as attributes: {cause}."
            );
            Err(codes::LIBRARY_STILL_USED.error(message).at(first_use(module, &libraries)).into())
        }
        Err(cause) => Err(cause.into()),
    }
}

/// Takes the place of an enhancer that is turned off although its library is referenced.
pub struct Strip {
    pub library: String,
}

impl Enhancer for Strip {
    fn name(&self) -> &'static str {
        "attribute removal"
    }

    fn is_marked(&self) -> bool {
        false
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        if !strip_library(context, &[&self.library])? {
            return Ok(None);
        }
        let summary = format!("removed the attributes of {}", self.library);
        Ok(Some(Applied { changes_surface: true, ..Applied::new(summary) }))
    }
}

/// The first method whose signature or code needs a library, or else the first type that does.
fn first_use(module: &Module, libraries: &[AssemblyRefId]) -> Option<Location> {
    let needs = |token: Token| leads_to(module, token, libraries);
    let in_method = module.ids::<rows::MethodDef>().find_map(|method| {
        let mut offset = needs(method.token()).then_some(0);
        if let Ok(Some(body)) = module.raw_body(method) {
            let header = body.header_size;
            _ = body.visit_tokens(|at, token| {
                if offset.is_none_or(|it| it == 0) && needs(token) {
                    offset = Some(at.saturating_sub(header) as u32);
                }
                Ok::<_, Error>(())
            });
        }
        module.location(method, offset?).or_else(|| module.method_location(method))
    });
    in_method.or_else(|| {
        let is_user =
            |&id: &_| needs(Token::from(id)) || module.fields(id).any(|it| needs(it.token()));
        module.type_location(module.ids::<rows::TypeDef>().find(is_user)?)
    })
}

/// Follows references, but no further definition.
fn leads_to(module: &Module, start: Token, libraries: &[AssemblyRefId]) -> bool {
    let mut pending = vec![start];
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(token) = pending.pop() {
        if token.id().is_some_and(|it| libraries.contains(&it)) {
            return true;
        }
        let is_definition =
            matches!(token.table(), Some(Table::TypeDef | Table::MethodDef | Table::Field));
        if (token == start || !is_definition) && seen.insert(token) {
            pending.extend(module.mentions(token).unwrap_or_default());
        }
    }
    false
}
