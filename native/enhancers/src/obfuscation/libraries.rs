//! Reads `libraries.txt`, which holds all that the analysis knows of other people's code.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use weft_model::{CORE_LIBRARIES, Module, Token, split_arity};

use super::reads::{Part, Reads, Step};

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("libraries.txt")));

/// Many libraries live below these, so their own lines cover no other namespace.
const FAMILIES: [&str; 2] = ["System", "Microsoft"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Trait {
    Passes,
    Ignores,
    Fills,
    Holds,
    Invokes,
    Current,
    Attributes,
    Blind,
    Service,
    Operators,
    Schemas,
    Quiet,
    /// The table has no line for it.
    Unknown,
}

const TRAITS: [(&str, Trait); 12] = [
    ("passes", Trait::Passes),
    ("ignores", Trait::Ignores),
    ("fills", Trait::Fills),
    ("holds", Trait::Holds),
    ("invokes", Trait::Invokes),
    ("current", Trait::Current),
    ("attributes", Trait::Attributes),
    ("blind", Trait::Blind),
    ("service", Trait::Service),
    ("operators", Trait::Operators),
    ("schemas", Trait::Schemas),
    ("quiet", Trait::Quiet),
];

const STEPS: [(&str, Step); 5] = [
    ("describes", Step::Describes),
    ("held", Step::To(Part::Held)),
    ("signature", Step::To(Part::Signatures)),
    ("owner", Step::To(Part::Owner)),
    ("supertypes", Step::To(Part::Supertypes)),
];

const READS: [(&str, Reads); 16] = [
    ("name", Reads::NAME),
    ("names", Reads::NAME.deep()),
    ("data", Reads::DATA),
    ("hidden-data", Reads::HIDDEN_FIELDS.deep()),
    ("fields", Reads::FIELDS),
    ("methods", Reads::METHODS),
    ("hidden-methods", Reads::HIDDEN_METHODS),
    ("signatures", Reads::FIELDS.on(Part::Signatures)),
    ("actions", Reads::ACTIONS),
    ("handler", Reads::HANDLER),
    ("member-name", Reads::MEMBER_NAME),
    ("owner-name", Reads::NAME.on(Part::Owner)),
    ("owner-conventions", Reads::CONVENTIONS.on(Part::Owner)),
    ("parameter-names", Reads::PARAMETER_NAMES),
    ("printed", Reads::PRINTED),
    ("conventions", Reads::CONVENTIONS),
];

/// One line of the table.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Rule {
    pub arguments: Reads,
    pub this: Reads,
    pub finds: Option<Reads>,
    pub base: Reads,
    pub marks: Reads,
    pub instance: Reads,
    /// Endings of names, with commas between them.
    pub scans: &'static str,
    pub step: Step,
    traits: u16,
}

impl Rule {
    /// The rule of a library that may read whatever is public.
    pub fn unknown(self) -> Self {
        let all = Reads::NAME.deep() | Reads::DATA | Reads::METHODS | Reads::HANDLER;
        let (arguments, base, marks) = (self.arguments | all, self.base | all, self.marks | all);
        Self { arguments, base, marks, traits: 1 << Trait::Unknown as u16, ..self }
    }

    pub fn passing() -> Self {
        Self { traits: 1 << Trait::Passes as u16, ..Self::default() }
    }

    pub fn is(&self, what: Trait) -> bool {
        self.traits & 1 << what as u16 != 0
    }

