//! Chooses the values to check in each method.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{method, param};
use weft_model::signature::TypeSig;
use weft_model::{
    Definition, Diagnostic, Edit, Home, INJECTED_PREFIX, MethodId, Module, PropertyId, Result,
    Table, Token, TypeDefId, Unresolved, rows,
};
use weft_toolkit::Leeway;
use weft_toolkit::pattern::Regex;
use weft_toolkit::source::{MachineKind, Role, Source};
use weft_toolkit::types::{Method, MethodDefinition, Types};
use weft_toolkit::wrap::{TaskType, is_runtime_async};

use super::explicit::{MarkReader, Marks};
use super::external::AnnotationFiles;
use super::member::{Member, Value, has_any, is_by_ref, properties_by_accessor};
use super::names::{full_name, full_type_name};
use super::rules::{Mode, NullableTypes};
use super::{callbacks, codes, mistakes};

/// `NullGuard.ValidationFlags`
mod validation {
    pub const PROPERTIES: i64 = 1;
    pub const ARGUMENTS: i64 = 2;
    pub const OUT_VALUES: i64 = 4;
    pub const RETURN_VALUES: i64 = 8;
    pub const NON_PUBLIC: i64 = 16;
    pub const ALL_PUBLIC: i64 = PROPERTIES | ARGUMENTS | OUT_VALUES | RETURN_VALUES;
}

const GENERATED: [&str; 2] = ["CompilerGeneratedAttribute", "GeneratedCodeAttribute"];
/// The constant of a parameter whose default is null has this element type.
const NULL_CONSTANT: u16 = 0x12;

pub(super) struct Checks {
    pub method: MethodId,
    /// Where the code of an async method or an iterator is.
    pub move_next: Option<MethodId>,
    /// In the order in which they run.
    pub checks: Vec<Check>,
}

pub(super) struct Check {
    pub value: Value,
    pub declared: TypeSig,
    /// That of the parameter, if it is one.
    pub name: String,
    pub is_of_property: bool,
    pub message: String,
}

pub(super) struct Chooser<'m, 'r> {
    module: &'m Module,
    types: Types<'m, 'r>,
    source: Source<'m>,
    mode: Mode,
    leeway: &'m Leeway,
    nullable_types: NullableTypes<'m, 'r>,
    marks: MarkReader<'m, 'r>,
    properties: FxHashMap<MethodId, PropertyId>,
    /// Each cause is reported once.
    unresolved: FxHashSet<String>,
    warnings: Vec<Diagnostic>,
}

