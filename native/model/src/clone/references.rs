//! From a token of the source to one of the target. References are copied when they are first used.

use weft_image::metadata::{BlobFormat, Column};

use super::{Cloner, Result};
use crate::intern::Content;
use crate::signature::{TypeSig, map_blob_tokens};
use crate::{
    AssemblyName, AssemblyRefId, Definition, Error, Home, Id, MemberRefId, Module, Resolver, Table,
    Token, TypeDefId, TypeRefId, TypeSpecId, Unresolved, limits, rows,
};

impl Cloner<'_> {
    /// What the copies use in place of a row of the source. A reference, a forwarder or a document is added to the target
    /// if it lacks it. The answer is kept, so declare and bind first.
    #[inline]
    pub fn map(&mut self, target: &mut Module, original: Token) -> Result<Token> {
        self.counterpart(original).map_or_else(|| self.map_anew(target, original), Ok)
    }

    fn map_anew(&mut self, target: &mut Module, original: Token) -> Result<Token> {
        if original.table().is_none() {
            return Ok(original);
        }
        let (table, row) = (self.table_of(target, original)?, original.row());
        let counterpart = match table {
            Table::TypeSpec => self.type_spec(target, Id::new(row))?,
            Table::MemberRef => self.member_ref(target, Id::new(row))?,
            Table::MethodSpec | Table::StandAloneSig => self.intern(target, table, original)?,
            _ if self.source == Home::Own => original,
            Table::TypeRef => self.type_ref(target, Id::new(row))?,
            Table::AssemblyRef => self.assembly_ref(target, Id::new(row))?,
            Table::ModuleRef | Table::File | Table::ExportedType => {
                self.intern(target, table, original)?
            }
            Table::TypeDef => self.refer_to_type(target, Id::new(row))?,
            Table::Field | Table::MethodDef => self.refer_to_member(target, original)?,
            Table::Document => self.document(target, Id::new(row))?,
            Table::ImportScope => self.declare(target, original, None)?,
            _ => return Err(self.not_copied(target, original)),
        };
        self.counterparts.insert(original, counterpart);
        Ok(counterpart)
    }

    /// Finds the row of the target that has the original's cells, or adds it with the original's attributes.
    fn intern(&mut self, target: &mut Module, table: Table, original: Token) -> Result<Token> {
        let cells = self.mapped_cells(target, table, original)?;
        self.intern_cells(target, table, original, &cells)
    }

    fn mapped_cells(
        &mut self,
        target: &mut Module,
        table: Table,
        original: Token,
    ) -> Result<Vec<Content<'static>>> {
        let cells = table.columns().iter().enumerate().map(|(column, kind)| {
            Ok(match kind {
                Column::Coded(_) => Content::Number(self.index(target, table, original, column)?),
                Column::Blob => Content::Bytes(self.blob(target, table, original, column)?.into()),
                _ => Content::of(self.source(target), table, original.row(), column).into_owned(),
            })
        });
        cells.collect()
    }

    fn intern_cells(
        &mut self,
        target: &mut Module,
        table: Table,
        original: Token,
        cells: &[Content<'_>],
    ) -> Result<Token> {
        let known_rows = target.row_count(table);
        let counterpart = target.intern_row(table, cells);
        if counterpart.row() > known_rows {
            self.added_references.insert(counterpart);
            self.counterparts.insert(original, counterpart);
            self.declare_parts(target, original)?;
        }
        Ok(counterpart)
    }

    /// One that the target had is used whatever its version, since two to one assembly break hot reload.
    fn assembly_ref(&mut self, target: &mut Module, original: AssemblyRefId) -> Result<Token> {
        let name = self.source(target).referenced_name(original).name;
        if target.is_assembly(name) && !self.source(target).is_assembly(name) {
            return Ok(Token::new(Table::Module, 1));
        }
        let existing = target.find_assembly_ref(name).map(Token::from);
        match existing.filter(|it| !self.added_references.contains(it)) {
            Some(existing) => Ok(existing),
            None => self.intern(target, Table::AssemblyRef, original.token()),
        }
    }

    fn type_ref(&mut self, target: &mut Module, original: TypeRefId) -> Result<Token> {
        let Home::Foreign(source) = self.source else { return Ok(original.token()) };
        if source.refers_to_own_type(original)
            && let Ok(Definition { home: Home::Own, id }) =
                Resolver::new(source, self.references).resolve_type(Home::Own, original.token())
        {
            return self.map(target, id.token());
        }
        if self.options.retarget {
            let resolver = Resolver::new(target, self.references);
            let definition = match resolver.resolve_type(self.source, original.token()) {
                Err(Unresolved::Assembly(name)) if source.is_framework_type(original.token()) => {
                    find_in_framework(resolver, source, original)
                        .ok_or(Unresolved::Assembly(name))?
                }
                other => other?,
            };
            return target.import_type(self.references, definition);
        }

        // From the outside in, so that no recursion grows with the nesting.
        let enclosing: Vec<Token> = source.nesting(original).skip(1).collect();
        if enclosing.first().is_some_and(|&outer| self.counterpart(outer).is_none()) {
            enclosing.into_iter().rev().try_for_each(|outer| self.map(target, outer).map(drop))?;
        }
        let row = source.get(original);
        let (namespace, name) = (source.string(row.namespace), source.string(row.name));
        let scope = self.map(target, row.scope)?;
        let found = match scope.table() {
            Some(Table::TypeDef) => {
                target.find_nested_type(Id::new(scope.row()), namespace, name).map(Token::from)
            }
            Some(Table::Module) if row.scope != scope => find_or_forward(target, namespace, name),
            _ => return self.intern(target, Table::TypeRef, original.token()),
        };
        found.ok_or_else(|| Unresolved::Type {
            assembly: target.assembly_name().unwrap_or_default().name.to_owned(),
            name: source.type_name(original),
        })
    }

    fn type_spec(&mut self, target: &mut Module, original: TypeSpecId) -> Result<Token> {
        if self.type_spec_depth == limits::TYPE_SPEC_NESTING {
            return Err(too_many_type_specs(original.token()).into());
        }
        self.type_spec_depth += 1;
        let counterpart = if self.substitutes() {
            // What is put in for a generic parameter may need no `TypeSpec`.
            let of = self.source(target).type_of(original.token()).map_err(Unresolved::from);
            of.and_then(|of| self.map_type(target, &of)).map(|of| target.type_token(&of))
        } else {
            self.intern(target, Table::TypeSpec, original.token())
        };
        self.type_spec_depth -= 1;
        counterpart
    }

    /// A reference to a member that was copied follows the copy, to its name and into its type.
    fn member_ref(&mut self, target: &mut Module, original: MemberRefId) -> Result<Token> {
        let source = self.source(target);
        let member = self.own_members.find(source, original);
        let copy = member.and_then(|it| self.counterpart(it));
        let copy = copy.filter(|_| self.source != Home::Own || copy != member);
        let copy = copy.and_then(|it| Some((it, target.declared_member(it)?)));
        let mut cells = self.mapped_cells(target, Table::MemberRef, original.token())?;
        if let (Some((copy, (owner, name))), [Content::Number(parent), text, _]) =
            (copy, &mut cells[..])
        {
            *text = Content::Bytes(target.string_bytes(name).to_vec().into());
            let is_call_site = Token(*parent).table() == Some(Table::MethodDef);
            if !is_call_site && target.generic_definition(Token(*parent)) != owner.token() {
                let arguments = target.type_of(Token(*parent))?.arguments().to_vec();
                match target.generic_params(owner).count() {
                    0 => return Ok(copy),
                    arity if arity == arguments.len() => {}
                    _ => return Err(self.differs_in_arity(target, original.token())),
                }
                *parent = target
                    .type_token(&TypeSig::with_arguments(target.type_sig(owner), arguments))
                    .0;
            }
        }
        self.intern_cells(target, Table::MemberRef, original.token(), &cells)
    }

    fn refer_to_type(&mut self, target: &mut Module, original: TypeDefId) -> Result<Token> {
        let is_global = original.row() == 1;
        if is_global || self.is_in_symbols || !self.can_refer_to_source(target) {
            return Err(self.not_copied(target, original.token()));
        }
        target.import_type(self.references, Definition { home: self.source, id: original })
    }

    fn refer_to_member(&mut self, target: &mut Module, original: Token) -> Result<Token> {
        let source = self.source(target);
        let (owner, name) = source.member_parts(original).unwrap_or_default();
        let (name, signature) =
            (source.string(name).to_owned(), source.signature_blob(original).to_vec());
        if self.is_in_symbols || self.counterpart(owner).is_none() && owner.row() == 1 {
            return Err(self.not_copied(target, original));
        }
        let parent = self.map(target, owner)?;
        let signature = map_blob_tokens(BlobFormat::Signature, &signature, &mut |token| {
            self.map(target, token)
        })?;
        Ok(target.member_ref(parent, &name, &signature).token())
    }

    /// Whether the source is an assembly, and another than the target.
    pub(super) fn can_refer_to_source(&self, target: &Module) -> bool {
        self.source(target).assembly_name().is_some_and(|it| !target.is_assembly(it.name))
    }

    pub(super) fn not_copied(&self, target: &Module, used: Token) -> Unresolved {
        let name = self.source(target).row_name(used);
        Error::invalid_edit(format!("it needs {name}, which was not copied; copy that too")).into()
    }

    pub(super) fn differs_in_arity(&self, target: &Module, used: Token) -> Unresolved {
        let name = self.source(target).row_name(used);
        let message = format!(
            "it uses {name}, whose copy is in a type with another number of generic parameters; \
             give the original's type as many"
        );
        Error::invalid_edit(message).into()
    }
}

