//! From the name of a type to its token.

use std::borrow::Cow;

use weft_model::{
    AssemblyName, AssemblyRefId, CORE_LIBRARIES, ECMA_KEY_TOKEN, Home, ModuleId, ModuleRefId,
    Resolver, Token, TypeDefId, flags::type_def, limits, rows,
};

use super::Assembler;
use crate::lexer::Kind;
use crate::{Result, codes};

/// In a patch each of these stands for the target's framework, whichever that is.
fn framework_scopes() -> impl Iterator<Item = &'static str> {
    CORE_LIBRARIES.into_iter().chain(["System"])
}

pub struct TypeName<'a> {
    pub full: Cow<'a, str>,
    /// Where the name starts, after the namespace and its dot.
    split: usize,
}

impl TypeName<'_> {
    pub fn parts(&self) -> (&str, &str) {
        (&self.full[..self.split.saturating_sub(1)], &self.full[self.split..])
    }

    pub fn within(self, namespace: &str) -> Self {
        match namespace {
            "" => self,
            _ => Self {
                full: format!("{namespace}.{}", self.full).into(),
                split: namespace.len() + 1 + self.split,
            },
        }
    }
}

pub enum Scope<'a> {
    Unstated,
    Assembly(Cow<'a, str>),
    /// A module, or null for `[*]`.
    Row(Token),
}

