//! The calls that have an activity: an `object[]` for each, and an `AsyncLocal` that holds the innermost.

use weft_model::il::{Body, HandlerKind, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FieldId, FrameworkType, Token};
use weft_toolkit::build::Importer;
use weft_toolkit::{Failure, wrap};

use super::framework::threading;
use super::runtime::Runtime;

const DOMAIN: FrameworkType = FrameworkType {
    namespace: "System",
    name: "AppDomain",
    assemblies: &["System.Runtime.Extensions"],
};

/// Assemblies that were traced by any release find the `AsyncLocal` here, so a frame's layout can never change.
const DOMAIN_SLOT: &str = "Weft.Activity";

/// The elements of a frame.
#[derive(Clone, Copy)]
pub(super) enum Frame {
    Activity = 0,
    /// `Activity.Current` when the call began. A callee that finds another there is that one's child.
    Current = 1,
    /// The frame that is the innermost again when the call ends or yields.
    Outer = 2,
}

pub(super) const FRAME_LENGTH: i32 = 3;

impl Frame {
    /// Replaces the frame on the stack with this element.
    pub fn load(self, body: &mut Body) -> &mut Body {
        body.emit(Op::LdcI4, self as i32).emit(Op::LdelemRef, ())
    }

    /// Pops a frame, and sets this element to what `value` pushes.
    pub fn store(self, body: &mut Body, value: impl FnOnce(&mut Body) -> &mut Body) -> &mut Body {
        value(body.emit(Op::LdcI4, self as i32)).emit(Op::StelemRef, ())
    }
}

/// The field that holds the `AsyncLocal<object[]>`, and that type's members.
#[derive(Clone, Copy)]
pub(super) struct Innermost {
    /// The type `object[]`.
    pub frame: Token,
    field: FieldId,
    of: Token,
    new: Token,
    get: Token,
    set: Token,
}

impl Innermost {
    pub fn add(framework: &mut Importer<'_, '_>, runtime: &Runtime) -> Result<Self, Failure> {
        let local = framework
            .class(threading("AsyncLocal`1"))?
            .with_arguments(vec![TypeSig::OBJECT.vector()]);
        let module = &mut *framework.module;
        let (field, of) =
            (runtime.add_field(module, "innermost", &local), module.type_token(&local));
        let frame = module.type_token(&TypeSig::OBJECT.vector());
        let mut member = |name, result, params: &[TypeSig]| {
            module.method_ref(of, name, &MethodSig::new_instance(result, params))
        };
        Ok(Self {
            frame,
            field,
            of,
            new: member(".ctor", TypeSig::VOID, &[]),
            get: member("get_Value", TypeSig::TypeParam(0), &[]),
            set: member("set_Value", TypeSig::VOID, &[TypeSig::TypeParam(0)]),
        })
    }

    pub fn load(self, body: &mut Body) -> &mut Body {
        body.emit(Op::Ldsfld, self.field).emit(Op::Callvirt, self.get)
    }

    pub fn store(self, body: &mut Body, frame: impl FnOnce(&mut Body) -> &mut Body) -> &mut Body {
        frame(body.emit(Op::Ldsfld, self.field)).emit(Op::Callvirt, self.set)
    }

    /// Appends code that fills the field from the application domain, and that first if it has to.
    pub fn find(self, framework: &mut Importer<'_, '_>, body: &mut Body) -> Result<(), Failure> {
        let (of, slot) = (framework.class(DOMAIN)?, framework.module.literal(DOMAIN_SLOT)?);
        let get_data =
            framework.instance_method(DOMAIN, "GetData", TypeSig::OBJECT, [TypeSig::STRING])?;
        let set_data = framework.instance_method(
            DOMAIN,
            "SetData",
            TypeSig::VOID,
            [TypeSig::STRING, TypeSig::OBJECT],
        )?;
        let mut monitor = |name| {
            framework.static_method(threading("Monitor"), name, TypeSig::VOID, [TypeSig::OBJECT])
        };
        let (lock, unlock) = (monitor("Enter")?, monitor("Exit")?);

        let (domain, [found, done]) =
            (body.add_local(of.clone()), [(); 2].map(|()| body.new_label()));
        body.emit(Op::Call, framework.static_method(DOMAIN, "get_CurrentDomain", of, [])?);
        let try_start = body.emit(Op::Dup, ()).emit(Op::Stloc, domain).emit(Op::Call, lock).here();
        let push_data = |body: &mut Body| {
            body.emit(Op::Ldloc, domain).emit(Op::Ldstr, slot).emit(Op::Callvirt, get_data);
        };
        push_data(body);
        body.emit(Op::Brtrue, found).emit(Op::Ldloc, domain).emit(Op::Ldstr, slot);
        push_data(body.emit(Op::Newobj, self.new).emit(Op::Callvirt, set_data).place(found));
        body.emit(Op::Castclass, self.of).emit(Op::Stsfld, self.field).emit(Op::Leave, done);
        wrap::add_handler(body, HandlerKind::Finally, try_start, |body| {
            body.emit(Op::Ldloc, domain).emit(Op::Call, unlock);
        });
        body.place(done);
        Ok(())
    }
}
