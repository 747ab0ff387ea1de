//! Puts the agent into the assembly, with a directory of what it is to repair. `Directory.cs` reads that.
//!
//! The agent is data that is loaded only under hot reload, so the assembly needs no file beside it.

use weft_image::Remap;
use weft_model::attribute::{Arguments, Value};
use weft_model::flags::{access, field, method, method_impl, type_def};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, Primitive, TypeSig};
use weft_model::{
    FieldId, FrameworkType, MethodId, Module, References, Table, Token, TypeDefId, rows,
};
use weft_toolkit::build::{Importer, TypeBuilder};
use weft_toolkit::{Failure, Reload};

use super::Treatment;
use super::fingerprint::{self, Hash};
use super::survey::Members;

const HANDLER: &str = "<Weft>HotReload";
const METADATA: &str = "System.Reflection.Metadata";
const LOADER: &[&str] = &["System.Runtime.Loader"];
const UPDATER: FrameworkType =
    FrameworkType { namespace: METADATA, name: "MetadataUpdater", assemblies: LOADER };
const ATTRIBUTE: FrameworkType = FrameworkType {
    namespace: METADATA,
    name: "MetadataUpdateHandlerAttribute",
    assemblies: LOADER,
};
const STATIC_CLASS: u32 = type_def::ABSTRACT | type_def::SEALED;

/// Four bytes of the directory.
enum Word {
    Number(u32),
    Token(Token),
}

pub(super) fn add(
    (original, module): (&Module, &mut Module),
    references: &dyn References,
    agent: &[u8],
    (members, notes): (Members, &Reload),
) -> Result<(), Failure> {
    let is_idle = notes.fields.is_empty() && members.values().all(|it| it.methods.is_empty());
    let Some(assembly) = module.assembly_id().filter(|_| !is_idle) else { return Ok(()) };
    let directory = directory((original, module), members, notes)?;

    let importer = &mut Importer::new(module, references);
    let object = importer.framework_type(FrameworkType::OBJECT)?;
    let handler = importer.module.add_type("", HANDLER, STATIC_CLASS, object);
    // After the agent come the directory, a hash of the names, and the agent's length.
    let data = add_data(importer, handler, agent.len() + 4 * (directory.len() + 2))?;
    let start = add_start(importer, handler, data)?;
    start_with_module(importer, start)?;
    let constructor = attribute_constructor(importer)?;
    let arguments = Arguments { fixed: vec![Value::Type(Some(HANDLER.to_owned()))], named: vec![] };
    module.add_attribute(assembly, constructor, &arguments.encode());

    let remap = Remap::new(module, module.symbols().map(|symbols| &symbols.metadata))?;
    let numbers = directory.into_iter().map(|word| match word {
        Word::Number(number) => number,
        Word::Token(token) => remap.token(token).0,
    });
    let numbers = numbers.chain([hash_of_names(module, &remap), agent.len() as u32]);
    let bytes = agent.iter().copied().chain(numbers.flat_map(u32::to_le_bytes)).collect();
    module.set_field_data(data.0, bytes);
    Ok(())
}

/// The fields, the methods that are restored, and those that are repaired. Each list starts with its length.
fn directory(
    (original, module): (&Module, &mut Module),
    members: Members,
    notes: &Reload,
) -> Result<Vec<Word>, Failure> {
    let [mut fields, mut restored, mut repaired]: [Vec<Vec<Word>>; 3] = Default::default();
    for (field, accessors) in &notes.fields {
        let accessors = accessors.map_or([Token::NULL; 3], |it| it.map(Token::from));
        fields.push([field.token()].into_iter().chain(accessors).map(Word::Token).collect());
    }
    for member in members.into_values() {
        for (method, template) in member.methods {
            let mut words = vec![Word::Token(method.token())];
            if let Some(template) = template {
                let slot = template.add(module, method)?;
                let methods = [slot.carrier.token(), slot.id.token()];
                words.extend(methods.into_iter().chain(slot.reports).map(Word::Token));
                words.push(Word::Number(slot.shared.len() as u32));
                for (number, of) in slot.shared {
                    words.extend([Word::Number(number.into()), Word::Token(of)]);
                }
                repaired.push(words);
            } else if member.treatment >= Treatment::Restore {
                words.push(Word::Number(fingerprint::of(original, method)?));
                restored.push(words);
            }
        }
    }
    let counted = |list: Vec<Vec<Word>>| {
        [Word::Number(list.len() as u32)].into_iter().chain(list.into_iter().flatten())
    };
    Ok([fields, restored, repaired].into_iter().flat_map(counted).collect())
}