impl<'a> Assembler<'a> {
    pub(super) fn type_name(&mut self, is_nested: bool) -> Result<TypeName<'a>> {
        let (full, last_part) = self.text.dotted_name()?;
        // Compilers put dots into the names of nested types, and no namespace before them.
        let quoted_dot = || full.rfind('.').filter(|&dot| dot > 0 && !is_nested).map(|dot| dot + 1);
        Ok(TypeName { split: last_part.or_else(quoted_dot).unwrap_or(0), full })
    }

    pub(super) fn scope(&mut self) -> Result<Scope<'a>> {
        if !self.text.eat("[") {
            return Ok(Scope::Unstated);
        }
        let scope = if self.text.eat("*") {
            Scope::Row(Token::NULL)
        } else if self.text.eat(".module") {
            let (name, own) = (self.text.name()?, ModuleId::new(1));
            let is_own = self.module.string_is(self.module.get(own).name, &name);
            Scope::Row(if is_own { own.token() } else { self.module_ref(&name).token() })
        } else {
            Scope::Assembly(self.text.name()?)
        };
        self.text.expect("]").map(|()| scope)
    }

    pub(super) fn module_ref(&mut self, name: &str) -> ModuleRefId {
        let key = (".module".to_owned(), name.to_owned());
        if let Some(id) = self.known.types.get(&key).and_then(|token| token.id()) {
            return id;
        }
        let mut original =
            self.module.rows::<rows::ModuleRef>().take_while(|&(id, _)| self.is_original(id));
        let found =
            original.find(|(_, row)| self.module.string_is(row.name, name)).map(|(id, _)| id);
        drop(original);
        let id = found.unwrap_or_else(|| {
            let name = self.module.add_string(name);
            self.module.add(rows::ModuleRef { name })
        });
        self.known.types.insert(key, id.token());
        id
    }

    /// `[scope]Namespace.Outer/Inner`, as a `TypeDef` or a `TypeRef`.
    pub(super) fn class_name(&mut self) -> Result<Token> {
        let at = self.text.at();
        if let Some(word) = self.text.choice([(".this", 0), (".base", 1), (".nester", 2)]) {
            self.used_context = true;
            let choices = [
                Some(self.class.token()),
                Some(self.module.get(self.class).extends),
                self.module.enclosing(self.class),
            ];
            let found = choices[word].filter(|token| self.module.type_name_parts(*token).is_some());
            return found.ok_or_else(|| {
                self.error(codes::UNDEFINED, at, "There is no such type here. Write its name.")
            });
        }
        let scope = self.scope()?;
        if !self.text.is_name() {
            return Err(self.text.expected("a type"));
        }
        let name = self.type_name(false)?;
        let mut token = self.outermost(&scope, &name, at)?;
        for depth in 1.. {
            if !self.text.eat("/") {
                break;
            }
            if depth >= limits::TYPE_NESTING {
                return Err(self.error(
                    codes::LIMIT,
                    at,
                    format!("Types nest more than {depth} levels deep."),
                ));
            }
            let (at, inner) = (self.text.at(), self.type_name(true)?);
            token = self.nested(token, &inner).ok_or_else(|| {
                let message = format!(
                    "{} has no nested type '{}'.",
                    self.module.type_name(token),
                    inner.full
                );
                self.error(codes::UNDEFINED, at, message)
            })?;
        }
        Ok(token)
    }

    fn nested(&mut self, outer: Token, name: &TypeName<'_>) -> Option<Token> {
        let (namespace, simple) = name.parts();
        if let Some(own) = outer.id() {
            let found = self.find_nested(own, namespace, simple);
            return found
                .or_else(|| self.module.find_nested_type(own, "", &name.full))
                .map(Token::from);
        }
        let token = self.module.type_ref(outer, namespace, simple).token();
        (!self.is_patch || self.is_original(token) || self.is_value_type(token).is_some())
            .then_some(token)
    }

    /// The model's index does not see the namespace that the text gives a nested type.
    pub(super) fn find_nested(
        &self,
        outer: TypeDefId,
        namespace: &str,
        name: &str,
    ) -> Option<TypeDefId> {
        match namespace {
            "" => self.module.find_nested_type(outer, "", name),
            _ => self
                .module
                .nested_types(outer)
                .iter()
                .copied()
                .find(|&id| self.module.is_type(id, namespace, name)),
        }
    }

    fn outermost(&mut self, scope: &Scope<'_>, name: &TypeName<'_>, at: usize) -> Result<Token> {
        let (namespace, simple) = name.parts();
        let assembly = match scope {
            Scope::Row(row) => return Ok(self.module.type_ref(*row, namespace, simple).token()),
            Scope::Assembly(assembly) => assembly,
            Scope::Unstated => "",
        };
        let declared =
            self.scopes.get(&assembly.to_lowercase()).copied().filter(|_| !assembly.is_empty());
        let may_be_own =
            assembly.is_empty() || declared.is_none() && self.module.is_assembly(assembly);
        if may_be_own && let Some(own) = self.module.find_type(namespace, simple) {
            return Ok(own.token());
        }
        let found = match declared {
            Some(declared) if !self.is_patch || !self.is_original(declared) => Some(declared),
            _ if self.is_patch => return self.in_references(assembly, name, at),
            _ if may_be_own => None,
            _ => Some(self.undeclared_assembly(assembly, at)),
        };
        let is_built_in =
            namespace == "System" && matches!(simple, "Object" | "String" | "ValueType" | "Enum");
        match found {
            Some(scope) => Ok(self.module.type_ref(scope.token(), namespace, simple).token()),
            None if is_built_in => self.system_type(simple, at),
            None => {
                let message = format!(
                    "The text declares no type '{}'. Before a type of another assembly, write that assembly in brackets.",
                    name.full
                );
                Err(self.error(codes::UNDEFINED, at, message))
            }
        }
    }

    /// A type of the core library's `System` namespace.
    pub(super) fn system_type(&mut self, name: &str, at: usize) -> Result<Token> {
        if self.module.find_type("System", "Object").is_some()
            && let Some(own) = self.module.find_type("System", name)
        {
            return Ok(own.token());
        }
        if self.is_patch {
            let name = TypeName { full: name.into(), split: 0 }.within("System");
            return self.in_references("mscorlib", &name, at);
        }
        let key = (String::new(), String::new());
        let core = match self.known.types.get(&key) {
            Some(&core) => core,
            None => self.module.core_reference().unwrap_or_else(|| self.default_core()).token(),
        };
        self.known.types.insert(key, core);
        Ok(self.module.type_ref(core, "System", name).token())
    }

    /// Every runtime has an `mscorlib`.
    pub(super) fn default_core(&mut self) -> AssemblyRefId {
        let (name, public_key_or_token) = (
            self.module.add_string("mscorlib"),
            self.module.add_blob(&ECMA_KEY_TOKEN.to_be_bytes()),
        );
        let id = self.module.add(rows::AssemblyRef {
            major: 4,
            name,
            public_key_or_token,
            ..Default::default()
        });
        self.scopes.insert("mscorlib".to_owned(), id);
        id
    }

    pub(super) fn undeclared_assembly(&mut self, assembly: &str, at: usize) -> AssemblyRefId {
        if assembly.eq_ignore_ascii_case("mscorlib") {
            return self.default_core();
        }
        let message = format!(
            "'{assembly}' has no '.assembly extern', so its reference gets no version and no key. Declare it."
        );
        self.warnings.push(
            codes::UNDECLARED_ASSEMBLY.warning(message).at(Some(self.text.source.location(at))),
        );
        let name = self.module.add_string(assembly);
        let id = self.module.add(rows::AssemblyRef { name, ..Default::default() });
        self.scopes.insert(assembly.to_lowercase(), id);
        id
    }

    /// Whether a patch can name the assembly without declaring it.
    pub(super) fn is_on_offer(&self, assembly: &str) -> bool {
        framework_scopes().any(|scope| scope == assembly)
            || self.references.assembly(&AssemblyName::simple(assembly)).is_some()
    }

    fn in_references(&mut self, assembly: &str, name: &TypeName<'_>, at: usize) -> Result<Token> {
        let key = (assembly.to_owned(), name.full.to_string());
        if let Some(&token) = self.known.types.get(&key) {
            return Ok(token);
        }
        let token = self
            .search(assembly, name)
            .map_err(|message| self.error(codes::UNDEFINED, at, message))?;
        self.known.types.insert(key, token);
        Ok(token)
    }

    /// A reference that the module has comes first, as only that makes its signatures match the text's.
    fn search(
        &mut self,
        assembly: &str,
        name: &TypeName<'_>,
    ) -> std::result::Result<Token, String> {
        let (namespace, simple) = name.parts();
        let is_framework = |name: &str| {
            framework_scopes().any(|scope| scope.eq_ignore_ascii_case(name))
                || name.starts_with("System.")
        };
        let is_open = assembly.is_empty() || is_framework(assembly);
        let fits = |other: &str| {
            assembly.is_empty()
                || other.eq_ignore_ascii_case(assembly)
                || is_open && is_framework(other)
        };

        let module = &*self.module;
        let named =
            module.rows::<rows::TypeRef>().filter(|&(id, _)| module.is_type(id, namespace, simple));
        let existing =
            named.filter_map(|(id, row)| Some((id, module.referenced_name(row.scope.id()?).name)));
        let existing = existing.filter(|(_, scope)| fits(scope));
        if let Some((id, _)) =
            existing.min_by_key(|(_, scope)| !scope.eq_ignore_ascii_case(assembly))
        {
            return Ok(id.token());
        }
        if is_open
            && module.is_core_library()
            && let Some(own) = module.find_type(namespace, simple)
        {
            return Ok(own.token());
        }

        let references = self.references;
        let resolver = Resolver::new(module, references);
        let offered_by = |library: AssemblyName<'_>| {
            let found = resolver
                .find_type(Home::Foreign(references.assembly(&library)?), namespace, simple)
                .ok()?;
            let is_public = resolver.module(found.home).get(found.id).flags & type_def::VISIBILITY
                == type_def::PUBLIC;
            (is_public || library.name.eq_ignore_ascii_case(assembly)).then_some(found)
        };
        let by_name = |name: &str| {
            offered_by(
                module
                    .find_assembly_ref(name)
                    .map_or(AssemblyName::simple(name), |id| module.referenced_name(id)),
            )
        };
        let core = module.core_reference().filter(|_| is_open).map(|id| module.referenced_name(id));
        let found = core
            .and_then(offered_by)
            .or_else(|| (!assembly.is_empty()).then(|| by_name(assembly))?)
            .or_else(|| {
                let referenced = module.ids().map(|id| module.referenced_name(id).name.to_owned());
                let others =
                    referenced.chain([namespace.to_owned()]).chain(references.assembly_names());
                others.filter(|other| is_open && fits(other)).find_map(|other| by_name(&other))
            });
        let Some(definition) = found else {
            let wanted = &name.full;
            return Err(match assembly {
                "" => format!(
                    "Neither the assembly nor its references have a type '{wanted}'. Write its whole name, with its namespace and, if it is generic, its arity as in List`1."
                ),
                _ if is_open => format!(
                    "The target's framework has no public type '{wanted}'. Check its name, and the arity of a generic type, as in List`1."
                ),
                _ if module.is_assembly(assembly)
                    || references.assembly(&AssemblyName::simple(assembly)).is_some() =>
                {
                    format!("'{assembly}' has no type '{wanted}'.")
                }
                _ => format!(
                    "The assembly '{assembly}' is not among the references. Add it to the project, or name it with -r."
                ),
            });
        };
        self.module
            .import_type(references, definition)
            .map_err(|cause| format!("'{}' cannot be referenced: {cause}.", name.full))
    }

    /// `None` where that is not known: the type's assembly is missing, or its header is yet to be read.
    pub(super) fn is_value_type(&mut self, token: Token) -> Option<bool> {
        if let Some(own) = token.id() {
            let is_known = !self.module.get::<rows::TypeDef>(own).extends.is_null()
                || self.module.is_interface(own);
            return (is_known || self.is_original(own)).then(|| self.module.is_value_type(own));
        }
        let resolver = Resolver::new(self.module, self.references);
        *self.known.is_value_type.entry(token).or_insert_with(|| {
            let found = resolver.resolve_type(Home::Own, token).ok()?;
            Some(resolver.module(found.home).is_value_type(found.id))
        })
    }

    /// Whether a type starts here that is a name alone, with neither `class` nor `valuetype`.
    pub(super) fn is_bare_name(&self) -> bool {
        let mut text = self.text;
        match text.next.kind {
            Kind::Word => {
                !matches!(text.next.text, "class" | "valuetype" | "method")
                    && !text.eat_phrase("value class")
                    && text.choice(crate::keywords::primitives()).is_none()
            }
            kind => kind == Kind::Name || text.is("["),
        }
    }
}
