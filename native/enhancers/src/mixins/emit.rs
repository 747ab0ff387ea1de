//! Writes a plan into its host, in the shape of explicit interface implementations.

use rustc_hash::FxHashMap;
use weft_model::flags::{access, field, method, method_impl};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    FrameworkType, INJECTED_PREFIX, MethodId, Module, References, Token, TypeDefId, Unresolved,
    rows,
};

use super::mixin::Constructor;
use super::plan::{Group, GroupKind, Interface, Mixin, Plan, Target};
use crate::Failure;
use crate::implementation::{Slot, declare};
use crate::types::{Catalog, Importer, Method};

const INTERLOCKED: FrameworkType = FrameworkType {
    namespace: "System.Threading",
    name: "Interlocked",
    assemblies: &["System.Threading"],
};

const GETTER: &str = "Mixin";

/// The class of the mixin instance that a host's method forwards to, if it does.
pub(crate) fn mixin_behind(module: &Module, method: MethodId) -> Option<Token> {
    let body = module.raw_body(method).ok()??;
    let getter = body.instructions().nth(1)?.ok()?.instruction.token();
    let (_, name) = module.member_parts(getter)?;
    module.string(name).strip_prefix(INJECTED_PREFIX)?.strip_prefix(GETTER)?;
    module.method_sig(getter).ok()?.result.token()
}

pub(super) fn apply<'r>(
    module: &mut Module,
    references: &'r dyn References,
    catalog: &Catalog<'r>,
    host: TypeDefId,
    plan: &Plan<'r>,
) -> Result<(), Failure> {
    let mut emitter =
        Emitter { module, references, catalog, host, plan, getters: FxHashMap::default() };
    plan.interfaces.iter().try_for_each(|interface| emitter.interface(interface))
}

struct Emitter<'a, 'r> {
    module: &'a mut Module,
    references: &'r dyn References,
    catalog: &'a Catalog<'r>,
    host: TypeDefId,
    plan: &'a Plan<'r>,
    getters: FxHashMap<usize, Token>,
}

impl<'r> Emitter<'_, 'r> {
    fn interface(&mut self, interface: &Interface<'r>) -> Result<(), Failure> {
        if !interface.is_listed {
            let token = self.type_token(&interface.signature)?;
            self.module.add(rows::InterfaceImpl { class: self.host, interface: token });
        }
        let mut methods = Vec::new();
        for (slot, target) in &interface.forwarders {
            let importer = Importer { references: self.references, catalog: self.catalog };
            let name = format!("{}.{}", interface.name, slot.name);
            let (id, declaration) = declare(importer, self.module, self.host, &name, slot)?;
            let mut body = Body::default();
            if self.catalog.is_reference_assembly {
                body.emit(Op::Ldnull, ()).emit(Op::Throw, ());
            } else {
                self.forward(&mut body, slot, declaration, target)?;
            }
            self.module.set_body(id, &body)?;
            methods.push(id);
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
            Target::Host(class, method) => self.method(*method, &class.arguments)?,
            Target::Mixin(_) if has_this => declaration,
            Target::Mixin(index) => {
                body.emit(Op::Constrained, self.type_token(&self.plan.mixins[index].class)?);
                declaration
            }
        };
        if slot.signature.generic_count != 0 {
            let own: Vec<_> = (0..slot.signature.generic_count).map(TypeSig::MethodParam).collect();
            callee = self.module.method_spec(callee, &own).token();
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
        let class = self.type_sig(&mixin.class)?;
        let create = self.method(constructor.method, &mixin.arguments)?;
        let module = &mut *self.module;
        let own_arguments = module.own_type_arguments(self.host);
        let flags = access::PRIVATE | if mixin.is_serializable { 0 } else { field::NOT_SERIALIZED };
        let field =
            module.add_field(self.host, &format!("{INJECTED_PREFIX}mixin{index}"), flags, &class);
        let field = module.member_on(field, &own_arguments);

        let interlocked = module.framework_type(self.references, INTERLOCKED)?;
        let any = TypeSig::MethodParam(0);
        let signature =
            MethodSig::new_static(any.clone(), [any.clone().by_ref(), any.clone(), any]);
        let publish = module.method_ref(
            interlocked,
            "CompareExchange",
            &MethodSig { generic_count: 1, ..signature },
        );
        let publish = module.method_spec(publish, std::slice::from_ref(&class));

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

        let name = format!("{INJECTED_PREFIX}{GETTER}{index}");
        let flags = access::PRIVATE | method::HIDE_BY_SIG;
        let getter =
            module.add_method(self.host, &name, flags, &MethodSig::new_instance(class, []));
        // This also keeps it out of stack traces.
        module.update(getter, |it| it.impl_flags |= method_impl::AGGRESSIVE_INLINING);
        module.set_body(getter, &body)?;
        Ok(module.member_on(getter, &own_arguments))
    }

    fn group(
        &mut self,
        interface: &str,
        group: &Group,
        methods: &[MethodId],
    ) -> Result<(), Failure> {
        let name = format!("{interface}.{}", group.name);
        let association = match &group.kind {
            GroupKind::Property(signature) => {
                let signature = signature.try_map_tokens(&mut |token| {
                    self.catalog.import_token(self.module, self.references, token)
                })?;
                self.module.add_property(self.host, &name, &signature).token()
            }
            GroupKind::Event(handler) => {
                let handler = self.type_token(handler)?;
                self.module.add_event(self.host, &name, handler).token()
            }
        };
        for &(semantics, place) in &group.accessors {
            self.module.add(rows::MethodSemantics {
                semantics,
                method: methods[place],
                association,
            });
        }
        Ok(())
    }

    fn type_sig(&mut self, catalogued: &TypeSig) -> Result<TypeSig, Unresolved> {
        self.catalog.import(self.module, self.references, catalogued)
    }

    fn type_token(&mut self, catalogued: &TypeSig) -> Result<Token, Unresolved> {
        let signature = self.type_sig(catalogued)?;
        Ok(self.module.type_token(&signature))
    }

    fn method(
        &mut self,
        method: Method<'r>,
        type_arguments: &[TypeSig],
    ) -> Result<Token, Unresolved> {
        let arguments = self.catalog.import_all(self.module, self.references, type_arguments)?;
        self.module.import_method(self.references, method, &arguments)
    }
}
