//! What a report shows of an assembly. The JSON form is public.

use serde::{Serialize, Serializer};

/// What a command that only looks has to show.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Content {
    Text(String),
    Rows(Vec<Row>),
    Differences(Vec<Difference>),
    Timeline(crate::Timeline),
}

/// The `assembly` field of a report.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Description {
    /// The assembly's full name, or a netmodule's file name.
    pub identity: String,
    pub target_framework: Option<String>,
    pub signing: String,
    /// `embedded`, or the path of the PDB that matches.
    pub symbols: Option<String>,
    /// The enhancers that have been applied, with their settings.
    pub enhanced: Option<String>,
    #[serde(flatten)]
    pub structure: Structure,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Structure {
    /// Such as `PE32 library for any CPU`.
    pub image: String,
    pub sections: Vec<Section>,
    pub cli_header: CliHeader,
    /// Sizes are in bytes.
    pub streams: Vec<Measured>,
    /// Those with rows, the PDB's included. Sizes are in rows.
    pub tables: Vec<Measured>,
    /// Assemblies by their full names, then modules.
    pub references: Vec<String>,
    pub resources: Vec<Resource>,
    pub win32_resources: usize,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Section {
    pub name: String,
    pub address: u32,
    pub size: u32,
    pub file_offset: usize,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CliHeader {
    pub runtime_version: String,
    pub metadata_version: String,
    pub flags: Vec<&'static str>,
    pub entry_point: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Measured {
    pub name: String,
    pub size: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Resource {
    pub name: String,
    /// In bytes, if it is embedded.
    pub size: Option<usize>,
    /// Otherwise, the file or the assembly that has it.
    pub location: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Row {
    pub token: String,
    /// What IL text calls it, if it has a name.
    pub meaning: Option<String>,
    #[serde(serialize_with = "as_object")]
    pub columns: Vec<(&'static str, String)>,
}

fn as_object<S: Serializer>(columns: &[(&str, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(columns.iter().map(|(name, value)| (name, value)))
}

/// One declaration that differs.
#[derive(Debug, Clone, Serialize)]
pub struct Difference {
    /// `added`, `removed` or `changed`.
    pub change: &'static str,
    pub member: String,
    /// Each starts with `+`, `-` or a space, or is `...`.
    pub lines: Vec<String>,
}
