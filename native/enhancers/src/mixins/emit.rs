//! Writes a plan into its host, in the shape of explicit interface implementations.

use rustc_hash::FxHashMap;
use weft_model::flags::{access, field, method_impl};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{INJECTED_PREFIX, MethodId, Token, TypeDefId, Unresolved};
use weft_toolkit::Failure;
use weft_toolkit::build::{Implementation, Importer, TypeBuilder};
use weft_toolkit::source::mixin_getter_name;
use weft_toolkit::types::{Method, Slot};

use super::mixin::Constructor;
use super::plan::{Group, GroupKind, Interface, Mixin, Plan, Target};

pub(super) fn apply<'r>(
    import: Importer<'_, 'r>,
    host: TypeDefId,
    plan: &Plan<'r>,
) -> Result<(), Failure> {
    let mut emitter = Emitter { import, host, plan, getters: FxHashMap::default() };
    plan.interfaces.iter().try_for_each(|interface| emitter.interface(interface))
}

struct Emitter<'a, 'p, 'r> {
    import: Importer<'a, 'r>,
    host: TypeDefId,
    plan: &'p Plan<'r>,
    getters: FxHashMap<usize, Token>,
}

impl<'r> Emitter<'_, '_, 'r> {
    fn interface(&mut self, interface: &Interface<'r>) -> Result<(), Failure> {
        let signature = self.import.signature(&interface.signature)?;
        self.host().interface(&signature);
        let mut methods = Vec::new();
        for (slot, target) in &interface.forwarders {
            if let Target::Own(own) = target {
                let declaration = self.method(&slot.method)?;
                self.host().implement_with(own.id, declaration);
                methods.push(None);
                continue;
            }
            let name = format!("{}.{}", interface.name, slot.name);
            let Implementation { id, declaration } =
                self.import.implement(self.host, &name, slot)?;
            let mut body = Body::default();
            if self.import.module.is_reference_assembly() {
                body.emit(Op::Ldnull, ()).emit(Op::Throw, ());
            } else {
                self.forward(&mut body, slot, declaration, target)?;
            }
            self.import.module.set_body(id, &body)?;
            methods.push(Some(id));
        }
        interface.groups.iter().try_for_each(|group| self.group(&interface.name, group, &methods))
    }

    fn forward(
        &mut self,
        body: &mut Body,
        slot: &Slot<'r>,
        declaration: Token,
        target: &Target<'r>,
    ) -> Result<(), Failure> {
        let has_this = slot.signature.has_implicit_this();
        if has_this {
            body.load_argument(0);
        }
        if let &Target::Mixin(index) = target
            && has_this
        {
            body.emit(Op::Call, self.getter(index)?);
        }
        for number in 0..slot.signature.params.len() {
            body.load_argument(number as u16 + u16::from(has_this));
        }
        let mut callee = match target {
            Target::Own(method) | Target::Host(method) => self.method(method)?,
            Target::Mixin(_) if has_this => declaration,
            Target::Mixin(index) => {
                body.emit(
                    Op::Constrained,
                    self.import.token(&self.plan.mixins[index].class_type())?,
                );
                declaration
            }
        };
        if slot.signature.generic_count != 0 {
            let own: Vec<_> = (0..slot.signature.generic_count).map(TypeSig::MethodParam).collect();
            callee = self.import.module.method_spec(callee, &own).token();
        }
        body.emit(if has_this { Op::Callvirt } else { Op::Call }, callee).emit(Op::Ret, ());
        Ok(())
    }

    fn getter(&mut self, index: usize) -> Result<Token, Failure> {
        if let Some(&getter) = self.getters.get(&index) {
            return Ok(getter);
        }
        let mixin = &self.plan.mixins[&index];
        let Some(constructor) = &mixin.constructor else {
            return Err(weft_model::Error::invalid_edit("a mixin has no constructor").into());
        };
        let getter = self.add_getter(index, mixin, constructor)?;
        self.getters.insert(index, getter);
        Ok(getter)
    }

    /// The instance is made on first use, so it is there for a base constructor's call and for a host that no
    /// constructor made, and a record's copy gets its own.
    fn add_getter(
        &mut self,
        index: usize,
        mixin: &Mixin<'r>,
        constructor: &Constructor<'r>,
    ) -> Result<Token, Failure> {
        let class = self.import.signature(&mixin.class_type())?;
        let create = self.import.method(constructor.method, &mixin.class)?;
        let module = &mut *self.import.module;
        let own_arguments = module.own_type_arguments(self.host);
        let flags = access::PRIVATE | if mixin.is_serializable { 0 } else { field::NOT_SERIALIZED };
        let field =
            module.add_field(self.host, &format!("{INJECTED_PREFIX}mixin{index}"), flags, &class);
        let field = module.member_on(field, &own_arguments);

        let publish = self.import.compare_exchange(&class)?;

        let mut body = Body::default();
        let exists = body.new_label();
        body.load_argument(0).emit(Op::Ldfld, field).emit(Op::Brtrue, exists);
        body.load_argument(0).emit(Op::Ldflda, field);
        if constructor.takes_host {
            body.load_argument(0);
        }
        body.emit(Op::Newobj, create)
            .emit(Op::Ldnull, ())
            .emit(Op::Call, publish)
            .emit(Op::Pop, ());
        body.place(exists).load_argument(0).emit(Op::Ldfld, field).emit(Op::Ret, ());

        let name = mixin_getter_name(index);
        let getter = self.host().method(
            &name,
            access::PRIVATE,
            &MethodSig::new_instance(class, []),
            &body,
        )?;
        // This also keeps it out of stack traces.
        self.import.module.update(getter, |it| it.impl_flags |= method_impl::AGGRESSIVE_INLINING);
        Ok(self.import.module.member_on(getter, &own_arguments))
    }

    fn group(
        &mut self,
        interface: &str,
        group: &Group<'r>,
        methods: &[Option<MethodId>],
    ) -> Result<(), Failure> {
        let name = format!("{interface}.{}", group.name);
        let accessors: Vec<_> = group
            .accessors
            .iter()
            .filter_map(|&(role, place)| Some((role, methods[place]?)))
            .collect();
        if accessors.is_empty() {
            return Ok(());
        }
        match &group.kind {
            GroupKind::Property(signature) => {
                let signature = self.import.method_signature(signature)?;
                self.host().property(&name, &signature, &accessors);
            }
            GroupKind::Event(handler) => {
                let handler = self.import.token(handler)?;
                self.host().event(&name, handler, &accessors);
            }
        }
        Ok(())
    }

    fn host(&mut self) -> TypeBuilder<'_> {
        TypeBuilder::new(self.import.module, self.host)
    }

    fn method(&mut self, method: &Method<'r>) -> Result<Token, Unresolved> {
        self.import.method(method.definition(), &method.owner)
    }
}
