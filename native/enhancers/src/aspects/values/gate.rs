//! The static methods that run the advice of a field. Each is added when an access first needs it.

use rustc_hash::FxHashMap;
use weft_model::flags::{access, field, method_impl, semantics};
use weft_model::il::{Body, HandlerKind, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{
    Diagnostic, Home, INJECTED_PREFIX, Location, MethodId, Module, Table, Token, Unresolved, Viewer,
};
use weft_toolkit::Failure;
use weft_toolkit::build::TypeBuilder;
use weft_toolkit::types::{Index, Instance, Method, Scope, Signature, Types};
use weft_toolkit::wrap::{Frame, Point, Site, add_handler};

use super::{AdvisedField, Report, bind, is_direct};
use crate::aspects::advice::{Kind, Passing, passing};
use crate::aspects::application::Application;
use crate::aspects::binder::{Invocation, Unfit};
use crate::aspects::host::{Host, Offer, Seat, Subject};
use crate::aspects::invoke::Invoker;
use crate::aspects::plan::Plan;
use crate::aspects::statics::Statics;
use crate::aspects::targets::Target;
use crate::aspects::{codes, location};

/// What has a serialiser read and write a field.
const SERIALISED: [(&str, &str); 3] = [
    ("System.Text.Json.Serialization", "JsonIncludeAttribute"),
    ("System.Runtime.Serialization", "DataMemberAttribute"),
    ("Newtonsoft.Json", "JsonPropertyAttribute"),
];

/// A gate returns the value that it takes. After a change in place it takes the address, and the old value to put back
/// if advice throws. That of an event takes the handlers and their arguments, and calls them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub kind: Kind,
    pub takes_address: bool,
    /// As its last argument. Without that, it leaves out the advice that needs one.
    pub takes_instance: bool,
}

struct Layer<'a, 'r> {
    kind: Kind,
    application: &'a Application<'r>,
    invocations: Vec<Invocation<'a, 'r>>,
}

pub(super) struct Gates<'a, 'r> {
    pub advised: &'a AdvisedField<'r>,
    layers: Vec<Layer<'a, 'r>>,
    /// Advice that a property's accessor can have, but not its field, each with the reason.
    pub unfit: Vec<(Kind, &'a Application<'r>, String)>,
    /// The `Invoke` of an event's delegate.
    invoke: Option<(Method<'r>, Signature<'r>)>,
    added: FxHashMap<Form, MethodId>,
}

impl<'a, 'r> Gates<'a, 'r> {
    pub fn plan(
        types: Types<'_, 'r>,
        advised: &'a AdvisedField<'r>,
        said: &mut Vec<Diagnostic>,
    ) -> Result<Self, Unresolved> {
        let (module, AdvisedField { field, member, name, .. }) = (types.resolver.own, advised);
        let mut gates = Self {
            advised,
            layers: Vec::new(),
            unfit: Vec::new(),
            invoke: None,
            added: FxHashMap::default(),
        };
        let (owner, plain_name) =
            (module.declaring_type(*field), name.rsplit('.').next().unwrap_or_default());
        let arguments = gates.offers(types, plain_name)?;
        // Code can read a struct's field from a value as well as from an address, so there is no instance to pass on.
        let has_this =
            module.get(*field).flags & field::STATIC == 0 && !module.is_value_type(owner);
        let host = Host::of_member(
            Scope::of_type(types, owner)?,
            (*member, plain_name),
            &advised.members,
            arguments,
            has_this,
        );
        for (kind, application) in &advised.uses {
            let point = if *kind == Kind::OnGet { Point::Success } else { Point::Entry };
            let subject = Subject {
                seat: Seat::Argument(0),
                name: plain_name.to_owned(),
                row: *member,
                point,
            };
            let is_direct = is_direct(application, &[*member, field.token()]);
            let outcome = match obstacle(module, advised)? {
                Some(reason) if is_direct => Err(Unfit::Because(reason.to_owned())),
                Some(_) => continue,
                None => bind(
                    &host,
                    application,
                    *kind,
                    Some(&subject).filter(|_| *kind != Kind::OnRaise),
                ),
            };
            let role = if *kind == Kind::OnGet { semantics::GETTER } else { semantics::SETTER };
            let is_in_accessor =
                member.table() == Some(Table::Property) && module.accessor(*member, role).is_some();
            match outcome {
                Err(Unfit::Because(reason)) if is_in_accessor => {
                    gates.unfit.push((*kind, application, reason));
                }
                outcome => {
                    let invocations = Report { application, at: *member, place: name, is_direct }
                        .unless_unfit(module, outcome, said)?;
                    gates.layers.extend((!invocations.is_empty()).then_some(Layer {
                        kind: *kind,
                        application,
                        invocations,
                    }));
                }
            }
        }
        gates.warn_if_exposed(module, said);
        Ok(gates)
    }

