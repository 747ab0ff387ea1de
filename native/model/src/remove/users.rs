//! Searches a module for what still uses its removed rows.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::attribute::TypeName;
use crate::mentions::{OwnMembers, name_and_signature};
use crate::parts::is_reference;
use crate::{
    CustomAttributeId, Definition, Error, Home, MethodId, Module, Resolver, Result, Table, Token,
    TypeDefId, rows,
};

/// How many removed rows an error names, and how many users of each.
const LISTED: usize = 5;
/// How many rows a thread takes at a time.
const ROWS_PER_TASK: usize = 4096;

pub(super) struct Search<'m> {
    module: &'m Module,
    resolver: Resolver<'m, 'm>,
    /// Each removed row, and each reference that leads to one, with that row.
    causes: FxHashMap<Token, Token>,
    /// A bit for each table that has such a row, which spares most tokens the search.
    tables: u64,
    /// The removed types and assembly references by name, for those who name them in text.
    types: FxHashMap<&'m str, Token>,
    assemblies: FxHashMap<String, Token>,
    /// The removed fields and properties, which attributes set by name.
    settable: FxHashMap<(TypeDefId, &'m str), Token>,
    /// The rows that go with the removed ones.
    leftovers: Vec<Token>,
    /// By removed row, its users in words.
    users: BTreeMap<Token, BTreeSet<String>>,
}

/// What the removals mean for a row.
enum Fate {
    GoesAlong,
    Uses(Vec<Token>),
}

impl<'m> Search<'m> {
    /// Returns the rows that have lost their purpose, if no others use a removed one.
    pub fn run(resolver: Resolver<'m, 'm>) -> Result<Vec<Token>> {
        let mut search = Self::new(resolver);
        search.follow_references()?;
        search.tables = search.causes.keys().fold(0, |tables, &it| tables | table_bit(it));
        for &table in Table::ALL.iter().filter(|&&table| !is_reference(table)) {
            let rows = search.module.holder(table).into_iter().flat_map(|it| it.tokens(table));
            let rows: Vec<Token> = rows.collect();
            let fates = rows.par_chunks(ROWS_PER_TASK).flat_map_iter(|it| search.fates(table, it));
            for found in fates.collect::<Vec<_>>() {
                match found? {
                    (token, Fate::GoesAlong) => search.leftovers.push(token),
                    (token, Fate::Uses(removed)) => removed.into_iter().for_each(|used| {
                        search.note(used, || describe_user(resolver.own, table, token));
                    }),
                }
            }
        }
        search.bodies()?;
        search.note(search.module.image.headers.entry_point, || "the entry point".to_owned());
        if search.users.is_empty() { Ok(search.leftovers) } else { Err(search.error()) }
    }

    fn new(resolver: Resolver<'m, 'm>) -> Self {
        let module = resolver.own;
        let (causes, types, assemblies, settable, leftovers, users) = Default::default();
        let mut search = Self {
            module,
            resolver,
            causes,
            tables: u64::MAX,
            types,
            assemblies,
            settable,
            leftovers,
            users,
        };
        for (&token, name) in &module.unchecked_removals {
            search.causes.insert(token, token);
            if token.table() == Some(Table::TypeDef) {
                search.types.insert(name, token);
            } else if let Some(id) = token.id::<rows::AssemblyRef>() {
                search.assemblies.insert(module.referenced_name(id).name.to_lowercase(), token);
            } else if let Some((owner, name)) = module.declared_member(token)
                && token.table() != Some(Table::MethodDef)
            {
                search.settable.insert((owner, module.string(name)), token);
            }
        }
        search
    }

    /// A reference is no use in itself. It passes the question on to those who use it.
    fn follow_references(&mut self) -> Result<()> {
        let module = self.module;
        let mut referrers: FxHashMap<Token, Vec<Token>> = FxHashMap::default();
        for &table in Table::ALL.iter().filter(|&&table| is_reference(table)) {
            for token in module.tokens(table) {
                for mentioned in module.mentions(token)? {
                    referrers.entry(mentioned).or_default().push(token);
                }
            }
        }
        for (removed, reference) in self.references_by_name() {
            referrers.entry(removed).or_default().push(reference);
        }

        let mut pending: Vec<Token> = self.causes.keys().copied().collect();
        pending.sort_unstable();
        while let Some(token) = pending.pop() {
            for referrer in referrers.remove(&token).unwrap_or_default() {
                if !self.causes.contains_key(&referrer) {
                    self.causes.insert(referrer, self.causes[&token]);
                    self.leftovers.push(referrer);
                    pending.push(referrer);
                }
            }
        }
        Ok(())
    }

