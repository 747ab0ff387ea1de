//! Copies a declaration from any assembly, together with what the compiler made for it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{
    CloneOptions, Cloner, Home, Module, Resolver, Table, Token, TypeDefId, split_arity,
};

use crate::Call;
use crate::annotations::is_compiler_class;
use crate::definitions::backing_field;
use crate::libraries::{Library, Row};
use crate::protocol::Kind;
use crate::renames::check_name;
use crate::source_facts::is_embedded;
use crate::wire::{Handle, Refusal, Reply};

/// What one copy takes along.
#[derive(Default)]
struct Plan {
    /// The rows whose owners are not copied. The first is the original.
    roots: Vec<Token>,
    rows: FxHashSet<Token>,
    /// The source's other types and members that those use.
    outside: Vec<Token>,
    /// But for these, for which the target has or gets its own.
    compiler_classes: BTreeSet<TypeDefId>,
}

fn name_of(module: &Module, definition: Token) -> &str {
    let of_type = module.type_name_parts(definition).map(|(_, name)| name);
    let name = of_type.or_else(|| Some(module.declared_member(definition)?.1));
    module.string(name.unwrap_or_default())
}

/// As C# and Visual Basic name closures, state machines, lambdas and the holder of constant data.
fn has_generated_name(module: &Module, definition: Token) -> bool {
    let name = name_of(module, definition);
    definition.table() != Some(Table::Field)
        && ["<", "VB$", "_Closure$", "_Lambda$"].iter().any(|it| name.starts_with(it))
}

/// One that a source generator has declared for itself, and that means nothing in another assembly.
fn is_generator_attribute(module: &Module, row: Token) -> bool {
    let class = row.id().and_then(|it| module.attribute_type(it).id());
    class.is_some_and(|it| is_embedded(module, it) && !is_compiler_class(module, it))
}

impl Plan {
    fn new(resolver: Resolver<'_, '_>, original: Token, is_foreign: bool) -> Reply<Self> {
        let (source, mut plan) = (resolver.own, Self::default());
        let accessors = source.accessors(original).map(|(_, it)| it.token());
        let field = backing_field(source, original).map(Token::from);
        plan.roots.extend([original].into_iter().chain(accessors).chain(field));
        // Each with whether all its parts go along. A closure holds the lambdas of other methods too.
        let mut pending: Vec<_> = plan.roots.iter().map(|&it| (it, true)).collect();
        let mut used = Vec::new();
        loop {
            if let Some((row, is_whole)) = pending.pop() {
                if plan.rows.insert(row) {
                    let mut parts = source.parts(row);
                    parts.retain(|&it| !(is_foreign && is_generator_attribute(source, it)));
                    parts.retain(|&it| is_whole || !has_generated_name(source, it));
                    pending.extend(parts.into_iter().map(|it| (it, is_whole)));
                    used.extend(definitions_used(resolver, row)?);
                }
            } else if let Some(definition) = used.pop() {
                let owner = source.owner_of(definition);
                if plan.rows.contains(&definition) {
                    continue;
                }
                if owner.is_some_and(|it| plan.rows.contains(&it)) {
                    pending.push((definition, false));
                } else if let Some(class) = owner.unwrap_or(definition).id()
                    && is_foreign
                    && is_compiler_class(source, class)
                {
                    plan.compiler_classes.insert(class);
                } else if let Some(owner) = owner.filter(|&it| has_generated_name(source, it))
                    && !plan.outside.contains(&owner)
                {
                    used.extend([definition, owner]);
                } else if has_generated_name(source, definition)
                    && definition != TypeDefId::new(1).token()
                    && (is_foreign || owner.is_some() && owner == source.owner_of(original))
                {
                    plan.roots.push(definition);
                    pending.push((definition, false));
                } else if !plan.outside.contains(&definition) {
                    plan.outside.push(definition);
                }
            } else {
                return Ok(plan);
            }
        }
    }
}

