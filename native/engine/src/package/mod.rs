//! Whether the package that is made from a library will serve its consumers.

mod dependencies;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use weft_model::flags::type_def;
use weft_model::{Definition, Home, Module, Resolver, Token, TypeDefId, rows};

use crate::diagnostics::{Entry, warning};
use crate::files::Base;
use crate::references::Search;
use crate::{Report, Request, codes, input, request};
use dependencies::Dependencies;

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
}

pub fn check_package(json: &[u8]) -> Report {
    let request: PackageRequest = match request::parse(json) {
        Ok(request) => request,
        Err(report) => return report,
    };
    Report::of("the package was not checked".to_owned(), |report| {
        let module = input::read_module(&request.input)?;
        let dependencies = Dependencies::read(&request.assets, &request.framework)?;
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
    let is_from_package = |token: Token| {
        let scope = token.id::<rows::TypeRef>().and_then(|id| module.get(id).scope.id());
        scope.is_some_and(|scope| module.referenced_name(scope).name == package)
    };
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
    let is_aspect = |id: TypeDefId| {
        resolver.ancestry(Definition { home: Home::Own, id }).flatten().any(|class| {
            let home = resolver.module(class.home);
            home.is_type(home.get(class.id).extends, "Weft", "AspectAttribute")
        })
    };
    let aspect = module.ids().find(|&id| is_public(module, id) && is_aspect(id))?;

    let message = format!(
        "The library has public aspects, such as {}, but its package does not bring {ENHANCER_PACKAGE}. A consumer \
         that applies one will compile, and its advice will never run. Remove PrivateAssets from the reference to \
         {ENHANCER_PACKAGE}, or make the aspects internal.",
        module.type_name(aspect)
    );
    Some(warning(codes::PACKAGE_LACKS_ENHANCER, &request.project, message))
}

fn is_public(module: &Module, class: TypeDefId) -> bool {
    module.nesting(class).filter_map(Token::id::<rows::TypeDef>).all(|id| {
        matches!(
            module.get(id).flags & type_def::VISIBILITY,
            type_def::PUBLIC
                | type_def::NESTED_PUBLIC
                | type_def::NESTED_FAMILY
                | type_def::NESTED_FAMILY_OR_ASSEMBLY
        )
    })
}
