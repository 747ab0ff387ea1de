//! Regular expressions as .NET spells them, for matching names.
//!
//! A pattern is read into an [`Automaton`]. Only its sets of characters go to a library, which knows Unicode's
//! categories and letter cases, and reads ECMAScript.

use rustc_hash::FxHashMap;

use super::automaton::{Automaton, Node};

const MAX_NESTING: usize = 64;
const MAX_LENGTH: usize = 100_000;

/// .NET's `\w`, which unlike ECMAScript's covers every script.
const WORD: &str = r"\p{L}\p{Mn}\p{Nd}\p{Pc}";

/// It is tried on names, which hold no line break.
#[derive(Debug)]
pub struct Regex {
    automaton: Automaton,
    sets: Vec<Set>,
}

#[derive(Debug)]
struct Set {
    /// A bit for each character that most names consist of.
    ascii: u128,
    others: regress::Regex,
}

impl Regex {
    /// The error is a clause about the pattern, such as "a '(' is not closed".
    pub fn new(pattern: &str) -> Result<Self, String> {
        if pattern.len() > MAX_LENGTH {
            return Err(format!("it is longer than {MAX_LENGTH} bytes"));
        }
        let mut parser = Parser { rest: pattern, ..Parser::default() };
        let automaton = Automaton::new(&parser.group(0)?)?;
        Ok(Self { automaton, sets: parser.sets })
    }

    /// Whether any part of `name` matches.
    pub fn is_match(&self, name: &str) -> bool {
        self.automaton.is_match(name, |set, character| match &self.sets[set] {
            set if character.is_ascii() => set.ascii >> u32::from(character) & 1 != 0,
            set => has(&set.others, character),
        })
    }
}

fn has(set: &regress::Regex, character: char) -> bool {
    set.find(character.encode_utf8(&mut [0; 4])).is_some()
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a str,
    ignores_case: bool,
    sets: Vec<Set>,
    /// Those of the sets, by their patterns.
    numbers: FxHashMap<String, usize>,
}

/// What an escape stands for.
enum Escape {
    Character(char),
    /// A pattern for one character.
    Set(String),
}

fn unsupported(what: &str) -> String {
    format!("Weft does not support {what}")
}

fn malformed(cause: &str) -> String {
    format!("it is malformed ({cause})")
}

fn look(inner: Node, is_ahead: bool, is_negated: bool) -> Node {
    Node::Look { inner: Box::new(inner), is_ahead, is_negated }
}

