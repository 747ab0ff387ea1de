//! What a row refers to.

use rustc_hash::FxHashMap;

use crate::signature::map_blob_tokens;
use crate::{Blob, Error, MemberRefId, Module, Result, Table, Token, TypeDefId};

impl Module {
    /// The rows that this one points at, in its cells and in its signature, but for its owner. Its body and the types
    /// that it names in text do not count.
    pub fn mentions(&self, token: Token) -> Result<Vec<Token>> {
        let holder = token.table().and_then(|table| Some((table, self.holder(table)?)));
        let Some((table, metadata)) = holder else { return Ok(Vec::new()) };
        let mut mentioned: Vec<Token> = self.mentions_in_cells(table, token.row()).collect();
        if let Some((column, format)) = table.formatted_blob() {
            let blob = metadata.blob(Blob(metadata.cell(table, token.row(), column)));
            let mut note = |it| {
                mentioned.push(it);
                Ok::<_, Error>(it)
            };
            map_blob_tokens(format, blob, &mut note)
                .map_err(|error| error.within(format_args!("the signature of {token}")))?;
        }
        Ok(mentioned)
    }

    /// Those [mentions](Self::mentions) that do not stand in the signature.
    pub(crate) fn mentions_in_cells(&self, table: Table, row: u32) -> impl Iterator<Item = Token> {
        let metadata = self.holder(table);
        let columns =
            (0..table.columns().len()).filter(move |&it| table.key().column() != Some(it));
        let targets = columns.filter_map(move |column| Some(metadata?.target(table, row, column)));
        targets.filter(|it| !it.is_null())
    }
}

/// Finds the fields and methods of a module that its own `MemberRef`s name, as they must those of generic types.
#[derive(Debug, Default)]
pub(crate) struct OwnMembers(FxHashMap<TypeDefId, FxHashMap<NameAndSignature, Token>>);

type NameAndSignature = (Vec<u8>, Vec<u8>);

impl OwnMembers {
    pub fn find(&mut self, module: &Module, reference: MemberRefId) -> Option<Token> {
        let parent = module.get(reference).parent;
        if parent.id::<crate::rows::MethodDef>().is_some() {
            return Some(parent);
        }
        let owner: TypeDefId = module.generic_definition(parent).id()?;
        let members = self.0.entry(owner).or_insert_with(|| {
            let fields = module.fields(owner).map(Token::from);
            let members = fields.chain(module.methods(owner).map(Token::from));
            members.map(|member| (name_and_signature(module, member), member)).collect()
        });
        members.get(&name_and_signature(module, reference.token())).copied()
    }
}

pub(crate) fn name_and_signature(module: &Module, member: Token) -> NameAndSignature {
    let (_, name) = module.member_parts(member).unwrap_or_default();
    (module.string_bytes(name).to_vec(), module.signature_blob(member).to_vec())
}
