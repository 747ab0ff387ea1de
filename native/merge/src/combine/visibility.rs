//! Who sees what, now that all is one assembly.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::attribute::TypeName;
use weft_model::flags::{access, method, type_def};
use weft_model::signature::TypeSig;
use weft_model::{
    Diagnostic, MethodId, Module, Resolver, Table, Token, TypeDefId, Viewer, limits, rows,
};

use super::{Combiner, Result};
use crate::codes;
use crate::names::outermost_types;
use crate::pool::MAIN;

const XML: &str = "System.Xml.Serialization";
/// The attributes in these namespaces refuse a type that is not public.
const WANT_PUBLIC_TYPES: [&str; 2] = [XML, "System.ComponentModel.DataAnnotations"];
/// SignalR implements the last type argument of these in an assembly that it generates.
const TYPED_HUBS: [&str; 2] = ["Hub`1", "IHubContext`2"];
/// What a module does that needs public types, if it calls one of these members.
const NEEDING_PUBLIC_TYPES: [(&str, &str); 2] = [
    ("DefineDynamicAssembly", "generates an assembly, whose code may use any of them"),
    ("AddXmlSerializerFormatters", "has MVC give them to an XmlSerializer"),
];

impl Combiner<'_> {
    /// Another assembly overrides a `protected internal` method with a `protected` one. Within one assembly, the runtime
    /// refuses that as narrower.
    pub(super) fn keep_overrides_accessible(&mut self) {
        let target = &mut self.target;
        let (mut wide, mut narrow) = (FxHashSet::default(), Vec::new());
        let key = |owner, id: MethodId| {
            let parameters = target.call_shape(id.token()).map_or(0, |it| it.params);
            (owner, target.get(id).name, parameters)
        };
        for (id, row) in target.rows::<rows::MethodDef>() {
            match (row.flags & (access::MASK | method::VIRTUAL)) ^ method::VIRTUAL {
                access::FAMILY_OR_ASSEMBLY => _ = wide.insert(key(target.declaring_type(id), id)),
                access::FAMILY if row.flags & method::NEW_SLOT == 0 => narrow.push(id),
                _ => {}
            }
        }
        // Equal names share their place in the new heap.
        narrow.retain(|&id| {
            let base = |&it: &TypeDefId| target.generic_definition(target.get(it).extends).id();
            let bases = std::iter::successors(base(&target.declaring_type(id)), base);
            bases.take(limits::TYPE_NESTING).any(|it| wide.contains(&key(it, id)))
        });
        for id in narrow {
            target.update(id, |row| {
                row.flags = row.flags & !access::MASK | access::FAMILY_OR_ASSEMBLY
            });
        }
    }

    /// `needed` are types that must stay public, and `search` tells of code that searches a library.
    pub(super) fn internalize(
        &mut self,
        needed: Vec<TypeDefId>,
        search: Option<&str>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let pool = self.plan.pool;
        let (mut hidden, mut exposed) = (FxHashMap::default(), Vec::new());
        for (part, member, module) in self.parts() {
            let public = outermost_types(module).filter(|&id| module.visibility(id).is_public());
            for copy in
                public.filter_map(|id| self.cloners[part].counterpart(id)?.id::<rows::TypeDef>())
            {
                match part {
                    MAIN => exposed.push(copy.token()),
                    _ => _ = hidden.insert(copy, member),
                }
            }
        }
        let by_reflection = match self.needed_by_reflection(search) {
            Ok(types) => types,
            Err(reason) => {
                diagnostics.push(
                    codes::STAYS_PUBLIC
                        .info(format!("The merged types stay public, because {reason}.")),
                );
                return Ok(());
            }
        };

        let target = &mut self.target;
        let mut pending: Vec<Token> = needed.into_iter().map(Token::from).collect();
        for id in exposed.into_iter().filter_map(Token::id) {
            hidden.remove(&id);
            add_surface(target, id, &mut pending)?;
        }
        let in_api = reveal(target, pending, &mut hidden)?;
        reveal(target, by_reflection, &mut hidden)?;
        for &id in hidden.keys() {
            target.update(id, |row| row.flags &= !type_def::VISIBILITY);
        }
        if target.image.headers.entry_point.is_null() {
            diagnostics.extend(in_api.into_iter().map(|(member, id)| {
                let (example, library) = (target.type_name(id), pool.name(member));
                codes::STAYS_PUBLIC.info(format!(
                    "The public API exposes types of {library}, such as {example}, so those stay public. A project that \
                     also gets {library} itself sees them twice: give the reference to it PrivateAssets=\"all\"."
                ))
            }));
        }
        Ok(())
    }

    /// The types that generated code will use from another assembly. The error says why that may be any.
    fn needed_by_reflection(
        &self,
        search: Option<&str>,
    ) -> std::result::Result<Vec<Token>, String> {
        let (pool, target) = (self.plan.pool, &self.target);
        if let Some(search) = search {
            return Err(format!("{search}, which may find only public types"));
        }
        for member in pool.all() {
            let module = pool.member(member);
            let calls = |name: &str| {
                module.rows::<rows::MemberRef>().any(|(_, it)| module.string_is(it.name, name))
            };
            if let Some((_, does)) = NEEDING_PUBLIC_TYPES.iter().find(|it| calls(it.0)) {
                return Err(format!("{} {does}", pool.name(member)));
            }
            // A library can be given any type, and search its assembly.
            if member != MAIN && ["GetExportedTypes", "get_ExportedTypes"].into_iter().any(calls) {
                return Err(format!("{} searches assemblies for public types", pool.name(member)));
            }
        }

        let is_typed_hub = |&it: &Token| {
            let class = target.generic_definition(it);
            TYPED_HUBS.iter().any(|it| target.is_type(class, "Microsoft.AspNetCore.SignalR", it))
        };
        let mut needed = Vec::from_iter(target.tokens(Table::TypeSpec).filter(is_typed_hub));
        let resolver = Resolver::new(target, pool);
        let wants_public = |of| {
            let (namespace, _) = target.type_name_parts(of).unwrap_or_default();
            WANT_PUBLIC_TYPES.contains(&target.string(namespace))
        };
        for attribute in target.attributes_where(wants_public) {
            let mut note =
                |name: &mut TypeName| needed.extend(target.own_named_type(name).map(Token::from));
            _ = resolver.map_named_types(attribute.token(), &mut note);
        }

        let makes_serializer = |&(_, row): &(_, rows::MemberRef)| {
            let names = [".ctor", "FromTypes", "CreateSerializer"];
            ["XmlSerializer", "XmlSerializerFactory"]
                .iter()
                .any(|it| target.is_type(row.parent, XML, it))
                && names.iter().any(|it| target.string_is(row.name, it))
        };
        let makers: Vec<Token> =
            target.rows().filter(makes_serializer).map(|(id, _)| id.token()).collect();
        for id in target.ids::<rows::MethodDef>().take_while(|_| !makers.is_empty()) {
            let code = target
                .raw_body(id)
                .ok()
                .flatten()
                .into_iter()
                .flat_map(|it| it.instructions().flatten());
            let code: Vec<_> = code.map(|it| it.instruction).collect();
            if !code.iter().any(|it| makers.contains(&it.token())) {
                continue;
            }
            let named =
                code.iter().filter(|it| it.op == weft_model::il::Op::Ldtoken).map(|it| it.token());
            let named: Vec<Token> = named.collect();
            let is_open = |&it: &Token| target.type_of(it).is_ok_and(|it| has_parameter(&it));
            if named.is_empty() || named.iter().any(is_open) {
                return Err(format!(
                    "{} may give any of them to an XmlSerializer",
                    target.method_name(id)
                ));
            }
            needed.extend(named);
        }
        Ok(needed)
    }
}