fn literal(character: char) -> String {
    format!("\\u{{{:x}}}", u32::from(character))
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Result<&'a str, String> {
        let (text, rest) = self.rest.split_once(end).ok_or(format!("a '{end}' is missing"))?;
        self.rest = rest;
        Ok(text)
    }

    /// Reads up to the `)` that closes the group, or at depth 0 to the end.
    fn group(&mut self, depth: usize) -> Result<Node, String> {
        if depth > MAX_NESTING {
            return Err(format!("its groups are nested more than {MAX_NESTING} deep"));
        }
        let (mut choices, mut sequence) = (Vec::new(), Vec::new());
        loop {
            let atom = match self.next() {
                None if depth == 0 => break,
                None => return Err("a '(' is not closed".into()),
                Some(')') if depth == 0 => return Err("a ')' closes nothing".into()),
                Some(')') => break,
                Some('(') => match self.parentheses(depth)? {
                    Some(group) => group,
                    None => continue,
                },
                Some('|') => {
                    choices.push(Node::Sequence(std::mem::take(&mut sequence)));
                    continue;
                }
                Some('*') => self.repeat(sequence.pop(), 0, None)?,
                Some('+') => self.repeat(sequence.pop(), 1, None)?,
                Some('?') => self.repeat(sequence.pop(), 0, Some(1))?,
                Some('{') if self.is_at_count() => {
                    let number = |digits: &str| digits.parse().unwrap_or(usize::MAX);
                    let count = self.until('}')?;
                    let (min, max) = count.split_once(',').unwrap_or((count, count));
                    self.repeat(
                        sequence.pop(),
                        number(min),
                        (!max.is_empty()).then(|| number(max)),
                    )?
                }
                Some(sign @ ('^' | '$')) => self.edge(sign == '$')?,
                Some('.') => self.set(".")?,
                Some('[') => self.class().and_then(|class| self.set(&class))?,
                Some('\\') => self.anchor_or_escape()?,
                Some(character) => self.set(&literal(character))?,
            };
            sequence.push(atom);
        }
        choices.push(Node::Sequence(sequence));
        Ok(Node::Choice(choices))
    }

    fn repeat(
        &mut self,
        inner: Option<Node>,
        min: usize,
        max: Option<usize>,
    ) -> Result<Node, String> {
        // Laziness decides what matches, but not whether anything does.
        self.take("?");
        match inner {
            None | Some(Node::Repeat { .. }) => Err(malformed("nothing to repeat")),
            _ if max.is_some_and(|max| max < min) => Err(malformed("a count's range is reversed")),
            Some(inner) => Ok(Node::Repeat { inner: Box::new(inner), min, max }),
        }
    }

    /// `pattern` is ECMAScript, and matches one character.
    fn set(&mut self, pattern: &str) -> Result<Node, String> {
        let pattern = format!("(?{}:{pattern})", if self.ignores_case { "i" } else { "" });
        if let Some(&known) = self.numbers.get(&pattern) {
            return Ok(Node::Character(known));
        }
        let others = regress::Regex::with_flags(&pattern, "u")
            .map_err(|error| malformed(&error.text.to_lowercase()))?;
        let members = (0..128_u8).filter(|&code| has(&others, code.into()));
        let (ascii, number) = (members.map(|code| 1 << code).sum(), self.sets.len());
        self.sets.push(Set { ascii, others });
        self.numbers.insert(pattern, number);
        Ok(Node::Character(number))
    }

    /// The start of the name, or its end.
    fn edge(&mut self, is_end: bool) -> Result<Node, String> {
        Ok(look(self.set("[^]")?, is_end, true))
    }

    /// `\b`, or else `\B`.
    fn boundary(&mut self, is_wanted: bool) -> Result<Node, String> {
        let word = format!(r"[{WORD}\u200c\u200d]");
        let mut way = |follows_word: bool| {
            let before = look(self.set(&word)?, false, !follows_word);
            let after = look(self.set(&word)?, true, follows_word == is_wanted);
            Ok::<_, String>(Node::Sequence(vec![before, after]))
        };
        Ok(Node::Choice(vec![way(true)?, way(false)?]))
    }

    /// Any other `{` stands for itself.
    fn is_at_count(&self) -> bool {
        let is_digit = |character: char| character.is_ascii_digit();
        let rest = self.rest.trim_start_matches(is_digit);
        let rest = rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(is_digit);
        self.rest.starts_with(is_digit) && rest.starts_with('}')
    }

    /// `None` for a comment or options.
    fn parentheses(&mut self, depth: usize) -> Result<Option<Node>, String> {
        let ignored_case = self.ignores_case;
        let lookaround = ["?=", "?!", "?<=", "?<!"].into_iter().find(|sign| self.take(sign));
        if lookaround.is_none() && self.take("?") {
            if self.take("#") {
                return self.until(')').map(|_| None);
            } else if self.take("<") {
                self.group_name('>')?;
            } else if self.take("'") {
                self.group_name('\'')?;
            } else if self.options()? == ')' {
                return Ok(None);
            }
        }
        let inner = self.group(depth + 1)?;
        self.ignores_case = ignored_case;
        Ok(Some(match lookaround {
            Some(sign) => look(inner, !sign.contains('<'), sign.ends_with('!')),
            None => inner,
        }))
    }

    fn group_name(&mut self, end: char) -> Result<(), String> {
        match self.until(end)?.contains('-') {
            true => Err(unsupported("balancing groups")),
            false => Ok(()),
        }
    }

    /// Returns the `:` or `)` that ends them.
    fn options(&mut self) -> Result<char, String> {
        let mut is_on = true;
        loop {
            match self.next().map(|option| option.to_ascii_lowercase()) {
                Some(end @ (':' | ')')) => return Ok(end),
                Some('-') => is_on = false,
                Some('i') => self.ignores_case = is_on,
                // They concern line breaks and captures.
                Some('m' | 's' | 'n') => {}
                Some('x') => return Err(unsupported("the option 'x'")),
                Some('>') => return Err(unsupported("atomic groups, '(?>'")),
                Some('(') => return Err(unsupported("conditional groups, '(?('")),
                _ => return Err("'(?' begins no known kind of group".into()),
            }
        }
    }

    fn anchor_or_escape(&mut self) -> Result<Node, String> {
        if self.take("A") || self.take("G") {
            self.edge(false)
        } else if self.take("Z") || self.take("z") {
            self.edge(true)
        } else if self.take("b") {
            self.boundary(true)
        } else if self.take("B") {
            self.boundary(false)
        } else if self.is_at_backreference() {
            Err(unsupported("backreferences"))
        } else {
            match self.escape()? {
                Escape::Character(character) => self.set(&literal(character)),
                Escape::Set(set) => self.set(&set),
            }
        }
    }

    /// `\<name>` and `\'name'` are old spellings of `\k<name>`.
    fn is_at_backreference(&self) -> bool {
        let encloses_name = |start: char, end: char| {
            let name = self.rest.strip_prefix(start).and_then(|rest| rest.split_once(end));
            name.is_some_and(|(name, _)| {
                !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_')
            })
        };
        self.rest.starts_with(|first| matches!(first, '1'..='9' | 'k'))
            || encloses_name('<', '>')
            || encloses_name('\'', '\'')
    }

    fn escape(&mut self) -> Result<Escape, String> {
        let letter = self.next().ok_or("it ends in a '\\'")?;
        let members = match letter {
            'w' | 'W' => WORD.into(),
            'd' | 'D' => r"\p{Nd}".into(),
            's' | 'S' => r"\t-\r\x85\p{Z}".into(),
            'p' | 'P' if self.take("{") => match self.until('}')? {
                category if category.len() <= 2 => format!("\\p{{{category}}}"),
                _ => return Err(unsupported("named Unicode blocks")),
            },
            'x' => return self.hexadecimal(2),
            'u' => return self.hexadecimal(4),
            't' => return Ok(Escape::Character('\t')),
            'n' => return Ok(Escape::Character('\n')),
            'r' => return Ok(Escape::Character('\r')),
            _ if letter.is_alphanumeric() || letter == '_' => {
                return Err(unsupported(&format!("the escape '\\{letter}'")));
            }
            _ => return Ok(Escape::Character(letter)),
        };
        Ok(Escape::Set(format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" })))
    }

    fn hexadecimal(&mut self, length: usize) -> Result<Escape, String> {
        let digits = self.rest.get(..length).filter(|digits| !digits.starts_with('+'));
        let code = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let code = code.ok_or(format!("an escape lacks its {length} hexadecimal digits"))?;
        self.rest = &self.rest[length..];
        char::from_u32(code).map(Escape::Character).ok_or_else(|| unsupported("surrogates"))
    }

    /// A class becomes alternatives, as ECMAScript has no negated set within a class.
    fn class(&mut self) -> Result<String, String> {
        let is_negated = self.take("^");
        let mut members = Vec::new();
        while members.is_empty() || !self.take("]") {
            if !members.is_empty() && self.rest.starts_with("-[") {
                return Err(unsupported("the subtraction of classes, '-['"));
            }
            let is_escaped_dash = self.rest.starts_with("\\-");
            members.push(match self.class_member()? {
                Escape::Set(set) => set,
                Escape::Character(first) if !is_escaped_dash && self.take_range_dash() => {
                    match self.class_member()? {
                        Escape::Character(last) if first <= last => {
                            format!("[{}-{}]", literal(first), literal(last))
                        }
                        _ => return Err(format!("the range from '{first}' has a wrong end")),
                    }
                }
                Escape::Character(character) => literal(character),
            });
        }
        Ok(format!("(?{}{}).", if is_negated { "!" } else { "=" }, members.join("|")))
    }

    fn take_range_dash(&mut self) -> bool {
        !self.rest.starts_with("-]") && !self.rest.starts_with("-[") && self.take("-")
    }

    fn class_member(&mut self) -> Result<Escape, String> {
        match self.next().ok_or("a '[' is not closed")? {
            '\\' => self.escape(),
            '[' if self.rest.starts_with(':') => Err(unsupported("'[:' within a class")),
            character => Ok(Escape::Character(character)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_mean_in_dotnet() {
        for (pattern, matching, other) in [
            (r"^Shop\.(Cart|Order)$", "Shop.Cart", "Shop.Carts"),
            ("Shop.ViewModels.*", "My.Shop.ViewModels.Cart", "Shop.Views"),
            (r"^(?!Shop\.Api)", "Shop.Cart", "Shop.Api.Cart"),
            ("^((?!Dto).)*$", "Shop.Cart", "Shop.Dtos.Cart"),
            (r"(?<!Base\w*)Model$", "CartModel", "BaseViewModel"),
            (r"\A\w+`\d/\w{2,}?\z", "Größe`1/Maß", "Größe`1/M"),
            (r"\bße\b", "Grö.ße", "Größe"),
            ("(a(?i)b|ä)c", "Äc", "aBC"),
            ("(?i:[^a])(?-i)B", "bB", "AB"),
            (r"(?<name>\<\>c)(?#closure)]}{,1}", "<>c]}{,1}", "<>c]}"),
            (r"^[]\W\--a-]+$", "].-a", "b"),
            (r"^[a-c&&x]\p{Lu}\u0041$", "&ÄA", "&äA"),
            (r"^(ab|c){2,3}$", "abcab", "abcabc"),
            (r"^(a*|b)+c?$", "abba", "abcc"),
            (r"\Bart(?=s\.(?<!Darts\.)Li)", "Carts.Line", "Darts.Line"),
        ] {
            let regex = Regex::new(pattern).unwrap_or_else(|cause| panic!("{pattern}: {cause}"));
            assert!(regex.is_match(matching), "{pattern} misses {matching}");
            assert!(!regex.is_match(other), "{pattern} matches {other}");
        }
    }

    #[test]
    fn repetitions_within_repetitions_do_not_multiply_the_time() {
        let name = "a".repeat(10_000);
        for pattern in [r"(\w+)*x", "^(a|aa)+(?=(a*)*x)", "(?<=^(a+)+x)", "(.*a){20}x"] {
            let regex = Regex::new(pattern).unwrap();
            assert!(!regex.is_match(&name) && regex.is_match(&format!("{name}x")), "{pattern}");
        }
    }

    #[test]
    fn other_patterns_are_refused_with_the_cause() {
        for (pattern, cause) in [
            ("(Shop", "'(' is not closed"),
            ("Shop)", "closes nothing"),
            ("[a", "'[' is not closed"),
            ("[z-a]", "wrong end"),
            ("*.Cart", "malformed"),
            ("a++", "malformed"),
            ("a{3,2}", "malformed"),
            ("((a{999}){999}){999}", "more than 1000000 parts"),
            (r"Shop\Cart", r"'\C'"),
            (r"(a)\1", "backreferences"),
            ("[a-z-[aeiou]]", "subtraction"),
            ("(?>a)", "atomic"),
            ("(?x) a", "'x'"),
            (&"(".repeat(1000), "nested"),
        ] {
            let error = Regex::new(pattern).err().unwrap_or_default();
            assert!(error.contains(cause), "{pattern}: {error}");
        }
    }
}
