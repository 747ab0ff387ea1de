//! The nested `QueryHelper` classes, through which other projects' queries name private fields.

use weft_model::flags::{access, method, type_def};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, Home, Module, References, Token, TypeDefId};

use crate::Failure;
use crate::persistence::classes::Model;

const NAME: &str = "QueryHelper";
/// The methods give no way around a field's privacy: a query only looks at their names.
const MISUSE: &str =
    "A QueryHelper method only names a member in a query's lambda, for the lambda's parameter.";

pub(in crate::persistence) struct QueryHelpers {
    /// The module that the ids and types belong to.
    source: Module,
    helpers: Vec<(TypeDefId, Vec<(String, TypeSig)>)>,
}

impl QueryHelpers {
    pub fn plan(module: &Module, model: &Model) -> Self {
        let holders =
            model.holders.iter().filter(|it| module.find_nested_type(it.id, "", NAME).is_none());
        let helpers = holders.map(|holder| {
            let members =
                model.lineage(holder).flat_map(|part| &part.members).filter(|it| !it.is_list());
            (holder.id, members.map(|it| (it.name.clone(), it.field_type.clone())).collect())
        });
        Self { source: module.clone(), helpers: helpers.collect() }
    }

    /// `module` is the one that was planned for, or its reference assembly.
    pub fn add_to(&self, module: &mut Module, references: &dyn References) -> Result<(), Failure> {
        let object = module.framework_type(references, FrameworkType::OBJECT)?;
        let exception = FrameworkType::core("System", "NotSupportedException");
        let exception = module.framework_type(references, exception)?;
        let signature = MethodSig::new_instance(TypeSig::VOID, [TypeSig::STRING]);
        let mut body = Body::default();
        body.emit(Op::Ldstr, module.literal(MISUSE)?);
        body.emit(Op::Newobj, module.method_ref(exception, ".ctor", &signature))
            .emit(Op::Throw, ());

        for (id, members) in &self.helpers {
            let Some(owner) = self.counterpart(module, *id) else { continue };
            let flags = type_def::NESTED_PUBLIC | type_def::ABSTRACT | type_def::SEALED;
            let helper = module.add_nested_type(owner, NAME, flags, object);
            for (name, of) in members {
                let Some(result) = self.carry_over(module, references, of) else { continue };
                let signature = MethodSig::new_static(result, [module.type_sig(owner)]);
                let flags = access::PUBLIC | method::STATIC | method::HIDE_BY_SIG;
                let id = module.add_method(helper, name, flags, &signature);
                module.add_param(id, 1, "owner", 0);
                module.set_body(id, &body)?;
            }
        }
        Ok(())
    }

    /// `None` for a type that a reference assembly leaves out, and that no other project can then name.
    fn carry_over(
        &self,
        module: &mut Module,
        references: &dyn References,
        of: &TypeSig,
    ) -> Option<TypeSig> {
        let mut map = |token: Token| match token.id() {
            Some(id) => self.counterpart(module, id).map(Token::from).ok_or(()),
            None => {
                let home = Home::Foreign(&self.source);
                let imported = module.import_type_sig(references, home, &TypeSig::Class(token));
                imported.ok().and_then(|it| it.token()).ok_or(())
            }
        };
        of.try_map_tokens(&mut map).ok()
    }

    fn counterpart(&self, module: &Module, id: TypeDefId) -> Option<TypeDefId> {
        let source = &self.source;
        let parts = source.nesting(id).filter_map(|part| source.type_name_parts(part));
        let mut parts: Vec<_> =
            parts.map(|(space, name)| (source.string(space), source.string(name))).collect();
        let (namespace, name) = parts.pop()?;
        let outermost = module.find_type(namespace, name)?;
        parts
            .iter()
            .rev()
            .try_fold(outermost, |outer, (space, name)| module.find_nested_type(outer, space, name))
    }
}
