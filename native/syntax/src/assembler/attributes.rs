//! Custom attributes and permission sets, as bytes or in ILDasm's words.

use weft_image::Put;
use weft_model::attribute::{
    ArgumentType, Arguments, NO_ARGUMENTS, NamedArgument, TypeName, Value,
};
use weft_model::flags::{method, type_def};
use weft_model::signature::Primitive;
use weft_model::{Table, Token, limits, rows};

use super::Assembler;
use crate::keywords::{self, BINARY_PERMISSIONS, SECURITY_ACTIONS};
use crate::{Result, codes};

impl Assembler<'_> {
    pub(super) fn attribute(&mut self, mut parent: Token) -> Result<()> {
        let at = self.text.at();
        if self.text.eat("(") {
            parent = self.any_ref()?;
            self.text.expect(")")?;
        }
        let constructor = self.method_ref(true)?;
        let is_constructor = |(_, name)| self.module.string_is(name, ".ctor");
        if constructor.table() == Some(Table::MethodSpec)
            || !self.module.member_parts(constructor).is_some_and(is_constructor)
        {
            return Err(self.error(
                codes::MISMATCH,
                at,
                "An attribute names its constructor, '.ctor'.",
            ));
        }
        let value = if !self.text.eat("=") {
            if self.module.call_shape(constructor).is_ok_and(|shape| shape.params > 0) {
                return Err(self
                    .text
                    .expected("'=' and the attribute's arguments, as in = { string('text') }"));
            }
            // Enhancers and tools read an empty value less well than the runtime does.
            if self.is_patch { NO_ARGUMENTS.to_vec() } else { Vec::new() }
        } else if self.text.is("{") {
            let arguments = self.arguments(Some(constructor))?;
            if self
                .module
                .call_shape(constructor)
                .is_ok_and(|shape| shape.params as usize != arguments.fixed.len())
            {
                return Err(self.error(
                    codes::MISMATCH,
                    at,
                    "The attribute's arguments are not as many as its constructor's parameters.",
                ));
            }
            arguments.encode()
        } else if self.text.is_text() {
            self.text.text()?.as_bytes().to_vec()
        } else {
            self.text.bytes()?
        };
        self.supersede_attribute(parent, constructor, &value);
        let id = self.module.add_attribute(parent, constructor, &value);
        if is_security_attribute(self.module, id) {
            self.has_security(parent);
        }
        Ok(())
    }

    fn has_security(&mut self, parent: Token) {
        match parent.table() {
            Some(Table::TypeDef) => self.imply(parent, type_def::HAS_SECURITY),
            Some(Table::MethodDef) => self.imply(parent, method::HAS_SECURITY),
            _ => {}
        }
    }

    /// `{ int32(1) property bool 'Name' = bool(true) }`. A permission has no constructor.
    fn arguments(&mut self, constructor: Option<Token>) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        let signature = constructor.and_then(|it| self.module.call_sig(it).ok());
        let mut params = signature.into_iter().flat_map(|it| it.params);
        self.text.expect("{")?;
        while !self.text.eat("}") {
            let at = self.text.at();
            let Some(is_field) = self.text.choice([("field", true), ("property", false)]) else {
                let (given, value) = self.value(0)?;
                params.next().map_or(Ok(()), |param| self.check_fixed(&param, &given, at))?;
                arguments.fixed.push(value);
                continue;
            };
            let mut argument_type = self.element_type()?;
            if self.text.eat_phrase("[]") {
                argument_type = ArgumentType::Vector(Box::new(argument_type));
            }
            let name = self.text.name()?.into_owned();
            self.text.expect("=")?;
            let (given, value) = self.value(0)?;
            let named = NamedArgument { is_field, name, argument_type, value };
            self.check_named(&named, &given, at)?;
            // Only a patch is sure to see the references that its target was compiled with.
            if let Some(constructor) = constructor.filter(|_| self.is_patch) {
                self.check_member(constructor, &named, at)?;
            }
            arguments.named.push(named);
        }
        Ok(arguments)
    }

    fn element_type(&mut self) -> Result<ArgumentType> {
        if self.text.eat("type") {
            return Ok(ArgumentType::Type);
        } else if self.text.eat("enum") {
            let name = self.reflection_name()?;
            let underlying = self.underlying_type(&name).unwrap_or(Primitive::Int32);
            return Ok(ArgumentType::Enum { name, underlying });
        }
        match self.text.choice(keywords::primitives()) {
            Some(Primitive::Object) => Ok(ArgumentType::Object),
            Some(primitive) => Ok(ArgumentType::Primitive(primitive)),
            None => Err(self.text.expected("an argument such as int32(1) or string('text')")),
        }
    }

    /// `int32(1)`, or `int32[2](1 2)`.
    fn value(&mut self, depth: u32) -> Result<(ArgumentType, Value)> {
        let at = self.text.at();
        if depth > limits::SIGNATURE_NESTING {
            return Err(self.error(
                codes::LIMIT,
                at,
                format!("This value nests more than {} levels deep.", limits::SIGNATURE_NESTING),
            ));
        }
        let of = self.element_type()?;
        let count = self
            .text
            .is("[")
            .then(|| self.text.within("[", "]", |text| text.ranged(-1, i32::MAX.into())))
            .transpose()?;
        self.text.expect("(")?;
        let Some(count) = count else {
            let value = self.element_value(&of, depth)?;
            return self.text.expect(")").map(|()| (of, value));
        };
        let mut items = Vec::new();
        while !self.text.eat(")") {
            items.push(self.element_value(&of, depth)?);
        }
        if items.len() as i128 != count.max(0) {
            return Err(self.error(
                codes::MISMATCH,
                at,
                format!("This array has {} items, but says {count}.", items.len()),
            ));
        }
        Ok((ArgumentType::Vector(Box::new(of)), Value::Vector((count >= 0).then_some(items))))
    }

    fn element_value(&mut self, of: &ArgumentType, depth: u32) -> Result<Value> {
        Ok(match *of {
            ArgumentType::Primitive(Primitive::String) if self.text.eat("nullref") => {
                Value::String(None)
            }
            ArgumentType::Primitive(Primitive::String) => {
                Value::String(Some(self.text.text()?.as_bytes().to_vec()))
            }
            ArgumentType::Primitive(primitive)
            | ArgumentType::Enum { underlying: primitive, .. } => {
                Value::Scalar(primitive, self.text.scalar(primitive, self.is_patch)?)
            }
            ArgumentType::Type if self.text.eat("nullref") => Value::Type(None),
            ArgumentType::Type => Value::Type(Some(self.reflection_name()?)),
            ArgumentType::Object | ArgumentType::Vector(_) => {
                let (actual, value) = self.value(depth + 1)?;
                Value::Boxed(actual, Box::new(value))
            }
        })
    }

    /// `class 'text'`, or a type's name, in the syntax of reflection.
    fn reflection_name(&mut self) -> Result<String> {
        if self.text.eat("class") && self.text.is_text() {
            return Ok(self.text.text()?.into_owned());
        }
        let token = self.class_name()?;
        let module = &*self.module;
        let mut path: Vec<Token> = module.nesting(token).collect();
        path.reverse();
        let scope = path
            .first()
            .and_then(|outermost| module.get::<rows::TypeRef>(outermost.id()?).scope.id());
        let path = path.iter().filter_map(|&part| module.type_name_parts(part)).map(
            |(namespace, name)| {
                let (namespace, name) = (module.string(namespace), module.string(name));
                if namespace.is_empty() { name.to_owned() } else { format!("{namespace}.{name}") }
            },
        );
        let assembly = scope.map(|scope| module.referenced_name(scope).to_string());
        Ok(TypeName { path: path.collect(), assembly, ..TypeName::default() }.to_string())
    }

    fn security_action(&mut self) -> Result<u16> {
        match self.text.choice(SECURITY_ACTIONS.into_iter().zip(1..)) {
            Some(action) => Ok(action),
            None if self.text.is_number() => self.text.u16(),
            None => Err(self.text.expected("a security action such as 'demand'")),
        }
    }

    pub(super) fn permission_set(&mut self, parent: Token) -> Result<()> {
        let (at, action) = (self.text.at(), self.security_action()?);
        self.text.eat("=");
        let blob = if self.text.is("{") {
            let permissions = self.list("{", "}", |this| {
                let name = this.reflection_name()?;
                this.text.expect("=")?;
                Ok((name, this.arguments(None)?))
            })?;
            encode_permissions(&permissions)
        } else if self.text.is_text() {
            self.text.utf16()?.into_iter().flat_map(u16::to_le_bytes).collect()
        } else {
            self.text.eat("bytearray");
            self.text.bytes()?
        };
        self.add_permissions(parent, action, &blob, at)
    }

    /// `.permission demand Type = { … }`, or with `('Name' = value, …)`.
    pub(super) fn permission(&mut self, parent: Token) -> Result<()> {
        let (at, action, name) = (self.text.at(), self.security_action()?, self.reflection_name()?);
        let mut arguments =
            if self.text.eat("=") { self.arguments(None)? } else { Arguments::default() };
        if self.text.is("(") {
            arguments.named = self.list("(", ")", |this| {
                let name = this.text.text()?.into_owned();
                this.text.expect("=")?;
                let primitive = match this.text.next.text {
                    "true" | "false" => Primitive::Boolean,
                    _ if this.text.is_text() => Primitive::String,
                    _ => Primitive::Int32,
                };
                let argument_type = ArgumentType::Primitive(primitive);
                Ok(NamedArgument {
                    is_field: false,
                    name,
                    value: this.element_value(&argument_type, 0)?,
                    argument_type,
                })
            })?;
        }
        self.add_permissions(parent, action, &encode_permissions(&[(name, arguments)]), at)
    }

    fn add_permissions(
        &mut self,
        parent: Token,
        action: u16,
        blob: &[u8],
        at: usize,
    ) -> Result<()> {
        if !matches!(parent.table(), Some(Table::Assembly | Table::TypeDef | Table::MethodDef)) {
            return Err(self.error(
                codes::SYNTAX,
                at,
                "Only an assembly, a class or a method can have permissions.",
            ));
        }
        let mut original = self
            .module
            .rows_about::<rows::DeclSecurity>(parent)
            .take_while(|&(id, _)| self.is_original(id));
        let replaced = original.find(|(_, row)| row.action == action);
        drop(original);
        replaced.into_iter().for_each(|(id, _)| self.module.remove(id));
        let permission_set = self.module.add_blob(blob);
        self.module.add(rows::DeclSecurity { action, parent, permission_set });
        self.has_security(parent);
        Ok(())
    }
}

/// Whether the attribute, like a permission set, makes its owner "have security".
pub fn is_security_attribute(
    module: &weft_model::Module,
    attribute: weft_model::CustomAttributeId,
) -> bool {
    module.is_type(
        module.attribute_type(attribute),
        "System.Security",
        "SuppressUnmanagedCodeSecurityAttribute",
    )
}

fn encode_permissions(permissions: &[(String, Arguments)]) -> Vec<u8> {
    let mut blob = vec![BINARY_PERMISSIONS];
    blob.put_compressed(permissions.len() as u32);
    for (name, Arguments { named, .. }) in permissions {
        blob.put_counted(name.as_bytes());
        // These are an attribute's named arguments, but without a prolog and with their count compressed.
        let mut properties = Vec::new();
        properties.put_compressed(named.len() as u32);
        properties.extend(
            &Arguments { fixed: Vec::new(), named: named.clone() }.encode()[NO_ARGUMENTS.len()..],
        );
        blob.put_counted(&properties);
    }
    blob
}
