//! Explicit mode: `[NotNull]` and its kin, on a member and on all that it overrides or implements.

use rustc_hash::FxHashMap;
use weft_model::{Diagnostic, Home, MethodId, PropertyId, Resolver, Result, Token};
use weft_toolkit::source::documentation_id;
use weft_toolkit::types::MethodDefinition;

use super::external::{AnnotationFiles, ExternalAnnotations};
use super::member::{Member, Value, attribute_names, properties_by_accessor};

const NOT_NULL: u8 = 1;
const ITEM_NOT_NULL: u8 = 2;
const CAN_BE_NULL: u8 = 4;

/// What the attribute of that name says; zero for an unknown one.
pub(super) fn mark(attribute: &str) -> u8 {
    match attribute {
        "NotNullAttribute" => NOT_NULL,
        "ItemNotNullAttribute" => ITEM_NOT_NULL,
        "CanBeNullAttribute" | "AllowNullAttribute" => CAN_BE_NULL,
        _ => 0,
    }
}

/// The [marks](mark) of one method.
#[derive(Default)]
pub(super) struct Marks {
    property: u8,
    result: u8,
    parameters: Vec<u8>,
}

impl Marks {
    pub fn forbid_null(&self, member: &Member<'_>, value: Value) -> bool {
        let parameter = |position: usize| self.parameters.get(position).copied().unwrap_or(0);
        match value {
            _ if member.property_of(value).is_some() => self.property & NOT_NULL != 0,
            // An override may accept more than its base, but must deliver what that promises.
            Value::Argument(position) => parameter(position) & (NOT_NULL | CAN_BE_NULL) == NOT_NULL,
            Value::Output(position) => parameter(position) & NOT_NULL != 0,
            Value::Result => self.result & NOT_NULL != 0,
            Value::Awaited => self.result & ITEM_NOT_NULL != 0,
        }
    }
}

struct Annotated {
    properties: FxHashMap<MethodId, PropertyId>,
    external: ExternalAnnotations,
}

pub(super) struct MarkReader<'m, 'r> {
    resolver: Resolver<'m, 'r>,
    files: AnnotationFiles<'m>,
    modules: FxHashMap<Home<'r>, Annotated>,
    pub warnings: Vec<Diagnostic>,
}

impl<'m, 'r: 'm> MarkReader<'m, 'r> {
    pub fn new(resolver: Resolver<'m, 'r>, files: AnnotationFiles<'m>) -> Self {
        Self { resolver, files, modules: FxHashMap::default(), warnings: Vec::new() }
    }

    /// Adds what one declaration says about its result and parameters.
    pub fn read_method(&mut self, method: MethodDefinition<'r>, marks: &mut Marks) -> Result<()> {
        let module = self.resolver.module(method.home);
        let member = Member::new(module, method.id, None)?;
        let on = |row: Token| attribute_names(module, row).fold(0, |all, name| all | mark(name));
        let external = &self.annotated(method.home).external;
        let external = external.find(|| documentation_id(module, method.id.token()))?;

        marks.result |= on(method.id.token()) | on(member.row(Value::Result).token());
        marks.result |= external.map_or(0, |it| it.own);
        marks.parameters.resize(member.signature.params.len(), 0);
        for (position, marks) in marks.parameters.iter_mut().enumerate() {
            let name = module.string(member.parameter(position).name);
            *marks |= on(member.row(Value::Argument(position)).token());
            *marks |= external.and_then(|it| it.parameters.get(name)).copied().unwrap_or(0);
        }
        Ok(())
    }

    /// Adds what the property of this accessor says.
    pub fn read_property(
        &mut self,
        accessor: MethodDefinition<'r>,
        marks: &mut Marks,
    ) -> Result<()> {
        let module = self.resolver.module(accessor.home);
        let annotated = self.annotated(accessor.home);
        let Some(property) = annotated.properties.get(&accessor.id) else { return Ok(()) };
        let external = annotated.external.find(|| documentation_id(module, property.token()))?;
        marks.property |= attribute_names(module, property.token())
            .fold(external.map_or(0, |it| it.own), |all, name| all | mark(name));
        Ok(())
    }

    fn annotated(&mut self, home: Home<'r>) -> &Annotated {
        self.modules.entry(home).or_insert_with(|| {
            let path = match home {
                Home::Own => None,
                Home::Foreign(module) => self.resolver.references.path(module),
            };
            let external = path.map(|it| ExternalAnnotations::of(it.into(), self.files));
            let external = external.transpose().map_err(|warning| self.warnings.push(warning));
            Annotated {
                properties: properties_by_accessor(self.resolver.module(home)),
                external: external.ok().flatten().unwrap_or_default(),
            }
        })
    }
}
