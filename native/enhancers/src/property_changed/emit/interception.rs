//! An invoker that leaves it to the project's interceptor when to raise the event.

use weft_model::flags::{access, method};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FieldId, FrameworkType, INJECTED_PREFIX, MethodId, Module, Token};
use weft_toolkit::build::TypeBuilder;

use super::{ARGUMENTS_TYPE, Emitter, Host, Result, constructor, drop_result};
use crate::property_changed::invoker::Interceptor;

/// The closure behind the interceptor's `Action`. It holds an `Action<string>` and a name, so one class serves all
/// hosts, generic or not.
#[derive(Clone, Copy)]
pub(super) struct Deferred {
    constructor: MethodId,
    run: MethodId,
    /// `Action<string>`.
    raiser: Token,
}

const DELEGATE_PARAMETERS: [TypeSig; 2] = [TypeSig::OBJECT, TypeSig::NATIVE_INT];

impl Emitter<'_, '_> {
    /// The invoker's body and parameters.
    pub(super) fn intercept(
        &mut self,
        module: &mut Module,
        host: &Host,
        interceptor: Interceptor,
        inner: Option<MethodId>,
        handlers: FieldId,
    ) -> Result<(Body, Vec<(&'static str, TypeSig)>)> {
        let raise = self.add_raiser(module, host, inner, handlers)?;
        let deferred = self.deferred(module)?;
        let taken = module.method_sig(interceptor.method.token())?.params;
        let action = module.type_token(&taken[1]);
        let parameters: Vec<_> = ["propertyName", "before", "after"]
            .into_iter()
            .zip(taken[2..].iter().cloned())
            .collect();

        let mut body = Body::default();
        host.load_sender(&mut body);
        body.emit(Op::Dup, ()).emit(Op::Ldftn, host.member(module, raise));
        body.emit(Op::Newobj, constructor(module, deferred.raiser, DELEGATE_PARAMETERS));
        body.load_argument(1).emit(Op::Newobj, deferred.constructor).emit(Op::Ldftn, deferred.run);
        body.emit(Op::Newobj, constructor(module, action, DELEGATE_PARAMETERS));
        for number in 1..=parameters.len() {
            body.load_argument(number as u16);
        }
        drop_result(module, body.emit(Op::Call, interceptor.method), interceptor.method.token())?;
        body.emit(Op::Ret, ());
        Ok((body, parameters))
    }

    fn add_raiser(
        &mut self,
        module: &mut Module,
        host: &Host,
        inner: Option<MethodId>,
        handlers: FieldId,
    ) -> Result<MethodId> {
        let body = match inner {
            Some(inner) => {
                let mut body = Body::default();
                host.call(body.load_argument(0).load_argument(1), host.callee(module, inner));
                body.emit(Op::Ret, ());
                body
            }
            None => {
                let arguments = self.framework_type(module, ARGUMENTS_TYPE)?;
                let create = constructor(module, arguments, [TypeSig::STRING]);
                self.raise(module, host, handlers, |body| _ = body.emit(Op::Newobj, create))?
            }
        };
        let signature = MethodSig::new_instance(TypeSig::VOID, [TypeSig::STRING]);
        let name = format!("{INJECTED_PREFIX}Raise");
        Ok(TypeBuilder::new(module, host.id).method(&name, access::PRIVATE, &signature, &body)?)
    }

    fn deferred(&mut self, module: &mut Module) -> Result<Deferred> {
        if let Some(known) = self.deferred {
            return Ok(known);
        }
        let action = self.framework_type(module, FrameworkType::core("System", "Action`1"))?;
        let action = TypeSig::Class(action).with_arguments(vec![TypeSig::STRING]);
        let raiser = module.type_token(&action);
        let invoke = MethodSig::new_instance(TypeSig::VOID, [TypeSig::TypeParam(0)]);
        let invoke = module.method_ref(raiser, "Invoke", &invoke);
        let base = self.framework_type(module, FrameworkType::OBJECT)?;
        let base = constructor(module, base, []);

        let mut class = self.add_class(module, "DeferredEvent")?;
        let raise = class.module.add_field(class.id, "raise", access::PRIVATE, &action);
        let name = class.module.add_field(class.id, "name", access::PRIVATE, &TypeSig::STRING);
        let mut body = Body::default();
        body.load_argument(0).emit(Op::Call, base);
        body.load_argument(0).load_argument(1).emit(Op::Stfld, raise);
        body.load_argument(0).load_argument(2).emit(Op::Stfld, name).emit(Op::Ret, ());
        let flags = access::ASSEMBLY | method::SPECIAL_NAME | method::RT_SPECIAL_NAME;
        let signature = MethodSig::new_instance(TypeSig::VOID, [action, TypeSig::STRING]);
        let constructor = class.method(".ctor", flags, &signature, &body)?;

        let mut body = Body::default();
        body.load_argument(0).emit(Op::Ldfld, raise).load_argument(0).emit(Op::Ldfld, name);
        body.emit(Op::Callvirt, invoke).emit(Op::Ret, ());
        let signature = MethodSig::new_instance(TypeSig::VOID, []);
        let run = class.method("Run", access::ASSEMBLY, &signature, &body)?;
        Ok(*self.deferred.insert(Deferred { constructor, run, raiser }))
    }
}