/// By this the agent notices a later rewriter, after which the directory's tokens mean something else.
fn hash_of_names(module: &Module, remap: &Remap) -> u32 {
    let mut hash = Hash::default();
    for table in [Table::MethodDef, Table::MemberRef] {
        for row in remap.order(table) {
            let name = module.member_parts(Token::new(table, row)).unwrap_or_default().1;
            hash.add(module.string_bytes(name).iter().copied());
        }
    }
    hash.0
}

/// A field that is yet to get its bytes, and their number.
fn add_data(
    importer: &mut Importer<'_, '_>,
    handler: TypeDefId,
    size: usize,
) -> Result<(FieldId, i32), Failure> {
    let base = importer.framework_type(FrameworkType::VALUE_TYPE)?;
    let flags = type_def::NESTED_PRIVATE | type_def::SEALED | type_def::EXPLICIT_LAYOUT;
    let module = &mut *importer.module;
    let parent = module.add_nested_type(handler, "Bytes", flags, base);
    module.add(rows::ClassLayout { packing: 1, size: size as u32, parent });
    let flags = access::PRIVATE | field::STATIC | field::INIT_ONLY;
    Ok((module.add_field(handler, "data", flags, &TypeSig::ValueType(parent.token())), size as i32))
}

/// `Start` loads the agent and asks it for a delegate, which `ClearCache` calls after each edit.
fn add_start(
    importer: &mut Importer<'_, '_>,
    handler: TypeDefId,
    (data, size): (FieldId, i32),
) -> Result<MethodId, Failure> {
    let system = |name| FrameworkType::core("System", name);
    let reflection = |name| FrameworkType::core("System.Reflection", name);
    let (byte, types) = (TypeSig::Primitive(Primitive::Byte), importer.class(FrameworkType::TYPE)?);
    let action = importer.class(system("Action`1"))?.with_arguments(vec![types.clone().vector()]);
    let repair =
        importer.module.add_field(handler, "repair", access::PRIVATE | field::STATIC, &action);
    let action = importer.module.type_token(&action);

    let invoke = MethodSig::new_instance(TypeSig::VOID, [TypeSig::TypeParam(0)]);
    let mut body = Body::default();
    let done = body.new_label();
    body.emit(Op::Ldsfld, repair).emit(Op::Brfalse, done).emit(Op::Ldsfld, repair).load_argument(0);
    body.emit(Op::Callvirt, importer.module.method_ref(action, "Invoke", &invoke));
    body.place(done).emit(Op::Ret, ());
    let signature = MethodSig::new_static(TypeSig::VOID, [types.clone().vector()]);
    TypeBuilder::new(importer.module, handler).method(
        "ClearCache",
        access::ASSEMBLY,
        &signature,
        &body,
    )?;

    let helpers = FrameworkType::core("System.Runtime.CompilerServices", "RuntimeHelpers");
    let params =
        [importer.class(system("Array"))?, importer.value_type(system("RuntimeFieldHandle"))?];
    let fill = importer.static_method(helpers, "InitializeArray", TypeSig::VOID, params)?;
    let assembly = importer.class(reflection("Assembly"))?;
    let load = importer.static_method(
        reflection("Assembly"),
        "Load",
        assembly,
        [byte.clone().vector()],
    )?;
    let get_type =
        importer.instance_method(reflection("Assembly"), "GetType", types, [TypeSig::STRING])?;
    let info = importer.class(reflection("MethodInfo"))?;
    let get_method =
        importer.instance_method(FrameworkType::TYPE, "GetMethod", info, [TypeSig::STRING])?;
    let params = [TypeSig::OBJECT, TypeSig::OBJECT.vector()];
    let call =
        importer.instance_method(reflection("MethodBase"), "Invoke", TypeSig::OBJECT, params)?;
    let (type_of, object) =
        (importer.type_from_handle()?, importer.framework_type(FrameworkType::OBJECT)?);

    let (module, mut body) = (&mut *importer.module, Body::default());
    let bytes = body.add_local(byte.clone().vector());
    body.emit(Op::LdcI4, size).emit(Op::Newarr, module.type_token(&byte)).emit(Op::Stloc, bytes);
    body.emit(Op::Ldloc, bytes).emit(Op::Ldtoken, data).emit(Op::Call, fill);
    body.emit(Op::Ldloc, bytes).emit(Op::Call, load);
    body.emit(Op::Ldstr, module.literal("Weft.HotReload.Agent")?).emit(Op::Callvirt, get_type);
    body.emit(Op::Ldstr, module.literal("Attach")?).emit(Op::Callvirt, get_method);
    body.emit(Op::Ldnull, ()).emit(Op::LdcI4, 2).emit(Op::Newarr, object);
    body.emit(Op::Dup, ()).emit(Op::LdcI4, 0).emit(Op::Ldtoken, handler).emit(Op::Call, type_of);
    body.emit(Op::StelemRef, ());
    body.emit(Op::Dup, ()).emit(Op::LdcI4, 1).emit(Op::Ldloc, bytes).emit(Op::StelemRef, ());
    body.emit(Op::Callvirt, call)
        .emit(Op::Castclass, action)
        .emit(Op::Stsfld, repair)
        .emit(Op::Ret, ());
    let signature = MethodSig::new_static(TypeSig::VOID, []);
    let start =
        TypeBuilder::new(module, handler).method("Start", access::ASSEMBLY, &signature, &body)?;
    module.update(start, |row| row.impl_flags |= method_impl::NO_INLINING);
    Ok(start)
}

