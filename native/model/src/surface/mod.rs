//! Carries the part of a module's journal that other projects can see over to its reference assembly.
//!
//! That assembly has the same declarations under other ids, less bodies and what is private. So a row that was changed or
//! removed is found there by its [twin](twins), and the cloner adds what is missing.

mod exposure;
mod twins;

use std::collections::VecDeque;

use exposure::Exposure;
use rustc_hash::{FxHashMap, FxHashSet};
use twins::Twins;

use crate::il::{Body, Op};
use crate::parts::is_reference;
use crate::{
    CloneOptions, Cloner, Edit, Error, Home, MethodId, Module, References, Resolver, Table, Token,
    Unresolved, rows,
};

type Result<T> = std::result::Result<T, Unresolved>;

/// Gives `reference` the declarations of `edited`, which was `original` when it was read. Returns whether `reference`
/// changed. Doing it again adds nothing.
///
/// It gains no interface of the assemblies in `private_references`, since each project that uses a type must have those.
pub fn mirror(
    original: &Module,
    edited: &Module,
    reference: &mut Module,
    references: &dyn References,
    private_references: &[&str],
) -> crate::Result<bool> {
    let untouched = reference.clone();
    let options = CloneOptions { omit_bodies: true, ..CloneOptions::default() };
    let mut mirror = Mirror {
        edited: Resolver::new(edited, references),
        twins: Twins::new(original, edited, &untouched),
        exposure: Exposure::new(edited),
        cloner: Cloner::new(Home::Foreign(edited), references, options),
        reference,
        private_references,
        added: FxHashSet::default(),
        candidates: VecDeque::new(),
        needed: Vec::new(),
        methods: Vec::new(),
        accessor_rows: FxHashMap::default(),
    };
    for (id, row) in edited.rows::<rows::MethodSemantics>() {
        mirror.accessor_rows.entry(row.method).or_default().push(id.token());
    }
    mirror.run(original).map_err(|cause| match cause {
        Unresolved::Malformed(error) => error,
        missing => Error::invalid_edit(missing.to_string()),
    })?;
    Ok(reference.changed_rows().next().is_some() || reference.changed_methods().next().is_some())
}

struct Mirror<'a> {
    edited: Resolver<'a, 'a>,
    reference: &'a mut Module,
    private_references: &'a [&'a str],
    twins: Twins<'a>,
    exposure: Exposure<'a>,
    cloner: Cloner<'a>,
    /// The rows that the cloner has added, whose parts can have no twins.
    added: FxHashSet<Token>,
    /// Rows to add if they are visible.
    candidates: VecDeque<Token>,
    /// Definitions to add even if they are not, since a visible row mentions them.
    needed: Vec<Token>,
    /// The methods that may have gained or lost their body.
    methods: Vec<MethodId>,
    /// By method, the rows that make it an accessor.
    accessor_rows: FxHashMap<MethodId, Vec<Token>>,
}