    /// The removed rows that a reference names, unless another row has taken the name.
    fn references_by_name(&self) -> Vec<(Token, Token)> {
        let (module, mut found) = (self.module, Vec::new());
        let members = module.unchecked_removals.keys().filter_map(|&token| {
            let (owner, _) =
                module.member_parts(token).filter(|_| !token.table().is_some_and(is_reference))?;
            Some(((owner, name_and_signature(module, token)), token))
        });
        let (members, mut living) = (members.collect::<FxHashMap<_, _>>(), OwnMembers::default());
        let owners: FxHashSet<Token> = members.keys().map(|&(owner, _)| owner).collect();
        for (id, row) in module.rows::<rows::MemberRef>() {
            let owner = module.generic_definition(row.parent);
            if owners.contains(&owner) && living.find(module, id).is_none() {
                let removed = members.get(&(owner, name_and_signature(module, id.token())));
                found.extend(removed.map(|&removed| (removed, id.token())));
            }
        }
        for id in module.ids::<rows::TypeRef>().filter(|&id| module.refers_to_own_type(id)) {
            if self.resolver.resolve_type(Home::Own, id.token()).is_err() {
                found.extend(self.types.get(&*module.type_name(id)).map(|&it| (it, id.token())));
            }
        }
        found
    }

    /// Leaves out the rows that the removals do not touch.
    fn fates(&self, table: Table, rows: &[Token]) -> Vec<Result<(Token, Fate)>> {
        let (module, mut fates) = (self.module, Vec::new());
        let blobs = module.holder(table).zip(table.formatted_blob());
        // Many rows share a blob. What that of an attribute means depends on the constructor.
        let mut harmless = FxHashSet::default();
        for &token in rows {
            let blob =
                blobs.map(|(metadata, (column, _))| metadata.cell(table, token.row(), column));
            let attribute = token.id::<rows::CustomAttribute>().map(|id| module.get(id));
            let content = (blob, attribute.map(|it| it.constructor));
            let is_untouched = harmless.contains(&content)
                && !module.mentions_in_cells(table, token.row()).any(|it| self.is_gone(it));
            let is_part_of_leftover = attribute.is_some_and(|it| self.is_gone(it.parent));
            if is_untouched || is_part_of_leftover {
                continue;
            }
            match self.fate(table, token).transpose() {
                Some(fate) => fates.push(fate.map(|it| (token, it))),
                None => _ = harmless.insert(content),
            }
        }
        fates
    }

    fn fate(&self, table: Table, token: Token) -> Result<Option<Fate>> {
        let module = self.module;
        let mut mentioned = module.mentions(token)?;
        if self.goes_along(token, &mentioned) {
            return Ok(Some(Fate::GoesAlong));
        }
        if !table.is_debug() && (!self.types.is_empty() || !self.assemblies.is_empty()) {
            // Nothing is changed, so nothing can fail.
            _ = self
                .resolver
                .map_named_types(token, &mut |name| mentioned.extend(self.named(name)));
        }
        if let Some(attribute) = token.id().filter(|_| !self.settable.is_empty()) {
            mentioned.extend(self.set_by(attribute));
        }
        mentioned.retain(|&it| self.is_gone(it));
        Ok((!mentioned.is_empty()).then_some(Fate::Uses(mentioned)))
    }

    /// An override is its method's, though the type holds the row. So is the place as an accessor, unless it is the last.
    fn goes_along(&self, token: Token, mentioned: &[Token]) -> bool {
        let module = self.module;
        if let Some(id) = token.id::<rows::MethodImpl>() {
            self.is_gone(module.get(id).body)
        } else if let Some(row) = token.id::<rows::MethodSemantics>().map(|id| module.get(id)) {
            let mut accessors = module.accessors(row.association);
            self.is_gone(row.method.token()) && accessors.any(|(_, it)| !self.is_gone(it.token()))
        } else {
            token.table().is_some_and(Table::is_debug)
                && mentioned.iter().any(|&it| self.is_gone(it))
        }
    }

