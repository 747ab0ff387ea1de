//! Keeps the names that a declaration's own flags or attributes say are looked up.

use rustc_hash::FxHashMap;
use weft_model::attribute::Value;
use weft_model::flags::{field, method, method_impl, type_def};
use weft_model::{
    CustomAttributeId, Definition, Home, INJECTED_PREFIX, MethodId, Module, Resolver, Token,
    TypeDefId, rows,
};
use weft_toolkit::Failure;
use weft_toolkit::types::{Reach, Types};

use super::kept::{Kept, Reason, members};

const COMPILER_SERVICES: &str = "System.Runtime.CompilerServices";
const INTEROP_SERVICES: &str = "System.Runtime.InteropServices";
/// The kinds in F#'s `CompilationMappingAttribute` that reflection takes apart: union, record, exception.
const FSHARP_REFLECTED_KINDS: [i64; 3] = [1, 2, 5];
const FSHARP_KIND_MASK: i64 = 31;

/// What one `ObfuscationAttribute` says.
#[derive(Clone, Copy)]
struct Directive {
    exclude: bool,
    apply_to_members: bool,
}

/// Obeys `ObfuscationAttribute`, and returns the attributes that ask to be stripped.
pub(super) fn keep_excluded(
    resolver: Resolver<'_, '_>,
    kept: &mut Kept<'_>,
) -> Result<Vec<CustomAttributeId>, Failure> {
    let module = kept.module;
    let (mut directives, mut stripped) = (FxHashMap::default(), Vec::new());
    for attribute in module.attributes_of_type("System.Reflection", "ObfuscationAttribute") {
        let arguments = resolver.attribute_arguments(Home::Own, attribute)?;
        let is_on = |name| arguments.named(name).and_then(Value::as_integer) != Some(0);
        let feature =
            arguments.named("Feature").and_then(Value::as_str).unwrap_or("all").to_lowercase();
        // Other features are for other tools.
        if feature
            .split(',')
            .any(|it| matches!(it.trim(), "" | "all" | "default" | "rename" | "renaming"))
        {
            let directive =
                Directive { exclude: is_on("Exclude"), apply_to_members: is_on("ApplyToMembers") };
            directives.insert(module.get(attribute).parent, directive);
            stripped.extend(is_on("StripAfterObfuscation").then_some(attribute));
        }
    }
    if directives.is_empty() {
        return Ok(stripped);
    }

    let assembly = module.assembly_id().map(Token::from);
    // The nearest directive that reaches a name decides.
    let is_excluded = |token: Token, outer: Option<Token>| {
        let around = outer.into_iter().flat_map(|outer| module.nesting(outer)).chain(assembly);
        let inherited =
            around.filter_map(|outer| directives.get(&outer)).filter(|it| it.apply_to_members);
        directives
            .get(&token)
            .into_iter()
            .chain(inherited)
            .next()
            .is_some_and(|directive| directive.exclude)
    };
    for id in module.ids::<rows::TypeDef>() {
        if is_excluded(id.token(), module.enclosing(id)) {
            kept.keep_type(id, Reason::Excluded);
            module.generic_params(id).for_each(|(param, _)| kept.keep(param, Reason::Excluded));
        }
        for member in members(module, id).filter(|&member| is_excluded(member, Some(id.token()))) {
            kept.keep_member(member, Reason::Excluded);
        }
    }
    for (&token, _) in
        directives.iter().filter(|(token, it)| it.exclude && token.id::<rows::Param>().is_some())
    {
        kept.keep(token, Reason::Excluded);
    }
    Ok(stripped)
}

pub(super) fn keep_known_to_the_runtime(
    types: Types<'_, '_>,
    kept: &mut Kept<'_>,
) -> Result<(), Failure> {
    let module = kept.module;
    kept.keep(TypeDefId::new(1), Reason::Fixed);
    for id in module.ids::<rows::TypeDef>() {
        if let Some(reason) = reason_for_whole_type(module, id, belongs_to_event_source(types, id)?)
        {
            kept.keep_whole_type(id, reason);
        }
        for (id, row) in module.fields(id).map(|id| (id, module.get(id))) {
            if row.flags & field::RT_SPECIAL_NAME != 0 {
                kept.keep(id, Reason::Fixed);
            } else if row.flags & field::LITERAL != 0 && module.is_enum(module.declaring_type(id)) {
                kept.keep(id, Reason::EnumMember);
            }
        }
        module.methods(id).for_each(|method| keep_method(kept, method));
    }
    Ok(())
}

