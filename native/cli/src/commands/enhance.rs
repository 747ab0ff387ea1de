use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use clap::Args;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use weft_engine::{
    FORMAT_VERSION, ObfuscationRequest, Report, Request, SettingValue, SigningRequest,
    TraceRequest, WeaversRequest,
};

/// Apply what an assembly's attributes and these options ask for
#[derive(Args)]
#[command(
    override_usage = "weft enhance [OPTIONS] <ASSEMBLY>\n       weft enhance --request <FILE.json>"
)]
pub struct Enhance {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    signing: Signing,
    /// Run a stored request, such as the one that a build leaves in obj/
    #[arg(long, value_name = "FILE.json", conflicts_with_all = ["Options", "Signing"], help_heading = None)]
    request: Option<Utf8PathBuf>,
}

#[derive(Args)]
struct Options {
    /// The assembly to enhance
    #[arg(value_name = "ASSEMBLY", required_unless_present = "request")]
    input: Option<Utf8PathBuf>,
    /// Write here instead of replacing the assembly; the PDB goes beside it
    #[arg(short, long, value_name = "FILE")]
    output: Option<Utf8PathBuf>,
    /// Look for referenced assemblies here first; repeatable
    #[arg(short, long = "reference", value_name = "FILE|FOLDER")]
    references: Vec<Utf8PathBuf>,
    /// Apply IL text that adds or replaces types and members; repeatable
    #[arg(long = "patch", value_name = "FILE.il")]
    patches: Vec<Utf8PathBuf>,
    /// Apply an aspect to every method, or to those that match the pattern; repeatable
    #[arg(long = "aspect", value_name = "TYPE[=PATTERN]")]
    aspects: Vec<String>,
    /// Give an enhancer a setting, such as Trace.Values=true; repeatable
    #[arg(long = "set", value_name = "ENHANCER.NAME=VALUE", value_parser = parse_setting)]
    settings: Vec<Assignment>,
    /// Point the PDB at the disassembly instead of the source, to step through injected code
    #[arg(long)]
    debug_il: bool,
    /// Map persistent classes as this file says, and keep it and the SQL scripts beside it up to date
    #[arg(long, value_name = "FILE.xml")]
    mapping: Option<Utf8PathBuf>,
    /// Replace the Win32 resources
    #[arg(long, value_name = "FILE.res")]
    win32_res: Option<Utf8PathBuf>,
    /// What to verify before writing: changed (default), all or off
    #[arg(long, value_name = "MODE")]
    verify: Option<String>,
    /// Also report the findings that the assembly came with, as warnings
    #[arg(long)]
    verify_input: bool,
    /// Write the assembly afresh even if nothing changes
    #[arg(long)]
    rewrite: bool,
    /// Give the output the modification time of the input
    #[arg(long)]
    keep_timestamps: bool,

    /// Turn on PropertyChanged, ConfigureAwait, NullGuard or MethodTimer; repeatable
    #[arg(long, value_name = "NAME", help_heading = "In place of Fody")]
    enable: Vec<String>,
    /// Take their settings from this FodyWeavers.xml
    #[arg(long, value_name = "FILE.xml", requires = "enable", help_heading = "In place of Fody")]
    weavers: Option<Utf8PathBuf>,

    /// Trace every method to a sink: debug (default), console, activity or timeline
    #[arg(long, value_name = "SINK", help_heading = "Tracing")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "debug")]
    trace: Option<String>,
    /// Trace only the methods that match, such as 'Shop.Cart.*'; repeatable
    #[arg(long, value_name = "PATTERN", help_heading = "Tracing")]
    include: Vec<String>,
    /// Leave out the methods that match; repeatable
    #[arg(long, value_name = "PATTERN", help_heading = "Tracing")]
    exclude: Vec<String>,
    /// Also show arguments, results and exceptions
    #[arg(long, help_heading = "Tracing")]
    values: bool,

    /// Rename what other assemblies cannot see (true, the default), or an application's public names too (all)
    #[arg(long, value_name = "WHAT", value_parser = ["true", "all"], ignore_case = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(help_heading = "Obfuscation")]
    obfuscate: Option<String>,
    /// Rename internals too, although InternalsVisibleTo names other assemblies
    #[arg(long, requires = "obfuscate", help_heading = "Obfuscation")]
    ignore_friends: bool,
    /// Write the rename map here instead of beside the output
    #[arg(long, value_name = "FILE.json", requires = "obfuscate", help_heading = "Obfuscation")]
    map: Option<Utf8PathBuf>,
}

