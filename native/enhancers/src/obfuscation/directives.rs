//! Obeys `ObfuscationAttribute`.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::attribute::Value;
use weft_model::{CustomAttributeId, Diagnostic, Home, Module, Resolver, Table, Token, rows};
use weft_toolkit::Failure;

use super::codes;
use super::kept::{Kept, Reason, Site, name_of, named_rows};
use super::sites::Sites;

/// What one attribute says.
#[derive(Clone, Copy)]
struct Directive {
    attribute: CustomAttributeId,
    exclude: bool,
    apply_to_members: bool,
}

pub(super) struct Directives<'m> {
    module: &'m Module,
    by_parent: FxHashMap<Token, Directive>,
    /// The property or event of each accessor.
    accessed: FxHashMap<Token, Token>,
    /// The attributes that ask to be removed.
    pub stripped: Vec<CustomAttributeId>,
}

impl<'m> Directives<'m> {
    pub fn read(resolver: Resolver<'m, '_>) -> Result<Self, Failure> {
        let module = resolver.own;
        let (mut by_parent, mut stripped) = (FxHashMap::default(), Vec::new());
        for attribute in module.attributes_of_type("System.Reflection", "ObfuscationAttribute") {
            let arguments = resolver.attribute_arguments(Home::Own, attribute)?;
            let is_on = |name| arguments.named(name).and_then(Value::as_integer) != Some(0);
            let feature =
                arguments.named("Feature").and_then(Value::as_str).unwrap_or("all").to_lowercase();
            // Other features are for other tools.
            if feature
                .split(',')
                .any(|it| matches!(it.trim(), "" | "all" | "default" | "rename" | "renaming"))
            {
                let (exclude, apply_to_members) = (is_on("Exclude"), is_on("ApplyToMembers"));
                let directive = Directive { attribute, exclude, apply_to_members };
                by_parent.insert(module.get(attribute).parent, directive);
                stripped.extend(is_on("StripAfterObfuscation").then_some(attribute));
            }
        }
        let semantics = module.rows::<rows::MethodSemantics>().filter(|_| !by_parent.is_empty());
        let accessed = semantics.map(|(_, row)| (row.method.token(), row.association)).collect();
        Ok(Self { module, by_parent, accessed, stripped })
    }

    /// The directive that decides about a name.
    fn nearest(&self, token: Token) -> Option<Directive> {
        let module = self.module;
        if let Some(&own) = self.by_parent.get(&token) {
            return Some(own);
        }
        if let Some(&member) = self.accessed.get(&token).filter(|it| it.table() != token.table()) {
            return self.nearest(member);
        }
        let outer = match token.table()? {
            Table::Param | Table::GenericParam => return self.nearest(module.owner_of(token)?),
            Table::TypeDef => module.enclosing(token),
            _ => module.declared_member(token).map(|(owner, _)| owner.token()),
        };
        let around = outer.into_iter().flat_map(|outer| module.nesting(outer));
        let around = around.chain(module.assembly_id().map(Token::from));
        around
            .filter_map(|outer| self.by_parent.get(&outer).copied())
            .find(|it| it.apply_to_members)
    }

    fn decisions(&self) -> impl Iterator<Item = (Token, Directive)> {
        let tokens = (!self.by_parent.is_empty()).then(|| named_rows(self.module));
        tokens.into_iter().flatten().filter_map(|token| Some((token, self.nearest(token)?)))
    }

    pub fn excludes(&self, token: Token) -> bool {
        self.nearest(token).is_some_and(|it| it.exclude)
    }

    /// An attribute on the assembly forces nothing, and one on a type does not force what the compiler has made of its
    /// lambdas: the user cannot see those to exempt them.
    pub fn forced(&self) -> FxHashSet<Token> {
        let module = self.module;
        let is_forced = |&(token, directive): &(Token, Directive)| {
            let parent = module.get(directive.attribute).parent;
            let method = module.owner_of(token).filter(|_| token.table() == Some(Table::Param));
            let is_of_lambda = method.is_some_and(|method| {
                method != parent && module.string(name_of(module, method)).starts_with(['<', '_'])
            });
            !directive.exclude && parent.table() != Some(Table::Assembly) && !is_of_lambda
        };
        self.decisions().filter(is_forced).map(|(token, _)| token).collect()
    }

    pub fn keep_excluded(&self, kept: &mut Kept<'_>) {
        for (token, directive) in self.decisions().filter(|(_, it)| it.exclude) {
            let cause = Reason::Excluded.at(Site::Attribute(directive.attribute));
            match token.id() {
                Some(id) => kept.keep_type(id, cause),
                None => kept.keep(token, cause),
            }
        }
    }

    /// A warning for each attribute whose own target keeps its name against it.
    pub fn unmet(&self, kept: &Kept<'_>, sites: &mut Sites<'_, '_>) -> Vec<Diagnostic> {
        let mut targets: Vec<_> = self.by_parent.iter().filter(|(_, it)| !it.exclude).collect();
        targets.sort_by_key(|(token, _)| token.0);
        let warnings = targets.into_iter().filter_map(|(&token, _)| {
            let reason = kept.reason(token).filter(|it| it.is_notable())?;
            let message = format!(
                "{} keeps its name in spite of [Obfuscation(Exclude = false)] ({}), because the program would fail \
                 otherwise. Remove the attribute, or move the code into a member that can be renamed.",
                sites.name(token),
                reason.text()
            );
            Some(codes::CANNOT_FORCE.warning(message).at(sites.locate(Site::Declaration(token))))
        });
        warnings.collect()
    }
}
