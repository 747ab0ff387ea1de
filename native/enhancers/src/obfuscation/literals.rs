//! Keeps what a string names.
//!
//! A string can reach reflection, `dynamic` or late binding by any route, so every one counts. That
//! gives nothing away: whoever reads the assembly can read the string.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::attribute::{TypeName, Value};
use weft_model::il::{Decoded, Op, Operand};
use weft_model::{
    Home, INJECTED_PREFIX, MethodId, Module, Resolver, Table, Token, UserString, rows, split_arity,
};
use weft_toolkit::Failure;

use super::kept::{Cause, Kept, Reason, Site, name_of, named_rows};

/// A longer string is text, not a name.
const LONGEST_NAME: usize = 1024;
/// Attributes whose strings only compilers and debuggers read.
const TOOL_NAMESPACES: [&str; 3] =
    ["System.Runtime.Versioning", "System.CodeDom.Compiler", "System.Reflection"];

#[derive(Default)]
pub(super) struct Literals {
    /// The strings that may be looked up.
    names: FxHashMap<String, Cause>,
    /// Every string that stays in the file.
    all: Vec<String>,
    /// Whether some code looks a name up without minding its case.
    ignores_case: bool,
}

impl Literals {
    pub fn collect(resolver: Resolver<'_, '_>) -> Result<Self, Failure> {
        let module = resolver.own;
        let binds_late = module.ids::<rows::TypeRef>().any(|id| {
            module.is_type(id, "Microsoft.VisualBasic.CompilerServices", "NewLateBinding")
        });
        let mut literals = Self { ignores_case: binds_late, ..Self::default() };
        let mut in_code: FxHashMap<UserString, Option<Site>> = FxHashMap::default();
        for method in module.ids::<rows::MethodDef>() {
            note_code(module, method, &mut in_code, &mut literals.ignores_case)?;
        }
        for (literal, site) in in_code {
            literals.add(
                String::from_utf16_lossy(&module.user_string(literal)?.collect::<Vec<_>>()),
                site,
            );
        }

        for attribute in module.ids::<rows::CustomAttribute>() {
            let of = module.attribute_type(attribute);
            // An attribute that cannot be read is refused when its types are renamed, if it names any.
            let arguments = resolver.attribute_arguments(Home::Own, attribute).ok();
            if module.is_type(of, "System.Runtime.CompilerServices", "UnsafeAccessorAttribute") {
                let given = arguments.as_ref().and_then(|it| it.named("Name")?.as_str());
                let own_name = module.string(name_of(module, module.get(attribute).parent));
                literals.names.insert(
                    given.unwrap_or(own_name).to_owned(),
                    Reason::Accessor.at(Site::Attribute(attribute)),
                );
            }
            let Some(arguments) = arguments else { continue };
            let namespace =
                module.type_name_parts(of).map_or("", |(namespace, _)| module.string(namespace));
            let may_be_name = !TOOL_NAMESPACES.contains(&namespace)
                || module.is_type(of, namespace, "DefaultMemberAttribute");
            for value in
                arguments.fixed.iter().chain(arguments.named.iter().map(|named| &named.value))
            {
                literals.add_value(value, may_be_name.then_some(Site::Attribute(attribute)));
            }
        }
        Ok(literals)
    }

    fn add_value(&mut self, value: &Value, site: Option<Site>) {
        match value {
            Value::String(Some(text)) => self.add(String::from_utf8_lossy(text).into_owned(), site),
            Value::Vector(Some(items)) => items.iter().for_each(|item| self.add_value(item, site)),
            Value::Boxed(_, value) => self.add_value(value, site),
            _ => {}
        }
    }

