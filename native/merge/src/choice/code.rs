//! Finds the code that depends on which assembly it, or a type, is in.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use weft_model::il::{Decoded, Op, Operand, as_literal};
use weft_model::signature::TypeSig;
use weft_model::{CORE_LIBRARIES, Error, Location, MethodId, Module, Table, Token, TypeDefId};

use super::is_wefts;
use super::texts::{Mention, mention_in};
use crate::pool::Pool;

const REFLECTION: &str = "System.Reflection";
/// How many bodies a thread searches at least.
const SEARCHED_TOGETHER: usize = 2048;
/// A longer text is no name.
const LONGEST_NAME: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub method: MethodId,
    offset: u32,
}

impl Site {
    pub fn location(self, module: &Module) -> Option<Location> {
        module.location(self.method, self.offset)
    }
}

/// What code does with an assembly.
pub(super) enum Sighting {
    /// It looks for it by this text.
    Names(String),
    /// It has its name, and may hand that to a loader.
    MayLoad(String),
    /// It builds the name of a resource from that of the assembly.
    NamesResource,
    /// It takes the `Assembly` object for the use that this describes.
    Reads(String),
    /// The same, to list its contents.
    Lists(String),
}

/// Code that takes an assembly only to ask it for attributes.
#[derive(Clone, Copy)]
pub(crate) struct AttributeRead {
    /// The member with the code, and the one that it asks.
    pub member: usize,
    pub subject: usize,
    pub method: MethodId,
    /// The numbers of the instruction that gives the assembly, and of the call that asks it.
    pub taking: usize,
    pub asking: usize,
}

#[derive(Default)]
pub(super) struct Survey {
    pub attribute_reads: Vec<AttributeRead>,
    /// Each with the member that it is about.
    pub sightings: Vec<(Site, usize, Sighting)>,
    /// The module's own types whose names stand in a method that looks for a type by name.
    pub sought_types: FxHashMap<TypeDefId, Site>,
}

/// What a method of the framework has to do with assemblies.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Call {
    Loads,
    FindsType,
    GivesExecuting,
    GivesThatOfType,
    /// It leads from a `typeof` or an object towards its assembly.
    Leads,
    ReadsResource,
    /// Its result is as good for a merged assembly as for the library.
    Harmless,
    ReadsName,
    Lists,
    Reads,
}

struct Surveyor<'a> {
    pool: &'a Pool<'a>,
    member: usize,
    module: &'a Module,
    /// By `MemberRef` row.
    calls: Vec<Option<Call>>,
    /// The calls that name an assembly by a type argument, such as `FromAssemblyOf<Cart>`, with that assembly.
    scans: FxHashMap<Token, usize>,
    loads: bool,
    finds_types: bool,
}

impl Survey {
    pub fn of(pool: &Pool<'_>, member: usize) -> Self {
        let module = pool.member(member);
        if is_wefts(pool.name(member)) {
            return Self::default();
        }
        let references =
            (0..=module.row_count(Table::MemberRef)).map(|it| Token::new(Table::MemberRef, it));
        let calls: Vec<_> = references.map(|it| call_of(module, it)).collect();
        let [loads, finds_types] =
            [Call::Loads, Call::FindsType].map(|it| calls.contains(&Some(it)));
        let instances = module.tokens(Table::MethodSpec);
        let scans = instances.filter_map(|it| Some((it, scanned_by(pool, member, it)?))).collect();
        let surveyor = Surveyor { pool, member, module, calls, scans, loads, finds_types };

        let methods: Vec<MethodId> = module.ids().collect();
        let candidates = methods.into_par_iter().with_min_len(SEARCHED_TOGETHER);
        let candidates: Vec<_> = candidates.filter(|&it| surveyor.is_worth_decoding(it)).collect();
        let mut survey = Self::default();
        candidates.into_iter().for_each(|it| surveyor.study(it, &mut survey));
        survey
    }
}

