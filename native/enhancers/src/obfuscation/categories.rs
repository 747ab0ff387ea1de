//! Keeps the names of the types that stand for a log category or a set of translations.

use weft_model::signature::TypeSig;
use weft_model::{Module, Token, rows};
use weft_toolkit::Failure;

use super::kept::{Kept, Reason};

const NAMED_BY_ARGUMENT: [(&str, &str); 3] = [
    ("Microsoft.Extensions.Logging", "ILogger`1"),
    ("Microsoft.Extensions.Localization", "IStringLocalizer`1"),
    ("Microsoft.AspNetCore.Mvc.Localization", "IHtmlLocalizer`1"),
];

pub(super) fn keep_categories(kept: &mut Kept<'_>) -> Result<(), Failure> {
    let module = kept.module;
    if !module.ids::<rows::TypeRef>().any(|id| names_by_argument(module, id.token())) {
        return Ok(());
    }
    for id in module.ids::<rows::Field>() {
        keep_within(kept, &module.field_type(id.token())?);
    }
    for id in module.ids::<rows::MethodDef>() {
        module.method_sig(id.token())?.params.iter().for_each(|it| keep_within(kept, it));
    }
    for id in module.ids::<rows::MethodSpec>() {
        let arguments = module.method_arguments(id.token())?;
        let name = module.member_parts(id.token()).map(|(_, name)| module.string(name));
        let keep = if name == Some("CreateLogger") { keep_name } else { keep_within };
        arguments.iter().for_each(|it| keep(kept, it));
    }
    Ok(())
}

fn names_by_argument(module: &Module, token: Token) -> bool {
    NAMED_BY_ARGUMENT.iter().any(|(namespace, name)| module.is_type(token, namespace, name))
}

fn keep_within(kept: &mut Kept<'_>, of: &TypeSig) {
    let is_category = of.token().is_some_and(|token| names_by_argument(kept.module, token));
    let keep = if is_category { keep_name } else { keep_within };
    of.arguments().iter().for_each(|argument| keep(kept, argument));
}

fn keep_name(kept: &mut Kept<'_>, of: &TypeSig) {
    if let Some(id) = of.token().and_then(Token::id) {
        kept.keep_type(id, Reason::Category);
    }
}
