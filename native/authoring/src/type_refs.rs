//! Types as signatures and instructions name them.
//!
//! They are kept in terms of their definitions, so that one type has one handle whichever assembly named it, and
//! looking at it adds no reference to the edited module.

use rustc_hash::FxHashMap;
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Home, Module, Notation, Speller, Table, Token, TypeDefId};
use weft_toolkit::types::{self, Index, Reach, TypeDefinition};

use crate::Call;
use crate::libraries::{Library, Row};
use crate::protocol::{Kind, Shape, Verb};
use crate::wire::{Arguments, Handle, Refusal, Reply, Value};

/// Each row is a `TypeDef` or, if its assembly is missing, a `TypeRef`.
pub(crate) type Type = TypeSig<Row>;

#[derive(Default)]
pub(crate) struct TypeTable {
    /// By the number in their handles.
    all: Vec<Type>,
    numbers: FxHashMap<Type, u32>,
    /// The same for the operands of instructions.
    operands: FxHashMap<Row, Value>,
    definitions: FxHashMap<Row, Row>,
    /// The reference by which the edited module names a definition.
    own_references: FxHashMap<Row, Token>,
}

impl<'a> Call<'a> {
    /// Modifiers, such as those of `volatile` and `init`, are no part of a value's type.
    pub(crate) fn type_ref(&self, of: &Type) -> Value {
        let TypeTable { all, numbers, .. } = &mut *self.run.types.borrow_mut();
        let number = *numbers.entry(of.unmodified().clone()).or_insert_with_key(|of| {
            all.push(of.clone());
            all.len() as u32 - 1
        });
        Value::handle(Kind::TypeRef, Library::OWN.row(Token(number)))
    }

    pub(crate) fn type_behind(&self, handle: Handle) -> Reply<Type> {
        let table = self.run.types.borrow();
        let of = table.all.get(handle.id as usize).filter(|_| handle.kind == Kind::TypeRef);
        of.cloned().ok_or_else(Refusal::protocol)
    }

    /// A type from a signature of the library.
    pub(crate) fn type_ref_in(&self, library: Library, declared: &TypeSig) -> Value {
        self.type_ref(&self.type_in(library, declared))
    }

    pub(crate) fn type_refs_in(&self, library: Library, declared: &[TypeSig]) -> Value {
        Value::List(declared.iter().map(|it| self.type_ref_in(library, it)).collect())
    }

    pub(crate) fn type_ref_at(&self, row: Row) -> Reply {
        if let Some(known) = self.run.types.borrow().operands.get(&row) {
            return Ok(known.clone());
        }
        let handle = self.type_ref(&self.type_at(row)?);
        self.run.types.borrow_mut().operands.insert(row, handle.clone());
        Ok(handle)
    }

    pub(crate) fn type_in(&self, library: Library, declared: &TypeSig) -> Type {
        declared.map_tokens(|token| self.defined(library.row(token)))
    }

    /// The type that a token names, as a signature would spell it.
    pub(crate) fn type_at(&self, row: Row) -> Reply<Type> {
        let module = self.module_of(row.library)?;
        let mut primitives = Primitive::ALL.iter().copied();
        if let Some(it) = primitives.find(|it| module.is_type(row.token, "System", it.type_name()))
        {
            return Ok(TypeSig::Primitive(it));
        }
        let defined = self.defined(row);
        Ok(match defined.token.id() {
            Some(id) => TypeSig::named(defined, self.module_of(defined.library)?.is_value_type(id)),
            None => self.type_in(row.library, &module.type_of(row.token)?),
        })
    }

    fn defined(&self, row: Row) -> Row {
        if row.token.table() != Some(Table::TypeRef) {
            return row;
        }
        if let Some(&known) = self.run.types.borrow().definitions.get(&row) {
            return known;
        }
        let defined = self.type_definition(row).map_or(row, |it| self.row_at(it));
        let mut table = self.run.types.borrow_mut();
        table.definitions.insert(row, defined);
        if row.library == Library::OWN && defined.library != Library::OWN {
            table.own_references.entry(defined).or_insert(row.token);
        }
        defined
    }

