//! Follows objects, types and delegates to the code that reads their names.
//!
//! Most values need no following: one that is declared as a class of this module is of that class or a subclass. The
//! others, such as `object`, `Type`, a delegate, a type parameter and collections of those, are nodes of one [`Graph`].
//! Where a value is converted to such a type, the types that the conversion forgets flow in. A collection shares its
//! node with its items, and a delegate with its arguments and results.

mod body;
mod calls;
mod declarations;
mod graph;
mod kinds;
mod library_calls;
mod origins;
mod overrides;

use std::rc::Rc;

use graph::{Graph, Node};
use kinds::{Kind, Kinds};
use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{FieldId, MethodId, Module, Token, TypeDefId, UserString, rows};
use weft_toolkit::Failure;
use weft_toolkit::types::Types;

use super::kept::{Cause, Kept, Reason, Site};
use super::libraries::{Rule, Trait};
use super::literals::Literals;
use super::reads::Reads;

/// Where the analysis loses track of names that are read.
#[derive(Clone, Copy)]
pub(super) struct BlindSpot {
    pub site: Site,
    /// What reads the names, unless the site itself looks one up.
    pub reader: Option<Site>,
}

/// The nodes that several methods share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place<'m> {
    Port(MethodId, Port),
    Field(FieldId),
    /// What a type parameter of a type stands for.
    TypeArgument(Token, u32),
    /// An object of just this class.
    Exactly(TypeDefId),
    /// An object of this type or one below it.
    Any(TypeDefId),
    /// An object of this module that derives from the foreign type of that name.
    Below(&'m str, &'m str),
    /// What a library can get out of the objects of a class and its subclasses, or has put there.
    Contents(TypeDefId),
    /// The `FieldInfo` or `PropertyInfo`; a method has a [`Port`] for that.
    Member(Token),
    /// Between the overloads of one type and name, which go by the first of them, and those of other types.
    Declared(MethodId, Port),
    Overriding(MethodId, Port),
    /// An argument of the calls to foreign methods of that name, for the methods that override one.
    Slot(&'m str, u32),
    /// What a library is given, and what it can give back.
    Given(&'m str),
    Taken(&'m str),
    /// What the objects of the foreign type of that name hold.
    Inside(&'m str),
    /// The type arguments, arguments and results of calls whose targets are found at run time.
    LateTypes,
    LateArguments,
    LateResults,
    /// The arguments and results of handlers.
    Bound,
}

/// Where values enter or leave a method.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Port {
    Parameter(u32),
    TypeArgument(u32),
    Result,
    /// Its `MethodInfo`.
    Itself,
}

/// Where reading a value ends.
#[derive(Clone, Copy)]
enum Origin {
    Type(TypeDefId),
    Member(Token),
    Blind(Site),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Constant {
    None,
    Null,
    Number(i32),
    Text(UserString),
}

/// What the analysis knows of something on the stack.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Value {
    kind: Kind,
    node: Option<Node>,
    constant: Constant,
}

impl Value {
    const PLAIN: Self = Self::new(Kind::PLAIN, None);

    const fn new(kind: Kind, node: Option<Node>) -> Self {
        Self { kind, node, constant: Constant::None }
    }
}

struct Flow<'k, 'm, 'r> {
    types: Types<'m, 'r>,
    module: &'m Module,
    kept: &'k mut Kept<'m>,
    graph: Graph,
    kinds: Kinds,
    places: FxHashMap<Place<'m>, Node>,
    origins: FxHashMap<Node, Origin>,
    /// What is being looked at.
    site: Site,
    callees: FxHashMap<Token, Option<Rc<calls::Callee<'m>>>>,
    /// By the token, and by the owner of the type parameters that it can name.
    calls: FxHashMap<(Token, Token), Option<Rc<calls::Call<'m>>>>,
    /// By the attribute's type, and for one of this module also by the type that it stands in.
    attribute_rules: FxHashMap<(Token, Option<TypeDefId>), Option<Rule>>,
    /// The property or event of each accessor, once that is asked for.
    properties: Option<FxHashMap<MethodId, Token>>,
    /// The members whose names stand in a string, by those names.
    named: FxHashMap<&'m str, Node>,
    /// The names of the methods that override a foreign one.
    overridden: FxHashSet<&'m str>,
    /// The types that a container supplies.
    services: FxHashSet<Token>,
    /// The methods that reflection calls, and the generic types that it instantiates.
    used_late: FxHashSet<Token>,
    /// The endings by which a library finds classes.
    scans: FxHashMap<&'static str, Site>,
    /// What is read of the arguments and results of handlers.
    bound_reads: Reads,
    /// The first call that looks operators up by name.
    operator_reader: Option<Site>,
    blind_spots: Vec<BlindSpot>,
}

/// With `is_library`, other assemblies can read what the public API gives them.
pub(super) fn keep_what_is_read<'m>(
    types: Types<'m, '_>,
    kept: &mut Kept<'m>,
    literals: &Literals,
    is_library: bool,
) -> Result<Vec<BlindSpot>, Failure> {
    let module = kept.module;
    let mut flow = Flow {
        types,
        module,
        kept,
        graph: Graph::default(),
        kinds: Kinds::new(),
        places: FxHashMap::default(),
        origins: FxHashMap::default(),
        site: Site::Itself,
        callees: FxHashMap::default(),
        calls: FxHashMap::default(),
        attribute_rules: FxHashMap::default(),
        properties: None,
        named: FxHashMap::default(),
        overridden: FxHashSet::default(),
        services: FxHashSet::default(),
        used_late: FxHashSet::default(),
        scans: FxHashMap::default(),
        bound_reads: Reads::DATA,
        operator_reader: None,
        blind_spots: Vec::new(),
    };
    flow.link_hierarchy()?;
    flow.read_declarations(literals);
    for method in module.ids::<rows::MethodDef>() {
        flow.read_body(method)?;
    }
    flow.read_found_by_convention();
    flow.graph.join_aliases();
    flow.solve();
    // Last, so that it hides no cause that deserves a warning.
    if is_library {
        flow.read_surface();
        flow.solve();
    }
    Ok(flow.blind_spots)
}

