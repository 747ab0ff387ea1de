//! The code that calls advice.

use weft_model::FrameworkType;
use weft_model::il::Op;
use weft_model::signature::{MethodSig, TypeSig};
use weft_toolkit::Failure;
use weft_toolkit::types::{Index, Type};
use weft_toolkit::wrap::{Place, Point, Site, services};

use super::advice::{Binding, Input, Passing};
use super::application::Application;
use super::around::Proceeding;
use super::binder::{Feed, Invocation, Origin, TUPLE_ITEMS};
use super::constants;
use super::creation::Creation;
use super::literal::Literal;
use super::member::{Member, Reach};
use super::specialise::Specialisation;
use super::statics::Statics;
use super::targets::Target;

pub(super) struct Invoker<'a, 'r> {
    pub index: &'a Index<'r>,
    pub target: &'a Target<'r>,
    pub application: &'a Application<'r>,
    pub statics: Statics,
    pub state: Option<Place>,
    /// For around advice.
    pub call: Option<&'a Proceeding>,
    /// For a field or an event, whose advice runs in a static method: where that has the arguments, and the instance.
    pub passed: Option<(&'a [Place], Option<&'a Place>)>,
}

impl<'r> Invoker<'_, 'r> {
    /// Leaves the advice's result on the stack, if it has one.
    pub fn invoke(
        &self,
        site: &mut Site<'_>,
        invocation: &Invocation<'_, 'r>,
    ) -> Result<(), Failure> {
        let (index, advice) = (self.index, invocation.advice);
        let mut skip = None;
        if let Some((input, thrown)) = advice.input(&Binding::Thrown).zip(site.value()) {
            let skip = *skip.insert(site.body.new_label());
            site.load(&thrown);
            site.body
                .emit(Op::Isinst, index.importer(site.module).token(&input.of)?)
                .emit(Op::Brfalse, skip);
        }
        if !advice.is_static {
            Statics::load(site, self.target.method, self.statics.aspect);
        }
        for (input, feed) in advice.inputs.iter().zip(&invocation.feeds) {
            self.push(site, input, feed, invocation)?;
        }

        let mut callee = match advice.token.get() {
            Some(&known) => known,
            None => index.importer(site.module).method(advice.method, &advice.owner)?,
        };
        advice.token.get_or_init(|| callee);
        callee = constants::entrance(site.module, index.references, self.application, advice)?
            .unwrap_or(callee);
        if !invocation.type_arguments.is_empty() {
            let arguments = invocation.type_arguments.iter().map(|it| self.in_terms_of(site, it));
            let mut arguments = arguments.collect::<Result<Vec<_>, _>>()?;
            let mut copy = None;
            if let Some((parameter, proceeding)) = advice.call.as_ref().zip(self.call) {
                arguments[parameter.number as usize] = proceeding.call.of.clone();
                let (advised, arguments) = (self.target.method, &arguments);
                copy = Specialisation { index, advised, advice, arguments, proceeding }
                    .add(site.module)?;
            }
            callee = copy.unwrap_or_else(|| site.module.method_spec(callee, &arguments).token());
        }
        site.body.emit(if advice.is_static { Op::Call } else { Op::Callvirt }, callee);
        if let Some(skip) = skip {
            site.body.place(skip);
        }
        Ok(())
    }

    fn in_terms_of(&self, site: &mut Site<'_>, of: &Type<'r>) -> Result<TypeSig, Failure> {
        let imported = self.index.importer(site.module).signature(of)?;
        Ok(site.map(&imported))
    }

    fn push(
        &self,
        site: &mut Site<'_>,
        input: &Input<'r>,
        feed: &Feed<'r>,
        invocation: &Invocation<'_, 'r>,
    ) -> Result<(), Failure> {
        let type_arguments = &invocation.type_arguments;
        let place = match &feed.origin {
            Origin::Literal(Literal::Default) => {
                let of = self.in_terms_of(site, &input.of.instantiate(&[], type_arguments)?)?;
                let default = site.temporary(&of);
                site.clear(&default);
                pass(site, default, input.passing, false);
                return Ok(());
            }
            Origin::Literal(literal) => {
                literal.emit(self.index, site.module, site.body)?;
                self.keep_unless_by_value(site, input)?
            }
            Origin::MethodName => {
                site.body.emit(Op::Ldstr, site.module.literal(&self.target.name)?);
                self.keep_unless_by_value(site, input)?
            }
            Origin::Method => {
                Statics::load(site, self.target.method, self.statics.method);
                return Ok(());
            }
            Origin::Service => return self.push_service(site, input, invocation),
            &Origin::Attribute { ref class, home, constructor, ref arguments } => {
                let creation = Creation { class, home, constructor, arguments };
                let field =
                    Statics::add_attribute(self.index, site.module, self.target.method, creation)?;
                Statics::load(site, self.target.method, field);
                return Ok(());
            }
            Origin::Array(boxes) => return self.push_array(site, boxes),
            Origin::Thrown => {
                site.value().inspect(|thrown| site.load(thrown));
                site.body.emit(Op::Castclass, self.index.importer(site.module).token(&input.of)?);
                return Ok(());
            }
            Origin::Member(member) => {
                self.push_member(site, member)?;
                let of = self.in_terms_of(site, &member.of)?;
                Some(keep(site, &of))
            }
            Origin::Tuple(of, indexes) => {
                let of = self.in_terms_of(site, of)?;
                self.push_tuple(site, &of, indexes);
                Some(keep(site, &of))
            }
            Origin::This => self.this(site),
            &Origin::Argument(index) => self.argument(site, index),
            Origin::Result => site.value(),
            Origin::State => self.state.clone(),
            Origin::Call => self.call.map(|it| it.call.clone()),
        };
        place.into_iter().for_each(|place| pass(site, place, input.passing, feed.is_boxed));
        Ok(())
    }

    /// `None` if the value can stay on the stack.
    fn keep_unless_by_value(
        &self,
        site: &mut Site<'_>,
        input: &Input<'r>,
    ) -> Result<Option<Place>, Failure> {
        if input.passing == Passing::Value {
            return Ok(None);
        }
        let of = self.in_terms_of(site, &input.of)?;
        Ok(Some(keep(site, &of)))
    }

    fn argument(&self, site: &mut Site<'_>, index: usize) -> Option<Place> {
        match self.call.map(|it| &it.arguments[..]).or(self.passed.map(|it| it.0)) {
            Some(arguments) => arguments.get(index).cloned(),
            None => site.argument(index),
        }
    }

    fn this(&self, site: &mut Site<'_>) -> Option<Place> {
        self.passed.map_or_else(|| site.this(), |(_, instance)| instance.cloned())
    }

    fn push_service(
        &self,
        site: &mut Site<'_>,
        input: &Input<'r>,
        invocation: &Invocation<'_, 'r>,
    ) -> Result<(), Failure> {
        let of = self.in_terms_of(site, &input.of.instantiate(&[], &invocation.type_arguments)?)?;
        for name in [&self.application.aspect.name, &self.target.name] {
            site.body.emit(Op::Ldstr, site.module.literal(name)?);
        }
        match site.value().filter(|_| invocation.point == Some(Point::Exception)) {
            Some(thrown) => site.load(&thrown),
            None => _ = site.body.emit(Op::Ldnull, ()),
        }
        let getter = ("AdvisedServices", if input.is_optional { "Find" } else { "Require" });
        let getter = self.index.importer(site.module).library_method(
            services(self.application.aspect.runtime),
            getter,
            &[of],
        )?;
        site.body.emit(Op::Call, getter);
        Ok(())
    }

    fn push_member(&self, site: &mut Site<'_>, member: &Member<'r>) -> Result<(), Failure> {
        let is_of_struct =
            site.module.is_value_type(site.module.declaring_type(self.target.method));
        match if member.is_static { None } else { self.this(site) } {
            Some(this) if is_of_struct => site.address(&this),
            Some(this) => site.load(&this),
            None => {}
        }
        let (op, token) = match member.access {
            Reach::Field(field) => (
                if member.is_static { Op::Ldsfld } else { Op::Ldfld },
                self.index.importer(site.module).field(field, &member.owner)?,
            ),
            Reach::Getter(getter) => (
                if member.is_static || is_of_struct { Op::Call } else { Op::Callvirt },
                self.index.importer(site.module).method(getter, &member.owner)?,
            ),
        };
        site.body.emit(op, token);
        Ok(())
    }

    fn push_array(&self, site: &mut Site<'_>, boxes: &[Option<bool>]) -> Result<(), Failure> {
        let object = self.index.importer(site.module).framework_type(FrameworkType::OBJECT)?;
        site.body.emit(Op::LdcI4, boxes.len() as i32).emit(Op::Newarr, object);
        for (index, is_boxed) in
            boxes.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?)))
        {
            let Some(argument) = self.argument(site, index) else { continue };
            site.body.emit(Op::Dup, ()).emit(Op::LdcI4, index as i32);
            pass(site, argument, Passing::Value, is_boxed);
            site.body.emit(Op::StelemRef, ());
        }
        Ok(())
    }

    /// `of` is in the site's terms.
    fn push_tuple(&self, site: &mut Site<'_>, of: &TypeSig, indexes: &[usize]) {
        if indexes.is_empty() {
            let empty = site.temporary(of);
            site.clear(&empty);
            return site.load(&empty);
        }
        for &index in indexes {
            self.argument(site, index)
                .into_iter()
                .for_each(|it| pass(site, it, Passing::Value, false));
        }
        let nested: Vec<_> =
            std::iter::successors(Some(of), |it| it.arguments().get(TUPLE_ITEMS)).collect();
        for tuple in nested.into_iter().rev() {
            let items: Vec<_> =
                (0..tuple.arguments().len() as u32).map(TypeSig::TypeParam).collect();
            let parent = site.module.type_token(tuple);
            site.body.emit(
                Op::Newobj,
                site.module.method_ref(
                    parent,
                    ".ctor",
                    &MethodSig::new_instance(TypeSig::VOID, items),
                ),
            );
        }
    }
}

/// Pops a value into a new local.
fn keep(site: &mut Site<'_>, of: &TypeSig) -> Place {
    let place = site.temporary(of);
    site.store(&place);
    place
}

fn pass(site: &mut Site<'_>, place: Place, passing: Passing, is_boxed: bool) {
    if passing != Passing::Value {
        return site.address(&place);
    }
    let place = site.readable(place);
    site.load(&place);
    if is_boxed {
        site.emit_typed(Op::Box, &place.of);
    }
}
