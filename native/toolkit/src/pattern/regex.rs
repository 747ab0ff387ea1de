//! Regular expressions as .NET spells them, for matching names.
//!
//! The engine has lookarounds and is small, but reads ECMAScript. So a pattern is translated part
//! by part, and a part that would mean something else there is refused.

const MAX_NESTING: usize = 64;
const MAX_LENGTH: usize = 100_000;

/// .NET's `\w`, which unlike ECMAScript's covers every script.
const WORD: &str = r"\p{L}\p{Mn}\p{Nd}\p{Pc}";

/// It is tried on names, which hold no line break.
#[derive(Debug)]
pub struct Regex(regress::Regex);

impl Regex {
    /// The error is a clause about the pattern, such as "a '(' is not closed".
    pub fn new(pattern: &str) -> Result<Self, String> {
        if pattern.len() > MAX_LENGTH {
            return Err(format!("it is longer than {MAX_LENGTH} bytes"));
        }
        let translated = Translator { rest: pattern, ignores_case: false }.group(0)?;
        match regress::Regex::with_flags(&translated, "u") {
            Ok(regex) => Ok(Self(regex)),
            Err(error) => Err(format!("it is malformed ({})", error.text.to_lowercase())),
        }
    }

    /// Whether any part of `name` matches.
    pub fn is_match(&self, name: &str) -> bool {
        self.0.find(name).is_some()
    }
}

struct Translator<'a> {
    rest: &'a str,
    ignores_case: bool,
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

fn literal(character: char) -> String {
    format!("\\u{{{:x}}}", u32::from(character))
}

impl<'a> Translator<'a> {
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
    fn group(&mut self, depth: usize) -> Result<String, String> {
        if depth > MAX_NESTING {
            return Err(format!("its groups are nested more than {MAX_NESTING} deep"));
        }
        let mut out = String::new();
        loop {
            let atom = match self.next() {
                None if depth == 0 => return Ok(out),
                None => return Err("a '(' is not closed".into()),
                Some(')') if depth == 0 => return Err("a ')' closes nothing".into()),
                Some(')') => return Ok(out),
                Some('(') => {
                    out += &self.parentheses(depth)?;
                    continue;
                }
                Some(sign @ ('|' | '*' | '+' | '?')) => {
                    out.push(sign);
                    continue;
                }
                Some('{') if self.is_at_count() => {
                    out += &format!("{{{}}}", self.until('}')?);
                    continue;
                }
                Some(sign @ ('^' | '$' | '.')) => sign.to_string(),
                Some('[') => self.class()?,
                Some('\\') => self.anchor_or_escape()?,
                Some(character) => literal(character),
            };
            out += &format!("(?{}:{atom})", if self.ignores_case { "i" } else { "" });
        }
    }

    /// Any other `{` stands for itself.
    fn is_at_count(&self) -> bool {
        let is_digit = |character: char| character.is_ascii_digit();
        let rest = self.rest.trim_start_matches(is_digit);
        let rest = rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(is_digit);
        self.rest.starts_with(is_digit) && rest.starts_with('}')
    }

    fn parentheses(&mut self, depth: usize) -> Result<String, String> {
        let ignored_case = self.ignores_case;
        let lookaround = ["?=", "?!", "?<=", "?<!"].into_iter().find(|sign| self.take(sign));
        if lookaround.is_none() && self.take("?") {
            if self.take("#") {
                return self.until(')').map(|_| String::new());
            } else if self.take("<") {
                self.group_name('>')?;
            } else if self.take("'") {
                self.group_name('\'')?;
            } else if self.options()? == ')' {
                return Ok(String::new());
            }
        }
        let inner = self.group(depth + 1)?;
        self.ignores_case = ignored_case;
        Ok(format!("(?:({}{inner}))", lookaround.unwrap_or("?:")))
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

    fn anchor_or_escape(&mut self) -> Result<String, String> {
        let word = format!(r"[{WORD}\u200c\u200d]");
        Ok(if self.take("A") || self.take("G") {
            "^".into()
        } else if self.take("Z") || self.take("z") {
            "$".into()
        } else if self.take("b") {
            format!("(?<={word})(?!{word})|(?<!{word})(?={word})")
        } else if self.take("B") {
            format!("(?<={word})(?={word})|(?<!{word})(?!{word})")
        } else if self.is_at_backreference() {
            return Err(unsupported("backreferences"));
        } else {
            match self.escape()? {
                Escape::Character(character) => literal(character),
                Escape::Set(set) => set,
            }
        })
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
        ] {
            let regex = Regex::new(pattern).unwrap_or_else(|cause| panic!("{pattern}: {cause}"));
            assert!(regex.is_match(matching), "{pattern} misses {matching}");
            assert!(!regex.is_match(other), "{pattern} matches {other}");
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
