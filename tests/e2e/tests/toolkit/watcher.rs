//! Prints a line whenever chosen methods give an automatic property a value.

use weft_model::il::Op;
use weft_model::signature::TypeSig;
use weft_model::{Code, Diagnostic, FrameworkType, Home, Resolver, rows};
use weft_toolkit::build::{Cursor, Importer};
use weft_toolkit::pattern::Patterns;
use weft_toolkit::source::{FieldRole, Source};
use weft_toolkit::{Applied, Context, Enhancer, Failure, Settings, counted};

const NO_MATCH: Code = Code(9001);
const CONSOLE: FrameworkType = FrameworkType {
    namespace: "System",
    name: "Console",
    assemblies: &["System.Console", "netstandard", "mscorlib"],
};

struct Watcher(Patterns);

pub fn configure(settings: &mut Settings<'_>) -> Result<Option<Box<dyn Enhancer>>, Diagnostic> {
    let methods = Patterns::new(settings.list("Methods"));
    Ok((!methods.is_empty()).then(|| Box::new(Watcher(methods)) as _))
}

impl Enhancer for Watcher {
    fn name(&self) -> &'static str {
        "watcher"
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        let module = &mut *context.module;
        let source = Source::new(module);
        let chosen: Vec<_> = module
            .ids::<rows::MethodDef>()
            .filter(|&method| module.has_body(method) && self.0.matches(&source.name(method)))
            .collect();
        context.diagnostics.extend(self.0.unmatched().map(|pattern| {
            NO_MATCH.warning(format!("'{pattern}' matches no method. Correct Watcher.Methods."))
        }));
        if chosen.is_empty() {
            return Ok(None);
        }

        let mut importer = Importer::new(module, context.references);
        let print =
            importer.static_method(CONSOLE, "WriteLine", TypeSig::VOID, [TypeSig::STRING])?;
        for &method in &chosen {
            let mut body = module.body(method)?;
            let mut cursor = Cursor::new(&mut body);
            while let Some(instruction) = cursor.advance() {
                if instruction.op != Op::Stfld {
                    continue;
                }
                let resolver = Resolver::new(module, context.references);
                let field = resolver.resolve_field(Home::Own, instruction.token())?;
                let role = FieldRole::of(resolver.module(field.home), field.id);
                if let FieldRole::Backing(property) = role {
                    let line = module.literal(&format!("{property} is set"))?;
                    cursor.after().emit(Op::Ldstr, line).emit(Op::Call, print);
                }
            }
            drop(cursor);
            module.set_body(method, &body)?;
        }
        Ok(Some(Applied::new(format!("watched {}", counted(chosen.len(), "method")))))
    }
}