fn belongs_to_event_source(types: Types<'_, '_>, id: TypeDefId) -> Result<bool, Failure> {
    let module = types.resolver.own;
    let is_event_source = |id| {
        let class = Definition { home: Home::Own, id };
        types.derives_from(class, Reach::All, ("System.Diagnostics.Tracing", "EventSource"))
    };
    let is_part = matches!(module.string(module.get(id).name), "Keywords" | "Tasks" | "Opcodes");
    let outer = module.enclosing_type(id).filter(|_| is_part);
    Ok(is_event_source(id)? || outer.map_or(Ok(false), is_event_source)?)
}

fn reason_for_whole_type(module: &Module, id: TypeDefId, is_event_source: bool) -> Option<Reason> {
    let row = module.get(id);
    let name = module.string(row.name);
    let outermost: TypeDefId = module.nesting(id).last()?.id()?;
    let namespace = module.string(module.get(outermost).namespace);
    let is_fsharp_data = |part: Token| {
        fsharp_kind(module, part).is_some_and(|kind| FSHARP_REFLECTED_KINDS.contains(&kind))
    };

    Some(if name.starts_with(INJECTED_PREFIX) && module.is_interface(id) && outermost == id {
        Reason::Fixed
    } else if is_framework_stand_in(module, id, namespace)
        || module.is_type(id, "", "StartupHook")
        || is_event_source
    {
        Reason::Runtime
    } else if row.flags & (type_def::IMPORT | type_def::WINDOWS_RUNTIME) != 0
        || module.find_attribute(id, INTEROP_SERVICES, "TypeIdentifierAttribute").is_some()
    {
        Reason::Interop
    } else if name.starts_with("<>f__AnonymousType") || name.starts_with("VB$AnonymousType") {
        Reason::Anonymous
    } else if is_fsharp_data(id.token())
        || module.enclosing(id).is_some_and(|outer| is_fsharp_data(outer) && !name.contains('@'))
    {
        Reason::FSharp
    } else if module.find_attribute(id, "Weft.Persistence", "PersistentAttribute").is_some() {
        Reason::Persistent
    } else {
        return None;
    })
}

/// Compilers and libraries define their own copies of attributes and markers that are recognised by name alone.
fn is_framework_stand_in(module: &Module, id: TypeDefId, namespace: &str) -> bool {
    let is_attribute = module.string(module.get(id).name).ends_with("Attribute");
    module.is_core_library()
        || namespace == COMPILER_SERVICES
        || is_attribute
            && (namespace.split('.').next() == Some("System")
                || namespace == "Microsoft.CodeAnalysis")
}

fn fsharp_kind(module: &Module, token: Token) -> Option<i64> {
    let attribute =
        module.find_attribute(token, "Microsoft.FSharp.Core", "CompilationMappingAttribute")?;
    Some(module.plain_arguments(attribute).ok()?.first_integer()? & FSHARP_KIND_MASK)
}

fn keep_method(kept: &mut Kept<'_>, id: MethodId) {
    let module = kept.module;
    let row = module.get(id);
    let name = module.string(row.name);
    if row.flags & method::RT_SPECIAL_NAME != 0 {
        kept.keep(id, Reason::Fixed);
    } else if row.impl_flags & method_impl::CODE_TYPE == method_impl::RUNTIME
        || row.impl_flags & method_impl::INTERNAL_CALL != 0
        // `dynamic` and expression trees look operators up by name.
        || row.flags & method::SPECIAL_NAME != 0 && name.starts_with("op_")
    {
        kept.keep(id, Reason::Runtime);
    } else if let Some(import) = module.row_about::<rows::ImplMap>(id) {
        // Under another name than its entry point's, the method itself is free.
        if ["", name].contains(&module.string(import.import_name)) {
            kept.keep(id, Reason::Interop);
        }
    } else if module.find_attribute(id, INTEROP_SERVICES, "UnmanagedCallersOnlyAttribute").is_some()
    {
        kept.keep(id, Reason::Interop);
        kept.keep_type(module.declaring_type(id), Reason::Interop);
    } else if fsharp_kind(module, id.token()).is_some() {
        kept.keep(id, Reason::FSharp);
    }
}