#[derive(Args)]
pub struct Signing {
    /// Sign with this key
    #[arg(long, value_name = "FILE.snk", help_heading = "Signing")]
    key: Option<Utf8PathBuf>,
    /// Keep the identity, and leave the signature to `weft sign`
    #[arg(long, conflicts_with = "public_sign", help_heading = "Signing")]
    delay_sign: bool,
    /// Keep the identity, with no signature
    #[arg(long, help_heading = "Signing")]
    public_sign: bool,
}

impl From<Signing> for SigningRequest {
    fn from(Signing { key, delay_sign, public_sign }: Signing) -> Self {
        Self { key_file: key, key_container: None, delay_sign, public_sign }
    }
}

#[derive(Clone)]
struct Assignment {
    enhancer: String,
    name: String,
    value: String,
}

fn parse_setting(text: &str) -> Result<Assignment, &'static str> {
    let parts =
        text.split_once('=').and_then(|(path, value)| Some((path.rsplit_once('.')?, value)));
    let ((enhancer, name), value) = parts.ok_or("write it as in 'Trace.Sink=console'")?;
    Ok(Assignment { enhancer: enhancer.to_owned(), name: name.to_owned(), value: value.to_owned() })
}

impl Enhance {
    pub fn run(self) -> Report {
        let request = match self.request {
            Some(path) => Request::from_file(&path),
            None => Ok(Request { signing: self.signing.into(), ..self.options.into() }),
        };
        request.map_or_else(|report| report, |request| weft_engine::enhance(&request))
    }
}

/// `--trace console` leaves a word over, since the sink is optional and so needs its `=`.
pub fn with_tip(mut error: clap::Error) -> clap::Error {
    let is_extra_word = error.kind() == ErrorKind::UnknownArgument
        && error
            .get(ContextKind::InvalidArg)
            .is_some_and(|word| !word.to_string().starts_with('-'));
    if is_extra_word && std::env::args_os().any(|argument| argument == "--trace") {
        let tip = "a sink follows an equals sign, as in '--trace=console'";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

/// A name that is repeated, in whatever letter case, makes a list.
fn group(
    all: impl Iterator<Item = Assignment>,
) -> BTreeMap<String, BTreeMap<String, SettingValue>> {
    let mut lists = BTreeMap::new();
    for Assignment { enhancer, name, value } in all {
        let key = (enhancer.to_lowercase(), name.to_lowercase());
        lists.entry(key).or_insert((enhancer, name, Vec::new())).2.push(value);
    }
    let mut settings: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for (enhancer, name, values) in lists.into_values() {
        settings.entry(enhancer).or_default().insert(name, SettingValue::List(values));
    }
    settings
}

impl From<Options> for Request {
    fn from(options: Options) -> Self {
        let Options { trace: sink, include, exclude, .. } = options;
        let aspects = options.aspects.into_iter().map(|value| Assignment {
            enhancer: "Aspects".to_owned(),
            name: "Apply".to_owned(),
            value,
        });
        Self {
            settings: group(aspects.chain(options.settings)),
            enable: options.enable,
            weavers: Vec::from_iter(
                options.weavers.map(|file| WeaversRequest { file, ..Default::default() }),
            ),
            version: FORMAT_VERSION,
            input: options.input.unwrap_or_default(),
            output: options.output,
            references: options.references,
            mapping: options.mapping,
            trace: TraceRequest { sink, include, exclude, values: options.values.then_some(true) },
            obfuscation: ObfuscationRequest {
                enabled: options.obfuscate.is_some().then_some(true),
                all: options.obfuscate.filter(|it| it.eq_ignore_ascii_case("all")).map(|_| true),
                ignore_friends: options.ignore_friends.then_some(true),
                map: options.map,
                ..ObfuscationRequest::default()
            },
            win32_resources: options.win32_res,
            verify: options.verify,
            verify_input: options.verify_input,
            patches: options.patches,
            debug_il: options.debug_il,
            rewrite: options.rewrite,
            keep_timestamps: options.keep_timestamps,
            ..Self::default()
        }
    }
}