    /// The removed type or assembly reference that a name in a blob needs.
    fn named(&self, name: &TypeName) -> Option<Token> {
        match name.assembly_simple_name().filter(|it| !self.module.is_assembly(it)) {
            Some(assembly) if self.module.find_assembly_ref(assembly).is_some() => None,
            Some(assembly) => self.assemblies.get(&assembly.to_lowercase()).copied(),
            None if self.module.find_named_type(name).is_some() => None,
            None => self.types.get(&*name.path.join("+")).copied(),
        }
    }

    /// The removed fields and properties that an attribute sets.
    fn set_by(&self, attribute: CustomAttributeId) -> Vec<Token> {
        let module = self.module;
        let Some(id) = module.generic_definition(module.attribute_type(attribute)).id() else {
            return Vec::new();
        };
        let ancestors = self.resolver.ancestry(Definition { home: Home::Own, id }).flatten();
        let owners: Vec<_> = ancestors.filter(|it| it.home == Home::Own).map(|it| it.id).collect();
        let has = |owner, name: &str| {
            module.find_field(owner, name).is_some()
                || module.properties(owner).any(|it| module.string_is(module.get(it).name, name))
        };
        let arguments = self.resolver.attribute_arguments(Home::Own, attribute).unwrap_or_default();
        let removed = arguments.named.iter().filter_map(|argument| {
            let name = argument.name.as_str();
            let removed = owners.iter().find_map(|&owner| self.settable.get(&(owner, name)))?;
            (!owners.iter().any(|&owner| has(owner, name))).then_some(*removed)
        });
        removed.collect()
    }

    fn bodies(&mut self) -> Result<()> {
        let module = self.module;
        let is_plainly_no_user = |method| {
            let check = |_, token| if self.is_gone(token) { Err(None) } else { Ok(()) };
            module.raw_body(method).is_ok_and(|body| {
                body.is_none_or(|it| it.visit_tokens::<Option<Error>>(check).is_ok())
            })
        };
        let mut methods: Vec<MethodId> = module.ids().collect();
        let unsure = methods.into_par_iter().with_min_len(ROWS_PER_TASK);
        methods = unsure.filter(|&it| !is_plainly_no_user(it)).collect();
        for method in methods {
            let Some(body) = module.raw_body(method)? else { continue };
            let visited = body.visit_tokens(|_, token| {
                self.note(token, || format!("the code of {}", module.method_name(method)));
                Ok(())
            });
            visited.map_err(|error: Error| error.within(module.method_name(method)))?;
        }
        Ok(())
    }

    #[inline]
    fn is_gone(&self, token: Token) -> bool {
        self.tables & table_bit(token) != 0 && self.causes.contains_key(&token)
    }

    fn note(&mut self, used: Token, user: impl FnOnce() -> String) {
        let Some(&cause) = self.causes.get(&used) else { return };
        // Whoever uses a member of a removed type is told of the type.
        let owner = self.module.declared_member(cause).map(|(owner, _)| owner.token());
        let cause = owner.filter(|&it| self.is_gone(it)).unwrap_or(cause);
        self.users.entry(cause).or_default().insert(user());
    }

    fn error(&self) -> Error {
        let clauses = self.users.iter().map(|(removed, users)| {
            let name = self.module.unchecked_removals.get(removed).map_or("", String::as_str);
            format!(
                "{name} was removed, but is still used by {}",
                list(users.iter().cloned(), ", ")
            )
        });
        Error::invalid_edit(format!("{}; remove or change each use too", list(clauses, "; ")))
    }
}

fn table_bit(token: Token) -> u64 {
    token.table().map_or(0, |table| 1 << table as u8)
}

fn list(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let unlisted = items.len().saturating_sub(LISTED);
    let mut listed: Vec<String> = items.take(LISTED).collect();
    if unlisted > 0 {
        listed.push(format!("and {unlisted} more"));
    }
    listed.join(separator)
}

fn describe_user(module: &Module, table: Table, user: Token) -> String {
    let role = match table {
        Table::TypeDef => "the base type of ",
        Table::Field | Table::MethodDef | Table::Property | Table::Event => "the signature of ",
        Table::InterfaceImpl => "an interface of ",
        Table::CustomAttribute | Table::DeclSecurity => "an attribute of ",
        Table::FieldMarshal => "the marshalling of ",
        Table::MethodSemantics => "the last accessor of ",
        Table::MethodImpl => "an override in ",
        Table::GenericParamConstraint => "a constraint of ",
        Table::ImplMap => "the native import of ",
        Table::ExportedType => "the forwarder of ",
        _ => "",
    };
    format!("{role}{}", module.row_name(user))
}
