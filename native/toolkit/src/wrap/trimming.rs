//! Keeps a moved body as understandable to the trimmer as it was in its place.

use weft_model::attribute::{Arguments, TypeName, Value};
use weft_model::flags::{access, method, type_def};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    CustomAttributeId, FrameworkType, MethodId, Module, References, Token, TypeDefId, rows,
};

use crate::Failure;
use crate::build::{Importer, TypeBuilder};

const NAMESPACE: &str = "System.Diagnostics.CodeAnalysis";
const ACCESSED: &str = "DynamicallyAccessedMembersAttribute";
const SUPPRESS: &str = "UnconditionalSuppressMessageAttribute";

/// Each with the warning that a caller gets.
const REQUIREMENTS: [(&str, &str); 3] = [
    ("RequiresUnreferencedCodeAttribute", "IL2026"),
    ("RequiresAssemblyFilesAttribute", "IL3002"),
    ("RequiresDynamicCodeAttribute", "IL3050"),
];
/// A field without an annotation is passed to a parameter, or as a `this`, that has one.
const FIELD_TO_ARGUMENT: [&str; 2] = ["IL2077", "IL2080"];
/// A result without an annotation, or a value of unknown origin, is returned as one that has one.
const CALL_TO_RESULT: [&str; 2] = ["IL2073", "IL2063"];

fn annotation(module: &Module, of: impl Into<Token>) -> Option<CustomAttributeId> {
    module.find_attribute(of, NAMESPACE, ACCESSED)
}

fn copy(module: &mut Module, attribute: CustomAttributeId, parent: Token) {
    module.add(rows::CustomAttribute { parent, ..module.get(attribute) });
}

/// What is said of a parameter or, with sequence 0, of the result. A property speaks for its accessors.
fn annotation_at(module: &Module, method: MethodId, sequence: u16) -> Option<CustomAttributeId> {
    let row = module.params(method).find(|&it| module.get(it).sequence == sequence);
    row.and_then(|it| annotation(module, it)).or_else(|| {
        let name = module.string(module.get(method).name);
        let is_last =
            || module.call_shape(method.token()).is_ok_and(|it| it.params == sequence.into());
        let property = match sequence {
            0 => name.strip_prefix("get_")?,
            _ => name.strip_prefix("set_").filter(|_| is_last())?,
        };
        annotation(module, module.find_property(module.declaring_type(method), property)?)
    })
}

/// Call it before `moved` gets its parameters. Returns whether it has added a row for the result.
pub(super) fn annotate_result(module: &mut Module, original: MethodId, moved: MethodId) -> bool {
    // The trimmer annotates an automatic property's field only if it finds that in an accessor.
    let is_automatic = module.has_compiler_attribute(original, "CompilerGeneratedAttribute");
    let Some(attribute) = annotation_at(module, original, 0).filter(|_| !is_automatic) else {
        return false;
    };
    let result = module.add_param(moved, 0, "", 0);
    copy(module, attribute, result.token());
    true
}

pub(super) fn copy_annotations(module: &mut Module, original: MethodId, moved: MethodId) {
    let names = REQUIREMENTS.map(|(name, _)| name);
    let is_wanted = |&it: &CustomAttributeId| {
        let of = module.attribute_type(it);
        names.iter().chain(&[ACCESSED, SUPPRESS]).any(|name| module.is_type(of, NAMESPACE, name))
    };
    let mut copies: Vec<_> =
        module.attributes(original).filter(is_wanted).map(|it| (it, moved.token())).collect();
    for parameter in module.params(moved).filter(|&it| module.get(it).sequence > 0) {
        let attribute = annotation_at(module, original, module.get(parameter).sequence);
        copies.extend(attribute.map(|it| (it, parameter.token())));
    }
    // The trimmer pairs a state machine's type parameters with the method's where that starts it, and it no longer does.
    if let Some(machine) = state_machine(module, original) {
        let owners = [module.declaring_type(original).token(), original.token()];
        let theirs = owners.into_iter().flat_map(|it| module.generic_params(it));
        for ((from, _), (to, _)) in theirs.zip(module.generic_params(machine)) {
            let attribute = annotation(module, from).filter(|_| annotation(module, to).is_none());
            copies.extend(attribute.map(|it| (it, to.token())));
        }
    }
    copies.into_iter().for_each(|(attribute, parent)| copy(module, attribute, parent));
}

fn state_machine(module: &Module, kickoff: MethodId) -> Option<TypeDefId> {
    let mut attributes = module.attributes(kickoff);
    let attribute = attributes.find(|&it| {
        let name = module.type_name_parts(module.attribute_type(it));
        name.is_some_and(|(_, name)| module.string(name).ends_with("StateMachineAttribute"))
    })?;
    module.find_named_type(&TypeName::parse(module.attribute_text(attribute)?).ok()?)
}

/// The trimmer checks the callers of `original` and the body in `moved`. It cannot follow the way between them, on
/// which the arguments are fields of `holder` and the result passes through advice.
pub fn excuse_detour(
    module: &mut Module,
    references: &dyn References,
    (original, moved): (MethodId, MethodId),
    holder: TypeDefId,
) -> Result<(), Failure> {
    let requires = |name| {
        let owners = [moved.token(), module.declaring_type(moved).token()];
        owners.into_iter().any(|it| module.find_attribute(it, NAMESPACE, name).is_some())
    };
    let required = REQUIREMENTS.into_iter().filter(|&(name, _)| requires(name));
    let mut excuses: Vec<_> = required.map(|(_, code)| (holder.token(), code)).collect();
    let parameters = module.params(moved).filter(|&it| module.get(it).sequence > 0);
    if parameters.map(Token::from).chain([moved.token()]).any(|it| annotation(module, it).is_some())
    {
        excuses.extend(FIELD_TO_ARGUMENT.map(|code| (holder.token(), code)));
    }
    if annotation_at(module, original, 0).is_some() {
        excuses.extend(CALL_TO_RESULT.map(|code| (original.token(), code)));
    }
    for (parent, code) in excuses {
        let fixed = ["Trimming", code].map(|it| Value::String(Some(it.into()))).into();
        let constructor = suppression(module, references)?;
        module.add_attribute(parent, constructor, &Arguments { fixed, named: Vec::new() }.encode());
    }
    Ok(())
}

/// The attribute's constructor. The trimmer knows it by name, so a library for an older framework has its own.
fn suppression(module: &mut Module, references: &dyn References) -> Result<Token, Failure> {
    let parameters = [TypeSig::STRING, TypeSig::STRING];
    if let Some(own) =
        module.find_type(NAMESPACE, SUPPRESS).and_then(|it| module.find_method(it, ".ctor"))
    {
        return Ok(own.token());
    }
    let mut importer = Importer::new(module, references);
    if let Ok(found) =
        importer.constructor(FrameworkType::core(NAMESPACE, SUPPRESS), parameters.clone())
    {
        return Ok(found);
    }
    let base = FrameworkType::core("System", "Attribute");
    let (base, base_constructor) =
        (importer.framework_type(base)?, importer.constructor(base, [])?);
    let class = module.add_type(NAMESPACE, SUPPRESS, type_def::SEALED, base);
    let mut body = Body::default();
    body.load_argument(0).emit(Op::Call, base_constructor).emit(Op::Ret, ());
    let flags = access::PUBLIC | method::SPECIAL_NAME | method::RT_SPECIAL_NAME;
    let signature = MethodSig::new_instance(TypeSig::VOID, parameters);
    Ok(TypeBuilder::new(module, class).method(".ctor", flags, &signature, &body)?.token())
}