/// The types and members of the row's own module that it names: in cells, in text or in its code.
fn definitions_used(resolver: Resolver<'_, '_>, row: Token) -> Reply<Vec<Token>> {
    let source = resolver.own;
    if row.table().is_some_and(Table::is_debug) {
        return Ok(Vec::new());
    }
    let mut pending = source.mentions(row)?;
    resolver.map_named_types(row, &mut |name| {
        pending.extend(source.own_named_type(name).map(Token::from));
    })?;
    if let Some(body) = row.id().map(|it| source.raw_body(it)).transpose()?.flatten() {
        body.visit_tokens(|_, token| {
            pending.push(token);
            Reply::Ok(())
        })?;
    }
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(token) = pending.pop() {
        match token.table().filter(|_| seen.insert(token)) {
            Some(Table::TypeDef | Table::Field | Table::MethodDef) => found.push(token),
            Some(Table::MemberRef) => {
                let (parent, _) = source.member_parts(token).unwrap_or_default();
                if source.generic_definition(parent).table() == Some(Table::TypeDef)
                    && let Ok(method) = resolver.resolve_method(Home::Own, token)
                    && method.home == Home::Own
                {
                    found.push(method.id.token());
                }
                pending.extend(source.mentions(token)?);
            }
            Some(Table::TypeSpec | Table::MethodSpec | Table::StandAloneSig) => {
                pending.extend(source.mentions(token)?);
            }
            _ => {}
        }
    }
    Ok(found)
}

