//! Where a hook's code goes, and how that code reaches the values of the call.

use weft_model::il::{Body, Local, Op, Operand};
use weft_model::signature::TypeSig;
use weft_model::{FieldId, MethodId, Module, Result, Token};

use super::{Companion, Variable};

/// Something that holds a value. It is good only at the site that gave it out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The value's type in the site's terms. For a `ref` it is the type referred to.
    pub of: TypeSig,
    root: Root,
    is_reference: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Root {
    Argument(u16),
    Local(Local),
    /// A field of argument zero.
    Field(Token),
    FieldOfLocal(Local, Token),
}

impl Place {
    fn new(root: Root, declared: &TypeSig) -> Self {
        match declared.unmodified() {
            TypeSig::ByRef(of) => Self { of: of.unmodified().clone(), root, is_reference: true },
            of => Self { of: of.clone(), root, is_reference: false },
        }
    }

    pub fn local(local: Local, declared: &TypeSig) -> Self {
        Self::new(Root::Local(local), declared)
    }

    pub fn field_of_local(local: Local, field: Token, declared: &TypeSig) -> Self {
        Self::new(Root::FieldOfLocal(local, field), declared)
    }

    pub(super) fn argument(number: u16, declared: &TypeSig) -> Self {
        Self::new(Root::Argument(number), declared)
    }

    pub(super) fn field(field: Token, declared: &TypeSig) -> Self {
        Self::new(Root::Field(field), declared)
    }

    /// Whether the value lies behind a `ref`.
    pub fn is_reference(&self) -> bool {
        self.is_reference
    }
}

/// The arguments and variables of a call, and where they are kept. The default serves hooks that use no argument and no
/// generic parameter of the method.
#[derive(Clone, Default)]
pub struct Frame {
    /// As IL numbers them, so with `this` first. All types here are in the source method's terms.
    pub arguments: Vec<TypeSig>,
    pub has_this: bool,
    pub(super) can_use_this: bool,
    generic_count: u32,
    /// Each gets its local or field when it is first used.
    pub(super) variables: Vec<(TypeSig, Option<Local>)>,
    /// Where the call outlives the method's stack frame.
    pub(super) hoisted: Option<Hoisted>,
    pub(super) may_change_result: bool,
}

#[derive(Clone)]
pub(super) struct Hoisted {
    pub holder: Companion,
    pub arguments: Vec<Option<FieldId>>,
    pub variables: Vec<Option<FieldId>>,
    /// The arguments whose fields hooks have caused, and which nothing sets yet.
    pub added: Vec<(u16, FieldId)>,
}

impl Frame {
    pub fn new(module: &Module, method: MethodId) -> Result<Self> {
        let signature = module.method_sig(method.token())?;
        let has_this = signature.has_implicit_this();
        let mut arguments = signature.params;
        if has_this {
            let owner = module.declaring_type(method);
            let this = module.self_type(owner);
            arguments.insert(0, if module.is_value_type(owner) { this.by_ref() } else { this });
        }
        Ok(Self {
            arguments,
            has_this,
            can_use_this: has_this,
            generic_count: signature.generic_count,
            variables: Vec::new(),
            hoisted: None,
            may_change_result: false,
        })
    }

    /// See [`Call::variable`](super::Call::variable).
    pub fn variable(&mut self, of: TypeSig) -> Variable {
        self.variables.push((of, None));
        Variable(self.variables.len() - 1)
    }

    /// From now on, sites are in a method of `holder`. `arguments` are the fields that it already has.
    pub(super) fn hoist(&mut self, holder: Companion, mut arguments: Vec<Option<FieldId>>) {
        arguments.resize(self.arguments.len(), None);
        let variables = vec![None; self.variables.len()];
        self.hoisted = Some(Hoisted { holder, arguments, variables, added: Vec::new() });
    }
}

/// A hook appends its code to `body`. That code finds the stack empty, leaves it so, and falls through.
pub struct Site<'a> {
    pub module: &'a mut Module,
    pub body: &'a mut Body,
    frame: &'a mut Frame,
    pub(super) value: Option<Place>,
}

impl<'a> Site<'a> {
    pub fn new(module: &'a mut Module, body: &'a mut Body, frame: &'a mut Frame) -> Self {
        Self { module, body, frame, value: None }
    }

    /// The result at `Success`, if there is one; the item at `Yield`; the exception at `Exception`.
    pub fn value(&self) -> Option<Place> {
        self.value.clone()
    }

    /// `None` in a static method, and where [`Call::can_use_this`](super::Call::can_use_this) says so.
    pub fn this(&mut self) -> Option<Place> {
        self.frame.can_use_this.then(|| self.numbered(0)).flatten()
    }

    /// Counted from zero, without `this`. Once a task is awaited this is a copy, which a ref struct cannot have.
    pub fn argument(&mut self, position: usize) -> Option<Place> {
        self.numbered(u16::try_from(position + usize::from(self.frame.has_this)).ok()?)
    }