    fn offers(&mut self, types: Types<'_, 'r>, name: &str) -> Result<Vec<Offer<'r>>, Unresolved> {
        let of = types.of(
            Home::Own,
            types.resolver.own.field_type(self.advised.field.token())?.unmodified(),
        )?;
        let delegate =
            Instance::of(&of).filter(|_| self.advised.member.table() == Some(Table::Event));
        let invoke = delegate.and_then(|owner| {
            Some(Method {
                id: types
                    .module(owner.definition.home)
                    .find_method(owner.definition.id, "Invoke")?,
                owner,
            })
        });
        let Some(invoke) = invoke else {
            return Ok(vec![Offer {
                name: name.to_owned(),
                of,
                passing: Passing::Value,
                is_incoming: true,
            }]);
        };
        let (library, signature) =
            (types.module(invoke.owner.definition.home), types.method_signature(&invoke)?);
        let offers = (1..).zip(&signature.params).map(|(sequence, declared)| {
            let id = library.params(invoke.id).find(|&it| library.get(it).sequence == sequence);
            let (of, passing) = passing(library, id.unwrap_or_default(), declared);
            let name = id.map_or("", |it| library.string(library.get(it).name)).to_owned();
            Offer { name, of, passing, is_incoming: true }
        });
        let offers = offers.collect();
        self.invoke = Some((invoke, signature));
        Ok(offers)
    }

    /// A program is taken to have no users but itself, unless it names friends.
    fn warn_if_exposed(&self, module: &Module, said: &mut Vec<Diagnostic>) {
        let (field, sees_internals) = (self.advised.field, module.friends().next().is_some());
        if SERIALISED.iter().any(|it| module.find_attribute(field, it.0, it.1).is_some()) {
            let reason = "a serialiser uses the field by reflection, where no advice runs; have it use a property";
            return self.warn(module, |_, _| true, reason, None, said);
        }
        let is_exposed = (module.image.headers.entry_point.is_null() || sees_internals)
            && self.advised.member == field.token()
            && module.is_exposed(module.declaring_type(field), sees_internals)
            && module.visibility(field).admits(Viewer {
                is_inside: false,
                is_derived: true,
                sees_internals,
            });
        if is_exposed {
            let is_writable = module.get(field).flags & field::INIT_ONLY == 0;
            let reason = "other assemblies can use the field, and no advice runs there; make it a property, or private";
            self.warn(module, |kind, _| is_writable || kind == Kind::OnGet, reason, None, said);
        }
    }

    /// Says that the advice which `misses` picks does not see an access.
    pub fn warn(
        &self,
        module: &Module,
        misses: impl Fn(Kind, &Invocation<'a, 'r>) -> bool,
        reason: &str,
        line: Option<Location>,
        said: &mut Vec<Diagnostic>,
    ) {
        let mut missing: Vec<_> = self
            .layers
            .iter()
            .filter(|layer| layer.invocations.iter().any(|it| misses(layer.kind, it)))
            .collect();
        missing.dedup_by_key(|it| std::ptr::from_ref(it.application));
        missing
            .iter()
            .for_each(|it| self.warn_of(module, it.application, reason, line.clone(), said));
    }

    pub fn warn_of(
        &self,
        module: &Module,
        application: &Application<'r>,
        reason: &str,
        line: Option<Location>,
        said: &mut Vec<Diagnostic>,
    ) {
        let AdvisedField { field, member, name, .. } = self.advised;
        if !is_direct(application, &[*member, field.token()]) {
            let at = line.map(|it| format!(" at {}({})", it.file, it.line)).unwrap_or_default();
            return application.skip(*member, format!("{name}{at}: {reason}"));
        }
        let warning = codes::VALUE_ESCAPES
            .warning(format!("[{}] misses a use of {name}: {reason}.", application.aspect.name));
        said.push(warning.at(line.or_else(|| location(module, *member))));
    }

    pub fn advice(&self, kind: Kind) -> impl Iterator<Item = &Invocation<'a, 'r>> {
        self.layers.iter().filter(move |it| it.kind == kind).flat_map(|it| &it.invocations)
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.advice(kind).next().is_some()
    }

    pub fn is_idle(&self) -> bool {
        self.layers.is_empty() && self.unfit.is_empty()
    }

    pub fn is_used(&self) -> bool {
        !self.added.is_empty()
    }

    pub fn get(
        &mut self,
        index: &Index<'r>,
        module: &mut Module,
        form: Form,
    ) -> Result<MethodId, Failure> {
        if let Some(&known) = self.added.get(&form) {
            return Ok(known);
        }
        let AdvisedField { field, member, name, .. } = self.advised;
        let (owner, of) =
            (module.declaring_type(*field), module.field_type(field.token())?.unmodified().clone());
        let (mut result, mut params) = match form.takes_address {
            true => (TypeSig::VOID, vec![of.clone().by_ref(), of.clone()]),
            false => (of.clone(), vec![of.clone()]),
        };
        if let Some((_, signature)) = &self.invoke {
            let signature = index.importer(module).method_signature(signature)?;
            params.extend(signature.params);
            result = signature.result;
        }
        let count = params.len() as u16;
        params.extend(form.takes_instance.then(|| module.self_type(owner)));
        let gate_name =
            format!("{INJECTED_PREFIX}{:?}{}", form.kind, module.string(module.get(*field).name));
        let gate = TypeBuilder::new(module, owner).declare(
            &gate_name,
            access::ASSEMBLY,
            &MethodSig::new_static(result, params),
        );
        // This also keeps it out of stack traces.
        module.update(gate, |it| it.impl_flags |= method_impl::AGGRESSIVE_INLINING);

        let (target, mut frame, mut body) =
            (Target::added(gate, name.clone()), Frame::new(module, gate)?, Body::default());
        let start = body.here();
        let site = &mut Site::new(module, &mut body, &mut frame);
        let arguments: Vec<_> =
            (u16::from(self.invoke.is_some())..count).filter_map(|it| site.numbered(it)).collect();
        let instance = site.numbered(count);
        for Layer { application, invocations, .. } in
            self.layers.iter().filter(|it| it.kind == form.kind)
        {
            let due = invocations.iter().filter(|it| form.takes_instance || !it.needs_this());
            let plan = Plan { boundary: due.cloned().collect(), ..Plan::default() };
            let invoker = Invoker {
                index,
                target: &target,
                application,
                statics: Statics::add(index, site.module, (gate, *member), application, &plan)?,
                state: None,
                call: None,
                passed: Some((&arguments, instance.as_ref())),
            };
            plan.boundary.iter().try_for_each(|it| invoker.invoke(site, it))?;
        }
        if form.takes_address {
            let (end, of) = (body.new_label(), module.type_token(&of));
            add_handler(body.emit(Op::Leave, end), HandlerKind::Fault, start, |body| {
                body.load_argument(0).load_argument(1).emit(Op::Stobj, of);
            });
            body.place(end);
        } else {
            (0..count).for_each(|it| _ = body.load_argument(it));
        }
        if let Some((invoke, _)) = &self.invoke {
            body.emit(
                Op::Callvirt,
                index.importer(module).method(invoke.definition(), &invoke.owner)?,
            );
        }
        module.set_body(gate, body.emit(Op::Ret, ()))?;
        self.added.insert(form, gate);
        Ok(gate)
    }
}

/// Why no instruction loads or stores the field's value.
fn obstacle(
    module: &Module,
    advised: &AdvisedField<'_>,
) -> weft_model::Result<Option<&'static str>> {
    let field: Token = advised.field.token();
    let is_constant = module.get(advised.field).flags & field::LITERAL != 0
        || module.has_compiler_attribute(field, "DecimalConstantAttribute");
    let is_buffer = module.has_compiler_attribute(field, "FixedBufferAttribute")
        || module
            .has_compiler_attribute(module.declaring_type(advised.field), "InlineArrayAttribute");
    Ok(match module.field_type(field)?.unmodified() {
        _ if is_constant => {
            Some("the compiler copies a constant to where it is used; make it static and readonly")
        }
        _ if is_buffer => {
            Some("the items of a buffer are reached through its address; use an array")
        }
        TypeSig::ByRef(_) => Some("it holds a reference, and no value; advise what it refers to"),
        _ => None,
    })
}
