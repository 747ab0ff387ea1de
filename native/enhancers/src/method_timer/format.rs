//! The text of `[Time("…")]`.

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Format<'a> {
    /// For `string.Format`. Without names it is the message itself.
    pub text: String,
    /// What each number in the text stands for.
    pub names: Vec<&'a str>,
}

impl<'a> Format<'a> {
    /// `None` if a brace has no partner.
    pub fn parse(mut rest: &'a str) -> Option<Self> {
        let mut format = Self::default();
        while let Some(at) = rest.find(['{', '}']) {
            format.text += &rest[..at];
            rest = &rest[at..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                format.text += &rest[..2];
                rest = &rest[2..];
                continue;
            }
            let (name, after) = rest.strip_prefix('{')?.split_once('}')?;
            let number = format.names.iter().position(|&it| it == name).unwrap_or_else(|| {
                format.names.push(name);
                format.names.len() - 1
            });
            format.text += &format!("{{{number}}}");
            rest = after;
        }
        format.text += rest;
        if format.names.is_empty() {
            format.text = format.text.replace("{{", "{").replace("}}", "}");
        }
        Some(format)
    }
}
