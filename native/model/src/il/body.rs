//! The editable form of a method body.
//!
//! Labels and source positions stand between the instructions, so they follow any edit of the list.

use super::{AsyncSteps, Instruction, Label, Op, Operand, SourceSpan, SwitchTable};
use crate::signature::TypeSig;
use crate::{DocumentId, LocalScopeId, StandAloneSigId, Token};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Item {
    Instruction(Instruction),
    Label(Label),
    /// The source of the instructions up to the next such item. Of several in a row, the last counts.
    Source(SourceSpan),
}

/// A local's slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Local(pub u16);

/// From one label up to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: Label,
    pub end: Label,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Handler {
    pub kind: HandlerKind,
    pub protected: Span,
    pub handler: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HandlerKind {
    Catch(Token),
    /// The filter runs from this label to the start of the handler.
    Filter(Label),
    Finally,
    Fault,
}

/// Locals are only appended, since the PDB names them by slot.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Locals {
    /// The locals that the body came with; null for none.
    pub signature: StandAloneSigId,
    pub signature_count: u16,
    pub added: Vec<TypeSig>,
}

/// A lexical scope. Its row keeps its variables, constants and imports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scope {
    pub id: LocalScopeId,
    pub span: Span,
}

/// The parts of the PDB, other than source positions, that point into a body.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DebugInfo {
    pub scopes: Vec<Scope>,
    pub async_steps: Option<AsyncSteps<Label>>,
    /// Where each local that a state machine keeps in a field is in scope.
    pub hoisted_scopes: Option<Vec<Option<Span>>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Body {
    pub items: Vec<Item>,
    /// Inner handlers stand before those around them.
    pub handlers: Vec<Handler>,
    pub switches: Vec<Vec<Label>>,
    pub locals: Locals,
    /// Where this is off, code that adds a local must not rely on its being zero.
    pub init_locals: bool,
    /// The least `maxstack` to write; the encoder raises it as the code needs.
    pub min_stack: u16,
    pub debug: DebugInfo,
    pub(super) label_count: u32,
    /// The code that an [`Operand::Verbatim`] points into.
    pub(super) verbatim: Vec<u8>,
    /// Whether there are branches in that code, so that it has to stay together.
    pub(super) has_verbatim_branches: bool,
}

impl Default for Body {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            handlers: Vec::new(),
            switches: Vec::new(),
            locals: Locals::default(),
            init_locals: true,
            min_stack: 0,
            debug: DebugInfo::default(),
            label_count: 0,
            verbatim: Vec::new(),
            has_verbatim_branches: false,
        }
    }
}

impl Body {
    /// Makes this the default body, but keeps the memory of its lists.
    pub(super) fn clear(&mut self) {
        let Self {
            items,
            handlers,
            switches,
            locals,
            init_locals,
            min_stack,
            debug,
            label_count,
            verbatim,
            has_verbatim_branches,
        } = self;
        items.clear();
        handlers.clear();
        switches.clear();
        locals.added.clear();
        debug.scopes.clear();
        verbatim.clear();
        (locals.signature, locals.signature_count) = Default::default();
        (debug.async_steps, debug.hoisted_scopes) = (None, None);
        (*init_locals, *min_stack, *label_count, *has_verbatim_branches) = (true, 0, 0, false);
    }

    /// Appends an instruction; `()` is the operand of one that has none.
    #[inline]
    pub fn emit(&mut self, op: Op, operand: impl Into<Operand>) -> &mut Self {
        self.items.push(Item::Instruction(Instruction::new(op, operand)));
        self
    }

    /// Appends `ldarg`.
    pub fn load_argument(&mut self, number: u16) -> &mut Self {
        self.emit(Op::Ldarg, Operand::Variable(number))
    }

    /// A label that is yet to be [placed](Self::place).
    #[inline]
    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    /// Puts the label before the next instruction to be appended.
    #[inline]
    pub fn place(&mut self, label: Label) -> &mut Self {
        self.items.push(Item::Label(label));
        self
    }

    /// A new label before the next instruction to be appended.
    #[inline]
    pub fn here(&mut self) -> Label {
        let label = self.new_label();
        self.place(label);
        label
    }

    /// Hides the instructions that follow from debuggers and coverage tools.
    #[inline]
    pub fn hide_source(&mut self) -> &mut Self {
        self.items.push(Item::Source(SourceSpan::hidden(DocumentId::default())));
        self
    }

    /// The encoder refuses a body with more locals than slots can number.
    pub fn add_local(&mut self, of: TypeSig) -> Local {
        let slot = usize::from(self.locals.signature_count) + self.locals.added.len();
        self.locals.added.push(of);
        Local(slot as u16)
    }

    pub fn add_switch(&mut self, targets: Vec<Label>) -> SwitchTable {
        self.switches.push(targets);
        SwitchTable(self.switches.len() as u32 - 1)
    }

    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = Instruction> + Clone {
        self.items.iter().filter_map(|item| match item {
            Item::Instruction(instruction) => Some(*instruction),
            _ => None,
        })
    }

    /// Where a branch or a `switch` can go.
    #[inline]
    pub fn targets<'a>(&'a self, instruction: &'a Instruction) -> &'a [Label] {
        match &instruction.operand {
            Operand::Label(label) => std::slice::from_ref(label),
            Operand::Switch(table) => {
                self.switches.get(table.0 as usize).map_or(&[], Vec::as_slice)
            }
            _ => &[],
        }
    }

    /// By label number, the index in `items` of each label that is placed.
    pub fn label_positions(&self) -> Vec<Option<u32>> {
        let mut positions = vec![None; self.label_count as usize];
        for (index, item) in (0..).zip(&self.items) {
            if let Item::Label(label) = item
                && let Some(position) = positions.get_mut(label.0 as usize)
            {
                *position = Some(index);
            }
        }
        positions
    }
}

impl Handler {
    pub fn labels(&self) -> impl Iterator<Item = Label> + use<> {
        let filter = match self.kind {
            HandlerKind::Filter(start) => Some(start),
            _ => None,
        };
        [self.protected.start, self.protected.end, self.handler.start, self.handler.end]
            .into_iter()
            .chain(filter)
    }
}