impl Surveyor<'_> {
    fn call(&self, token: Token) -> Option<Call> {
        let is_reference = token.0 >> 24 == Table::MemberRef as u32;
        *self.calls.get(token.row() as usize).filter(|_| is_reference)?
    }

    fn text(&self, literal: weft_model::UserString) -> Option<String> {
        let units: Vec<u16> = self.module.user_string(literal).ok()?.take(LONGEST_NAME).collect();
        (units.len() < LONGEST_NAME).then(|| String::from_utf16_lossy(&units))
    }

    fn own_type(&self, text: &str) -> Option<TypeDefId> {
        let outermost = text.split(['+', '[']).next().filter(|_| self.finds_types)?;
        let (namespace, name) = outermost.rsplit_once('.').unwrap_or(("", outermost));
        self.module.find_type(namespace, name)
    }

    /// A body that cannot be read is for the cloner to report.
    fn is_worth_decoding(&self, method: MethodId) -> bool {
        let Ok(Some(body)) = self.module.raw_body(method) else { return false };
        let mut is_worth = false;
        _ = body.visit_tokens(|_, token| {
            is_worth |= match as_literal(token).and_then(|it| self.text(it)) {
                Some(text) => {
                    mention_in(self.pool, &text).is_some() || self.own_type(&text).is_some()
                }
                None => {
                    matches!(self.call(token), Some(Call::GivesExecuting | Call::GivesThatOfType))
                        || self.scans.contains_key(&token)
                }
            };
            Ok::<_, Error>(())
        });
        is_worth
    }

    fn study(&self, method: MethodId, survey: &mut Survey) {
        let Ok(Some(body)) = self.module.raw_body(method) else { return };
        let code: Vec<Decoded<'_>> = body.instructions().flatten().collect();
        let [loads, finds_types] = [Call::Loads, Call::FindsType]
            .map(|call| code.iter().any(|it| self.call(it.instruction.token()) == Some(call)));
        let mut taken = Vec::new();
        for (position, Decoded { offset, instruction, .. }) in code.iter().enumerate() {
            let site = Site { method, offset: *offset };
            if let Operand::String(literal) = instruction.operand
                && let Some(text) = self.text(literal)
            {
                if let Some(id) = self.own_type(&text).filter(|_| finds_types) {
                    survey.sought_types.entry(id).or_insert(site);
                }
                survey.sightings.extend(match mention_in(self.pool, &text) {
                    Some(Mention::Certain(it)) => Some((site, it, Sighting::Names(text))),
                    Some(Mention::Bare(it)) if loads => Some((site, it, Sighting::Names(text))),
                    Some(Mention::Bare(it)) if self.loads => {
                        Some((site, it, Sighting::MayLoad(text)))
                    }
                    _ => None,
                });
            }
            if let Some(&subject) = self.scans.get(&instruction.token()) {
                let how = self.module.row_name(self.module.uninstantiated(instruction.token()));
                survey.sightings.push((site, subject, Sighting::Lists(how)));
            }
            let subject = match self.call(instruction.token()) {
                Some(Call::GivesExecuting) => Some(self.member),
                Some(Call::GivesThatOfType) => self.home_of_type(method, &code[..position]),
                _ => None,
            };
            let Some(subject) = subject else { continue };
            match self.asking_for_attributes(&code, position) {
                Some(asking) => survey.attribute_reads.push(AttributeRead {
                    member: self.member,
                    subject,
                    method,
                    taking: position,
                    asking,
                }),
                None => taken.push((site, subject)),
            }
        }
        for (site, subject) in taken {
            survey.sightings.extend(self.use_of_assembly(&code).map(|it| (site, subject, it)));
        }
    }

    /// The call that asks for attributes, if the assembly goes straight there, with at most a `typeof` and a flag.
    fn asking_for_attributes(&self, code: &[Decoded<'_>], taking: usize) -> Option<usize> {
        let module = self.module;
        let name_of = |it: &Decoded<'_>| {
            module.member_parts(it.instruction.token()).map(|(_, name)| module.string(name))
        };
        let is_argument = |it: &Decoded<'_>| {
            matches!(it.instruction.op, Op::Ldtoken | Op::LdcI4)
                || name_of(it) == Some("GetTypeFromHandle")
        };
        let asking = (taking + 1..code.len()).find(|&it| !is_argument(&code[it]))?;
        let (owner, _) = module.member_parts(code[asking].instruction.token())?;
        let owners = [
            (REFLECTION, "Assembly"),
            (REFLECTION, "CustomAttributeExtensions"),
            ("System", "Attribute"),
        ];
        let between = code[taking].end..=code[asking].offset;
        let asks =
            matches!(
                name_of(&code[asking])?,
                "GetCustomAttribute" | "GetCustomAttributes" | "IsDefined"
            ) && owners.iter().any(|(namespace, name)| module.is_type(owner, namespace, name))
                && !code.iter().flat_map(Decoded::targets).any(|it| between.contains(&it.0));
        asks.then_some(asking)
    }

    /// The member with the type that these instructions end with: a `typeof`, or the type of `this`.
    fn home_of_type(&self, method: MethodId, code: &[Decoded<'_>]) -> Option<usize> {
        let mut earlier = code.iter().rev().map(|it| it.instruction);
        let source = earlier.find(|it| self.call(it.token()) != Some(Call::Leads))?;
        match (source.op, source.operand) {
            (Op::Ldtoken, _) => {
                self.pool.at(self.pool.resolve(self.member, source.token()).ok()?.home)
            }
            (Op::Ldarg, Operand::Variable(0)) if !self.module.is_static(method) => {
                Some(self.member)
            }
            _ => None,
        }
    }

    /// The worst that the body does with any assembly. One that it does nothing with must have been stored or returned.
    fn use_of_assembly(&self, code: &[Decoded<'_>]) -> Option<Sighting> {
        let calls = code
            .iter()
            .filter(|it| matches!(it.instruction.op, Op::Call | Op::Callvirt | Op::Newobj));
        let uses = calls.map(|it| self.module.uninstantiated(it.instruction.token()));
        let uses: Vec<_> = uses
            .filter_map(|it| Some((self.call(it).or_else(|| self.other_use(it))?, it)))
            .collect();
        let find =
            |wanted| uses.iter().find(|it| it.0 == wanted).map(|it| self.module.row_name(it.1));
        if find(Call::ReadsName).is_some() && find(Call::ReadsResource).is_some() {
            return Some(Sighting::NamesResource);
        }
        let reads = || find(Call::ReadsName).or_else(|| find(Call::Reads)).map(Sighting::Reads);
        let is_harmless = |it: &(Call, Token)| {
            matches!(it.0, Call::Harmless | Call::ReadsResource | Call::FindsType)
        };
        let escapes =
            || (!uses.iter().any(is_harmless)).then(|| Sighting::Reads("later use".to_owned()));
        find(Call::Lists).map(Sighting::Lists).or_else(reads).or_else(escapes)
    }

    fn other_use(&self, callee: Token) -> Option<Call> {
        let module = self.module;
        let parameters = module.method_sig(callee).ok()?.params;
        let mut types = parameters.iter().flat_map(TypeSig::tokens);
        types.find(|&it| module.is_type(it, REFLECTION, "Assembly"))?;
        let home = module.assembly_of(module.member_parts(callee)?.0);
        Some(match home.unwrap_or_default().name {
            name if is_wefts(name) => Call::Harmless,
            name if name.starts_with("System.") || CORE_LIBRARIES.contains(&name) => Call::Reads,
            // Other libraries take an assembly, as a rule, to search it for handlers, validators or controllers.
            _ => Call::Lists,
        })
    }
}

/// The member that a generic method searches, if its name says that its type argument stands for an assembly.
fn scanned_by(pool: &Pool<'_>, member: usize, instance: Token) -> Option<usize> {
    let module = pool.member(member);
    let (_, name) = module.member_parts(module.uninstantiated(instance))?;
    let words = ["AssemblyOf", "AssemblyContaining", "FromAssembl", "InAssembl"];
    let name = module.string(name);
    let mentioned = words.iter().any(|it| name.contains(it)).then(|| module.mentions(instance))?;
    let is_type = |it: &Token| matches!(it.table(), Some(Table::TypeDef | Table::TypeRef));
    let argument = mentioned.ok()?.into_iter().find(is_type)?;
    pool.at(pool.resolve(member, argument).ok()?.home)
}

fn call_of(module: &Module, reference: Token) -> Option<Call> {
    let (parent, name) = module.member_parts(reference)?;
    let (namespace, class) = module.type_name_parts(parent)?;
    let (namespace, class, name) =
        (module.string(namespace), module.string(class), module.string(name));
    let takes_name = || {
        let first = module.method_sig(reference).ok().and_then(|it| it.params.into_iter().next());
        let is_name = |it| module.is_type(it, REFLECTION, "AssemblyName");
        first.is_some_and(|it| it == TypeSig::STRING || it.tokens().into_iter().any(is_name))
    };
    Some(match (namespace, class, name) {
        (REFLECTION, "Assembly", "GetExecutingAssembly") => Call::GivesExecuting,
        (REFLECTION, "Assembly", "GetAssembly")
        | ("System", "Type", "get_Assembly")
        | (REFLECTION, "Module" | "TypeInfo", "get_Assembly") => Call::GivesThatOfType,
        ("System", "Type", "GetType") | (REFLECTION, "Assembly", "GetType" | "CreateInstance")
            if takes_name() =>
        {
            Call::FindsType
        }
        ("System", "Type", "GetTypeFromHandle" | "get_Module")
        | ("System", "Object", "GetType")
        | (REFLECTION, "MemberInfo", "get_Module")
        | (REFLECTION, "IntrospectionExtensions", "GetTypeInfo") => Call::Leads,
        (REFLECTION, "AssemblyName", ".ctor") if takes_name() => Call::Loads,
        ("System", "Activator" | "AppDomain", _)
            if name.starts_with("CreateInstance") && takes_name() =>
        {
            Call::Loads
        }
        (REFLECTION, "Assembly", _)
        | ("System", "AppDomain", _)
        | ("System.Runtime.Loader", "AssemblyLoadContext", _)
            if name.contains("Load") =>
        {
            takes_name().then_some(Call::Loads)?
        }
        (REFLECTION, "Assembly", "GetManifestResourceStream" | "GetManifestResourceInfo")
        | ("System.Resources", "ResourceManager", ".ctor") => Call::ReadsResource,
        (REFLECTION, "Assembly", "GetEntryAssembly" | "GetCallingAssembly") => return None,
        (
            REFLECTION,
            "Assembly",
            "get_Location"
            | "get_CodeBase"
            | "get_IsCollectible"
            | "get_IsDynamic"
            | "GetSatelliteAssembly",
        ) => Call::Harmless,
        (REFLECTION, "Assembly", "GetName" | "get_FullName") => Call::ReadsName,
        (REFLECTION, "Assembly", _)
            if name.ends_with("Types") || name == "GetManifestResourceNames" =>
        {
            Call::Lists
        }
        (REFLECTION, "Assembly", _)
        | ("System.Diagnostics", "FileVersionInfo", "GetVersionInfo") => Call::Reads,
        _ => return None,
    })
}