impl Call<'_> {
    pub(crate) fn add_copy(&mut self, to: Handle, original: Handle, name: Option<String>) -> Reply {
        let owner = self.owner_of_copy(to, original)?;
        let (library, home) = (original.library, self.home(original.library)?);
        let source = self.module_of(library)?;
        let has_code = !matches!(original.kind, Kind::Attribute | Kind::Field);
        if has_code && home != Home::Own && source.is_reference_assembly() {
            return Refusal::argument(format!(
                "{} is from a reference assembly, which has no code. Copy from the real one, with ReadAssembly.",
                self.text(original)?
            ));
        }
        let resolver = Resolver::new(source, self.references);
        let plan = Plan::new(resolver, original.token(), home != Home::Own)?;
        let old_owner = source.owner_of(original.token());
        let is_nested: Vec<_> =
            plan.roots.iter().map(|&it| source.owner_of(it).is_some()).collect();
        let mut methods = plan.rows.iter().filter_map(|it| it.id());
        if home == Home::Own && methods.any(|it| self.run.bodies.is_pending(it)) {
            return Refusal::operation(format!(
                "The code of {} has edits that a copy would lack. Copy it first, or call ApplyEdits.",
                self.text(original)?
            ));
        }

        let options = CloneOptions { retarget: home != Home::Own, ..CloneOptions::default() };
        let mut cloner = Cloner::new(home, self.references, options);
        if self.is_opened(library) {
            let stand_in = old_owner.zip(owner).filter(|_| original.kind != Kind::Attribute);
            self.bind_outside(&mut cloner, original, &plan, stand_in)?;
        }
        for &class in &plan.compiler_classes {
            self.bind_compiler_class(&mut cloner, library, class)?;
        }
        let mut copies = Vec::new();
        for (index, &root) in plan.roots.iter().enumerate() {
            let keep = |_: &Module, part| plan.rows.contains(&part);
            let place = match (index, copies.first()) {
                (0, _) => owner,
                _ if is_nested[index] => owner.or(copies.first().copied()),
                _ => None,
            };
            let copy = cloner.declare_with(self.module, root, place, keep)?;
            copies.push(copy);
        }
        self.name_copies(&copies, name.as_deref())?;
        cloner.finish(self.module)?;
        if let Some((owner, _)) = self.module.declared_member(copies[0]) {
            self.check_copy_is_new(owner, copies[0])?;
        }

        for (&root, &copy) in plan.roots.iter().zip(&copies) {
            self.keep_nullability(library.row(root), copy)?;
            if root.table() == Some(Table::Field) {
                self.note_initializer(library.row(root), self.text(original)?, &copies)?;
            }
        }

        let all: FxHashMap<_, _> =
            plan.rows.iter().filter_map(|&it| Some((it, cloner.counterpart(it)?))).collect();
        if self.is_opened(library) {
            self.run.copies.extend(all.iter().map(|(&it, &copy)| (library.row(it), copy)));
        }
        let source = self.module_of(library)?;
        if plan.rows.iter().any(|&it| has_generated_name(source, it)) {
            self.copy_source_facts(original.row(), &all)?;
        }
        Ok(Library::OWN.one(copies.first().copied()))
    }

    fn owner_of_copy(&mut self, to: Handle, original: Handle) -> Reply<Option<Token>> {
        use Kind::{Assembly, Attribute, Event, Field, Method, Property, Type};
        match (to.kind, original.kind) {
            (Assembly, Type) => Ok(None),
            (Type, Type | Field | Method | Property | Event) | (_, Attribute) => {
                self.row_to_change(to).map(Some)
            }
            _ => Refusal::argument(format!(
                "{} cannot hold a copy of {}. Copy a type to the assembly or a type, a member to a type, or an attribute to anything.",
                self.text(to)?,
                self.text(original)?
            )),
        }
    }

    /// The copy cannot refer to an opened file. Its new type stands in for its old one, and earlier copies for the rest.
    fn bind_outside(
        &self,
        cloner: &mut Cloner<'_>,
        original: Handle,
        plan: &Plan,
        stand_in: Option<(Token, Token)>,
    ) -> Reply<()> {
        let (library, source) = (original.library, self.module_of(original.library)?);
        let earlier = |token| {
            self.run
                .copies
                .get(&Row { library, token })
                .copied()
                .filter(|&it| self.module.contains(it))
        };
        if let Some((old, new)) = stand_in {
            cloner.bind(old, new);
        }
        for &used in &plan.outside {
            let owner = source.declared_member(used).map(|(owner, _)| owner.token());
            match (stand_in, earlier(used)) {
                (Some((old, _)), _) if old == used => {}
                // A sibling goes by its name, unless it was copied to the same type.
                (Some((old, new)), copy) if Some(old) == owner => {
                    let copy = copy.filter(|&it| self.module.owner_of(it) == Some(new));
                    copy.into_iter().for_each(|it| cloner.bind(used, it));
                }
                (_, Some(copy)) => cloner.bind(used, copy),
                (_, None) => {
                    return Refusal::operation(format!(
                        "{} uses {}, which will not be there at run time. Call AddCopy for that first.",
                        self.text(original)?,
                        source.type_name(owner.unwrap_or(used))
                    ));
                }
            }
        }
        Ok(())
    }

    /// The first gets `name`. Accessors and a backing field follow it, and generated rows get a name that is free.
    fn name_copies(&mut self, copies: &[Token], name: Option<&str>) -> Reply<()> {
        name.map(check_name).transpose()?;
        let old = name_of(self.module, copies[0]).to_owned();
        for (index, &copy) in copies.iter().enumerate() {
            let own = name_of(self.module, copy).to_owned();
            let new = match name {
                Some(name) if index == 0 => name.to_owned(),
                _ if index > 0 && has_generated_name(self.module, copy) => {
                    let (stem, arity) = split_arity(&own);
                    format!("{stem}_{}{arity}", copy.row())
                }
                Some(name) => own.replacen(&old, name, 1),
                None => own,
            };
            let Some(id): Option<TypeDefId> = copy.id() else {
                self.module.rename_member(copy, &new);
                continue;
            };
            let (outer, namespace) =
                (self.module.enclosing_type(id), self.module.get(id).namespace);
            let namespace = self.module.string(namespace).to_owned();
            let split = new.rsplit_once('.').filter(|_| index == 0 && outer.is_none());
            let (namespace, simple) = split.unwrap_or((&namespace, &new));
            // Out of its own way, so that only another type can have the name.
            self.module.rename_type(id, "", "");
            if self.has_type(outer, namespace, simple) {
                return Refusal::argument(format!(
                    "There already is a type '{new}' there. Give AddCopy another name."
                ));
            }
            self.module.rename_type(id, namespace, simple);
        }
        Ok(())
    }

    fn check_copy_is_new(&self, owner: TypeDefId, copy: Token) -> Reply<()> {
        let name = name_of(self.module, copy);
        if self.has_namesake(owner, copy, name) {
            let owner = self.module.type_name(owner);
            return Refusal::argument(format!(
                "{owner} already has '{name}'. Give AddCopy another name."
            ));
        }
        Ok(())
    }
}