    /// `site` is `None` if the text is only for display.
    fn add(&mut self, text: String, site: Option<Site>) {
        if let Some(site) = site.filter(|_| text.len() <= LONGEST_NAME) {
            self.names.entry(text.clone()).or_insert(Reason::Literal.at(site));
        }
        self.all.push(text);
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    pub fn keep_named(&self, kept: &mut Kept<'_>) {
        let module = kept.module;
        let folded = self.names.iter().filter(|_| self.ignores_case);
        let lowercase: FxHashMap<_, _> =
            folded.map(|(name, it)| (name.to_lowercase(), it)).collect();
        for token in named_rows(module) {
            let name = module.string(name_of(module, token));
            let exact = self.names.get(name).or_else(|| self.names.get(split_arity(name).0));
            let in_any_case =
                || self.ignores_case.then(|| lowercase.get(&name.to_lowercase()).copied())?;
            let Some(&cause) = exact.or_else(in_any_case) else { continue };
            match (token.table(), token.id()) {
                (_, Some(id)) => kept.keep_type(id, cause),
                (Some(Table::Event), _) => kept.keep_member(token, cause),
                (Some(Table::Property), _) => kept.keep_data(token, cause),
                _ => kept.keep(token, cause),
            }
        }

        for (text, &cause) in &self.names {
            let mut pending: Vec<_> = TypeName::parse(text).into_iter().collect();
            while let Some(name) = pending.pop() {
                module.find_named_type(&name).inspect(|&id| kept.keep_type(id, cause));
                pending.extend(name.arguments);
            }
        }
    }

    /// How many of the names occur as a word in some string.
    pub fn count_mentioned<'a>(&self, names: impl Iterator<Item = &'a String>) -> usize {
        let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
        let words: FxHashSet<&str> =
            self.all.iter().flat_map(|text| text.split(is_separator)).collect();
        names
            .filter(|name| !name.is_empty() && name.split('.').all(|part| words.contains(part)))
            .count()
    }
}

/// Notes each literal of a method, and where it stands if it may be a name that is looked up. Also notes a lookup in any case.
fn note_code(
    module: &Module,
    method: MethodId,
    literals: &mut FxHashMap<UserString, Option<Site>>,
    ignores_case: &mut bool,
) -> Result<(), Failure> {
    let Some(body) = module.raw_body(method)? else { return Ok(()) };
    let only_prints = is_record_printer(module, method);
    let mut run: Vec<(UserString, u32)> = Vec::new();
    let mut has_flags = false;
    for decoded in body.instructions() {
        let Decoded { instruction, offset, .. } = decoded?;
        has_flags |= may_be_ignore_case_flags(instruction.operand);
        *ignores_case |= looks_up_in_any_case(module, instruction.token(), has_flags);
        if let Operand::String(literal) = instruction.operand {
            run.push((literal, offset));
        } else if !run.is_empty() {
            let is_for_display = only_prints
                || instruction.op == Op::Call && is_injected(module, instruction.token());
            for (literal, offset) in run.drain(..) {
                let site = Site::Code { method, offset, callee: Token::NULL };
                let known = literals.entry(literal).or_default();
                *known = known.or((!is_for_display).then_some(site));
            }
        }
    }
    Ok(())
}

fn may_be_ignore_case_flags(operand: Operand) -> bool {
    const IGNORE_CASE: i32 = 1;
    const INSTANCE_OR_STATIC: i32 = 4 | 8;
    matches!(operand, Operand::Int(flags) if flags & IGNORE_CASE != 0 && flags & INSTANCE_OR_STATIC != 0)
}

fn looks_up_in_any_case(module: &Module, callee: Token, has_flags: bool) -> bool {
    match callee.id::<rows::MemberRef>().map(|it| module.string(module.get(it).name)) {
        Some("CallByName") => true,
        Some("GetProperty" | "GetField" | "GetMethod" | "GetMember" | "InvokeMember") => has_flags,
        _ => false,
    }
}

/// Whether a compiler has written it to print the members of a record or an anonymous type.
pub(super) fn is_record_printer(module: &Module, method: MethodId) -> bool {
    let is_generated = |it: Token| module.has_compiler_attribute(it, "CompilerGeneratedAttribute");
    matches!(module.string(module.get(method).name), "ToString" | "PrintMembers")
        && (is_generated(method.token()) || is_generated(module.declaring_type(method).token()))
}

/// The trace passes the names that it prints straight to its own class.
fn is_injected(module: &Module, callee: Token) -> bool {
    let owner = module.member_parts(callee).and_then(|(owner, _)| module.type_name_parts(owner));
    owner.is_some_and(|(_, name)| module.string(name).starts_with(INJECTED_PREFIX))
}
