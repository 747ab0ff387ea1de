//! What the assemblies say of themselves. The main one describes the result, and the libraries keep what their code needs.

use rustc_hash::FxHashMap;
use weft_model::attribute::Value;
use weft_model::{CustomAttributeId, Diagnostic, Module, Table, Token, rows};

use super::{ASSEMBLY, Combiner, Result};
use crate::codes;
use crate::names::outermost_types;
use crate::pool::MAIN;

const FRIEND: &str = "System.Runtime.CompilerServices.InternalsVisibleToAttribute";
const SEARCH_PATHS: &str = "System.Runtime.InteropServices.DefaultDllImportSearchPathsAttribute";
const OBFUSCATION: &str = "System.Reflection.ObfuscationAttribute";
/// The assembly in which Castle, and so most mocking and interception, makes its classes.
const PROXIES: &str = "DynamicProxyGenAssembly2";

/// An attribute in one of these tells of the assembly as a whole: its title, version, language or framework.
const DESCRIBING: [&str; 3] = ["System.", "Microsoft.FSharp.", "Microsoft.CodeAnalysis."];
/// But these are about types and code.
const ABOUT_CONTENTS: [&str; 9] = [
    "System.Runtime.CompilerServices.ExtensionAttribute",
    "System.Runtime.CompilerServices.IgnoresAccessChecksToAttribute",
    "System.Runtime.Serialization.ContractNamespaceAttribute",
    "System.Runtime.InteropServices.TypeMap",
    "System.Diagnostics.CodeAnalysis.UnconditionalSuppressMessageAttribute",
    "System.Diagnostics.Debugger",
    "System.Web.PreApplicationStartMethodAttribute",
    "System.Web.UI.",
    "System.Windows.Markup.Xmlns",
];

impl Combiner<'_> {
    pub(super) fn declare_attributes(&mut self, diagnostics: &mut Vec<Diagnostic>) -> Result<()> {
        let (pool, assembly) = (self.plan.pool, Some(ASSEMBLY.token()));
        self.cloners[MAIN].declare_parts(&mut self.target, Token::new(Table::Module, 1))?;
        for (id, _) in pool.member(MAIN).rows_about::<rows::DeclSecurity>(ASSEMBLY) {
            self.cloners[MAIN].declare(&mut self.target, id, assembly)?;
        }

        let mut present = FxHashMap::<String, Vec<(usize, &[u8])>>::default();
        for (part, member, module) in self.parts() {
            for id in module.attributes(ASSEMBLY) {
                let class = module.type_name(module.attribute_type(id));
                let friend =
                    module.attribute_text(id).and_then(|it| it.split(',').next()).map(str::trim);
                let is_wanted = match (class.as_str(), part) {
                    (FRIEND, MAIN) => friend.is_none_or(|it| self.plan.part_named(it).is_none()),
                    // The others refer to the library by its name, and so never to the result.
                    (FRIEND, _) => friend == Some(PROXIES),
                    (_, MAIN) => true,
                    (SEARCH_PATHS | OBFUSCATION, _) => {
                        self.hand_down(part, module, id, &class)?;
                        false
                    }
                    _ => {
                        let is_in = |list: &[&str]| list.iter().any(|it| class.starts_with(it));
                        !is_in(&DESCRIBING) || is_in(&ABOUT_CONTENTS)
                    }
                };
                let (value, others) =
                    (module.blob(module.get(id).value), present.entry(class).or_default());
                let is_repeat = part != MAIN && others.iter().any(|&(_, other)| other == value);
                match others.first().filter(|it| it.0 != member) {
                    _ if !is_wanted || is_repeat => {}
                    Some(&(first, _))
                        if !self.allows_several(member, module.attribute_type(id)) =>
                    {
                        let message = format!(
                            "{} has another {} than {}, and an assembly can have only one. That of {2} counts. If the \
                             library needs its own, exclude it from the merge.",
                            pool.name(member),
                            module.type_name(module.attribute_type(id)),
                            pool.name(first)
                        );
                        diagnostics
                            .push(codes::ATTRIBUTE_DROPPED.warning(message).at(pool.file(member)));
                    }
                    _ => {
                        others.push((member, value));
                        self.cloners[part].declare(&mut self.target, id, assembly)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Puts an attribute of a library on each of its native imports or types that has none.
    fn hand_down(
        &mut self,
        part: usize,
        module: &Module,
        attribute: CustomAttributeId,
        class: &str,
    ) -> Result<()> {
        let owners: Vec<Token> = match class {
            SEARCH_PATHS => module.rows::<rows::ImplMap>().map(|(_, it)| it.member).collect(),
            _ => outermost_types(module).map(Token::from).collect(),
        };
        let (namespace, name) = class.rsplit_once('.').unwrap_or_default();
        let cloner = &mut self.cloners[part];
        for owner in
            owners.into_iter().filter(|&it| module.find_attribute(it, namespace, name).is_none())
        {
            let owner = cloner.counterpart(owner);
            cloner.declare(&mut self.target, attribute, owner)?;
        }
        Ok(())
    }

    /// Nothing is lost on the word of a class that cannot be found.
    fn allows_several(&self, member: usize, class: Token) -> bool {
        let (pool, resolver) = (self.plan.pool, self.plan.pool.resolver());
        let Ok(definition) = pool.resolve(member, class) else { return true };
        let usage = resolver.ancestry(definition).flatten().find_map(|it| {
            let usage = resolver.module(it.home).find_attribute(
                it.id,
                "System",
                "AttributeUsageAttribute",
            )?;
            resolver.attribute_arguments(it.home, usage).ok()
        });
        usage.is_some_and(|it| it.named("AllowMultiple").and_then(Value::as_integer) == Some(1))
    }
}
