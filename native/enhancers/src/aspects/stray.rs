//! What looks like advice, or like one of its bindings, but would never be used.

use rustc_hash::FxHashSet;
use weft_model::flags::{generic_param, method};
use weft_model::{Diagnostic, Home, MethodId, Module, ParamId, TypeDefId, rows};
use weft_toolkit::types::{Type, Types};

use super::advice::{self, Advice, BINDINGS, Binding, Kind};
use super::aspect::{Aspects, try_is_aspect};
use super::{codes, describe, location};

pub(super) fn find<'r>(
    types: Types<'_, 'r>,
    aspect_classes: &FxHashSet<TypeDefId>,
    aspects: &Aspects<'r>,
) -> Vec<Diagnostic> {
    let module = types.resolver.own;
    let mut said = Vec::new();
    let mut warn = |method: MethodId, problem: String| {
        let warning = codes::UNUSED_ADVICE
            .warning(format!("{} {problem}.", describe(module, method.token())));
        said.push(warning.at(location(module, method.token())));
    };
    for method in marked_methods(module) {
        let owner = module.declaring_type(method);
        let aspect = aspects.known(&types.own(owner));
        let bindings = || {
            module
                .params(method)
                .map(|it| (it, advice::bindings_on(module, it).collect::<Vec<_>>()))
        };
        if let Some(kind) = Kind::all_of(module, method.token()).next() {
            if !aspect_classes.contains(&owner)
                && try_is_aspect(types, Home::Own, owner.token()).is_ok()
            {
                warn(
                    method,
                    format!(
                        "is marked [{kind:?}], but its type is no aspect, so Weft never calls it. Declare it in a class \
                     that derives from Weft.AspectAttribute, and put that attribute on the methods to advise"
                    ),
                );
            } else if let Some((parameter, names)) = bindings().find(|(_, names)| names.len() > 1) {
                warn(
                    method,
                    format!(
                        "has a parameter '{}' with both [{}] and [{}], of which only one counts. Use two parameters",
                        module.string(module.get(parameter).name),
                        names[0],
                        names[1]
                    ),
                );
            } else if let Some(earlier) = aspect.and_then(|it| shadowing(&it.advice, method)) {
                warn(
                    method,
                    format!(
                        "never runs, because an aspect uses only the first [Around] advice that fits, and {} fits \
                     wherever this does. Merge the two, override that one, or make two aspects",
                        earlier.name
                    ),
                );
            }
            continue;
        }
        // An override may repeat the bindings of the advice that it overrides.
        let row = module.get(method);
        let overrides_advice = aspect_classes.contains(&owner)
            && row.flags & (method::VIRTUAL | method::NEW_SLOT) == method::VIRTUAL
            && aspect
                .is_none_or(|it| it.advice.iter().any(|it| module.string_is(row.name, &it.name)));
        if let Some(binding) =
            bindings().find_map(|(_, names)| names.first().copied()).filter(|_| !overrides_advice)
        {
            warn(
                method,
                format!(
                    "has a parameter with [{binding}], but is no advice, so Weft never calls it. In an aspect, mark it \
                 with [OnEntry] or the like; elsewhere, remove [{binding}]"
                ),
            );
        }
    }
    said
}

/// Those with an attribute of advice, or with a binding on a parameter, each once.
fn marked_methods(module: &Module) -> Vec<MethodId> {
    let is_marker = |class| {
        advice::weft_attribute_name(module, class)
            .is_some_and(|it| Kind::named(it).is_some() || BINDINGS.contains(&it))
    };
    if !module.ids::<rows::TypeRef>().any(|it| is_marker(it.token())) {
        return Vec::new();
    }
    let attributes = module
        .rows::<rows::CustomAttribute>()
        .filter(|(id, _)| is_marker(module.attribute_type(*id)));
    let mut methods: Vec<MethodId> = attributes
        .filter_map(|(_, row)| {
            row.parent.id().or_else(|| row.parent.id().map(|it: ParamId| module.owner(it)))
        })
        .collect();
    methods.sort_by_key(|it| it.row());
    methods.dedup();
    methods
}

/// The earlier around advice that is always chosen in place of this method's.
fn shadowing<'a, 'r>(all: &'a [Advice<'r>], method: MethodId) -> Option<&'a Advice<'r>> {
    let place = all.iter().position(|it| {
        (it.method.home, it.method.id, it.kind) == (Home::Own, method, Kind::Around)
    })?;
    all[..place].iter().find(|earlier| fits_wherever(earlier, &all[place]).unwrap_or(false))
}

fn fits_wherever(earlier: &Advice<'_>, later: &Advice<'_>) -> Option<bool> {
    let (call, other) = (earlier.call.as_ref()?, later.call.as_ref()?);
    let allows_ref_struct = |advice: &Advice<'_>, number: u32| {
        advice
            .type_parameters
            .get(number as usize)
            .is_some_and(|it| it.flags & generic_param::ALLOWS_REF_STRUCT != 0)
    };
    let takes_result = match (&call.result, &other.result) {
        (&Type::MethodParam(number), other) => {
            let parameter = earlier.type_parameters.get(number as usize)?;
            let may_be_ref_struct = match *other {
                Type::MethodParam(other) => allows_ref_struct(later, other),
                Type::Primitive(_) | Type::Class(_) => false,
                _ => true,
            };
            parameter.constraints.is_empty()
                && parameter.flags & !generic_param::ALLOWS_REF_STRUCT == 0
                && (allows_ref_struct(earlier, number) || !may_be_ref_struct)
        }
        (result, other) => result == other,
    };
    let needs_no_more = earlier.inputs.iter().all(|input| {
        input.default.is_some()
            || matches!(
                input.binding,
                Binding::Unmarked
                    | Binding::MethodName
                    | Binding::Method
                    | Binding::State
                    | Binding::Name
                    | Binding::Service
            )
            || later.inputs.iter().any(|it| {
                (&it.binding, &it.of, it.passing) == (&input.binding, &input.of, input.passing)
            })
    });
    Some(
        call.is_async == other.is_async
            && earlier.returns_value_task() == later.returns_value_task()
            && takes_result
            && needs_no_more
            && (allows_ref_struct(earlier, call.number) || !allows_ref_struct(later, other.number)),
    )
}