/// A type of the source's framework in the target's, which has no facade under the name that the source uses.
fn find_in_framework<'r>(
    resolver: Resolver<'_, 'r>,
    source: &Module,
    reference: TypeRefId,
) -> Option<Definition<'r, rows::TypeDef>> {
    let parts = source.nesting(reference).filter_map(|it| source.type_name_parts(it));
    let mut path: Vec<_> =
        parts.map(|(space, name)| (source.string(space), source.string(name))).collect();
    let (namespace, name) = path.pop()?;
    let own = resolver.own;
    let core = own.core_reference().map(|id| own.referenced_name(id).name.to_owned());
    let others =
        resolver.references.assembly_names().into_iter().filter(|it| it.starts_with("System"));
    let mut found = core.into_iter().chain(others).find_map(|assembly| {
        let home = resolver.assembly(&AssemblyName::simple(&assembly)).ok()?;
        let found = resolver.find_type(home, namespace, name).ok()?;
        resolver.module(found.home).visibility(found.id).is_public().then_some(found)
    })?;
    while let Some((namespace, name)) = path.pop() {
        found.id = resolver.module(found.home).find_nested_type(found.id, namespace, name)?;
    }
    Some(found)
}

/// A type of the module, or a reference to where it forwards that name.
fn find_or_forward(module: &mut Module, namespace: &str, name: &str) -> Option<Token> {
    if let Some(id) = module.find_type(namespace, name) {
        return Some(id.token());
    }
    let home = module.get(module.find_exported_type(namespace, name)?).implementation;
    Some(module.type_ref(home.id::<rows::AssemblyRef>()?.token(), namespace, name).token())
}

pub(crate) fn too_many_type_specs(token: Token) -> Error {
    let limit = limits::TYPE_SPEC_NESTING;
    Error::limit(format!(
        "the TypeSpec {token} names itself, or is in a chain of more than {limit}"
    ))
}
