//! Types, and the directives that describe one.

use rustc_hash::FxHashMap;
use weft_model::flags::{field, method, type_def};
use weft_model::{MethodId, Result, Token, TypeDefId, rows};

use super::{Listing, Purpose};
use crate::keywords::{CLASS, GENERIC_PARAM, spell};
use crate::{GLOBAL, literal};

const COM_ATTRIBUTES: [&str; 3] =
    ["GuidAttribute", "InterfaceTypeAttribute", "ComVisibleAttribute"];

impl Listing<'_> {
    pub(super) fn classes(&mut self) -> Result<()> {
        let module = self.module;
        self.members(GLOBAL)?;
        let global = module.get(GLOBAL);
        let is_plain = global.flags == 0
            && global.extends.is_null()
            && module.nested_types(GLOBAL).is_empty()
            && module.attributes(GLOBAL).next().is_none();
        let mut outermost = module
            .ids()
            .filter(|&id| module.enclosing(id).is_none() && (id != GLOBAL || !is_plain));
        outermost.try_for_each(|id| self.class(id))
    }

    fn class(&mut self, class: TypeDefId) -> Result<()> {
        if !self.is_chosen(class) {
            return Ok(());
        }
        self.check_name(class);
        self.gap()?;
        self.printer.class_generics = self.printer.generic_names(class.token());
        self.part(class.token(), |this| this.class_header(class))?;
        self.open("")?;
        if self.only.is_none() {
            self.part(class.token(), |this| this.class_directives(class))?;
        }
        if class != GLOBAL {
            self.members(class)?;
        }
        self.module.nested_types(class).iter().try_for_each(|&nested| self.class(nested))?;
        self.close()
    }

    fn check_name(&mut self, class: TypeDefId) {
        let module = self.module;
        let row = module.get(class);
        let (namespace, name) = (module.string(row.namespace), module.string(row.name));
        let first = match module.enclosing_type(class) {
            Some(outer) => module.find_nested_type(outer, namespace, name),
            None => module.find_type(namespace, name),
        };
        if first.is_some_and(|first| first != class) {
            let name = module.type_name(class);
            self.warn(format!(
                "Several types are called {name}, and the text would assemble them into one."
            ));
        }
    }

    fn class_header(&mut self, class: TypeDefId) -> Result<()> {
        let (module, token) = (self.module, class.token());
        let row = module.get(class);
        let mut implied = if module.is_interface(class) { type_def::ABSTRACT } else { 0 };
        implied |= if self.has_security(token) { type_def::HAS_SECURITY } else { 0 };
        let says_nested = row.flags & type_def::VISIBILITY > type_def::PUBLIC;
        // The assembler would correct such a visibility, unless the flags are a number.
        implied |= if says_nested == module.enclosing(class).is_some() { 0 } else { !row.flags };
        let (flags, name) = (spell(&[CLASS], row.flags, implied), self.printer.simple_name(token));
        self.line(&format!(".class {flags}{name}{}", self.generic_params(token)?))?;

        if !row.extends.is_null() {
            self.line(&format!("  extends {}", self.printer.token(row.extends)?))?;
        } else if class != GLOBAL
            && !module.is_interface(class)
            && !module.is_type(class, "System", "Object")
        {
            self.line("  extends nullref")?;
        }
        let mut interfaces = module.rows_about::<rows::InterfaceImpl>(class).peekable();
        let mut lead = "implements";
        while let Some((_, row)) = interfaces.next() {
            let comma = if interfaces.peek().is_some() { "," } else { "" };
            self.line(&format!(
                "  {:10} {}{comma}",
                std::mem::take(&mut lead),
                self.printer.token(row.interface)?
            ))?;
        }
        Ok(())
    }

    fn class_directives(&mut self, class: TypeDefId) -> Result<()> {
        let (module, token) = (self.module, class.token());
        self.attributes(token)?;
        self.permission_sets(token)?;
        if let Some(layout) = module.row_about::<rows::ClassLayout>(class) {
            self.line(&format!(".pack {}", layout.packing))?;
            self.line(&format!(".size {}", layout.size))?;
        }
        self.generic_param_attributes(token)?;
        for (id, row) in module.rows_about::<rows::InterfaceImpl>(class) {
            self.attributes_after(id.token(), |this| {
                Ok(format!(".interfaceimpl type {}", this.printer.token(row.interface)?))
            })?;
        }
        for (_, row) in module.rows_about::<rows::MethodImpl>(class) {
            if self.own_method(class, row.body).is_none() {
                let (declaration, body) =
                    (self.printer.token(row.declaration)?, self.printer.token(row.body)?);
                self.line(&format!(".override method {declaration} with method {body}"))?;
            }
        }
        if self.purpose == Purpose::Comparing { self.member_order(class) } else { Ok(()) }
    }

    /// A diff pairs members by name. Where their order decides offsets or vtable slots, it is part of the class.
    fn member_order(&mut self, class: TypeDefId) -> Result<()> {
        let (module, flags) = (self.module, self.module.get(class).flags);
        let has =
            |name| module.find_attribute(class, "System.Runtime.InteropServices", name).is_some();
        let mut ordered: Vec<Token> = Vec::new();
        if flags & type_def::LAYOUT == type_def::SEQUENTIAL_LAYOUT {
            let fields =
                module.fields(class).filter(|&id| module.get(id).flags & field::STATIC == 0);
            ordered.extend(fields.map(Token::from));
        } else if module.is_interface(class)
            && (flags & type_def::IMPORT != 0 || COM_ATTRIBUTES.into_iter().any(has))
        {
            let slots =
                module.methods(class).filter(|&id| module.get(id).flags & method::VIRTUAL != 0);
            ordered.extend(slots.map(Token::from));
        }
        ordered
            .into_iter()
            .try_for_each(|it| self.line(&format!("// in order: {}", self.title(it))))
    }

    fn own_method(&self, class: TypeDefId, token: Token) -> Option<MethodId> {
        token.id().filter(|&method| self.module.declaring_type(method) == class)
    }

    fn members(&mut self, class: TypeDefId) -> Result<()> {
        let module = self.module;
        let mut overridden: FxHashMap<Token, Vec<Token>> = FxHashMap::default();
        for (_, row) in module.rows_about::<rows::MethodImpl>(class) {
            overridden.entry(row.body).or_default().push(row.declaration);
        }
        if self.only.is_none() {
            for (index, field) in module.fields(class).enumerate() {
                if index == 0 {
                    self.gap()?;
                }
                self.part(field.token(), |this| this.field(field))?;
            }
        }
        for method in module.methods(class) {
            if self.is_chosen(method) {
                self.gap()?;
                let overridden = overridden.remove(&method.token()).unwrap_or_default();
                self.printer.method_generics = self.printer.generic_names(method.token());
                self.part(method.token(), |this| this.method(method, &overridden))?;
            }
        }
        self.printer.method_generics.clear();
        if self.only.is_none() {
            module.events(class).try_for_each(|id| self.part(id.token(), |this| this.event(id)))?;
            module
                .properties(class)
                .try_for_each(|id| self.part(id.token(), |this| this.property(id)))?;
        }
        Ok(())
    }

    /// `<…>`, or nothing.
    pub(super) fn generic_params(&self, owner: Token) -> Result<String> {
        let mut params = Vec::new();
        for (id, row) in self.module.generic_params(owner) {
            let constraints = self.module.rows_about::<rows::GenericParamConstraint>(id);
            let constraints: Vec<_> = constraints
                .map(|(_, row)| self.printer.token(row.constraint))
                .collect::<Result<_>>()?;
            let constraints = if constraints.is_empty() {
                String::new()
            } else {
                format!("({}) ", constraints.join(", "))
            };
            let name = literal::identifier(self.module.string(row.name));
            params.push(format!("{}{constraints}{name}", spell(&[GENERIC_PARAM], row.flags, 0u32)));
        }
        Ok(if params.is_empty() { String::new() } else { format!("<{}>", params.join(", ")) })
    }

    pub(super) fn generic_param_attributes(&mut self, owner: Token) -> Result<()> {
        let module = self.module;
        for ((id, row), name) in module.generic_params(owner).zip(self.printer.generic_names(owner))
        {
            let name = name.unwrap_or_else(|| format!("[{}]", u32::from(row.number) + 1));
            self.attributes_after(id.token(), |_| Ok(format!(".param type {name}")))?;
            for (id, row) in module.rows_about::<rows::GenericParamConstraint>(id) {
                self.attributes_after(id.token(), |this| {
                    Ok(format!(".param constraint {name}, {}", this.printer.token(row.constraint)?))
                })?;
            }
        }
        Ok(())
    }

    /// A declaration in a message, or over its diff.
    pub(super) fn title(&self, token: Token) -> String {
        let module = self.module;
        let (kind, owner, name) = if let Some(id) = token.id::<rows::Property>() {
            let map = module.owner::<_, rows::PropertyMap>(id);
            ("property", module.get(map).parent.token(), module.get(id).name)
        } else if let Some(id) = token.id::<rows::Event>() {
            let map = module.owner::<_, rows::EventMap>(id);
            ("event", module.get(map).parent.token(), module.get(id).name)
        } else if let Some((owner, name)) = module.member_parts(token) {
            (if token.id::<rows::Field>().is_some() { "field" } else { "method" }, owner, name)
        } else if token.is_null() {
            return "manifest".to_owned();
        } else {
            return format!("class {}", module.type_name(token));
        };
        let mut title = format!("{kind} {}::{}", module.type_name(owner), module.string(name));
        if let Ok(signature) = module.method_sig(token) {
            let params: Vec<_> =
                signature.params.iter().map(|param| module.describe(param)).collect();
            if signature.generic_count > 0 {
                title += &format!("``{}", signature.generic_count);
            }
            if kind == "method" || !params.is_empty() {
                title += &format!("({})", params.join(", "));
            }
        }
        title.replace(char::is_control, " ")
    }
}