impl Mirror<'_> {
    fn run(&mut self, original: &Module) -> Result<()> {
        self.follow_journal(original)?;
        self.add_missing()?;
        self.finish()
    }

    /// Old rows come first, so that each gets its twin before a new row with the same name can.
    fn follow_journal(&mut self, original: &Module) -> Result<()> {
        let edited = self.edited.own;
        let mut changed = Vec::new();
        for (token, edit) in edited.changed_rows().filter(|&(token, edit)| is_mirrored(token, edit))
        {
            let twin = if edit == Edit::Added { None } else { self.twins.find(token)? };
            match (edit, twin) {
                (Edit::Removed, Some(twin)) => self.reference.remove(twin),
                (Edit::Removed, None) => {}
                (Edit::Changed, Some(twin)) => changed.push((token, twin)),
                _ => self.candidates.push_back(token),
            }
        }
        for (token, twin) in changed {
            self.cloner.bind(token, twin);
            self.cloner.overwrite(self.reference, token)?;
            self.needed.extend(self.definitions_in(token)?);
            self.methods.extend(token.id::<rows::MethodDef>());
        }
        let with_bodies = edited.changed_methods().map(|(method, _)| method);
        self.methods.extend(
            with_bodies.filter(|&it| original.contains(it.token()) && !original.has_body(it)),
        );
        if self.exposure.has_friends && !Exposure::new(original).has_friends {
            self.candidates
                .extend([Table::Field, Table::MethodDef].iter().flat_map(|&it| edited.tokens(it)));
        }
        Ok(())
    }

    fn add_missing(&mut self) -> Result<()> {
        loop {
            if let Some(token) = self.candidates.pop_front() {
                if self.is_wanted(token)? {
                    self.place(token)?;
                }
            } else if let Some(token) = self.needed.pop() {
                self.place(token)?;
            } else {
                return Ok(());
            }
        }
    }

    fn finish(&mut self) -> Result<()> {
        self.cloner.finish(self.reference)?;
        let mut stub = Body::default();
        stub.emit(Op::Ldnull, ()).emit(Op::Throw, ());
        for method in std::mem::take(&mut self.methods) {
            let Some(place) = self.existing(method.token())?.and_then(Token::id) else { continue };
            match (self.edited.own.has_body(method), self.reference.has_body(place)) {
                (true, false) => self.reference.set_body(place, &stub)?,
                (false, true) => self.reference.remove_body(place)?,
                _ => {}
            }
        }
        Ok(self.reference.finish_removals(self.edited.references)?)
    }

    /// Where the reference assembly has the row so far.
    fn existing(&mut self, token: Token) -> Result<Option<Token>> {
        if let Some(place) = self.cloner.counterpart(token) {
            return Ok(Some(place));
        }
        if let Some(owner) = self.edited.own.owner_of(token)
            && (self.existing(owner)?.is_none() || self.added.contains(&owner))
        {
            return Ok(None);
        }
        let twin = self.twins.find(token)?.filter(|&twin| self.reference.contains(twin));
        twin.into_iter().for_each(|twin| self.cloner.bind(token, twin));
        Ok(twin)
    }

    fn is_wanted(&mut self, token: Token) -> Result<bool> {
        let edited = self.edited.own;
        if !self.exposure.is_visible(token) || self.implements_privately(token) {
            return Ok(false);
        }
        if let Some(owner) = edited.owner_of(token)
            && self.existing(owner)?.is_none()
            && !self.is_wanted(owner)?
        {
            return Ok(false);
        }
        // These are no reason to add what compilers and Weft make for their own use, such as a state machine.
        if let Some(Table::CustomAttribute | Table::InterfaceImpl | Table::MethodImpl) =
            token.table()
        {
            for definition in self.definitions_in(token)? {
                if self.exposure.is_in_generated_type(definition)
                    && self.existing(definition)?.is_none()
                {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn implements_privately(&self, token: Token) -> bool {
        let edited = self.edited.own;
        let listed = token.id::<rows::InterfaceImpl>().map(|id| edited.get(id).interface);
        let slot = token.id::<rows::MethodImpl>().map(|id| edited.get(id).declaration);
        let interface = listed.or_else(|| Some(edited.member_parts(slot?)?.0));
        let library = interface.and_then(|it| edited.assembly_of(it));
        library.is_some_and(|it| self.private_references.contains(&it.name))
    }

    /// Finds the row in the reference assembly, or adds it with its owners.
    fn place(&mut self, token: Token) -> Result<Token> {
        let edited = self.edited.own;
        if let Some(place) = self.existing(token)? {
            return Ok(place);
        }
        let owner = edited.owner_of(token).map(|owner| self.place(owner)).transpose()?;
        let copy = self.cloner.declare_with(self.reference, token, owner, |_, _| false)?;
        self.added.insert(token);
        self.needed.extend(self.definitions_in(token)?);
        let parts = edited.parts(token).into_iter();
        self.candidates.extend(parts.filter(|&part| is_mirrored(part, Edit::Added)));
        if let Some(method) = token.id() {
            self.methods.push(method);
            self.candidates.extend(self.accessor_rows.remove(&method).unwrap_or_default());
        }
        Ok(copy)
    }

    /// The module's own types and members that a row mentions, directly, through references or in text.
    fn definitions_in(&self, token: Token) -> Result<Vec<Token>> {
        let edited = self.edited.own;
        let (mut pending, mut seen) = (edited.mentions(token)?, FxHashSet::default());
        self.edited.map_named_types(token, &mut |name| {
            pending.extend(edited.own_named_type(name).map(Token::from));
        })?;
        let mut definitions = Vec::new();
        while let Some(mentioned) = pending.pop() {
            match mentioned.table().filter(|_| seen.insert(mentioned)) {
                Some(Table::TypeDef | Table::Field | Table::MethodDef) => {
                    definitions.push(mentioned)
                }
                Some(table) if is_reference(table) => pending.extend(edited.mentions(mentioned)?),
                _ => {}
            }
        }
        Ok(definitions)
    }
}

/// References follow their users, but one to an assembly can also change or go, and one to a member follows its name.
fn is_mirrored(token: Token, edit: Edit) -> bool {
    match token.table() {
        Some(Table::AssemblyRef | Table::NestedClass) => edit != Edit::Added,
        Some(Table::MemberRef) => edit == Edit::Changed,
        Some(Table::PropertyMap | Table::EventMap | Table::ManifestResource | Table::File)
        | None => false,
        Some(table) => !is_reference(table) && !table.is_debug(),
    }
}
