//! A method's locals, instructions, handlers and source positions.

use rustc_hash::FxHashSet;
use weft_model::il::{
    Decoded, Handler, HandlerKind, Label, Op, Operand, OperandKind, RawBody, SourceSpan, Span,
};
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Result, rows};

use super::diff::marked_label;
use super::regions::{self, Block};
use super::{Listing, Purpose};
use crate::END_COMMENT;
use crate::literal;
use crate::printer::{offset_label, unambiguous};

/// A variable that debuggers do not show.
const HIDDEN_LOCAL: u16 = 1;

/// By slot, the names that an operand can use.
struct Variables {
    arguments: Vec<Option<String>>,
    locals: Vec<Option<String>>,
}

impl Listing<'_> {
    pub(super) fn body(&mut self, method: MethodId) -> Result<()> {
        let Some(raw) = self.module.raw_body(method)? else { return Ok(()) };
        let is_comparing = self.purpose == Purpose::Comparing;
        if !is_comparing {
            self.line(&format!(".maxstack {}", raw.max_stack))?;
        }
        let instructions: Vec<_> = raw.instructions().map_while(Result::ok).collect();
        let variables = Variables {
            arguments: self.argument_names(method)?,
            locals: self.locals(method, &raw, &instructions)?,
        };

        let (handlers, end) = (raw.handlers()?, Label(raw.code.len() as u32));
        let is_boundary = |label: Label| {
            label == end || instructions.binary_search_by_key(&label.0, |it| it.offset).is_ok()
        };
        let edges =
            regions::nest(&handlers).filter(|edges| edges.iter().all(|&(at, _)| is_boundary(at)));
        let unnested = if edges.is_some() { &[] } else { &handlers[..] };
        let targets = instructions.iter().flat_map(Decoded::targets);
        let targets: FxHashSet<Label> =
            targets.chain(unnested.iter().flat_map(Handler::labels)).collect();
        let mut edges = edges.into_iter().flatten().peekable();

        let symbols = self.module.symbols().filter(|_| self.purpose == Purpose::Assembling);
        let points = symbols.map(|symbols| symbols.sequence_points(method)).transpose()?;
        let mut points = points.into_iter().flatten().peekable();
        self.document = Default::default();

        for decoded in instructions.iter().map(Some).chain([None]) {
            let here = decoded.map_or(end, |it| Label(it.offset));
            while let Some((_, block)) = edges.next_if(|&(at, _)| at <= here) {
                self.edge(block, &handlers)?;
            }
            while let Some(point) =
                points.next_if(|point| decoded.is_some() && point.offset <= here.0)
            {
                self.source_position(point.span)?;
            }
            if targets.contains(&here) && (is_comparing || decoded.is_none()) {
                self.line(&format!("{}:", self.label(here)))?;
            }
            decoded
                .into_iter()
                .try_for_each(|decoded| self.instruction(method, decoded, &variables))?;
        }
        if instructions.last().map_or(0, |last| last.end) != end.0 {
            raw.instructions().try_for_each(|decoded| decoded.map(drop))?;
        }
        unnested.iter().try_for_each(|handler| self.handler_by_labels(handler))
    }

    fn argument_names(&self, method: MethodId) -> Result<Vec<Option<String>>> {
        let module = self.module;
        let shape = module.call_shape(method.token())?;
        let this = usize::from(shape.has_implicit_this);
        let mut names = vec![""; shape.params.min(u16::MAX.into()) as usize + this];
        for row in module.params(method).map(|id| module.get(id)).filter(|row| row.sequence > 0) {
            if let Some(name) = names.get_mut(usize::from(row.sequence) - 1 + this) {
                *name = module.string(row.name);
            }
        }
        Ok(unambiguous(names))
    }

    /// Prints `.locals`, and returns their names.
    fn locals(
        &mut self,
        method: MethodId,
        raw: &RawBody<'_>,
        instructions: &[Decoded<'_>],
    ) -> Result<Vec<Option<String>>> {
        let module = self.module;
        let types = match raw.locals {
            token if token.is_null() => Vec::new(),
            token => TypeSig::decode_locals(module.signature_blob(token))?,
        };
        if types.is_empty() {
            if raw.init_locals && instructions.iter().any(|it| it.written == Op::Localloc) {
                self.line(".zeroinit")?;
            }
            return Ok(Vec::new());
        }
        let mut names = vec![""; types.len()];
        if let Some(pdb) = module.symbols().map(|symbols| &symbols.metadata) {
            let scopes = pdb.rows_about::<rows::LocalScope>(method);
            let variables =
                scopes.flat_map(|(scope, _)| pdb.children::<rows::LocalVariable, _>(scope));
            for row in variables.map(|id| pdb.get(id)).filter(|row| row.flags & HIDDEN_LOCAL == 0) {
                if let Some(name @ &mut "") = names.get_mut(usize::from(row.slot)) {
                    *name = pdb.string(row.name);
                }
            }
        }
        self.line(if raw.init_locals { ".locals init (" } else { ".locals (" })?;
        for (slot, (of, name)) in types.iter().zip(&names).enumerate() {
            let name = if name.is_empty() {
                String::new()
            } else {
                format!(" {}", literal::identifier(name))
            };
            // In a diff, the comma would make a local look changed because another follows it.
            let comma =
                if slot + 1 < types.len() && self.purpose != Purpose::Comparing { "," } else { "" };
            self.line(&format!("  [{slot}] {}{name}{comma}", self.printer.type_sig(of)?))?;
        }
        self.line(")")?;
        Ok(unambiguous(names))
    }

    fn label(&self, label: Label) -> String {
        if self.purpose == Purpose::Comparing { marked_label(label) } else { offset_label(label) }
    }

    fn instruction(
        &mut self,
        method: MethodId,
        decoded: &Decoded<'_>,
        variables: &Variables,
    ) -> Result<()> {
        let Decoded { offset, instruction, written, .. } = *decoded;
        let op = match (self.purpose, instruction.operand) {
            (Purpose::Comparing, Operand::Int(number)) => {
                instruction.op.implying(number).unwrap_or(instruction.op)
            }
            (Purpose::Comparing, Operand::Variable(slot)) => {
                instruction.op.implying(slot.into()).unwrap_or(instruction.op)
            }
            (Purpose::Comparing, _) => instruction.op,
            _ => written,
        };
        let is_argument = matches!(instruction.op, Op::Ldarg | Op::Ldarga | Op::Starg);
        let names = if is_argument { &variables.arguments } else { &variables.locals };
        let operand = match instruction.operand {
            _ if op.operand() == OperandKind::None => String::new(),
            Operand::Variable(slot) if let Some(Some(name)) = names.get(usize::from(slot)) => {
                name.clone()
            }
            _ => self
                .printer
                .operand_with(instruction, decoded.targets().map(|it| self.label(it)))?,
        };
        let label = if self.purpose == Purpose::Comparing {
            String::new()
        } else {
            offset_label(Label(offset)) + ": "
        };
        let line = match operand.as_str() {
            "" => label + op.mnemonic(),
            operand => format!("{label}{:10} {operand}", op.mnemonic()),
        };
        self.line(&line)?;
        if self.purpose == Purpose::Debugging {
            let start_column = self.margin() as u16 + 1;
            let end_column = (usize::from(start_column) + line.encode_utf16().count())
                .min(usize::from(u16::MAX - 1)) as u16;
            let (start_line, end_line) = (self.lines, self.lines);
            let span = SourceSpan {
                document: self.document,
                start_line,
                end_line,
                start_column,
                end_column,
            };
            self.positions.push((method, offset, span));
        }
        Ok(())
    }

    fn edge(&mut self, block: Option<Block>, handlers: &[Handler]) -> Result<()> {
        match block {
            None => self.close(),
            Some(Block::Try) => self.open(".try"),
            Some(Block::Filter) => self.open("filter"),
            Some(Block::Handler(index)) => match handlers[index].kind {
                HandlerKind::Filter(_) => self.open(""),
                kind => self.open(&self.clause(kind)?),
            },
        }
    }

    fn clause(&self, kind: HandlerKind) -> Result<String> {
        Ok(match kind {
            HandlerKind::Catch(caught) => format!("catch {}", self.printer.token(caught)?),
            HandlerKind::Filter(start) => format!("filter {}", self.label(start)),
            HandlerKind::Finally => "finally".to_owned(),
            HandlerKind::Fault => "fault".to_owned(),
        })
    }

    fn handler_by_labels(&mut self, handler: &Handler) -> Result<()> {
        let range = |span: Span| format!("{} to {}", self.label(span.start), self.label(span.end));
        let (protected, clause) = (range(handler.protected), self.clause(handler.kind)?);
        self.line(&format!(".try {protected} {clause} handler {}", range(handler.handler)))
    }

    /// Each method names its file, so that it can be moved to another text.
    fn source_position(&mut self, span: SourceSpan) -> Result<()> {
        let Some(symbols) = self.module.symbols() else { return Ok(()) };
        let mut file = String::new();
        if std::mem::replace(&mut self.document, span.document) != span.document {
            let language = symbols.metadata.guid(symbols.metadata.get(span.document).language);
            if std::mem::replace(&mut self.language, language) != language {
                self.line(&format!(".language '{}'", literal::guid(language)))?;
            }
            file = symbols.document_name(span.document)?;
        }
        let SourceSpan { start_line, end_line, start_column, end_column, .. } = span;
        let (file, remark) =
            (literal::quoted(&file, '\''), if span.is_hidden() { " // hidden" } else { "" });
        let core = self.module.core_reference().map(|id| self.module.referenced_name(id).name);
        if core == Some("mscorlib") {
            // Mono's ilasm can assemble such a module, but takes no ranges.
            return self.line(&format!(".line {start_line} : {start_column} {file}{END_COMMENT}{end_line} : {end_column}{remark}"));
        }
        self.line(&format!(
            ".line {start_line},{end_line} : {start_column},{end_column} {file}{remark}"
        ))
    }
}
