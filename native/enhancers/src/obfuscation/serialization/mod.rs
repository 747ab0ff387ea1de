//! Keeps the members that serialisers, binders and mappers find by name.
//!
//! Such a library is handed a type or an object, which we cannot follow exactly. So every type that
//! occurs in a method that calls one counts as handed over, with the types that it holds.

mod calls;
mod handed;
mod libraries;

use calls::{Calls, Node, hides_result, passes_on};
use handed::Handed;
use libraries::{Reads, library_of};
use rustc_hash::FxHashMap;
use weft_model::flags::{field, type_def};
use weft_model::{FieldId, MethodId, Module, Resolver, rows};
use weft_toolkit::Failure;
use weft_toolkit::source::backing_field;
use weft_toolkit::types::Types;

use super::kept::{Kept, Reason, members};

pub(super) fn keep_serialized(types: Types<'_, '_>, kept: &mut Kept<'_>) -> Result<(), Failure> {
    let (resolver, module) = (types.resolver, kept.module);
    let mut handed = Handed::new(module);
    keep_marked(kept, &mut handed);

    let mut calls = Calls::new(module);
    for method in module.ids::<rows::MethodDef>() {
        calls.scan(resolver, method, kept, &mut handed)?;
    }
    calls.link_overrides(types)?;

    let start = calls.to_libraries.drain(..).map(|(method, reads)| (Source::Method(method), reads));
    let mut pending: Vec<(Source, Reads)> = start.collect();
    let mut visited: FxHashMap<Source, Reads> = FxHashMap::default();
    loop {
        while let Some((source, reads)) = pending.pop() {
            if visited.get(&source) < Some(&reads) {
                visited.insert(source, reads);
                follow(resolver, &calls, (source, reads), (kept, &mut handed), &mut pending)?;
            }
        }
        pending = handed.keep_all(kept)?;
        if pending.is_empty() {
            break;
        }
    }
    keep_backing_fields(kept);
    Ok(())
}

/// Where values come from that reach a library.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    /// All that the method has, which may come from its callers.
    Method(MethodId),
    /// What the method returns.
    Result(MethodId),
    /// What anyone puts into the field.
    Field(FieldId),
    /// All that the methods before a junction have.
    Callers(Node),
    /// What the methods behind a junction return.
    Callees(Node),
}

fn callers(calls: &Calls, of: Node) -> impl Iterator<Item = Source> {
    calls.callers.get(&of).into_iter().flatten().map(|&caller| match caller {
        Node::Method(method) => Source::Method(method),
        junction => Source::Callers(junction),
    })
}

fn callees(module: &Module, calls: &Calls, of: Node) -> impl Iterator<Item = Source> {
    calls.callees.get(&of).into_iter().flatten().filter_map(|&callee| match callee {
        Node::Method(method) => hides_result(module, method).then_some(Source::Result(method)),
        junction => Some(Source::Callees(junction)),
    })
}

fn follow(
    resolver: Resolver<'_, '_>,
    calls: &Calls,
    (source, reads): (Source, Reads),
    (kept, handed): (&mut Kept<'_>, &mut Handed<'_>),
    pending: &mut Vec<(Source, Reads)>,
) -> Result<(), Failure> {
    let module = resolver.own;
    let method = match source {
        Source::Method(method) | Source::Result(method) => method,
        Source::Field(field) => {
            let users = calls.field_users.get(&field).into_iter().flatten();
            pending.extend(users.map(|&it| (Source::Method(it), reads)));
            return Ok(());
        }
        Source::Callers(junction) => {
            pending.extend(callers(calls, junction).map(|it| (it, reads)));
            return Ok(());
        }
        Source::Callees(junction) => {
            pending.extend(callees(module, calls, junction).map(|it| (it, reads)));
            return Ok(());
        }
    };
    for handler in handed.add_all_in(resolver, method, reads)? {
        // A route handler's parameters are bound by name, and its result is serialised.
        if reads == Reads::Conventions {
            kept.keep_parameters(handler, Reason::Serialized);
            pending.push((Source::Method(handler), Reads::Data));
        }
    }
    if source == Source::Method(method) && passes_on(module, method) {
        pending.extend(callers(calls, method.into()).map(|it| (it, reads)));
    }
    // A guess about an unknown library goes no further, or it would keep most of a program.
    if reads > Reads::DataOfModels {
        let fields = calls.fields_read.get(&method).into_iter().flatten();
        let sources =
            callees(module, calls, method.into()).chain(fields.map(|&it| Source::Field(it)));
        pending.extend(sources.map(|it| (it, reads.of_held())));
    }
    Ok(())
}

/// Mappers set a property without a setter through the field that the compiler named after it.
fn keep_backing_fields(kept: &mut Kept<'_>) {
    let module = kept.module;
    for property in module.ids::<rows::Property>() {
        if kept.reason(property) == Some(Reason::Serialized) {
            backing_field(module, property).inspect(|&field| kept.keep(field, Reason::Serialized));
        }
    }
}

/// Types and members whose attributes or flags say that they are serialised.
fn keep_marked(kept: &mut Kept<'_>, handed: &mut Handed<'_>) {
    let module = kept.module;
    for id in module.ids::<rows::TypeDef>() {
        let name = module.string(module.get(id).name);
        // Compilers mark closures, and F# every type, as serialisable.
        let is_marked_by_compiler = name.starts_with('<')
            || name.contains(['@', '$'])
            || module
                .find_attribute(id, "Microsoft.FSharp.Core", "CompilationMappingAttribute")
                .is_some();
        if module.get(id).flags & type_def::SERIALIZABLE != 0 && !is_marked_by_compiler {
            handed.add(id, Reads::NamedData);
            let stored = module
                .fields(id)
                .filter(|&it| module.get(it).flags & (field::STATIC | field::NOT_SERIALIZED) == 0);
            stored.for_each(|it| kept.keep(it, Reason::Serialized));
        }
        for owner in members(module, id).chain([id.token()]) {
            if let Some(reads) = module
                .attributes(owner)
                .filter_map(|it| library_of(module, module.attribute_type(it)))
                .max()
            {
                handed.add(id, reads);
                if owner != id.token() {
                    kept.keep_member(owner, Reason::Serialized);
                }
            }
        }
        let bases = module.interfaces(id).chain([module.get(id).extends]);
        if let Some(reads) = bases.filter_map(|base| library_of(module, base)).max() {
            handed.add(id, reads);
        }
        if module
            .interfaces(id)
            .any(|it| module.is_type(it, "System.ComponentModel", "INotifyPropertyChanged"))
        {
            handed.add(id, Reads::Data);
        }
    }
}
