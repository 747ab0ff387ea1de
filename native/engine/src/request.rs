//! What a caller asks for. The JSON form is public: `docs/c-api.md` describes it.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use weft_syntax::text::{self, NOT_TEXT};

use crate::{Report, codes, diagnostics, files};

/// The `version` of requests and reports.
pub const FORMAT_VERSION: u32 = 1;

/// A request to enhance one assembly.
///
/// Words such as the sink stay text here, so that every front end gets the same parsing.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Request {
    pub version: u32,
    /// What relative paths start from, in the request and in `AssemblyKeyFileAttribute`.
    #[serde(deserialize_with = "blank_as_none")]
    pub base_directory: Option<Utf8PathBuf>,
    pub input: Utf8PathBuf,
    #[serde(deserialize_with = "blank_as_none")]
    pub output: Option<Utf8PathBuf>,
    #[serde(deserialize_with = "blank_as_none")]
    pub pdb: Option<Utf8PathBuf>,
    #[serde(deserialize_with = "blank_as_none")]
    pub reference_assembly: Option<Utf8PathBuf>,
    pub references: Vec<Utf8PathBuf>,
    pub explicit_references_only: bool,
    pub patches: Vec<Utf8PathBuf>,
    /// Only the MSBuild task can run these files. They are named so that nothing else leaves them out in silence.
    pub custom_enhancers: Vec<Utf8PathBuf>,
    #[serde(deserialize_with = "blank_as_none")]
    pub mapping: Option<Utf8PathBuf>,
    /// Set by each of several target frameworks that share the mapping.
    #[serde(deserialize_with = "blank_as_none")]
    pub mapping_framework: Option<String>,
    /// By the name of a built-in enhancer or of a custom enhancer's class, and then by the setting's.
    pub settings: BTreeMap<String, BTreeMap<String, SettingValue>>,
    /// The replacements for Fody's add-ins that are turned on, unless their settings turn them off.
    pub enable: Vec<String>,
    /// Where those have their Fody configuration. Of several with an element for one, the last counts.
    pub weavers: Vec<WeaversRequest>,
    pub aspects: Vec<AspectRequest>,
    pub trace: TraceRequest,
    pub merge: MergeRequest,
    pub obfuscation: ObfuscationRequest,
    pub hot_reload: HotReloadRequest,
    pub signing: SigningRequest,
    #[serde(deserialize_with = "blank_as_none")]
    pub win32_resources: Option<Utf8PathBuf>,
    #[serde(deserialize_with = "blank_as_none")]
    pub verify: Option<String>,
    pub verify_input: bool,
    pub debug_il: bool,
    pub rewrite: bool,
    pub keep_timestamps: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "a setting must be a text, a number, true, false or a list of texts")]
