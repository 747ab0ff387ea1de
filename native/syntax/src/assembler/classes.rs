//! `.class`: the types, their headers, and the directives that describe a type.

use std::borrow::Cow;
use std::collections::VecDeque;

use weft_model::flags::type_def;
use weft_model::{GenericParamId, Token, TypeDefId, limits, rows};

use super::{Assembler, Block, DONE, GLOBAL};
use crate::keywords::{CLASS, GENERIC_PARAM};
use crate::limits::GENERIC_PARAMS;
use crate::outline::Declaration;
use crate::parser::Flags;
use crate::{Result, codes};

/// ILAsm's `value` and `enum`, in bits that a type's flags do not use.
const VALUE: u32 = 1 << 31;
const ENUM: u32 = 1 << 30;

impl<'a> Assembler<'a> {
    /// Types get their rows level by level, which is the order that compilers use.
    pub(super) fn declare_classes<'d>(
        &mut self,
        class: TypeDefId,
        outline: &'d [Declaration<'a>],
    ) -> Result<Vec<Block<'d, 'a>>> {
        let mut blocks = Vec::new();
        let mut waiting =
            VecDeque::from([(Block { class, header: None, declarations: outline }, String::new())]);
        while let Some((block, namespace)) = waiting.pop_front() {
            for declaration in block.declarations {
                self.seek(declaration.rest.get());
                let declarations = &declaration.children[..];
                if declaration.is_class() {
                    let enclosing = Some(block.class)
                        .filter(|&class| class != GLOBAL || block.header.is_some());
                    let class = self.declare_class(enclosing, &namespace)?;
                    declaration.token.set(class.token());
                    declaration.rest.set(self.text.at());
                    waiting.push_back((
                        Block { class, header: Some(declaration), declarations },
                        String::new(),
                    ));
                } else if declaration.directive == ".namespace" && block.class == GLOBAL {
                    let name = self.text.name()?;
                    let inner = if namespace.is_empty() {
                        name.into_owned()
                    } else {
                        format!("{namespace}.{name}")
                    };
                    self.done(declaration)?;
                    waiting.push_back((Block { class, header: None, declarations }, inner));
                }
            }
            blocks.push(block);
        }
        Ok(blocks)
    }

    fn declare_class(
        &mut self,
        mut enclosing: Option<TypeDefId>,
        namespace: &str,
    ) -> Result<TypeDefId> {
        let mut flags = Flags::default();
        loop {
            self.text.flags(CLASS, &mut flags)?;
            let Some(kind) = self.text.choice([("value", VALUE), ("enum", ENUM)]) else { break };
            flags.set(kind | type_def::SEALED, kind | type_def::SEALED);
        }
        let at = self.text.at();
        let mut name = self.type_name(enclosing.is_some())?.within(namespace);
        let find = |this: &Self, enclosing: Option<TypeDefId>, (namespace, name): (&str, &str)| {
            match enclosing {
                Some(outer) => this.find_nested(outer, namespace, name),
                None => this.module.find_type(namespace, name),
            }
        };
        while self.text.eat("/") {
            let missing = || {
                self.error(
                    codes::UNDEFINED,
                    at,
                    format!("There is no class '{}' to nest this one in.", name.full),
                )
            };
            enclosing = Some(find(self, enclosing, name.parts()).ok_or_else(missing)?);
            name = self.type_name(true)?;
        }

        let class = match find(self, enclosing, name.parts()) {
            Some(class) => class,
            None if self.is_patch && flags.mask == 0 => {
                let message = format!(
                    "The assembly has no class '{}' to reopen. Check its namespace and arity, or write 'public' or 'private' to add it.",
                    name.full
                );
                return Err(self.error(codes::UNDEFINED, at, message));
            }
            None => self.add_class(enclosing, name.parts(), at)?,
        };
        let mut bits = flags.over(self.module.get(class).flags) & !(VALUE | ENUM);
        if flags.is_exact() {
            self.exact_flags.insert(class.token());
        } else {
            bits |= if bits & type_def::INTERFACE == 0 { 0 } else { type_def::ABSTRACT };
            bits = bits & !type_def::VISIBILITY
                | visibility(bits & type_def::VISIBILITY, enclosing.is_some());
        }
        if self.is_patch && self.is_original(class) {
            self.check_reopened(class, flags, bits, at)?;
        }
        self.module.update(class, |row| row.flags = bits);
        if flags.value & (VALUE | ENUM) != 0 {
            self.implicit_bases
                .insert(class, if flags.value & ENUM == 0 { "ValueType" } else { "Enum" });
        }
        let names = self.generic_param_names()?;
        self.declare_generic_params(class.token(), &names, at)?;
        Ok(class)
    }

    fn add_class(
        &mut self,
        enclosing: Option<TypeDefId>,
        (namespace, name): (&str, &str),
        at: usize,
    ) -> Result<TypeDefId> {
        let Some(outer) = enclosing else {
            return Ok(self.module.add_type(namespace, name, 0, Token::NULL));
        };
        if self.module.nesting(outer).count() >= limits::TYPE_NESTING {
            return Err(self.error(
                codes::LIMIT,
                at,
                format!("Types nest more than {} levels deep.", limits::TYPE_NESTING),
            ));
        }
        let class = self.module.add_nested_type(outer, name, 0, Token::NULL);
        let namespace = self.module.add_string(namespace);
        self.module.update(class, |row| row.namespace = namespace);
        Ok(class)
    }

    /// Looks ahead over `<…>`, since a constraint may name a later parameter.
    pub(super) fn generic_param_names(&self) -> Result<Vec<Cow<'a, str>>> {
        let (mut text, mut names) = (self.text, Vec::new());
        let mut continues = text.eat("<");
        while continues {
            text.flags(GENERIC_PARAM, &mut Flags::default())?;
            if text.is("(") {
                text.skip_group("(", ")")?;
            }
            if names.len() == GENERIC_PARAMS {
                return Err(self.error(
                    codes::LIMIT,
                    text.at(),
                    format!("There are more than {GENERIC_PARAMS} generic parameters."),
                ));
            }
            names.push(text.name()?);
            continues = text.continues(">")?;
        }
        Ok(names)
    }

    pub(super) fn declare_generic_params(
        &mut self,
        owner: Token,
        names: &[Cow<'_, str>],
        at: usize,
    ) -> Result<()> {
        let declared: Vec<_> = self.module.generic_params(owner).map(|(id, _)| id).collect();
        let is_settled = !declared.is_empty() || self.is_original(owner);
        if is_settled && !names.is_empty() && names.len() != declared.len() {
            let message = format!(
                "This was declared with {} generic parameters, and here has {}.",
                declared.len(),
                names.len()
            );
            return Err(self.error(codes::MISMATCH, at, message));
        }
        for (number, name) in (0..).zip(names) {
            let name = self.module.add_string(name);
            match declared.get(usize::from(number)) {
                Some(&id) => self.module.update(id, |row| row.name = name),
                None => drop(self.module.add(rows::GenericParam { number, flags: 0, owner, name })),
            }
        }
        Ok(())
    }

    /// Reads `<…>` for its flags and constraints. The rows are there.
    pub(super) fn generic_params(&mut self, owner: Token) -> Result<()> {
        if !self.text.is("<") {
            return Ok(());
        }
        let mut declared =
            self.module.generic_params(owner).map(|(id, _)| id).collect::<Vec<_>>().into_iter();
        let read = self.list("<", ">", |this| {
            let (id, mut flags) = (declared.next().unwrap_or_default(), Flags::default());
            this.text.flags(GENERIC_PARAM, &mut flags)?;
            this.module.update(id, |row| row.flags = flags.over(row.flags) as u16);
            if this.text.is("(") {
                this.list("(", ")", |this| this.constraint(id))?;
            }
            this.text.name()
        });
        read.map(drop)
    }

    fn constraint(&mut self, owner: GenericParamId) -> Result<Token> {
        let constraint = self.type_token()?;
        let key = (owner.token(), constraint);
        if let Some(&row) = self.relations.get(&key) {
            return Ok(row);
        }
        let mut original = self
            .module
            .rows_about::<rows::GenericParamConstraint>(owner)
            .take_while(|&(id, _)| self.is_original(id));
        let found = original.find(|(_, row)| row.constraint == constraint).map(|(id, _)| id);
        drop(original);
        let row = found
            .unwrap_or_else(|| self.module.add(rows::GenericParamConstraint { owner, constraint }));
        Ok(*self.relations.entry(key).or_insert(row.token()))
    }

    fn interface(&mut self) -> Result<Token> {
        let (class, interface) = (self.class, self.type_token()?);
        let key = (class.token(), interface);
        if let Some(&row) = self.relations.get(&key) {
            return Ok(row);
        }
        let mut original = self
            .module
            .rows_about::<rows::InterfaceImpl>(class)
            .take_while(|&(id, _)| self.is_original(id));
        let found = original.find(|(_, row)| row.interface == interface).map(|(id, _)| id);
        drop(original);
        let row =
            found.unwrap_or_else(|| self.module.add(rows::InterfaceImpl { class, interface }));
        Ok(*self.relations.entry(key).or_insert(row.token()))
    }

    pub(super) fn class_header(&mut self, block: &Block<'_, 'a>) -> Result<()> {
        let Some(header) = block.header else { return Ok(()) };
        let class = block.class;
        self.enter(class);
        self.seek(header.rest.replace(DONE));
        self.generic_params(class.token())?;
        if self.text.eat("extends") {
            let extends = if self.text.eat("nullref") { Token::NULL } else { self.type_token()? };
            self.module.update(class, |row| row.extends = extends);
            self.implicit_bases.insert(class, "");
        }
        let mut continues = self.text.eat("implements");
        while continues {
            self.interface()?;
            continues = self.text.eat(",");
        }
        self.text.expect("{")
    }

    /// A class for which no declaration has `extends` derives from `System.Object`.
    pub(super) fn default_base(&mut self, block: &Block<'_, 'a>) -> Result<()> {
        let (Some(header), class) = (block.header, block.class) else { return Ok(()) };
        let is_root =
            self.module.is_interface(class) || self.module.is_type(class, "System", "Object");
        let extends = match self.implicit_bases.insert(class, "") {
            _ if is_root || self.is_original(class) => return Ok(()),
            Some("") => return Ok(()),
            base => self.system_type(base.unwrap_or("Object"), header.at)?,
        };
        self.module.update(class, |row| row.extends = extends);
        Ok(())
    }

    /// `.param type T` or `.param constraint T, Type`: the row for the attributes that follow.
    pub(super) fn generic_param_target(&mut self, owner: Token) -> Result<Token> {
        let is_constraint = self.text.eat("constraint");
        if !is_constraint {
            self.text.expect("type")?;
        }
        let at = self.text.at();
        let found = if self.text.is("[") {
            let number = self.text.within("[", "]", |text| text.u16())?;
            self.module
                .generic_params(owner)
                .find(|(_, row)| Some(row.number) == number.checked_sub(1))
        } else {
            let name = self.text.name()?;
            self.module
                .generic_params(owner)
                .find(|(_, row)| self.module.string_is(row.name, &name))
        };
        let (id, _) = found.ok_or_else(|| {
            self.error(codes::UNDEFINED, at, "There is no such generic parameter.")
        })?;
        if !is_constraint {
            return Ok(id.token());
        }
        self.text.expect(",")?;
        self.constraint(id)
    }

    pub(super) fn interface_target(&mut self) -> Result<Token> {
        self.text.expect("type")?;
        self.interface()
    }

    pub(super) fn layout(&mut self, directive: &str) -> Result<()> {
        let parent = self.class;
        let mut layout = self
            .module
            .row_about(parent)
            .unwrap_or(rows::ClassLayout { parent, ..Default::default() });
        match directive {
            ".pack" => layout.packing = self.text.u16()?,
            _ => layout.size = self.text.integer(32)? as u32,
        }
        self.describe(parent, layout);
        Ok(())
    }
}

/// `public` and `private` mean their nested forms on a nested type, and the other way round.
fn visibility(stated: u32, is_nested: bool) -> u32 {
    match (stated, is_nested) {
        (type_def::NOT_PUBLIC, true) => type_def::NESTED_PRIVATE,
        (type_def::PUBLIC, true) => type_def::NESTED_PUBLIC,
        (type_def::PUBLIC | type_def::NESTED_PUBLIC, false) => type_def::PUBLIC,
        (_, false) => type_def::NOT_PUBLIC,
        (nested, true) => nested,
    }
}
