//! The names that the C#, Visual Basic and F# compilers give to what they generate.

/// What a method's name says about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Generated<'a> {
    /// An ordinary member, with the name to show.
    Member(&'a str),
    /// `outer` is the name of the member around it, where the compiler records that; `number` counts from one.
    Lambda {
        outer: Option<&'a str>,
        number: u32,
    },
    LocalFunction {
        outer: Option<&'a str>,
        name: &'a str,
    },
    Other,
}

impl<'a> Generated<'a> {
    pub fn parse(name: &'a str) -> Self {
        if let Some(rest) = name.strip_prefix("_Lambda$__") {
            // `R` marks a stub that adapts a delegate's signature.
            return if rest.starts_with('R') {
                Self::Other
            } else {
                Self::Lambda { outer: None, number: last_number(rest) }
            };
        }
        let Some((outer, rest)) = split_brackets(name) else {
            return match name.rsplit_once('@') {
                Some((function, "")) => Self::Member(function),
                Some((function, line)) if starts_with_digit(line) => {
                    Self::LocalFunction { outer: None, name: function }
                }
                _ => Self::Member(name),
            };
        };
        let shown = split_brackets(outer).map_or(outer, |(inner, _)| inner);
        let outer = Some(shown).filter(|shown| !shown.is_empty());
        match rest.split_once("__") {
            // `<Main>$` is top-level code, and `<Clone>$` a record's `with`.
            None if rest == "$" => Self::Member(shown),
            Some(("b", numbers)) => Self::Lambda { outer, number: last_number(numbers) },
            // Mono's compiler; `<>m__Finally` is Roslyn's.
            Some(("m", number)) if u32::from_str_radix(number, 16).is_ok() => {
                Self::Lambda { outer, number: last_number(number) }
            }
            Some(("g", function)) => {
                Self::LocalFunction { outer, name: function.split('|').next().unwrap_or(function) }
            }
            _ => Self::Other,
        }
    }
}

/// Whether a method's name that starts so can be one that C# or Visual Basic made up. F# marks its own with `@`.
pub(super) fn may_start_generated(initial: u8) -> bool {
    matches!(initial, b'<' | b'_')
}

/// Splits `<outer>rest`, where `outer` can hold brackets of its own.
fn split_brackets(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix('<')?.rsplit_once('>')
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|character: char| character.is_ascii_digit())
}

/// The number at the end of `3_1`, `3-1` or `1`, plus one. Older compilers count in hexadecimal.
fn last_number(numbers: &str) -> u32 {
    let last = numbers.rsplit(['_', '-']).next().unwrap_or(numbers);
    last.parse()
        .or_else(|_| u32::from_str_radix(last, 16))
        .map_or(1, |index: u32| index.saturating_add(1))
}

pub(super) fn is_fsharp_closure(type_name: &str) -> bool {
    type_name.rsplit_once('@').is_some_and(|(_, line)| starts_with_digit(line))
}

pub(super) fn is_generated_type(name: &str) -> bool {
    match name.as_bytes().first() {
        Some(b'<') => file_local_name(name).is_none(),
        _ => name.starts_with("_Closure$__") || name.starts_with("VB$") || name.contains('@'),
    }
}

/// A type's name as the user wrote it.
pub(super) fn source_type_name(name: &str) -> &str {
    // F# keeps a file's top-level code in a type named after it, with a `$` in front.
    let name = file_local_name(name).unwrap_or(name).trim_start_matches(['$', '.']);
    weft_model::split_arity(name).0
}

/// `Name` of `<File>F…hash…__Name`.
fn file_local_name(name: &str) -> Option<&str> {
    let (hash, name) = split_brackets(name)?.1.strip_prefix('F')?.split_once("__")?;
    (!hash.is_empty() && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(name)
}