    pub fn numbered(&mut self, number: u16) -> Option<Place> {
        let on_stack = Place::argument(number, self.frame.arguments.get(usize::from(number))?);
        let Some(Hoisted { holder, arguments, added, .. }) = &mut self.frame.hoisted else {
            return Some(on_stack);
        };
        let field = *arguments[usize::from(number)].get_or_insert_with(|| {
            let field = holder.add_field(self.module, "argument", &on_stack.of);
            added.push((number, field));
            field
        });
        Some(Place::field(holder.member_from_inside(self.module, field), &holder.map(&on_stack.of)))
    }

    /// Whether the source method has the argument with this number as a managed pointer.
    pub fn is_by_ref(&self, number: u16) -> bool {
        let declared = self.frame.arguments.get(usize::from(number));
        declared.is_some_and(|of| matches!(of.unmodified(), TypeSig::ByRef(_)))
    }

    pub fn variable(&mut self, variable: Variable) -> Place {
        let (of, local) = &mut self.frame.variables[variable.0];
        let Some(Hoisted { holder, variables, .. }) = &mut self.frame.hoisted else {
            return Place::local(*local.get_or_insert_with(|| self.body.add_local(of.clone())), of);
        };
        let field = *variables[variable.0]
            .get_or_insert_with(|| holder.add_field(self.module, "variable", of));
        Place::field(holder.member_from_inside(self.module, field), &holder.map(of))
    }

    /// What stands here for the source method's `!!0`, `!!1` and so on. Its type's `!n` stay as they are.
    pub fn method_arguments(&self) -> Vec<TypeSig> {
        match &self.frame.hoisted {
            Some(hoisted) => hoisted.holder.method_arguments().to_vec(),
            None => (0..self.frame.generic_count).map(TypeSig::MethodParam).collect(),
        }
    }

    /// A type in the source method's terms, as code here must spell it.
    pub fn map(&self, of: &TypeSig) -> TypeSig {
        self.frame.hoisted.as_ref().map_or_else(|| of.clone(), |hoisted| hoisted.holder.map(of))
    }

    /// A new local for the hook's own use. `of` is in the site's terms.
    pub fn temporary(&mut self, of: &TypeSig) -> Place {
        Place::local(self.body.add_local(of.clone()), of)
    }

    /// Pushes the value.
    pub fn load(&mut self, place: &Place) {
        self.access(place.root, [Op::Ldarg, Op::Ldloc, Op::Ldfld]);
        if place.is_reference {
            self.emit_typed(Op::Ldobj, &place.of);
        }
    }

    /// The place, or a copy of what lies behind a `ref`. That can be null, which reads as the type's default.
    pub fn readable(&mut self, place: Place) -> Place {
        if !place.is_reference {
            return place;
        }
        let (copy, done) = (self.temporary(&place.of), self.body.new_label());
        self.clear(&copy);
        self.access(place.root, [Op::Ldarg, Op::Ldloc, Op::Ldfld]);
        self.body.emit(Op::Brfalse, done);
        self.load(&place);
        self.store(&copy);
        self.body.place(done);
        copy
    }

    /// Pushes a managed pointer to the value.
    pub fn address(&mut self, place: &Place) {
        self.frame.may_change_result |= self.value.as_ref() == Some(place);
        match place.is_reference {
            true => self.access(place.root, [Op::Ldarg, Op::Ldloc, Op::Ldfld]),
            false => self.access(place.root, [Op::Ldarga, Op::Ldloca, Op::Ldflda]),
        }
    }

    /// Pops a value into the place.
    pub fn store(&mut self, place: &Place) {
        if let (Root::Argument(_) | Root::Local(_), false) = (place.root, place.is_reference) {
            self.frame.may_change_result |= self.value.as_ref() == Some(place);
            return self.access(place.root, [Op::Starg, Op::Stloc, Op::Stfld]);
        }
        let value = self.body.add_local(place.of.clone());
        self.body.emit(Op::Stloc, value);
        self.address(place);
        self.body.emit(Op::Ldloc, value);
        self.emit_typed(Op::Stobj, &place.of);
    }

    /// Sets the place to its type's default.
    pub fn clear(&mut self, place: &Place) {
        self.address(place);
        self.emit_typed(Op::Initobj, &place.of);
    }

    /// Appends an instruction whose operand is a type, in the site's terms.
    pub fn emit_typed(&mut self, op: Op, of: &TypeSig) {
        self.body.emit(op, self.module.type_token(of));
    }

    /// A new stack frame starts out cleared as a rule, but an iterator's object can be used again.
    pub(super) fn clear_variables(&mut self) {
        if self.frame.hoisted.is_some() || !self.body.init_locals {
            for index in 0..self.frame.variables.len() {
                let place = self.variable(Variable(index));
                self.clear(&place);
            }
        }
    }

    fn access(&mut self, root: Root, [argument, local, field]: [Op; 3]) {
        match root {
            Root::Argument(number) => self.body.emit(argument, Operand::Variable(number)),
            Root::Local(slot) => self.body.emit(local, slot),
            Root::Field(token) => self.body.load_argument(0).emit(field, token),
            Root::FieldOfLocal(slot, token) => self.body.emit(Op::Ldloca, slot).emit(field, token),
        };
    }
}
