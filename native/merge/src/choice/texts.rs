//! The text by which code, attributes, XAML and configuration find an assembly.

use memchr::memmem;
use weft_model::attribute::{TypeName, Value};
use weft_model::{Location, Module, Table, Unresolved, rows};

use super::code::{Sighting, Survey};
use super::{Chooser, Kind};
use crate::pool::Pool;

/// The resources that frameworks for user interfaces find by the name of their assembly.
const XAML: [&str; 6] = [".g.resources", "!AvaloniaResources", ".xaml", ".axaml", ".baml", ".xbf"];

pub(super) enum Mention {
    /// The text is of no use but to find the assembly, or something in it.
    Certain(usize),
    /// It is only the name, which may just as well head a log.
    Bare(usize),
}

pub(super) fn mention_in(pool: &Pool<'_>, text: &str) -> Option<Mention> {
    let bare =
        text.strip_suffix(".dll").map_or(text, |it| it.rsplit(['/', '\\']).next().unwrap_or(it));
    let named = |name: &str| pool.named(name.trim());
    let in_address = || {
        let before =
            text.split_once(";component").map(|(it, _)| it.rsplit('/').next().unwrap_or(it));
        let after = ["avares://", ";assembly="].iter().find_map(|it| Some(text.split_once(it)?.1));
        named(before.or(after)?.split([';', '/', '"', '\'']).next()?)
    };
    let after_comma = || match text.split_once(',')? {
        (name, rest) if rest.trim_start().starts_with("Version=") => named(name),
        // Code puts the name of a type before this.
        ("", rest) => named(rest.split(',').next()?),
        _ => home_of_type(pool, &TypeName::parse(text).ok()?),
    };
    let certain = || text.contains([',', ';', ':']).then(|| in_address().or_else(after_comma));
    pool.named(bare).map(Mention::Bare).or_else(|| certain()?.map(Mention::Certain))
}

fn home_of_type(pool: &Pool<'_>, name: &TypeName) -> Option<usize> {
    let (namespace, outermost) = name.parts().next()?;
    let has_it = |&member: &usize| {
        let module = pool.member(member);
        module.find_type(namespace, outermost).is_some()
            || module.find_exported_type(namespace, outermost).is_some()
    };
    let own = name.assembly_simple_name().and_then(|it| pool.named(it)).filter(has_it);
    own.or_else(|| name.arguments.iter().find_map(|it| home_of_type(pool, it)))
}