    /// The error is the word that has no meaning.
    fn parse(words: impl Iterator<Item = &'static str>) -> Result<Self, &'static str> {
        let (mut rule, mut base, mut marks) = (Self::default(), None, None);
        for word in words {
            match word.split_once('=') {
                Some(("this", list)) => rule.this = reads(list)?,
                Some(("finds", list)) => rule.finds = Some(reads(list)?),
                Some(("base", list)) => base = Some(reads(list)?),
                Some(("marks", list)) => marks = Some(reads(list)?),
                Some(("instance", list)) => rule.instance = reads(list)?,
                Some(("scans", endings)) => rule.scans = endings,
                _ => match (meaning(&TRAITS, word), meaning(&STEPS, word)) {
                    (Some(what), _) => rule.traits |= 1 << what as u16,
                    (_, Some(step)) => rule.step = step,
                    _ => rule.arguments |= reads(word)?,
                },
            }
        }
        let usual = rule.arguments.without(Reads::PRINTED | Reads::MEMBER_NAME | Reads::HANDLER);
        Ok(Self { base: base.unwrap_or(usual), marks: marks.unwrap_or(usual), ..rule })
    }
}

fn meaning<T: Copy>(words: &[(&str, T)], word: &str) -> Option<T> {
    words.iter().find(|(known, _)| *known == word).map(|&(_, meaning)| meaning)
}

fn reads(list: &'static str) -> Result<Reads, &'static str> {
    let mut words = list.split(',').filter(|word| !word.is_empty());
    words.try_fold(Reads::NONE, |all, word| Ok(all | meaning(&READS, word).ok_or(word)?))
}

#[derive(Default)]
struct Table {
    /// By namespace or type, and by member; the member is empty in a line for all.
    rules: FxHashMap<&'static str, FxHashMap<&'static str, Rule>>,
    conventions: Vec<(Reads, &'static str)>,
    mistakes: Vec<&'static str>,
}

impl Table {
    fn parse(text: &'static str) -> Self {
        let mut table = Self::default();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let mut words = line.split_whitespace();
            let Some(subject) = words.next() else { continue };
            if let Err(word) = table.add(subject, words) {
                table.mistakes.push(word);
            }
        }
        table
    }

    fn add(
        &mut self,
        subject: &'static str,
        words: impl Iterator<Item = &'static str>,
    ) -> Result<(), &'static str> {
        if let Some(word) = subject.strip_prefix('@') {
            let reads = reads(word)?.of(Part::Itself);
            self.conventions.extend(words.map(|pattern| (reads, pattern)));
            return Ok(());
        }
        let (scope, members) = subject.split_once("::").unwrap_or((subject, ""));
        let (rule, rules) = (Rule::parse(words)?, self.rules.entry(scope).or_default());
        let is_repeated = members.split('|').any(|member| rules.insert(member, rule).is_some());
        if is_repeated { Err(subject) } else { Ok(()) }
    }
}

/// A library, and what one of its types or members does.
#[derive(Debug, Clone, Copy)]
pub(super) struct Library<'m> {
    /// The widest namespace that the table knows it by, or else the first word of its own.
    pub name: &'m str,
    pub type_name: &'m str,
    pub rule: Rule,
}

impl<'m> Library<'m> {
    /// For a type that `module` defines or refers to. `member` is empty for the type as a whole.
    pub fn of(module: &'m Module, of: Token, member: &str) -> Self {
        let outermost = module.nesting(module.generic_definition(of)).last();
        let Some((namespace, name)) = outermost.and_then(|it| module.type_name_parts(it)) else {
            return Self { name: "System", type_name: "", rule: Rule::passing() };
        };
        let (namespace, type_name) = (module.string(namespace), module.string(name));
        let full_name = format!("{namespace}.{}", split_arity(type_name).0);
        let namespaces = std::iter::successors(Some(namespace), |inner| {
            inner.rsplit_once('.').map(|(outer, _)| outer).filter(|it| !FAMILIES.contains(it))
        });
        let family = namespace.split('.').next().unwrap_or_default();
        let name = namespaces.clone().filter(|it| TABLE.rules.contains_key(it)).last();
        let lines = || {
            let scopes = namespaces.clone().map(|it| TABLE.rules.get(it));
            [TABLE.rules.get(full_name.as_str())].into_iter().chain(scopes).flatten()
        };
        let for_member = lines().find_map(|it| it.get(member)).filter(|_| !member.is_empty());
        let rule = for_member.copied().unwrap_or_else(|| {
            // Other people put extension methods into the framework's namespaces.
            let is_guest = FAMILIES.contains(&family)
                && module
                    .assembly_of(of)
                    .is_some_and(|it| !it.is_framework() && !CORE_LIBRARIES.contains(&it.name));
            match lines().find_map(|it| it.get("")) {
                Some(&rule) if is_guest => rule.unknown(),
                Some(&rule) => rule,
                None => Rule::default().unknown(),
            }
        });
        Self { name: name.unwrap_or(family), type_name, rule }
    }

    /// Whether any part of it calls handlers, and so sees their arguments and results.
    pub fn binds_handlers(&self) -> bool {
        let whole = TABLE.rules.get(self.name).and_then(|it| it.get(""));
        whole.is_none_or(|rule| rule.arguments.has_any(Reads::HANDLER))
    }
}

/// Whether code that reads so much of a type also looks for a method of this name.
pub(super) fn is_conventional(
    reads: Reads,
    method: &str,
    has_property: impl Fn(&str) -> bool,
) -> bool {
    let mut patterns = TABLE.conventions.iter().filter(|(word, _)| reads.has_any(*word));
    patterns.any(|&(_, pattern)| match (pattern.strip_suffix('*'), pattern.strip_suffix("{}")) {
        (Some(start), _) => method.starts_with(start),
        (_, Some(start)) => method.strip_prefix(start).is_some_and(&has_property),
        _ => method == pattern,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_table_is_understood() {
        assert_eq!(TABLE.mistakes, [""; 0]);
        assert_eq!(Table::parse("A nmae\nB data\nB name\n@dta X").mistakes, ["nmae", "B", "dta"]);
    }
}
