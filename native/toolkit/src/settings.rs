//! An enhancer's settings. It has a setting because it asks for it, so a new one is one line in that enhancer.

use camino::Utf8PathBuf;
use weft_model::{Diagnostic, Location};

use crate::{Enhancer, Files, codes};

/// What the user gave for one setting: one text, or several for a list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setting {
    pub name: String,
    pub values: Vec<String>,
    /// Where it stands, if it comes from a file that Weft reads.
    pub location: Option<Location>,
}

/// Names and words ignore letter case, and blank text counts as absent.
pub struct Settings<'a> {
    pub files: &'a dyn Files,
    enhancer: &'a str,
    given: &'a [Setting],
    asked: Vec<&'static str>,
}

/// `None` if the settings leave the enhancer off. It must ask for all of them even then.
pub type Configure = fn(&mut Settings<'_>) -> Result<Option<Box<dyn Enhancer>>, Diagnostic>;

/// An enhancer that has yet to get its settings.
#[derive(Clone, Copy)]
pub struct Factory {
    /// As settings name it.
    pub name: &'static str,
    pub configure: Configure,
}

impl Factory {
    /// Refuses a setting that the enhancer did not ask for.
    pub fn create(
        &self,
        given: &[Setting],
        files: &dyn Files,
    ) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
        let mut settings = Settings { files, enhancer: self.name, given, asked: Vec::new() };
        let enhancer = (self.configure)(&mut settings)?;
        let is_known = |name: &str| settings.asked.iter().any(|it| it.eq_ignore_ascii_case(name));
        let Some(unknown) = given.iter().find(|it| !is_known(&it.name)) else {
            return Ok(enhancer);
        };
        let cure = match settings.asked.join(", ") {
            known if known.is_empty() => "It has none.".to_owned(),
            known => format!("Use one of: {known}."),
        };
        let message = format!("{} has no setting '{}'. {cure}", self.name, unknown.name);
        Err(codes::UNKNOWN_SETTING.error(message).at(unknown.location.clone()))
    }
}

impl<'a> Settings<'a> {
    pub fn list(&mut self, name: &'static str) -> Vec<&'a str> {
        if !self.asked.contains(&name) {
            self.asked.push(name);
        }
        let values = self
            .given
            .iter()
            .filter(|it| it.name.eq_ignore_ascii_case(name))
            .flat_map(|it| &it.values);
        values.map(String::as_str).filter(|it| !it.trim().is_empty()).collect()
    }

    pub fn text(&mut self, name: &'static str) -> Result<Option<&'a str>, Diagnostic> {
        match self.list(name)[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ => Err(codes::UNKNOWN_VALUE
                .error(format!("{}.{name} takes one value, not a list.", self.enhancer))),
        }
    }

    pub fn path(&mut self, name: &'static str) -> Result<Option<Utf8PathBuf>, Diagnostic> {
        Ok(self.text(name)?.map(|path| self.files.resolve(path.into())))
    }

    /// False unless it is given.
    pub fn flag(&mut self, name: &'static str) -> Result<bool, Diagnostic> {
        self.flag_or(name, false)
    }

    pub fn flag_or(&mut self, name: &'static str, default: bool) -> Result<bool, Diagnostic> {
        match self.text(name)?.map(str::trim) {
            None => Ok(default),
            // XML's other spellings, which a FodyWeavers.xml may have.
            Some("1") => Ok(true),
            Some("0") => Ok(false),
            Some(word) => self.choose(name, word, &[("true", true), ("false", false)]),
        }
    }

    pub fn choice<T: Copy>(
        &mut self,
        name: &'static str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, Diagnostic> {
        self.text(name)?.map(|word| self.choose(name, word, choices)).transpose()
    }

    /// For an error about the setting's value.
    pub fn location(&self, name: &str) -> Option<Location> {
        self.given.iter().find(|it| it.name.eq_ignore_ascii_case(name))?.location.clone()
    }

    fn choose<T: Copy>(
        &self,
        name: &str,
        word: &str,
        choices: &[(&str, T)],
    ) -> Result<T, Diagnostic> {
        choose(&format!("value of {}.{name}", self.enhancer), word, choices)
            .map_err(|error| error.at(self.location(name)))
    }
}

/// Letter case and surrounding space do not matter. `what` is a noun, such as "trace sink".
pub fn choose<T: Copy>(what: &str, word: &str, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
    let word = word.trim();
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
    chosen.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        codes::UNKNOWN_VALUE
            .error(format!("'{word}' is not a {what}. Use one of: {}.", names.join(", ")))
    })
}