impl Chooser<'_> {
    pub(super) fn find_names(&mut self, surveys: &[Survey]) -> Result<(), Unresolved> {
        let pool = self.pool;
        for (member, survey) in surveys.iter().enumerate() {
            let module = pool.member(member);
            self.find_names_in_resources(member)?;
            for (site, subject, sighting) in &survey.sightings {
                let clause = match sighting {
                    Sighting::Names(text) => format!("names it in the text \"{text}\""),
                    Sighting::NamesResource => {
                        "finds a resource by the name of the assembly".to_owned()
                    }
                    _ => continue,
                };
                let clause = format!("{} {clause}", module.method_name(site.method));
                self.leave(*subject, Kind::Named, clause, site.location(module));
            }
            self.find_names_in_attributes(member);
        }
        for (path, text) in &self.options.configuration {
            self.find_names_in_configuration(path, text);
        }
        Ok(())
    }

    fn find_names_in_attributes(&mut self, member: usize) {
        let (pool, module) = (self.pool, self.pool.member(member));
        let takes_assembly = |of| {
            module.is_type(of, "System.Diagnostics.CodeAnalysis", "DynamicDependencyAttribute")
        };
        let dependencies = module.attributes_where(takes_assembly);
        for (id, row) in module.rows::<rows::CustomAttribute>() {
            let is_on_assembly = row.parent.table() == Some(Table::Assembly);
            let is_dependency = dependencies.binary_search(&id).is_ok();
            if !is_on_assembly && !is_dependency && !module.blob(row.value).contains(&b',') {
                continue;
            }
            let class = module.type_name(module.attribute_type(id));
            // These tell of the assembly itself, of its friends or of where a type once was.
            if class.starts_with("System.")
                && (is_on_assembly || class.ends_with(".TypeForwardedFromAttribute"))
            {
                continue;
            }
            let arguments =
                pool.resolver().attribute_arguments(pool.home(member), id).unwrap_or_default();
            let values = arguments.fixed.iter().chain(arguments.named.iter().map(|it| &it.value));
            for text in values.filter(|it| matches!(it, Value::String(_))).filter_map(Value::as_str)
            {
                let subject = match mention_in(pool, text) {
                    Some(Mention::Certain(it)) => it,
                    Some(Mention::Bare(it)) if is_dependency || is_on_assembly && it != member => {
                        it
                    }
                    _ => continue,
                };
                let clause = format!(
                    "the {class} of {} names it in the text \"{text}\"",
                    module.row_name(row.parent)
                );
                let location = match (row.parent.id(), row.parent.id()) {
                    (Some(method), _) => module.method_location(method),
                    (_, Some(class)) => module.type_location(class),
                    _ => None,
                };
                self.leave(subject, Kind::Named, clause, location);
            }
        }
    }

    fn find_names_in_resources(&mut self, member: usize) -> Result<(), Unresolved> {
        let (pool, module) = (self.pool, self.pool.member(member));
        for (_, row) in module.rows::<rows::ManifestResource>() {
            let name = module.string(row.name);
            let is_xaml = XAML.iter().any(|it| name.ends_with(it));
            if !row.implementation.is_null() || !is_xaml && !name.ends_with(".resources") {
                continue;
            }
            if is_xaml {
                self.leave(
                    member,
                    Kind::Named,
                    format!("it has XAML, in the resource {name}"),
                    None,
                );
            }
            let contents = module.image.managed_resource(row.offset)?;
            for subject in self.remaining() {
                if names_in_bytes(contents, pool.member(subject), is_xaml) {
                    let clause = format!("the resource {name} of {} names it", pool.name(member));
                    self.leave(subject, Kind::Named, clause, None);
                }
            }
        }
        Ok(())
    }

    /// JSON and XML both quote their values. The bare name of a library that code uses is as a rule a logger's.
    fn find_names_in_configuration(&mut self, path: &str, text: &str) {
        let pool = self.pool;
        for (line, content) in (1..).zip(text.lines()) {
            for value in content.split(['"', '\'']).skip(1) {
                let is_unused =
                    |member| !pool.all().any(|it| pool.used_by(it).any(|it| it == member));
                let subject = match mention_in(pool, value) {
                    Some(Mention::Certain(it)) => it,
                    Some(Mention::Bare(it)) if is_unused(it) => it,
                    _ => continue,
                };
                let location = Location { file: path.to_owned(), line, column: 1 };
                let clause = format!("the configuration names it in the text \"{value}\"");
                self.leave(subject, Kind::Named, clause, Some(location));
            }
        }
    }
}

/// Compiled XAML and the types of a `.resources` file have an assembly's whole name.
fn names_in_bytes(contents: &[u8], assembly: &Module, is_xaml: bool) -> bool {
    let name = assembly.assembly_name().unwrap_or_default().name;
    let has = |text: String| {
        memmem::find_iter(contents, &text).any(|at| {
            let goes_on = |next: &u8| next.is_ascii_alphanumeric() || b"._".contains(next);
            text.ends_with(['=', '/']) || !contents.get(at + text.len()).is_some_and(goes_on)
        })
    };
    match is_xaml {
        true => [
            format!("{name}, Version="),
            format!("assembly={name}"),
            format!("/{name};component"),
            format!("avares://{name}/"),
        ]
        .into_iter()
        .any(has),
        false => has(format!(", {name}, Version=")),
    }
}