pub enum SettingValue {
    Text(String),
    Flag(bool),
    Number(serde_json::Number),
    List(Vec<String>),
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct WeaversRequest {
    /// A `FodyWeavers.xml`, or the project whose `WeaverConfiguration` the text is.
    pub file: Utf8PathBuf,
    #[serde(deserialize_with = "blank_as_none")]
    pub text: Option<String>,
    /// Nothing else reads it, so an element that no enhancer takes has no effect.
    pub exclusive: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct AspectRequest {
    pub r#type: String,
    pub methods: String,
    pub members: String,
    pub with_attribute: String,
    pub derived_from: String,
    pub returning: String,
}

impl AspectRequest {
    /// As the setting `Aspects.Apply` spells it.
    pub(crate) fn to_setting(&self) -> String {
        let filters = [
            ("Members", &self.members.replace(';', ",")),
            ("WithAttribute", &self.with_attribute),
            ("DerivedFrom", &self.derived_from),
            ("Returning", &self.returning),
        ];
        let given = filters.iter().filter(|(_, value)| !value.trim().is_empty());
        given.fold(format!("{}={}", self.r#type, self.methods), |text, (name, value)| {
            format!("{text};{name}={value}")
        })
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct TraceRequest {
    #[serde(deserialize_with = "blank_as_none")]
    pub sink: Option<String>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub values: Option<bool>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct MergeRequest {
    /// It is an error if one of these cannot be merged.
    pub assemblies: Vec<Utf8PathBuf>,
    /// Each is merged if it can be.
    pub candidates: Vec<Utf8PathBuf>,
    /// Satellites, and other assemblies that stay with the program.
    pub beside: Vec<Utf8PathBuf>,
    pub configuration: Vec<Utf8PathBuf>,
    pub exclude: Vec<String>,
    pub anyway: Vec<String>,
    pub keep_public: bool,
    /// The assembly takes the name of the output file.
    pub rename: bool,
    /// Where to tell a build what was merged. That build makes the satellites.
    #[serde(deserialize_with = "blank_as_none")]
    pub list: Option<Utf8PathBuf>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ObfuscationRequest {
    pub enabled: Option<bool>,
    pub all: Option<bool>,
    pub ignore_friends: Option<bool>,
    #[serde(deserialize_with = "blank_as_none")]
    pub documentation: Option<Utf8PathBuf>,
    pub descriptors: Vec<Utf8PathBuf>,
    #[serde(deserialize_with = "blank_as_none")]
    pub map: Option<Utf8PathBuf>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct HotReloadRequest {
    #[serde(deserialize_with = "blank_as_none")]
    pub mode: Option<String>,
    /// Where to write what the source generator needs to know. Without it, nothing is prepared.
    #[serde(deserialize_with = "blank_as_none")]
    pub plan: Option<Utf8PathBuf>,
    /// `Weft.HotReload.dll`. Without it, the assembly stays as if the mode were `off`.
    #[serde(deserialize_with = "blank_as_none")]
    pub agent: Option<Utf8PathBuf>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct SigningRequest {
    #[serde(deserialize_with = "blank_as_none")]
    pub key_file: Option<Utf8PathBuf>,
    #[serde(deserialize_with = "blank_as_none")]
    pub key_container: Option<String>,
    pub delay_sign: bool,
    pub public_sign: bool,
}

/// A request to verify assemblies.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct VerifyRequest {
    pub version: u32,
    #[serde(deserialize_with = "blank_as_none")]
    pub base_directory: Option<Utf8PathBuf>,
    /// Files, or folders to search.
    pub inputs: Vec<Utf8PathBuf>,
    pub references: Vec<Utf8PathBuf>,
    pub explicit_references_only: bool,
    pub strict: bool,
}

impl Request {
    /// Fails with the report that explains why.
    pub fn from_file(path: &Utf8Path) -> Result<Self, Report> {
        let json = files::read(path, "the request", weft_image::limits::FILE_SIZE);
        parse(&json.map_err(Report::refusal)?).map_err(|mut report| {
            report.diagnostics.iter_mut().for_each(|entry| entry.file = Some(path.to_string()));
            report
        })
    }

    /// Fails with the report that explains why.
    pub fn from_json(json: &[u8]) -> Result<Self, Report> {
        parse(json)
    }
}

impl VerifyRequest {
    /// Fails with the report that explains why.
    pub fn from_json(json: &[u8]) -> Result<Self, Report> {
        parse(json)
    }
}

pub(crate) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Report> {
    let invalid =
        |cause: &dyn std::fmt::Display| Report::refusal(diagnostics::invalid_request(cause));
    let decoded = text::decode(json);
    if let Some(line) = decoded.flawed_line() {
        return Err(invalid(&format_args!("line {line} is {NOT_TEXT}")));
    }
    let json = &*decoded.text;
    // The version comes first: it explains the unknown fields of a newer request.
    let fields: serde_json::Map<String, serde_json::Value> =
        serde_json::from_str(json).map_err(|error| invalid(&error))?;
    match fields.get("version").and_then(serde_json::Value::as_u64) {
        None => Err(invalid(&format_args!("it needs the field \"version\": {FORMAT_VERSION}"))),
        Some(version) if version != u64::from(FORMAT_VERSION) => Err(Report::refusal(codes::REQUEST_VERSION.error(
            format!(
                "The request has version {version}, but this Weft reads version {FORMAT_VERSION}. \
                 Run it with the version of Weft that wrote it."
            )).into())),
        Some(_) => serde_json::from_str(json).map_err(|error| invalid(&error)),
    }
}

/// MSBuild has no null: a property that is not set arrives as blank text.
fn blank_as_none<'de, D: Deserializer<'de>, T: From<String>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let text = Option::<String>::deserialize(deserializer)?;
    Ok(text.filter(|text| !text.trim().is_empty()).map(T::from))
}
