//! Whether the package that is made from a library will serve its consumers.

mod dependencies;
mod merged;
mod ordered;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use weft_model::{Home, Module, ParamId, Resolver, Token, rows};
use weft_toolkit::source::AspectDefaults;

use crate::diagnostics::{Entry, warning};
use crate::files::Base;
use crate::references::Search;
use crate::{Report, Request, codes, input, request};
use dependencies::Dependencies;
pub use merged::prune_dependencies;

/// The packages that enhanced code can call. Each has the name of its assembly.
const RUNTIME_PACKAGES: [&str; 2] = ["Weft.Runtime", "Weft.Persistence"];
const ENHANCER_PACKAGE: &str = "Weft.Enhancer";

/// Private to the MSBuild task of the same version.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackageRequest {
    project: Utf8PathBuf,
    /// The enhanced assembly that goes into the package.
    input: Utf8PathBuf,
    /// The request that it was enhanced with, which knows its references.
    last_request: Utf8PathBuf,
    /// NuGet's `project.assets.json`.
    assets: Utf8PathBuf,
    framework: String,
    /// The names, without extension, of the files that go beside the assembly.
    bundled: Vec<String>,
    /// The library has only been built, and its consumers are projects that refer to it.
    is_build: bool,
}

pub fn check_package(json: &[u8]) -> Report {
    let request: PackageRequest = match request::parse(json) {
        Ok(request) => request,
        Err(report) => return report,
    };
    Report::of("the package was not checked".to_owned(), |report| {
        let module = input::read_module(&request.input)?;
        if module.find_assembly_ref(RUNTIME_PACKAGES[0]).is_none() && request.is_build {
            return Ok("the library has no aspects".to_owned());
        }
        let dependencies = Dependencies::read(&request.assets, &request.framework)?;
        if request.is_build {
            // With Weft.Runtime, a consumer checks itself. Without it, it cannot apply an aspect, but can inherit one.
            if !dependencies.pass_on(RUNTIME_PACKAGES[0], "buildTransitive") {
                report.extend(idle_aspects(&module, &request));
            }
            return Ok("the library was checked".to_owned());
        }
        for package in RUNTIME_PACKAGES {
            let is_bundled = request.bundled.iter().any(|name| name == package);
            if !is_bundled && !dependencies.pass_on(package, "runtime") {
                report.extend(missing_runtime(&module, package, &request.project));
            }
        }
        if !dependencies.pass_on(ENHANCER_PACKAGE, "buildTransitive") {
            report.extend(idle_aspects(&module, &request));
        }
        Ok("the package was checked".to_owned())
    })
}

fn missing_runtime(module: &Module, package: &str, project: &Utf8Path) -> Option<Entry> {
    let is_from_package = |token| module.assembly_of(token).is_some_and(|it| it.name == package);
    // An enhancer removes the attributes that it has obeyed, but not the rows that name them and their arguments.
    let may_be_left_over = |&token: &Token| {
        let name = module.type_name(token);
        name.ends_with("Attribute") || ["Weft.TraceSink", "Weft.Members"].contains(&name.as_str())
    };
    let named = module.ids::<rows::TypeRef>().map(Token::from).filter(|it| !may_be_left_over(it));
    let bases = module.ids::<rows::TypeDef>().map(|id| module.get(id).extends);
    let attributes = module.ids().map(|id| module.attribute_type(id));
    let used = named.chain(bases).chain(attributes).find(|&token| is_from_package(token))?;

    let message = format!(
        "The library uses {}, but its package does not bring {package}, so its consumers will fail to load that \
         assembly. Give the project <PackageReference Include=\"{package}\" Version=\"{}\" />, without PrivateAssets.",
        module.type_name(used),
        env!("CARGO_PKG_VERSION")
    );
    Some(warning(codes::PACKAGE_LACKS_RUNTIME, project, message))
}

fn idle_aspects(module: &Module, request: &PackageRequest) -> Option<Entry> {
    // Without the last request, the assemblies beside the library still lead to most base classes.
    let references = Request::from_file(&request.last_request).unwrap_or_default().references;
    let library = Search::new(&references, !references.is_empty(), &Base::default())
        .library_for(module, &request.input);
    let resolver = Resolver::new(module, &library);
    let is_aspect = |class: Token| {
        let ancestry = resolver
            .resolve_type(Home::Own, class)
            .into_iter()
            .flat_map(|it| resolver.ancestry(it));
        ancestry.flatten().any(|class| {
            let home = resolver.module(class.home);
            home.is_type(home.get(class.id).extends, "Weft", "AspectAttribute")
        })
    };
    let handed_down = module.rows::<rows::CustomAttribute>().find_map(|(id, row)| {
        let member = row
            .parent
            .id()
            .map_or(row.parent, |it: ParamId| module.owner::<_, rows::MethodDef>(it).token());
        let owner = module.declared_member(member).map(|it| it.0).or(member.id())?;
        let class = module.attribute_type(id);
        let is_candidate =
            module.is_exposed(owner, false) && !module.is_framework_type(class) && is_aspect(class);
        let class = is_candidate.then(|| resolver.resolve_type(Home::Own, class))?.ok()?;
        let defaults = AspectDefaults::of(resolver, class).ok()?;
        defaults.hand_down(resolver, Home::Own, id).ok()?.then_some(owner)
    });
    if let Some(owner) = handed_down {
        let cure = match request.is_build {
            true => ", or reference Weft.Runtime without it, so that such a project warns",
            false => "",
        };
        let message = format!(
            "{} hands down an aspect, but the library does not pass on {ENHANCER_PACKAGE}. In a consumer without that \
             package, its implementations and overrides will get no advice. Remove PrivateAssets from the reference \
             to {ENHANCER_PACKAGE}{cure}.",
            module.type_name(owner)
        );
        return Some(warning(codes::PACKAGE_LACKS_ENHANCER, &request.project, message));
    }
    if request.is_build {
        return None;
    }

    let aspect = module.ids().find(|&id| module.is_exposed(id, false) && is_aspect(id.token()))?;
    let message = format!(
        "The library has public aspects, such as {}, but its package does not bring {ENHANCER_PACKAGE}. A consumer \
         that applies one will compile, and its advice will never run. Remove PrivateAssets from the reference to \
         {ENHANCER_PACKAGE}, or make the aspects internal.",
        module.type_name(aspect)
    );
    Some(warning(codes::PACKAGE_LACKS_ENHANCER, &request.project, message))
}