impl<'m, 'r: 'm> Chooser<'m, 'r> {
    pub fn new(
        types: Types<'m, 'r>,
        files: AnnotationFiles<'m>,
        leeway: &'m Leeway,
        mode: Mode,
    ) -> Self {
        let module = types.resolver.own;
        Self {
            module,
            types,
            source: Source::new(module),
            mode,
            leeway,
            nullable_types: NullableTypes::new(types.resolver),
            marks: MarkReader::new(types.resolver, files),
            properties: properties_by_accessor(module),
            unresolved: FxHashSet::default(),
            warnings: Vec::new(),
        }
    }

    pub fn choose(
        mut self,
        excluded: Option<&Regex>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Checks>> {
        let module = self.module;
        let is_excluded = |id: &TypeDefId| {
            excluded.is_some_and(|it| it.is_match(&full_type_name(module, id.token())))
        };
        let excluded: FxHashSet<_> = module.ids().filter(is_excluded).collect();
        diagnostics.extend(mistakes::find(module, &self.source, self.mode, &excluded));

        let added = module.edits(Table::MethodDef).filter(|&(_, edit)| edit == Edit::Added);
        let added: FxHashSet<Token> = added.map(|(token, _)| token).collect();
        let of_assembly = module.assembly_id().and_then(|id| flags_on(module, id.token()));
        let mut chosen = Vec::new();
        for owner in module.ids::<rows::TypeDef>() {
            let flags = flags_on(module, owner.token()).or(of_assembly);
            let flags = flags.unwrap_or(validation::ALL_PUBLIC);
            if flags == 0 || excluded.contains(&owner) || self.is_left_alone(owner) {
                continue;
            }
            for method in module.methods(owner).filter(|it| !added.contains(&it.token())) {
                chosen.extend(self.checks(method, flags)?);
            }
        }
        diagnostics.append(&mut self.warnings);
        diagnostics.append(&mut self.marks.warnings);
        Ok(chosen)
    }

    fn is_left_alone(&self, owner: TypeDefId) -> bool {
        let module = self.module;
        // The XAML compiler's code returns null for what it does not know.
        let provides_xaml = |class: TypeDefId| {
            let mut interfaces = module.interfaces(class);
            interfaces
                .any(|it| module.is_type(it, "Windows.UI.Xaml.Markup", "IXamlMetadataProvider"))
        };
        module.is_interface(owner)
            || has_any(module, owner, &GENERATED)
            || has_any(module, owner, &["AllowNullAttribute"])
            || module.string(module.get(owner).name).starts_with(INJECTED_PREFIX)
            || provides_xaml(owner)
    }

    fn checks(&mut self, method: MethodId, flags: i64) -> Result<Option<Checks>> {
        let module = self.module;
        if !module.has_body(method) || self.source.role(method) != Role::Member {
            return Ok(None);
        }
        let member = Member::new(module, method, self.properties.get(&method).copied())?;
        let mut values = self.values(&member)?;
        values.retain(|&value| {
            is_wanted(&member, value, flags)
                && !callbacks::gets_null(&member, value)
                && self.nullable_types.include(&member, value)
        });
        if values.is_empty() || is_record_equality(&member) {
            return Ok(None);
        }
        if flags & validation::NON_PUBLIC == 0
            && !is_public(module, method)
            && !self.bases(method)?.iter().any(|it| is_public(self.types.module(it.home), it.id))
        {
            return Ok(None);
        }

        let null_arguments = &self.leeway.null_arguments;
        if !null_arguments.is_empty() {
            let bases = self.bases(method)?.into_iter().filter(|it| it.home == Home::Own);
            for callee in bases.map(|it| it.id).chain([method]) {
                values.retain(|it| {
                    !matches!(*it, Value::Argument(position) if null_arguments.contains(&(callee, position)))
                });
            }
        }

        let marks =
            if self.mode == Mode::Explicit { self.marks(&member)? } else { Marks::default() };
        values.retain(|&value| self.mode.forbids_null(&member, &marks, value));
        let checks = values.into_iter().map(|it| check(&member, it)).collect::<Result<Vec<_>>>()?;
        let move_next = self.source.state_machine(method).map(|it| it.move_next);
        Ok((!checks.is_empty()).then_some(Checks { method, move_next, checks }))
    }

    /// All that enters or leaves the method, in the order in which it is checked.
    fn values(&self, member: &Member<'_>) -> Result<Vec<Value>> {
        let (module, method) = (self.module, member.method);
        let (mut values, mut outputs) = (Vec::new(), Vec::new());
        for (position, declared) in member.signature.params.iter().enumerate() {
            let (flags, argument) = (member.parameter(position).flags, Value::Argument(position));
            let default = || module.row_about::<rows::Constant>(member.row(argument));
            let defaults_to_null = flags & param::OPTIONAL != 0
                && default().is_none_or(|it| it.element_type == NULL_CONSTANT);
            if member.property_of(argument).is_some() {
                values.insert(0, argument);
            } else if !member.is_out(position) && !defaults_to_null {
                values.push(argument);
            }
            if is_by_ref(declared) && flags & (param::IN | param::OUT) != param::IN {
                outputs.push(Value::Output(position));
            }
        }
        let machine = self.source.state_machine(method).map(|it| it.kind);
        if machine == Some(MachineKind::Async) || is_runtime_async(module, method) {
            if TaskType::returned_by(module, method)?.is_some_and(|it| it.result.is_some()) {
                values.push(Value::Awaited);
            }
        } else if machine.is_none() {
            values.extend(outputs.into_iter().chain([Value::Result]));
        }
        Ok(values)
    }

    /// What the method overrides or implements.
    fn bases(&mut self, id: MethodId) -> Result<Vec<MethodDefinition<'r>>> {
        let (module, types) = (self.module, self.types);
        let is_explicit = module.string(module.get(id).name).rfind('.').is_some_and(|at| at > 0);
        if module.get(id).flags & method::VIRTUAL == 0 && !is_explicit {
            return Ok(Vec::new());
        }
        let method = Method { owner: types.own(module.declaring_type(id)), id };
        let mut bases = Vec::new();
        for found in [types.overridden(&method), types.implemented(&method)] {
            match found {
                Ok(found) => bases.extend(found.iter().map(Method::definition)),
                Err(Unresolved::Malformed(cause)) => return Err(cause),
                Err(cause) if self.unresolved.insert(cause.to_string()) => {
                    let message = format!(
                        "{} and others may lack guards: what they override or implement is unknown, because \
                         {cause}. Add the reference to the project, or on the command line with -r.",
                        self.source.name(id)
                    );
                    let location = module.method_location(id);
                    self.warnings.push(codes::UNKNOWN_BASE.warning(message).at(location));
                }
                Err(_) => {}
            }
        }
        Ok(bases)
    }

    fn marks(&mut self, member: &Member<'_>) -> Result<Marks> {
        let (module, mut marks) = (self.module, Marks::default());
        let own = |id| [Definition { home: Home::Own, id }];
        for method in self.bases(member.method)?.into_iter().chain(own(member.method)) {
            self.marks.read_method(method, &mut marks)?;
        }
        // A setter that the base property lacks has its annotation all the same.
        for (_, id) in member.property.into_iter().flat_map(|it| module.accessors(it)) {
            for accessor in self.bases(id)?.into_iter().chain(own(id)) {
                self.marks.read_property(accessor, &mut marks)?;
            }
        }
        Ok(marks)
    }
}

