//! The interface, the event and the invoker, for a class that lacks them.

use weft_model::flags::{access, field, method, semantics, type_def};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FieldId, FrameworkType, MethodId, Module};
use weft_toolkit::build::TypeBuilder;

use super::{ARGUMENTS_TYPE, Emitter, HANDLER_TYPE, Host, Result, component};
use crate::property_changed::invoker::AddedInvoker;
use crate::property_changed::options::ADDED_INVOKER;
use crate::property_changed::selection::INTERFACE;

const EVENT: &str = "PropertyChanged";
const DELEGATE: FrameworkType = FrameworkType::core("System", "Delegate");

impl Emitter<'_, '_> {
    /// Returns the field with the handlers. The accessors are safe for threads, as a compiler's are.
    pub(super) fn add_event(&mut self, module: &mut Module, host: &Host) -> Result<FieldId> {
        let interface = self.framework_type(module, component(INTERFACE))?;
        let handler_token = self.framework_type(module, HANDLER_TYPE)?;
        let delegate_token = self.framework_type(module, DELEGATE)?;
        let (handler, delegate) = (TypeSig::Class(handler_token), TypeSig::Class(delegate_token));
        let exchange = self.index.importer(module).compare_exchange(&handler)?;
        let id =
            module.add_field(host.id, EVENT, access::PRIVATE | field::NOT_SERIALIZED, &handler);
        let handlers = host.member(module, id);

        let mut accessors = Vec::new();
        let roles =
            [(semantics::ADD_ON, "add", "Combine"), (semantics::REMOVE_ON, "remove", "Remove")];
        for (role, verb, operation) in roles {
            let signature = MethodSig::new_static(delegate.clone(), vec![delegate.clone(); 2]);
            let operation = module.method_ref(delegate_token, operation, &signature);
            let mut body = Body::default();
            let (seen, retry) = (body.add_local(handler.clone()), body.here());
            body.load_argument(0).emit(Op::Ldfld, handlers).emit(Op::Stloc, seen);
            body.load_argument(0).emit(Op::Ldflda, handlers);
            body.emit(Op::Ldloc, seen).load_argument(1).emit(Op::Call, operation);
            body.emit(Op::Castclass, handler_token).emit(Op::Ldloc, seen).emit(Op::Call, exchange);
            body.emit(Op::Ldloc, seen).emit(Op::BneUn, retry).emit(Op::Ret, ());

            let flags = access::PUBLIC | method::VIRTUAL | method::NEW_SLOT | method::FINAL;
            let signature = MethodSig::new_instance(TypeSig::VOID, [handler.clone()]);
            let name = format!("{verb}_{EVENT}");
            let accessor =
                TypeBuilder::new(module, host.id).method(&name, flags, &signature, &body)?;
            module.add_param(accessor, 1, "value", 0);
            self.mark_generated(module, accessor.token())?;
            accessors.push((role, accessor));
        }
        let mut class = TypeBuilder::new(module, host.id);
        class.interface(&TypeSig::Class(interface));
        class.event(EVENT, handler_token, &accessors);
        Ok(id)
    }

    pub(super) fn add_invoker(
        &mut self,
        module: &mut Module,
        host: &Host,
        added: &AddedInvoker,
        handlers: FieldId,
    ) -> Result<MethodId> {
        let (body, parameters) = match added.interceptor {
            Some(interceptor) => {
                self.intercept(module, host, interceptor, added.inner, handlers)?
            }
            None => {
                let arguments = TypeSig::Class(self.framework_type(module, ARGUMENTS_TYPE)?);
                (self.raise(module, host, handlers, |_| {})?, vec![("eventArgs", arguments)])
            }
        };
        let is_sealed = module.get(host.id).flags & type_def::SEALED != 0;
        let flags = if is_sealed { access::PRIVATE } else { access::FAMILY };
        let (names, types): (Vec<_>, Vec<_>) = parameters.into_iter().unzip();
        let signature = MethodSig::new_instance(TypeSig::VOID, types);
        let id =
            TypeBuilder::new(module, host.id).method(ADDED_INVOKER, flags, &signature, &body)?;
        for (sequence, name) in (1..).zip(names) {
            module.add_param(id, sequence, name, 0);
        }
        self.mark_generated(module, id.token())?;
        Ok(id)
    }

    /// A body that raises the event. `convert` makes the event's arguments of the method's first.
    pub(super) fn raise(
        &mut self,
        module: &mut Module,
        host: &Host,
        handlers: FieldId,
        convert: impl FnOnce(&mut Body),
    ) -> Result<Body> {
        let holder = module.field_type(handlers.token())?.unmodified().clone();
        // F# wraps the delegate in an `Event<Handler, Arguments>`.
        let (name, arguments) = match holder.arguments() {
            [] => ("Invoke", TypeSig::Class(self.framework_type(module, ARGUMENTS_TYPE)?)),
            _ => ("Trigger", TypeSig::TypeParam(1)),
        };
        let signature = MethodSig::new_instance(TypeSig::VOID, [TypeSig::OBJECT, arguments]);
        let owner = module.type_token(&holder);

        let mut body = Body::default();
        let is_heard = body.new_label();
        body.load_argument(0).emit(Op::Ldfld, host.member(module, handlers));
        body.emit(Op::Dup, ()).emit(Op::Brtrue, is_heard).emit(Op::Pop, ()).emit(Op::Ret, ());
        host.load_sender(body.place(is_heard));
        convert(body.load_argument(1));
        body.emit(Op::Callvirt, module.method_ref(owner, name, &signature)).emit(Op::Ret, ());
        Ok(body)
    }
}
