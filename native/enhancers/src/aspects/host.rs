//! What an advised method has to offer to advice.

use weft_model::flags::param;
use weft_model::signature::convention;
use weft_model::{Home, MethodId};
use weft_toolkit::Failure;
use weft_toolkit::source::MachineKind;
use weft_toolkit::types::{Scope, Storage, Type, Types};
use weft_toolkit::wrap::{self, Call, Point, Shape, TaskType};

use super::advice::{Passing, passing};
use super::member::Members;
use super::targets::Target;

/// An argument, the instance or the result. Its type is without `ref`.
#[derive(Clone)]
pub(super) struct Offer<'r> {
    pub name: String,
    pub of: Type<'r>,
    pub passing: Passing,
    /// Not `out`, and not added by the compiler.
    pub is_incoming: bool,
}

pub(super) struct Host<'m, 'r> {
    pub scope: Scope<'m, 'r>,
    pub method: MethodId,
    pub members: &'m Members<'r>,
    pub arguments: Vec<Offer<'r>>,
    /// As IL has it, whether or not advice can use it.
    this: Option<Offer<'r>>,
    can_use_this: bool,
    pub result: Option<Offer<'r>>,
    pub item: Option<Offer<'r>>,
    pub returns_task: bool,
    /// Whether later advice runs after the method's stack frame has gone.
    pub outlives_frame: bool,
    machine: Option<MachineKind>,
}

impl<'m, 'r: 'm> Host<'m, 'r> {
    pub fn new(
        types: Types<'m, 'r>,
        target: &'m Target<'r>,
        call: &Call<'r>,
    ) -> Result<Self, Failure> {
        let (module, method) = (types.resolver.own, target.method);
        let signature = types.member_of(Home::Own, method.token(), &[])?;
        let mut rows = vec![Default::default(); signature.params.len() + 1];
        for id in module.params(method) {
            rows.get_mut(usize::from(module.get(id).sequence))
                .into_iter()
                .for_each(|row| *row = id);
        }
        let arguments = signature.params.iter().zip(&rows[1..]).map(|(declared, &id)| {
            let ((of, passing), row) = (passing(module, id, declared), module.get(id));
            let is_out =
                passing == Passing::Ref && row.flags & (param::IN | param::OUT) == param::OUT;
            let is_closure = passing == Passing::Ref && module.string(row.name).is_empty();
            Offer {
                name: module.string(row.name).to_owned(),
                of,
                passing,
                is_incoming: !is_out && !is_closure,
            }
        });
        let offer = |name: &str, of, passing| Offer {
            name: name.to_owned(),
            of,
            passing,
            is_incoming: false,
        };
        let value = |name, point| -> Result<_, Failure> {
            let of =
                call.value_type(module, point)?.map(|of| types.of(Home::Own, &of)).transpose()?;
            Ok(of.map(|of| offer(name, of, passing(module, rows[0], &signature.result).1)))
        };
        let owner = module.declaring_type(method);
        let this_passing = if module.is_value_type(owner) { Passing::Ref } else { Passing::Value };
        Ok(Self {
            scope: Scope::new(types, method)?,
            method,
            members: &target.members,
            arguments: arguments.collect(),
            this: signature
                .has_implicit_this()
                .then(|| offer("this", types.signature(&types.own(owner)), this_passing)),
            can_use_this: call.can_use_this() && !target.is_in_closure,
            result: value("the result", Point::Success)?,
            item: value("the item", Point::Yield)?,
            returns_task: TaskType::returned_by(module, method)?.is_some(),
            outlives_frame: call.shape() != Shape::Plain,
            machine: target.machine.map(|machine| machine.kind),
        })
    }

    pub fn this(&self) -> Option<&Offer<'r>> {
        self.this.as_ref().filter(|_| self.can_use_this)
    }

    /// What around advice can never enclose.
    pub fn obstacle_to_around(&self) -> Result<Option<&'static str>, Failure> {
        let module = self.scope.types.resolver.own;
        let signature = module.method_sig(self.method.token())?;
        let storage = |offer: &Offer<'r>| self.scope.storage(&offer.of);
        let has_no_field = |it: &Offer<'r>| {
            storage(it) == Storage::Restricted
                || it.passing != Passing::Value && storage(it) == Storage::Stack
        };
        Ok(Some(match self.machine {
            Some(MachineKind::Iterator | MachineKind::AsyncIterator) => {
                "it is an iterator, whose work is done after it returns; use boundary advice"
            }
            Some(MachineKind::Async) if !self.returns_task => {
                "it is async but returns no Task or ValueTask that around advice could await; use boundary advice"
            }
            _ if self.result.as_ref().is_some_and(|it| {
                it.passing != Passing::Value
                    || matches!(storage(it), Storage::Pointer | Storage::Restricted)
            }) =>
            {
                "it returns a reference or a pointer, which around advice cannot; use boundary advice"
            }
            _ if self.this.iter().chain(&self.arguments).any(has_no_field) => {
                "it takes a ref struct by reference, which a call cannot hold; use boundary advice"
            }
            _ if signature.convention & convention::KIND == convention::VARARG => {
                "it takes __arglist, which cannot be passed on; use boundary advice"
            }
            _ if wrap::has_tail_call(module, self.method)? => TAIL_CALL,
            _ => return Ok(None),
        }))
    }

    /// Copies of such a call would lose writes, or could outlive the stack.
    pub fn call_is_ref_struct(&self) -> bool {
        let mut held = self.this.iter().chain(&self.arguments);
        held.any(|it| it.passing != Passing::Value || self.scope.storage(&it.of) == Storage::Stack)
    }
}

pub(super) const TAIL_CALL: &str = "it ends in a tail call, after which no advice can run; use only entry advice, or turn tail calls off";