fn flags_on(module: &Module, row: Token) -> Option<i64> {
    let attribute = module.find_attribute(row, "NullGuard", "NullGuardAttribute")?;
    module.plain_arguments(attribute).ok()?.first_integer()
}

fn is_public(module: &Module, method: MethodId) -> bool {
    let mut types = module.nesting(module.declaring_type(method));
    module.visibility(method).is_public() && types.all(|it| module.visibility(it).is_public())
}

fn is_wanted(member: &Member<'_>, value: Value, flags: i64) -> bool {
    let (module, has) = (member.module, |wanted| flags & wanted == wanted);
    if let Some(property) = member.property_of(value) {
        // The accessors of an automatic property count as the user's.
        return has(validation::PROPERTIES)
            && !has_any(module, property, &GENERATED)
            && !has_any(module, member.method, &["GeneratedCodeAttribute"]);
    }
    !has_any(module, member.method, &GENERATED)
        && has(match value {
            Value::Argument(_) => validation::ARGUMENTS,
            Value::Output(_) => validation::ARGUMENTS | validation::OUT_VALUES,
            Value::Result | Value::Awaited => validation::RETURN_VALUES,
        })
}

/// A record passes null to these itself: `==` to `Equals`, also to one that the user wrote. Older compilers do not
/// mark the ones that they write.
fn is_record_equality(member: &Member<'_>) -> bool {
    let (module, owner) = (member.module, member.module.declaring_type(member.method));
    let compares =
        match (module.string(module.get(member.method).name), &member.signature.params[..]) {
            ("op_Equality" | "op_Inequality", [left, right]) => left == right,
            ("Equals", [other]) => {
                let records = [owner.token(), module.generic_definition(module.get(owner).extends)];
                *other == TypeSig::OBJECT || other.token().is_some_and(|it| records.contains(&it))
            }
            _ => false,
        };
    compares
        && ["PrintMembers", "op_Equality"].iter().all(|it| module.find_method(owner, it).is_some())
}

fn check(member: &Member<'_>, value: Value) -> Result<Check> {
    let (module, property) = (member.module, member.property_of(value));
    let name = match value {
        Value::Argument(position) | Value::Output(position) => {
            match module.string(member.parameter(position).name) {
                // Visual Basic's name for what the user never sees.
                "" | "AutoPropertyValue" if property.is_some() => "value",
                name => name,
            }
        }
        Value::Result | Value::Awaited => "",
    };
    let subject = || full_name(module, property.map_or(member.method.token(), |it| it.token()));
    let message = match (value, property) {
        (Value::Argument(_), None) => format!("{name} is null"),
        (Value::Argument(_), Some(_)) => {
            format!("Cannot set the value of property '{}' to null", subject()?)
        }
        (Value::Output(_), _) => format!("Out parameter '{name}' is null"),
        (_, None) => format!("Return value of method '{}' is null", subject()?),
        (_, Some(_)) => format!("Return value of property '{}' is null", subject()?),
    };
    Ok(Check {
        value,
        declared: member.declared_type(value).clone(),
        name: name.to_owned(),
        is_of_property: property.is_some(),
        message: format!("[NullGuard] {message}."),
    })
}
