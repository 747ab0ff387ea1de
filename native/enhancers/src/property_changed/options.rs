//! The settings, under the names that PropertyChanged.Fody gives them.

use weft_model::Diagnostic;
use weft_toolkit::Settings;

/// The invoker that Weft adds. PropertyChanged.Fody uses the same name, so a class can derive from one that it wove.
pub(super) const ADDED_INVOKER: &str = "<>OnPropertyChanged";

const USUAL_INVOKERS: [&str; 7] = [
    "OnPropertyChanged",
    "SetProperty",
    "NotifyOfPropertyChange",
    "RaisePropertyChanged",
    "NotifyPropertyChanged",
    "NotifyChanged",
    "ReactiveUI.IReactiveObject.RaisePropertyChanged",
];

#[derive(Clone)]
pub(super) struct Options {
    /// Never empty.
    pub invoker_names: Vec<String>,
    pub checks_equality: bool,
    pub uses_virtual_equals: bool,
    pub uses_static_equals_of_base: bool,
    pub sets_is_changed: bool,
    pub finds_hooks_by_name: bool,
    pub infers_dependents: bool,
    pub suppresses_warnings: bool,
    pub suppresses_hook_warnings: bool,
}

impl Options {
    pub fn read(settings: &mut Settings<'_>) -> Result<Self, Diagnostic> {
        let given = settings.list("EventInvokerNames").into_iter().flat_map(|it| it.split(','));
        let mut names: Vec<_> = given.map(str::trim).filter(|it| !it.is_empty()).collect();
        if names.is_empty() {
            names.extend(USUAL_INVOKERS);
        }
        Ok(Self {
            invoker_names: names.into_iter().chain([ADDED_INVOKER]).map(str::to_owned).collect(),
            checks_equality: settings.flag_or("CheckForEquality", true)?,
            uses_virtual_equals: settings.flag_or("CheckForEqualityUsingBaseEquals", true)?,
            uses_static_equals_of_base: settings.flag("UseStaticEqualsFromBase")?,
            sets_is_changed: settings.flag_or("EnableIsChangedProperty", true)?,
            finds_hooks_by_name: settings.flag_or("InjectOnPropertyNameChanged", true)?,
            infers_dependents: settings.flag_or("TriggerDependentProperties", true)?,
            suppresses_warnings: settings.flag("SuppressWarnings")?,
            suppresses_hook_warnings: settings.flag("SuppressOnPropertyNameChangedWarning")?,
        })
    }

    pub fn is_invoker(&self, name: &str) -> bool {
        self.invoker_names.iter().any(|it| it == name)
    }
}
