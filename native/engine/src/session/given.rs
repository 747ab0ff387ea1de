//! The settings that a request gives its enhancers, in `settings` or in the fields that stand for some of them.

use std::collections::BTreeMap;

use weft_toolkit::Setting;

use crate::diagnostics::Result;
use crate::{Request, SettingValue, codes};

/// Each enhancer's name as the user wrote it and its settings, by that name in lower case.
#[derive(Default)]
pub(super) struct Given(BTreeMap<String, (String, Vec<Setting>)>);

impl Given {
    pub fn new(request: &Request) -> Result<Self> {
        let mut given = Self::default();
        for (enhancer, name, values) in from_fields(request) {
            given.add(enhancer, name, values)?;
        }
        for (enhancer, settings) in &request.settings {
            given.of(enhancer);
            for (name, value) in settings {
                given.add(enhancer, name, texts(value))?;
            }
        }
        Ok(given)
    }

    pub fn take(&mut self, enhancer: &str) -> Vec<Setting> {
        self.0.remove(&enhancer.to_lowercase()).unwrap_or_default().1
    }

    /// The enhancers whose settings have not been taken.
    pub fn into_rest(self) -> Vec<(String, Vec<Setting>)> {
        self.0.into_values().collect()
    }

    fn of(&mut self, enhancer: &str) -> &mut Vec<Setting> {
        let name = enhancer.trim();
        &mut self.0.entry(name.to_lowercase()).or_insert_with(|| (name.to_owned(), Vec::new())).1
    }

    fn add(&mut self, enhancer: &str, name: &str, values: Vec<String>) -> Result<()> {
        let (settings, name) = (self.of(enhancer), name.trim());
        let words = |values: &[String]| values.join(";").trim().to_lowercase();
        match settings.iter_mut().find(|it| it.name.to_lowercase() == name.to_lowercase()) {
            None => settings.push(Setting { name: name.to_owned(), values, location: None }),
            Some(earlier) if words(&earlier.values).is_empty() => earlier.values = values,
            Some(earlier) if [String::new(), words(&earlier.values)].contains(&words(&values)) => {}
            Some(earlier) => {
                let message = format!(
                    "{enhancer}.{name} is set both to '{}' and to '{}'. Set it in one place: by its own property, \
                     flag or field, or among the settings.",
                    earlier.values.join(", "),
                    values.join(", ")
                );
                return Err(codes::INVALID_REQUEST.error(message).into());
            }
        }
        Ok(())
    }
}

fn texts(value: &SettingValue) -> Vec<String> {
    match value {
        SettingValue::Text(text) => vec![text.clone()],
        SettingValue::Flag(flag) => vec![flag.to_string()],
        SettingValue::Number(number) => vec![number.to_string()],
        SettingValue::List(texts) => texts.clone(),
    }
}

/// A new setting needs no field.
fn from_fields(request: &Request) -> [(&'static str, &'static str, Vec<String>); 14] {
    fn all(values: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
        values.into_iter().map(|it| it.to_string()).collect()
    }
    let Request { trace, obfuscation, aspects, .. } = request;
    [
        ("Patch", "Files", all(&request.patches)),
        ("Persistence", "Mapping", all(&request.mapping)),
        ("Persistence", "Framework", all(&request.mapping_framework)),
        ("Aspects", "Apply", all(aspects.iter().map(|it| it.to_setting()))),
        ("Trace", "Sink", all(&trace.sink)),
        ("Trace", "Include", all(&trace.include)),
        ("Trace", "Exclude", all(&trace.exclude)),
        ("Trace", "Values", all(trace.values)),
        ("Obfuscation", "Enabled", all(obfuscation.enabled)),
        ("Obfuscation", "All", all(obfuscation.all)),
        ("Obfuscation", "Documentation", all(&obfuscation.documentation)),
        ("Obfuscation", "Descriptors", all(&obfuscation.descriptors)),
        ("Obfuscation", "IgnoreFriends", all(obfuscation.ignore_friends)),
        ("Obfuscation", "Map", all(&obfuscation.map)),
    ]
}