fn has_parameter(of: &TypeSig) -> bool {
    matches!(of, TypeSig::TypeParam(_) | TypeSig::MethodParam(_))
        || of.children().any(has_parameter)
}

/// Takes the types that `pending` names out of `hidden`, with all that they expose in turn. Returns one for each library.
fn reveal(
    module: &Module,
    mut pending: Vec<Token>,
    hidden: &mut FxHashMap<TypeDefId, usize>,
) -> Result<BTreeMap<usize, TypeDefId>> {
    let (mut examples, mut seen) = (BTreeMap::new(), FxHashSet::default());
    let mut next = 0;
    while let Some(&token) = pending.get(next) {
        next += 1;
        if !seen.insert(token) {
            continue;
        }
        if token.table() == Some(Table::TypeSpec) {
            pending.extend(module.mentions(token)?);
        } else if let Some(id) = module.nesting(token).last().and_then(Token::id)
            && let Some(member) = hidden.remove(&id)
        {
            examples.entry(member).or_insert(id);
            add_surface(module, id, &mut pending)?;
        }
    }
    Ok(examples)
}

/// Adds the types that another assembly meets in the declarations of this one.
fn add_surface(module: &Module, id: TypeDefId, types: &mut Vec<Token>) -> Result<()> {
    let outsider = Viewer { is_derived: true, ..Viewer::default() };
    let is_visible = |&it: &Token| module.visibility(it).admits(outsider);
    let mut declarations = vec![id.token()];
    while let Some(declaration) = declarations.pop() {
        types.extend(module.mentions(declaration)?);
        for (parameter, _) in module.generic_params(declaration) {
            let constraints = module.rows_about::<rows::GenericParamConstraint>(parameter);
            types.extend(constraints.map(|(_, it)| it.constraint));
        }
        if let Some(id) = declaration.id() {
            types.extend(module.interfaces(id));
            let members =
                module.fields(id).map(Token::from).chain(module.methods(id).map(Token::from));
            let nested = module.nested_types(id).iter().map(|it| it.token());
            declarations.extend(members.chain(nested).filter(is_visible));
        }
    }
    Ok(())
}