impl<'m, 'r: 'm> Flow<'_, 'm, 'r> {
    fn place(&mut self, place: Place<'m>) -> Node {
        *self.places.entry(place).or_insert_with(|| {
            let node = self.graph.node();
            let origin = match place {
                Place::Exactly(id) => Some(Origin::Type(id)),
                Place::Member(token) => Some(Origin::Member(token)),
                Place::Port(method, Port::Itself) => Some(Origin::Member(method.token())),
                _ => None,
            };
            self.origins.extend(origin.map(|origin| (node, origin)));
            node
        })
    }

    fn link(&mut self, source: Place<'m>, target: Place<'m>) {
        let (source, target) = (self.place(source), self.place(target));
        self.graph.edge(source, target);
    }

    /// The `MemberInfo` of a member.
    fn member(&mut self, token: Token) -> Node {
        self.place(token.id().map_or(Place::Member(token), |it| Place::Port(it, Port::Itself)))
    }

    /// A node whose values could be anything.
    fn blind(&mut self) -> Node {
        let node = self.graph.node();
        self.origins.insert(node, Origin::Blind(self.site));
        node
    }

    /// What a place of that kind holds.
    fn load(&mut self, kind: Kind, place: Place<'m>) -> Value {
        Value::new(kind, self.kinds[kind].is_followed.then(|| self.place(place)))
    }

    fn fresh(&mut self, kind: Kind) -> Value {
        Value::new(kind, self.kinds[kind].is_followed.then(|| self.graph.node()))
    }

    /// Assigns a value to a variable, a field, a parameter or a result.
    fn assign(&mut self, value: Value, target: Value) {
        let Some(node) = target.node else { return };
        if let Some(source) = value.node {
            self.graph.alias(source, node);
            if self.kinds.is_reference(target.kind) {
                self.graph.edge(node, source);
            }
        }
        self.convert(value, target.kind, node);
    }

    /// Adds a value, as an item of that kind, to those of a node.
    fn add(&mut self, value: Value, kind: Kind, node: Node) {
        match value.node {
            Some(source) if self.kinds.is_holder(value.kind) => self.graph.alias(source, node),
            Some(source) => self.graph.edge(source, node),
            None => {}
        }
        self.convert(value, kind, node);
    }

    /// Puts a value, as an item of that kind, into a collection or a delegate.
    fn store(&mut self, value: Value, kind: Kind, holder: Option<Node>) {
        if let Some(holder) = holder.filter(|_| self.kinds[kind].is_followed) {
            self.add(value, kind, holder);
            self.graph.mark_filled(holder);
        }
    }

    fn read(&mut self, value: Value, reads: Reads, cause: Cause) {
        for node in value.node.into_iter().chain(self.kinds[value.kind].names) {
            self.graph.read(node, reads, cause);
        }
    }

    /// Why a library that reads so much here keeps names.
    fn cause(&self, rule: &Rule, reads: Reads) -> Cause {
        let of_members = Reads::FIELDS | Reads::METHODS | Reads::ACTIONS | Reads::CONVENTIONS;
        let reason = if rule.is(Trait::Unknown) {
            Reason::Escapes
        } else if reads.has_any(of_members | Reads::HANDLER) {
            Reason::Serialized
        } else {
            Reason::NameRead
        };
        reason.at(self.site)
    }
}
