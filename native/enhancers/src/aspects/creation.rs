//! The code that builds an attribute's instance, as reflection would.

use weft_model::attribute::Arguments;
use weft_model::flags::semantics;
use weft_model::il::{Body, Op};
use weft_model::signature::TypeSig;
use weft_model::{Definition, Home, Module, Token, Unresolved};
use weft_toolkit::Failure;
use weft_toolkit::types::{Access, Index, Instance, MethodDefinition, Type};

use super::literal::{Literal, argument_type};

#[derive(Clone, Copy)]
pub(super) struct Creation<'a, 'r> {
    pub class: &'a Instance<'r>,
    /// Where `arguments` were written.
    pub home: Home<'r>,
    pub constructor: MethodDefinition<'r>,
    pub arguments: &'a Arguments,
}

impl<'r> Creation<'_, 'r> {
    /// Whether a type may name those among the arguments, such as an enum that is passed as an object.
    pub fn has_visible_arguments(self, access: Access<'_, 'r>) -> Result<bool, Unresolved> {
        let Arguments { fixed, named } = self.arguments;
        for value in fixed.iter().chain(named.iter().map(|it| &it.value)) {
            let literal =
                Literal::of_argument(access.types, self.home, value, &Type::OBJECT.vector())?;
            if !literal
                .types()
                .into_iter()
                .filter_map(Instance::of)
                .all(|it| access.to_instance(&it))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Pushes a new instance, and returns its type.
    pub fn emit(
        self,
        index: &Index<'r>,
        module: &mut Module,
        body: &mut Body,
    ) -> Result<TypeSig, Failure> {
        let Self { class, home, constructor, arguments } = self;
        let lineage = index.types(module).lineage(class)?;
        let owner =
            index.types(module).module(class.definition.home).dotted_name(class.definition.id);
        let missing =
            |name: &str| Unresolved::Member { owner: owner.clone(), name: name.to_owned() };
        let signature = index.types(module).member_in(class, constructor.id.token())?;
        for (value, of) in arguments.fixed.iter().zip(&signature.params) {
            Literal::of_argument(index.types(module), home, value, of)?
                .emit(index, module, body)?;
        }
        body.emit(Op::Newobj, index.importer(module).method(constructor, class)?);

        for named in &arguments.named {
            let types = index.types(module);
            let of = argument_type(types, home, &named.argument_type)?;
            let literal = Literal::of_argument(types, home, &named.value, &of)?;
            let found = lineage.iter().find_map(|owner| {
                Some((
                    owner,
                    assignee(
                        types.module(owner.definition.home),
                        owner.definition.id,
                        &named.name,
                    )?,
                ))
            });
            let (owner, member) = found.ok_or_else(|| missing(&named.name))?;
            literal.emit(index, module, body.emit(Op::Dup, ()))?;
            let home = owner.definition.home;
            match (member.id(), member.id()) {
                (Some(id), _) => body
                    .emit(Op::Stfld, index.importer(module).field(Definition { home, id }, owner)?),
                (_, id) => body.emit(
                    Op::Callvirt,
                    index
                        .importer(module)
                        .method(Definition { home, id: id.unwrap_or_default() }, owner)?,
                ),
            };
        }
        let class = index.types(module).signature(class);
        Ok(index.importer(module).signature(&class)?)
    }
}

/// The field of that name, or the setter of the property.
pub(super) fn assignee(module: &Module, class: weft_model::TypeDefId, name: &str) -> Option<Token> {
    let setter =
        module.find_property(class, name).and_then(|it| module.accessor(it, semantics::SETTER));
    setter.map(Token::from).or_else(|| module.find_field(class, name).map(Token::from))
}
