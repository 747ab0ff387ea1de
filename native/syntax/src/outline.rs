//! The declarations of a text and how they nest, found without reading what they say.
//!
//! IL may use a name before its declaration, so the assembler goes over this outline several times.

use std::cell::Cell;

use weft_model::{Token, limits};

use crate::lexer::Kind;
use crate::parser::Parser;
use crate::{Result, Source, codes};

/// The directives whose braces hold declarations.
const CONTAINERS: [&str; 6] =
    [".class", ".namespace", ".assembly", ".property", ".event", ".mresource"];

pub struct Declaration<'a> {
    pub directive: &'a str,
    /// Whether `extern` follows the directive.
    pub is_extern: bool,
    pub at: usize,
    pub children: Vec<Declaration<'a>>,
    /// The row that an earlier pass made for it.
    pub token: Cell<Token>,
    /// Where the part starts that the earlier passes have left unread.
    pub rest: Cell<usize>,
}

impl Declaration<'_> {
    pub fn is_class(&self) -> bool {
        self.directive == ".class" && !self.is_extern
    }
}

pub fn read(source: &Source) -> Result<Vec<Declaration<'_>>> {
    let mut parser = Parser::new(source, 0);
    let declarations = block(&mut parser, 0)?;
    if parser.next.kind != Kind::End {
        return Err(parser.expected("a declaration such as '.class'"));
    }
    Ok(declarations)
}

fn block<'a>(parser: &mut Parser<'a>, depth: usize) -> Result<Vec<Declaration<'a>>> {
    let mut declarations = Vec::new();
    while parser.next.kind == Kind::Directive {
        let directive = parser.take();
        let is_extern = parser.eat("extern");
        let rest = Cell::new(parser.at());
        let children = skip(parser, CONTAINERS.contains(&directive.text), depth)?;
        let (directive, at, token) = (directive.text, directive.at, Cell::default());
        declarations.push(Declaration { directive, is_extern, at, children, token, rest });
    }
    Ok(declarations)
}

/// Goes to the end of a declaration, and returns those inside it.
fn skip<'a>(
    parser: &mut Parser<'a>,
    is_container: bool,
    depth: usize,
) -> Result<Vec<Declaration<'a>>> {
    loop {
        match (parser.next.kind, parser.next.text) {
            (Kind::Directive | Kind::End, _) | (_, "}") => return Ok(Vec::new()),
            (Kind::Unclosed, _) => return Err(parser.expected("")),
            (_, "(") => parser.skip_group("(", ")")?,
            (_, "[") => parser.skip_group("[", "]")?,
            (_, "{") if is_container => break,
            (_, "{") => return parser.skip_group("{", "}").map(|()| Vec::new()),
            _ => drop(parser.take()),
        }
    }
    let open = parser.take().at;
    if depth >= limits::TYPE_NESTING {
        let message = format!("Declarations nest more than {} levels deep.", limits::TYPE_NESTING);
        return Err(parser.error(codes::LIMIT, open, &message));
    }
    let children = block(parser, depth + 1)?;
    if parser.next.kind == Kind::End {
        return Err(parser.error(codes::SYNTAX, open, "This '{' has no '}'."));
    }
    if parser.eat("}") { Ok(children) } else { Err(parser.expected("a declaration or '}'")) }
}