/// An assembly that loads after an edit gets that edit, and no call of its handler.
fn start_with_module(importer: &mut Importer<'_, '_>, start: MethodId) -> Result<(), Failure> {
    let global = TypeDefId::new(1);
    let existing = importer.module.find_method(global, ".cctor");
    let mut body = existing.map(|it| importer.module.body(it)).transpose()?.unwrap_or_default();
    let (rest, done) = (std::mem::take(&mut body.items), body.new_label());
    // A trimmer knows this property, and so removes the agent.
    if let Ok(is_supported) =
        importer.static_method(UPDATER, "get_IsSupported", TypeSig::BOOLEAN, [])
    {
        body.emit(Op::Call, is_supported);
    } else {
        let (environment, text) = (FrameworkType::core("System", "Environment"), TypeSig::STRING);
        let read =
            importer.static_method(environment, "GetEnvironmentVariable", text.clone(), [text])?;
        body.emit(Op::Ldstr, importer.module.literal("DOTNET_MODIFIABLE_ASSEMBLIES")?);
        body.emit(Op::Call, read);
    }
    body.emit(Op::Brfalse, done).emit(Op::Call, start).place(done).emit(Op::Nop, ());
    body.items.extend(rest);
    match existing {
        Some(initializer) => importer.module.set_body(initializer, &body)?,
        None => {
            _ = TypeBuilder::new(importer.module, global).initializer(body.emit(Op::Ret, ()))?
        }
    }
    Ok(())
}

/// The SDK knows the attribute by its name, so a library for .NET Standard can have its own.
fn attribute_constructor(importer: &mut Importer<'_, '_>) -> Result<Token, Failure> {
    let of = importer.class(FrameworkType::TYPE)?;
    if let Ok(constructor) = importer.constructor(ATTRIBUTE, [of.clone()]) {
        return Ok(constructor);
    }
    let own = importer.module.find_type(METADATA, ATTRIBUTE.name);
    if let Some(constructor) = own.and_then(|it| importer.module.find_method(it, ".ctor")) {
        return Ok(constructor.token());
    }
    let base = FrameworkType::core("System", "Attribute");
    let (base, base_constructor) =
        (importer.framework_type(base)?, importer.constructor(base, [])?);
    let own = importer.module.add_type(METADATA, ATTRIBUTE.name, type_def::SEALED, base);
    let mut body = Body::default();
    body.load_argument(0).emit(Op::Call, base_constructor).emit(Op::Ret, ());
    let flags = access::PUBLIC | method::SPECIAL_NAME | method::RT_SPECIAL_NAME;
    let signature = MethodSig::new_instance(TypeSig::VOID, [of]);
    Ok(TypeBuilder::new(importer.module, own).method(".ctor", flags, &signature, &body)?.token())
}
