//! What a method's braces hold: locals, labels, blocks and handlers, and the directives about the method itself.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::il::{Body, Handler, HandlerKind, Item, Label, Local, Scope, Span};
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Token, rows};

use super::{Assembler, Names, forget_old_body, is_bodiless};
use crate::lexer::Kind;
use crate::{Result, codes};

const MAX_LOCALS: usize = 0xFFFE;

pub struct Code<'a, 'b> {
    pub body: &'b mut Body,
    pub items: Vec<Item>,
    pub arguments: FxHashMap<Cow<'a, str>, u16>,
    pub argument_count: usize,
    /// By name, the locals in scope; the innermost is last.
    pub locals: FxHashMap<Cow<'a, str>, Vec<u16>>,
    /// The slots that the body had before this text.
    pub first_slot: u16,
    /// The text's own locals. A slot that `[n]` has passed over has no type.
    pub slots: Vec<Option<TypeSig>>,
    /// The highest local that the text names by number, and where.
    pub highest_number: Option<(u16, usize)>,
    /// Each with where it is first used, as long as it is not placed.
    labels: FxHashMap<Cow<'a, str>, (Label, Option<usize>)>,
    handlers: Vec<Handler>,
    blocks: Vec<OpenBlock<'a>>,
    /// The blocks that have named locals, inner ones first.
    scopes: Vec<(Span, Vec<NamedSlot<'a>>)>,
    pub is_fragment: bool,
    /// Whether a directive such as `.custom` has said something about the method itself.
    describes_method: bool,
}

type NamedSlot<'a> = (Cow<'a, str>, u16);

struct OpenBlock<'a> {
    role: Role,
    start: Label,
    names: Vec<NamedSlot<'a>>,
}

#[derive(Clone, Copy)]
enum Role {
    Scope,
    Try,
    Filter { protected: Span },
    Handler { protected: Span, kind: HandlerKind },
}

impl<'a, 'b> Code<'a, 'b> {
    fn here(&mut self) -> Label {
        let label = self.body.new_label();
        self.items.push(Item::Label(label));
        label
    }

    fn open(&mut self, role: Role) {
        let start = self.here();
        self.blocks.push(OpenBlock { role, start, names: Vec::new() });
    }

    fn close(&mut self) -> Option<(Role, Span)> {
        let OpenBlock { role, start, names } = self.blocks.pop()?;
        let span = Span { start, end: self.here() };
        for (name, _) in &names {
            self.locals.get_mut(name).and_then(Vec::pop);
        }
        if !names.is_empty() || self.blocks.is_empty() {
            self.scopes.push((span, names));
        }
        Some((role, span))
    }
}

