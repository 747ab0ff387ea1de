//! The nested `QueryHelper` classes, through which other projects' queries name private fields.

use weft_model::flags::{access, method, type_def};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{FrameworkType, Module, References};
use weft_toolkit::Failure;
use weft_toolkit::build::Importer;

use crate::persistence::classes::Model;

const NAME: &str = "QueryHelper";
/// The methods give no way around a field's privacy: a query only looks at their names.
const MISUSE: &str =
    "A QueryHelper method only names a member in a query's lambda, for the lambda's parameter.";

pub(super) fn add(
    module: &mut Module,
    references: &dyn References,
    model: &Model,
) -> Result<(), Failure> {
    let mut importer = Importer::new(module, references);
    let object = importer.framework_type(FrameworkType::OBJECT)?;
    let exception = FrameworkType::core("System", "NotSupportedException");
    let create = importer.constructor(exception, [TypeSig::STRING])?;
    let mut body = Body::default();
    body.emit(Op::Ldstr, module.literal(MISUSE)?);
    body.emit(Op::Newobj, create).emit(Op::Throw, ());

    for holder in &model.holders {
        if module.find_nested_type(holder.id, "", NAME).is_some() {
            continue;
        }
        let flags = type_def::NESTED_PUBLIC | type_def::ABSTRACT | type_def::SEALED;
        let helper = module.add_nested_type(holder.id, NAME, flags, object);
        let members = model.lineage(holder).flat_map(|part| &part.members);
        for member in members.filter(|it| !it.is_list()) {
            let signature =
                MethodSig::new_static(member.field_type.clone(), [module.type_sig(holder.id)]);
            let flags = access::PUBLIC | method::STATIC | method::HIDE_BY_SIG;
            let id = module.add_method(helper, &member.name, flags, &signature);
            module.add_param(id, 1, "owner", 0);
            module.set_body(id, &body)?;
        }
    }
    Ok(())
}