    pub(crate) fn type_definition(&self, row: Row) -> Reply<TypeDefinition<'a>> {
        Ok(self.resolver().resolve_type(self.home(row.library)?, row.token)?)
    }

    /// The definition behind a type; none for an array, a pointer or a type parameter.
    pub(crate) fn definition_of(&self, of: &Type) -> Reply<Option<TypeDefinition<'a>>> {
        match of {
            TypeSig::Primitive(it) => self.core_type(it.type_name()).map(Some),
            _ => of.token().map(|row| self.type_definition(row)).transpose(),
        }
    }

    fn core_type(&self, name: &str) -> Reply<TypeDefinition<'a>> {
        let index = Index::new(self.references);
        Ok(index.types(self.module).core("System", name, Vec::new())?.definition)
    }

    pub(crate) fn type_from_toolkit(&self, of: &types::Type<'_>) -> Type {
        of.map_tokens(|it| self.row_at(it))
    }

    /// The type in the terms of the edited module, which gains the references that it needs.
    pub(crate) fn import(&mut self, of: &Type) -> Reply<TypeSig> {
        of.try_map_tokens(&mut |row| {
            if row.library == Library::OWN {
                return self.check(Handle::new(Kind::Type, row, 0)).map(|()| row.token);
            }
            let known = self.run.types.get_mut().own_references.get(&row).copied();
            if let Some(token) = known.filter(|&it| self.module.contains(it)) {
                return Ok(token);
            }
            let definition = self.type_definition(row)?;
            self.check_can_refer_to(row)?;
            let token = self.module.import_type(self.references, definition)?;
            self.run.types.get_mut().own_references.insert(row, token);
            Ok(token)
        })
    }

    pub(crate) fn import_handle(&mut self, handle: Handle) -> Reply<TypeSig> {
        self.import(&self.type_behind(handle)?)
    }

    /// The token by which a row names the type. Rows cannot spell a primitive as signatures do.
    pub(crate) fn import_token(&mut self, handle: Handle) -> Reply<Token> {
        let of = match self.type_behind(handle)? {
            TypeSig::Primitive(it) => TypeSig::Class(self.row_at(self.core_type(it.type_name())?)),
            other => other,
        };
        let imported = self.import(&of)?;
        Ok(self.module.type_token(&imported))
    }

    pub(crate) fn name_of_type(&self, of: &Type) -> String {
        // A `TypeSpec` inside a signature could name itself.
        let name = &|Row { library, token }| match self.module_of(library) {
            Ok(module) if token.table() != Some(Table::TypeSpec) => module.type_name(token),
            _ => token.to_string(),
        };
        Speller { notation: Notation::Reflection, name, type_parameters: &[] }.spell(of)
    }

    pub(crate) fn parse_type(&mut self, context: Token, text: &[Value]) -> Reply<TypeSig> {
        let source = self.render(text, None)?.source();
        Ok(self.run.patcher.parse_type(self.module, self.references, context, &source)?)
    }

    pub(crate) fn parse_type_ref(&mut self, context: Handle, text: &[Value]) -> Reply {
        let context = if context.library == Library::OWN { context.token() } else { Token::NULL };
        let parsed = self.parse_type(context, text)?;
        Ok(self.type_ref_in(Library::OWN, &parsed))
    }

    pub(crate) fn about_type_ref(
        &self,
        verb: Verb,
        subject: Handle,
        arguments: Arguments<'_>,
    ) -> Reply {
        use TypeSig::{Array, ByRef, MethodParam, Pointer, TypeParam, Vector};
        let of = self.type_behind(subject)?;
        Ok(match verb {
            Verb::Definition => {
                of.token().filter(|it| it.library == Library::OWN).map(Value::definition).into()
            }
            Verb::Resolve => {
                self.definition_of(&of)?.map(|it| Value::definition(self.row_at(it))).into()
            }
            Verb::Arguments => {
                Value::List(of.arguments().iter().map(|it| self.type_ref(it)).collect())
            }
            Verb::ElementType => match &of {
                Vector(inner) | Array(inner, _) | Pointer(inner) | ByRef(inner) => {
                    self.type_ref(inner)
                }
                _ => Value::Null,
            },
            Verb::IsValueType => of.is_value_type().into(),
            Verb::Shape => Value::from(match of {
                Vector(_) | Array(..) => Shape::Array,
                ByRef(_) => Shape::ByRef,
                Pointer(_) | TypeSig::FunctionPointer(_) => Shape::Pointer,
                TypeParam(_) | MethodParam(_) => Shape::Parameter,
                _ => Shape::Named,
            } as u32),
            Verb::BaseType => self.base_of(&of)?,
            Verb::MakeArray | Verb::MakeByRef if of.is_void() || matches!(of, ByRef(_)) => {
                let name = self.name_of_type(&of);
                return Refusal::operation(format!("No array or reference can hold a {name}."));
            }
            // Through `instantiate`, which keeps a type within the limits.
            Verb::MakeArray => self.type_ref(&TypeParam(0).vector().instantiate(&[of], &[])?),
            Verb::MakeByRef => self.type_ref(&TypeParam(0).by_ref().instantiate(&[of], &[])?),
            Verb::Instantiate => {
                let count = self
                    .definition_of(&of)?
                    .map_or(0, |it| self.resolver().module(it.home).generic_params(it.id).count());
                let given = self.type_arguments(&self.name_of_type(&of), count, arguments)?;
                let open = of.with_arguments((0..count as u32).map(TypeParam).collect());
                self.type_ref(&open.instantiate(&given, &[])?)
            }
            Verb::Is => {
                let wanted = arguments.text(0)?;
                let definition = match of {
                    _ if self.name_of_type(&of) == wanted => return Ok(true.into()),
                    Vector(_) | Array(..) => Some(self.core_type("Array")?),
                    _ => self.definition_of(&of)?,
                };
                definition.map_or(Ok(false), |it| self.is(it, &wanted))?.into()
            }
            _ => return Err(Refusal::protocol()),
        })
    }

    /// With the type's arguments put in.
    fn base_of(&self, of: &Type) -> Reply {
        let Some(definition) = self.definition_of(of)? else { return Ok(Value::Null) };
        let base = self.resolver().module(definition.home).get(definition.id).extends;
        if base.is_null() {
            return Ok(Value::Null);
        }
        let declared = self.type_at(self.library_at(definition.home).row(base))?;
        Ok(self.type_ref(&declared.instantiate(of.arguments(), &[])?))
    }

    pub(crate) fn type_arguments(
        &self,
        generic: &str,
        count: usize,
        given: Arguments<'_>,
    ) -> Reply<Vec<Type>> {
        if given.0.len() != count {
            let wanted = weft_toolkit::counted(count, "type argument");
            return Refusal::argument(format!("{generic} takes {wanted}, not {}.", given.0.len()));
        }
        (0..count).map(|index| self.type_behind(given.handle(index)?)).collect()
    }

    /// Whether the type, a base of it or an interface of either has the name.
    pub(crate) fn is(&self, of: TypeDefinition<'a>, wanted: &str) -> Reply<bool> {
        let index = Index::new(self.references);
        let types = index.types(self.module);
        let has_name =
            |module: &Module, of| module.type_name(module.generic_definition(of)) == wanted;
        if has_name(types.module(of.home), of.id.token()) {
            return Ok(true);
        }
        // A supertype has its name even where its assembly is missing.
        let ancestors = types.ancestors(of, Reach::All)?;
        let is_found = ancestors.all.iter().any(|it| {
            let module = types.module(it.home);
            let mut parents = module.interfaces(it.id).chain([module.get(it.id).extends]);
            parents.any(|parent| !parent.is_null() && has_name(module, parent))
        });
        match &ancestors.gap {
            Some(cause) if !is_found => Err(cause.clone().into()),
            _ => Ok(is_found),
        }
    }

    pub(crate) fn is_attribute_class(&self, id: TypeDefId) -> bool {
        self.is(TypeDefinition { home: Home::Own, id }, "System.Attribute").unwrap_or(false)
    }
}