impl<'a> Assembler<'a> {
    fn code<'b>(&self, method: MethodId, body: &'b mut Body, is_fragment: bool) -> Code<'a, 'b> {
        let shape = self.module.call_shape(method.token()).ok();
        let this = shape.is_some_and(|shape| shape.has_implicit_this);
        let params =
            self.module.params(method).map(|id| self.module.get(id)).filter(|row| row.sequence > 0);
        let named = params.map(|row| {
            (self.module.string(row.name).to_owned().into(), row.sequence - u16::from(!this))
        });
        let mut code = Code {
            first_slot: body.locals.signature_count.saturating_add(body.locals.added.len() as u16),
            body,
            items: Vec::new(),
            arguments: this.then_some(("this".into(), 0)).into_iter().chain(named).collect(),
            argument_count: shape.map_or(0, |shape| shape.params as usize + usize::from(this)),
            locals: FxHashMap::default(),
            slots: Vec::new(),
            highest_number: None,
            labels: FxHashMap::default(),
            handlers: Vec::new(),
            blocks: Vec::new(),
            scopes: Vec::new(),
            is_fragment,
            describes_method: false,
        };
        code.open(Role::Scope);
        code
    }

    pub(super) fn method_body(&mut self, method: MethodId, at: usize) -> Result<()> {
        self.enter_method(method);
        self.choose_lines()?;
        self.text.expect("{")?;
        let mut body = Body::default();
        body.init_locals = false;
        let mut code = self.code(method, &mut body, false);
        self.statements(method, &mut code)?;
        self.method_generics.clear();
        let Code { items, scopes, describes_method, .. } = code;
        let is_bodiless = is_bodiless(self.module, method);
        body.items = items;
        if body.instructions().next().is_none() {
            let is_extern = self.is_original(method) && !self.module.has_body(method);
            if self.is_patch && !(is_bodiless || is_extern || describes_method) {
                let message =
                    "This method has no instructions. For a body that does nothing, write 'ret'.";
                return Err(self.error(codes::SYNTAX, at, message));
            }
            let must_go = is_bodiless && self.module.has_body(method);
            return if must_go {
                self.module.remove_body(method).map_err(|cause| self.refused(at, cause))
            } else {
                Ok(())
            };
        }
        if self.is_original(method) {
            if is_bodiless {
                let message = "This method is abstract, imported or provided by the runtime, so it can have no instructions.";
                return Err(self.error(codes::MISMATCH, at, message));
            }
            forget_old_body(self.module, method, &body);
        }
        let has_names = scopes.iter().any(|(_, names)| !names.is_empty());
        if let Some(symbols) = self.module.image.symbols.as_mut().filter(|_| has_names) {
            let pdb = &mut symbols.metadata;
            for (span, names) in scopes.into_iter().rev() {
                let id = pdb.add(rows::LocalScope { method, ..Default::default() });
                body.debug.scopes.push(Scope { id, span });
                for (name, slot) in
                    names.into_iter().filter(|(name, slot)| *name != format!("V_{slot}"))
                {
                    let name = pdb.add_string(&name);
                    pdb.add_child(id, rows::LocalVariable { flags: 0, slot, name });
                }
            }
        }
        self.module.set_body(method, &body).map_err(|cause| self.refused(at, cause))
    }

    pub(super) fn fragment(
        &mut self,
        method: MethodId,
        body: &mut Body,
        names: Names<'_>,
    ) -> Result<Vec<Item>> {
        let mut code = self.code(method, body, true);
        self.find_line_directives()?;
        if let Some(pdb) = self.module.symbols().map(|symbols| &symbols.metadata) {
            for variable in code
                .body
                .debug
                .scopes
                .iter()
                .flat_map(|scope| pdb.children::<rows::LocalVariable, _>(scope.id))
            {
                let row = pdb.get(variable);
                code.locals.entry(pdb.string(row.name).to_owned().into()).or_insert(vec![row.slot]);
            }
        }
        code.locals.extend(
            names.locals.iter().map(|(name, Local(slot))| (name.clone().into(), vec![*slot])),
        );
        code.arguments
            .extend(names.arguments.iter().map(|(name, number)| (name.clone().into(), *number)));
        self.statements(method, &mut code)?;
        // A label that the text uses and does not place may be the caller's.
        let given = |name: &str| {
            names.labels.iter().find(|(other, _)| other == name).map(|&(_, label)| label)
        };
        let mut replaced = FxHashMap::default();
        for (name, label, at) in code.unplaced() {
            replaced.insert(label, given(name).ok_or_else(|| self.no_label(name, at))?);
        }
        let replace = |label: &mut Label| *label = replaced.get(label).copied().unwrap_or(*label);
        for item in &mut code.items {
            if let Item::Instruction(weft_model::il::Instruction {
                operand: weft_model::il::Operand::Label(label),
                ..
            }) = item
            {
                replace(label);
            }
        }
        code.body.switches.iter_mut().flatten().for_each(replace);
        Ok(code.items)
    }

    fn no_label(&self, name: &str, at: usize) -> Box<weft_model::Diagnostic> {
        self.error(codes::UNDEFINED, at, format!("There is no label '{name}:' in this method."))
    }

    fn statements(&mut self, method: MethodId, code: &mut Code<'a, '_>) -> Result<()> {
        let mut target = method.token();
        while !code.blocks.is_empty() {
            let is_outermost = code.blocks.len() == 1;
            let kind = self.text.next.kind;
            match kind {
                Kind::End if code.is_fragment && is_outermost => drop(code.close()),
                Kind::Directive => self.directive(method, code, &mut target)?,
                _ if self.text.eat("{") => code.open(Role::Scope),
                _ if !(code.is_fragment && is_outermost) && self.text.eat("}") => {
                    self.close_block(code)?
                }
                Kind::Word | Kind::Name if self.text.ahead().is(":") => self.place_label(code)?,
                _ => self.instruction(code)?,
            }
        }
        if let Some(&(name, _, at)) = code.unplaced().first().filter(|_| !code.is_fragment) {
            return Err(self.no_label(name, at));
        }
        let count = if code.slots.is_empty() { code.first_slot.into() } else { code.slots.len() };
        if let Some((number, at)) =
            code.highest_number.filter(|&(number, _)| usize::from(number) >= count)
        {
            return Err(self.error(
                codes::UNDEFINED,
                at,
                format!("There is no local {number}. Declare it with '.locals'."),
            ));
        }
        code.body
            .locals
            .added
            .extend(code.slots.drain(..).map(|slot| slot.unwrap_or(TypeSig::INT32)));
        code.body.handlers.splice(..0, code.handlers.drain(..));
        Ok(())
    }

    fn directive(
        &mut self,
        method: MethodId,
        code: &mut Code<'a, '_>,
        target: &mut Token,
    ) -> Result<()> {
        let start = self.text;
        let directive = self.text.take().text;
        code.describes_method |= matches!(
            directive,
            ".custom" | ".param" | ".override" | ".permission" | ".permissionset" | ".entrypoint"
        );
        match directive {
            ".locals" => self.locals(code)?,
            ".maxstack" => code.body.min_stack = code.body.min_stack.max(self.text.u16()?),
            ".try" if self.text.eat("{") => code.open(Role::Try),
            ".try" => {
                let protected = self.label_range(code)?;
                self.clauses(code, protected, true)?;
            }
            ".line" | "#line" => code.items.extend(self.line()?.map(Item::Source)),
            ".language" => drop(self.text.language()?),
            _ if code.is_fragment => return Err(start.expected("an instruction")),
            ".zeroinit" => code.body.init_locals = true,
            ".entrypoint" => {
                let earlier =
                    std::mem::replace(&mut self.module.image.headers.entry_point, method.token());
                if !earlier.is_null() && earlier != method.token() && !self.is_original(earlier) {
                    return Err(self.error(
                        codes::DUPLICATE,
                        start.at(),
                        "This is the second '.entrypoint'. Remove one.",
                    ));
                }
                if let Some(symbols) =
                    self.module.image.symbols.as_mut().filter(|_| earlier != method.token())
                {
                    symbols.entry_point = method.token();
                }
            }
            ".custom" => self.attribute(*target)?,
            ".permissionset" => self.permission_set(method.token())?,
            ".permission" => self.permission(method.token())?,
            ".override" => self.override_by(method.token())?,
            ".param" if self.text.is("[") => {
                let count = self.module.call_shape(method.token()).map_or(0, |shape| shape.params);
                let sequence = self.text.within("[", "]", |text| text.ranged(0, count.into()))?;
                *target = self.param_row(method, sequence as u16).token();
                self.default_value(*target)?;
            }
            ".param" => *target = self.generic_param_target(method.token())?,
            _ => {
                return Err(
                    start.expected("an instruction, or a directive that can stand in a method")
                );
            }
        }
        Ok(())
    }

    fn locals(&mut self, code: &mut Code<'a, '_>) -> Result<()> {
        let start = self.text.at();
        // The flag is the whole method's, so a fragment leaves it alone.
        code.body.init_locals |= self.text.eat("init") && !code.is_fragment;
        if code.is_fragment && code.slots.is_empty() && code.highest_number.is_some() {
            return Err(self.error(codes::SYNTAX, start, "Declare a fragment's locals before its instructions, since they change what the numbers mean."));
        }
        let mut names = FxHashSet::default();
        let declared = self.list("(", ")", |this| {
            let (at, has_number) =
                (this.text.at(), this.text.is("[") && this.text.ahead().is_number());
            let number = if has_number {
                this.text.within("[", "]", |text| text.u16())?.into()
            } else {
                code.slots.len()
            };
            if number + usize::from(code.first_slot) >= MAX_LOCALS {
                return Err(this.error(codes::LIMIT, at, "A method has at most 65,534 locals."));
            }
            let local_type = this.type_sig()?;
            code.slots.resize(code.slots.len().max(number + 1), None);
            if *code.slots[number].get_or_insert_with(|| local_type.clone()) != local_type {
                return Err(this.error(
                    codes::MISMATCH,
                    at,
                    format!("Local {number} already has another type."),
                ));
            }
            if this.text.is_name() {
                let (name, slot) = (this.text.name()?, code.first_slot + number as u16);
                // Disassemblers list the locals of all scopes together, so their names repeat. They number each.
                if !names.insert(name.clone()) && !has_number {
                    let message = format!("There are two locals '{name}'. Rename one.");
                    return Err(this.error(codes::DUPLICATE, at, message));
                }
                code.locals.entry(name.clone()).or_default().push(slot);
                code.blocks
                    .last_mut()
                    .into_iter()
                    .for_each(|block| block.names.push((name.clone(), slot)));
            }
            Ok(())
        });
        declared.map(drop)
    }

    pub(super) fn label(&mut self, code: &mut Code<'a, '_>) -> Result<Label> {
        if !self.text.is_name() {
            return Err(self.text.expected("a label"));
        }
        let (at, name) = (self.text.at(), self.text.name()?);
        Ok(code.labels.entry(name).or_insert_with(|| (code.body.new_label(), Some(at))).0)
    }

    fn place_label(&mut self, code: &mut Code<'a, '_>) -> Result<()> {
        let (at, name) = (self.text.at(), self.text.name()?);
        self.text.take();
        let (label, unplaced) =
            code.labels.entry(name).or_insert_with(|| (code.body.new_label(), Some(at)));
        if unplaced.take().is_none() {
            return Err(self.error(
                codes::DUPLICATE,
                at,
                "This method has this label twice. Rename one.",
            ));
        }
        code.items.push(Item::Label(*label));
        Ok(())
    }

    fn label_range(&mut self, code: &mut Code<'a, '_>) -> Result<Span> {
        let start = self.label(code)?;
        self.text.expect("to")?;
        Ok(Span { start, end: self.label(code)? })
    }

    fn close_block(&mut self, code: &mut Code<'a, '_>) -> Result<()> {
        match code.close() {
            None | Some((Role::Scope, _)) => Ok(()),
            Some((Role::Try, protected)) => self.clauses(code, protected, true),
            Some((Role::Filter { protected }, filter)) => {
                let is_complete =
                    self.handler(code, protected, HandlerKind::Filter(filter.start))?;
                if is_complete { self.clauses(code, protected, false) } else { Ok(()) }
            }
            Some((Role::Handler { protected, kind }, handler)) => {
                code.handlers.push(Handler { kind, protected, handler });
                self.clauses(code, protected, false)
            }
        }
    }

    /// Reads the clauses of a `.try` up to the first that opens a block; closing that block comes back here.
    fn clauses(
        &mut self,
        code: &mut Code<'a, '_>,
        protected: Span,
        mut is_first: bool,
    ) -> Result<()> {
        loop {
            let is_label = self.text.ahead().is(":");
            let kind = match self.text.next.text {
                word @ ("catch" | "finally" | "fault" | "filter") if !is_label => {
                    match (self.text.take(), word).1 {
                        "catch" => HandlerKind::Catch(self.type_token()?),
                        "finally" => HandlerKind::Finally,
                        "fault" => HandlerKind::Fault,
                        _ if self.text.eat("{") => {
                            code.open(Role::Filter { protected });
                            return Ok(());
                        }
                        _ => HandlerKind::Filter(self.label(code)?),
                    }
                }
                _ if is_first => {
                    return Err(self.text.expected("'catch', 'finally', 'fault' or 'filter'"));
                }
                _ => return Ok(()),
            };
            if !self.handler(code, protected, kind)? {
                return Ok(());
            }
            is_first = false;
        }
    }

    /// Says whether the handler is complete, as one given by labels is.
    fn handler(
        &mut self,
        code: &mut Code<'a, '_>,
        protected: Span,
        kind: HandlerKind,
    ) -> Result<bool> {
        if self.text.eat("handler") {
            let handler = self.label_range(code)?;
            code.handlers.push(Handler { kind, protected, handler });
            return Ok(true);
        }
        self.text.expect("{")?;
        code.open(Role::Handler { protected, kind });
        Ok(false)
    }
}

impl Code<'_, '_> {
    /// The labels that are used but not placed, in the order of the text.
    fn unplaced(&self) -> Vec<(&str, Label, usize)> {
        let mut unplaced: Vec<_> = self
            .labels
            .iter()
            .filter_map(|(name, &(label, at))| Some((&**name, label, at?)))
            .collect();
        unplaced.sort_unstable_by_key(|&(.., at)| at);
        unplaced
    }
}
