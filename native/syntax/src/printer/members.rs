//! References to fields and methods.

use weft_model::flags::access;
use weft_model::signature::convention;
use weft_model::{Error, Result, Str, Table, Token, rows};

use super::{Generics, Printer, put_list};
use crate::keywords::PRIVATE_SCOPE_SUFFIX;
use crate::{GLOBAL, literal};

impl Printer<'_> {
    pub(super) fn put_member(&self, out: &mut String, token: Token) -> Result<()> {
        let module = self.module;
        let parts = module.member_parts(token).filter(|_| module.contains(token));
        let (parent, name) =
            parts.ok_or_else(|| Error::malformed(format!("{token} is not a member")))?;
        let put_name = |out: &mut String| {
            out.push(' ');
            if parent.table() == Some(Table::ModuleRef) {
                out.extend([&self.scope(parent), "::"]);
            } else if parent != GLOBAL.token() {
                self.put_type_token(out, parent)?;
                out.push_str("::");
            }
            out.push_str(&self.member_name(module.uninstantiated(token), name));
            Ok(())
        };
        if self.is_field(token) {
            self.put_type(out, &module.field_type(token)?, Generics::Foreign, false)?;
            return put_name(out);
        }
        let (signature, arguments) = (module.method_sig(token)?, module.method_arguments(token)?);
        self.put_signature(out, &signature, Generics::Foreign, |out| {
            put_name(out)?;
            if !arguments.is_empty() {
                out.push('<');
                put_list(out, &arguments, |out, it| self.put_type(out, it, Generics::Own, false))?;
                out.push('>');
            } else if signature.generic_count > 0 {
                out.push_str(&format!("<[{}]>", signature.generic_count));
            }
            Ok(())
        })
    }

    pub(super) fn put_call_site(&self, out: &mut String, token: Token) -> Result<()> {
        self.put_signature(out, &self.module.method_sig(token)?, Generics::Own, |_| Ok(()))
    }

    /// A type, or a member after `field` or `method`, as `ldtoken` takes it.
    pub(crate) fn any_token(&self, token: Token) -> Result<String> {
        let kind = match self.module.member_parts(token) {
            None => "",
            Some(_) if self.is_field(token) => "field ",
            Some(_) => "method ",
        };
        Ok(format!("{kind}{}", self.token(token)?))
    }

    fn is_field(&self, token: Token) -> bool {
        self.module.signature_blob(token).first() == Some(&convention::FIELD)
    }

    /// Members in private scope may share a name and a signature, so their tokens tell them apart.
    pub(crate) fn member_name(&self, token: Token, name: Str) -> String {
        let module = self.module;
        let name = module.string(name);
        let field = token.id::<rows::Field>().map(|id| module.get(id).flags);
        let flags = field.or(token.id::<rows::MethodDef>().map(|id| module.get(id).flags));
        match flags.map(|flags| flags & access::MASK) {
            Some(access::COMPILER_CONTROLLED) if !matches!(name, ".ctor" | ".cctor") => {
                literal::quoted(&format!("{name}{PRIVATE_SCOPE_SUFFIX}{:08X}", token.0), '\'')
            }
            _ if matches!(name, ".ctor" | ".cctor") => name.to_owned(),
            _ => literal::identifier(name).into_owned(),
        }
    }
}
