//! Keeps the names that a declaration's own flags or attributes say are looked up.

use weft_model::flags::{field, method, method_impl, type_def};
use weft_model::{
    Definition, Home, INJECTED_PREFIX, MethodId, Module, Table, Token, TypeDefId, rows,
};
use weft_toolkit::Failure;
use weft_toolkit::types::{Reach, Types};

use super::kept::{Kept, Reason, Site, members};

const COMPILER_SERVICES: &str = "System.Runtime.CompilerServices";
const INTEROP_SERVICES: &str = "System.Runtime.InteropServices";
/// The kinds in F#'s `CompilationMappingAttribute` that reflection takes apart: union, record, exception.
const FSHARP_REFLECTED_KINDS: [i64; 3] = [1, 2, 5];
const FSHARP_KIND_MASK: i64 = 31;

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
        keep_persistent(kept, id);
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

/// A query finds the members in its expression tree by the names that the mapping has for them.
fn keep_persistent(kept: &mut Kept<'_>, id: TypeDefId) {
    let module = kept.module;
    let Some(mark) = module.find_attribute(id, "Weft.Persistence", "PersistentAttribute") else {
        return;
    };
    let cause = Reason::Persistent.at(Site::Attribute(mark));
    kept.keep_type(id, cause);
    members(module, id)
        .filter(|it| matches!(it.table(), Some(Table::Field | Table::Property)))
        .for_each(|member| kept.keep_data(member, cause));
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
    {
        kept.keep(id, Reason::Runtime);
    } else if let Some(import) = module.row_about::<rows::ImplMap>(id) {
        // Under another name than its entry point's, the method itself is free.
        if ["", name].contains(&module.string(import.import_name)) {
            kept.keep(id, Reason::Interop);
        }
    } else if let Some(mark) =
        module.find_attribute(id, INTEROP_SERVICES, "UnmanagedCallersOnlyAttribute")
    {
        let cause = Reason::Interop.at(Site::Attribute(mark));
        kept.keep(id, cause);
        kept.keep_type(module.declaring_type(id), cause);
    } else if fsharp_kind(module, id.token()).is_some() {
        kept.keep(id, Reason::FSharp);
    }
}
