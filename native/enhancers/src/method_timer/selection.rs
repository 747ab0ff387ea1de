//! Decides which methods are timed.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::method;
use weft_model::il::Op;
use weft_model::{CustomAttributeId, Diagnostic, MethodId, Module, ModuleId, Table, Token, rows};
use weft_toolkit::source::{MachineKind, Role, Source, StateMachine, is_time_logger};
use weft_toolkit::{Context, Failure};

use super::{codes, location};

const ATTRIBUTE: &str = "TimeAttribute";

#[derive(Default)]
pub(super) struct Selection {
    pub targets: Vec<Target>,
    pub attributes: Vec<CustomAttributeId>,
}

pub(super) struct Target {
    pub method: MethodId,
    pub machine: Option<StateMachine>,
    /// `Type.Method`, without the namespace.
    pub name: String,
    pub format: Option<String>,
    /// Whether it is a lambda or a local function.
    pub is_inner: bool,
    pub has_own_attribute: bool,
}

pub(super) fn select(context: &mut Context<'_>) -> Result<Selection, Failure> {
    let module = &*context.module;
    let attributes = find_attributes(module);
    if attributes.is_empty() {
        return Ok(Selection::default());
    }
    let source = Source::new(module);
    let mut formats = FxHashMap::default();
    for &attribute in &attributes {
        let parent = module.get(attribute).parent;
        let format = module.attribute_text(attribute).filter(|it| !it.trim().is_empty());
        if format.is_some() && parent.table() != Some(Table::MethodDef) {
            context.diagnostics.push(format_ignored(module, &source, parent));
        }
        formats.insert(parent, format);
    }
    let mut wholes =
        [ModuleId::new(1).token()].into_iter().chain(module.assembly_id().map(Token::from));
    let covers_all = wholes.any(|it| formats.contains_key(&it));

    let mut targets = Vec::new();
    for class in module.ids::<rows::TypeDef>() {
        let is_covered = formats.contains_key(&class.token())
            || covers_all && !module.has_compiler_attribute(class, "CompilerGeneratedAttribute");
        let is_in_logger = module.nesting(class).any(|it| is_time_logger(module, it));
        for method in module.methods(class) {
            let format = match formats.get(&method.token()) {
                // C# repeats an extension member's attributes on a declaration without code.
                Some(_) if source.role(method) == Role::Plumbing => continue,
                Some(format) => {
                    if let Some(mistake) = mistake(module, &source, method, is_in_logger) {
                        context.diagnostics.push(mistake.at(location(module, method)));
                        continue;
                    }
                    *format
                }
                None if is_covered && !is_in_logger && is_ordinary(module, &source, method) => None,
                None => continue,
            };
            let has_own_attribute = formats.contains_key(&method.token());
            targets.push(Target::new(module, &source, method, format, has_own_attribute));
        }
    }
    Ok(Selection { targets, attributes })
}

/// A project that does not use `MethodTimer.TimeAttribute` may have its own copy, in any namespace.
fn find_attributes(module: &Module) -> Vec<CustomAttributeId> {
    let attributes = module.attributes_of_type("MethodTimer", ATTRIBUTE);
    if !attributes.is_empty() {
        return attributes;
    }
    let types = module.ids::<rows::TypeRef>().map(Token::from);
    let copies: FxHashSet<_> = types
        .chain(module.ids::<rows::TypeDef>().map(Token::from))
        .filter(|&it| {
            module.type_name_parts(it).is_some_and(|it| module.string_is(it.1, ATTRIBUTE))
        })
        .collect();
    if copies.is_empty() {
        return Vec::new();
    }
    let is_use = |&attribute: &CustomAttributeId| {
        use Table::{Assembly, MethodDef, Module, TypeDef};
        matches!(
            module.get(attribute).parent.table(),
            Some(Assembly | Module | TypeDef | MethodDef)
        ) && copies.contains(&module.attribute_type(attribute))
    };
    module.ids().filter(is_use).collect()
}

impl Target {
    fn new(
        module: &Module,
        source: &Source<'_>,
        method: MethodId,
        format: Option<&str>,
        has_own_attribute: bool,
    ) -> Self {
        let member = source.member_of(method);
        let owner = module.string(module.get(module.declaring_type(member)).name);
        let member_name = module.string(module.get(member).name).trim_start_matches('.');
        let mut name = format!("{owner}.{member_name}");
        if member != method {
            name = format!("{name}.{}", source.name(method).member);
        }
        let (machine, is_inner) =
            (source.state_machine(method), source.role(method) != Role::Member);
        Self {
            method,
            machine,
            name,
            format: format.map(str::to_owned),
            is_inner,
            has_own_attribute,
        }
    }
}

/// Whether an attribute on a class or an assembly reaches the method.
fn is_ordinary(module: &Module, source: &Source<'_>, method: MethodId) -> bool {
    // What an enhancer has added has no address yet.
    module.get(method).rva != 0
        && module.has_body(method)
        && source.role(method) == Role::Member
        && source.state_machine(method).is_none_or(|it| it.kind == MachineKind::Async)
        && !is_empty_constructor(module, method)
}

fn is_empty_constructor(module: &Module, method: MethodId) -> bool {
    if !module.is_instance_constructor(method) {
        return false;
    }
    let Ok(Some(body)) = module.raw_body(method) else { return false };
    let ops = body.instructions().flatten().map(|it| it.instruction.op);
    // F# loads `this` once more, and drops it.
    let ops: Vec<_> = ops.filter(|&op| op != Op::Nop).take(6).collect();
    matches!(
        ops[..],
        [Op::Ldarg, Op::Call | Op::Initobj, Op::Ret]
            | [Op::Ldarg, Op::Callvirt, Op::Ldarg, Op::Pop, Op::Ret]
    )
}

/// Why the attribute on a method cannot do its work.
fn mistake(
    module: &Module,
    source: &Source<'_>,
    method: MethodId,
    is_in_logger: bool,
) -> Option<Diagnostic> {
    let without_effect = |reason| {
        let text = format!("[Time] has no effect on {}, {reason}.", source.name(method));
        Some(codes::WITHOUT_EFFECT.warning(text))
    };
    if module.get(method).flags & method::ABSTRACT != 0 {
        Some(codes::ABSTRACT.error(format!(
            "[Time] cannot stand on {}, which is abstract. Put it on the implementations.",
            source.name(method)
        )))
    } else if !module.has_body(method) {
        without_effect("which has no IL. Put it on a method that calls it")
    } else if is_in_logger {
        without_effect("because the logger does not log its own calls. Remove the attribute")
    } else {
        None
    }
}

fn format_ignored(module: &Module, source: &Source<'_>, parent: Token) -> Diagnostic {
    let name = parent.id().map_or("the assembly".into(), |class| source.type_name(class));
    let text = format!(
        "The format of [Time] on {name} is not used: only a method's own attribute gives a message. Move the \
         format there, or remove it."
    );
    codes::FORMAT_IGNORED
        .warning(text)
        .at(parent.id().and_then(|class| module.type_location(class)))
}
