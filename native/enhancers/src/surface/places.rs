//! Where a row of an assembly is in its reference assembly.

use rustc_hash::FxHashMap;
use weft_model::flags::{access, method};
use weft_model::signature::{MethodSig, TypeSig, convention};
use weft_model::{AssemblyRefId, Id, Module, Table, Token, TypeDefId, rows};

/// A member's type, table, name and signature.
type MemberKey = (TypeDefId, Table, String, Vec<u8>);

pub(super) struct Places<'a> {
    own: &'a Module,
    pub reference: &'a mut Module,
    /// The declarations that were missing, each with its new and still empty row.
    pub added: Vec<(Token, Token)>,
    known: FxHashMap<Token, Option<Token>>,
    members: FxHashMap<MemberKey, Token>,
}

impl<'a> Places<'a> {
    pub fn new(own: &'a Module, reference: &'a mut Module) -> Self {
        let tables = [Table::Field, Table::MethodDef, Table::Property, Table::Event];
        let tokens = tables.into_iter().flat_map(|table| {
            (1..=reference.row_count(table)).map(move |row| Token::new(table, row))
        });
        let members = tokens.filter_map(|token| {
            let (owner, name) = reference.declared_member(token)?;
            let signature = reference.signature_blob(token).to_vec();
            Some(((owner, token.table()?, reference.string(name).to_owned(), signature), token))
        });
        let members = members.collect();
        Self { own, reference, added: Vec::new(), known: FxHashMap::default(), members }
    }

    /// Finds the row, or adds it. `None` for what a reference assembly leaves out.
    pub fn of(&mut self, token: Token) -> Option<Token> {
        if let Some(&known) = self.known.get(&token) {
            return known;
        }
        // A signature can name itself.
        self.known.insert(token, None);
        let place = self.find_or_add(token);
        self.known.insert(token, place);
        place
    }

    fn find_or_add(&mut self, token: Token) -> Option<Token> {
        let (own, row) = (self.own, token.row());
        match token.table()? {
            Table::Module | Table::Assembly => Some(token),
            Table::AssemblyRef => Some(self.assembly_ref(Id::new(row)).token()),
            Table::TypeRef => {
                let rows::TypeRef { scope, namespace, name } = own.get(Id::new(row));
                let scope = self.of(scope)?;
                Some(
                    self.reference.type_ref(scope, own.string(namespace), own.string(name)).token(),
                )
            }
            Table::TypeSpec => {
                let of = self.type_sig(&own.type_of(token).ok()?)?;
                Some(self.reference.type_token(&of))
            }
            Table::MemberRef => {
                let rows::MemberRef { parent, name, .. } = own.get(Id::new(row));
                let (parent, signature) = (self.of(parent)?, self.signature(token)?);
                Some(self.reference.member_ref(parent, own.string(name), &signature).token())
            }
            Table::TypeDef => self.type_def(Id::new(row)).map(Token::from),
            _ => self.member(token),
        }
    }

    fn assembly_ref(&mut self, id: AssemblyRefId) -> AssemblyRefId {
        let (own, reference, row) = (self.own, &mut *self.reference, self.own.get(id));
        reference.find_assembly_ref(own.string(row.name)).unwrap_or_else(|| {
            let [name, culture] =
                [row.name, row.culture].map(|it| reference.add_string(own.string(it)));
            let [public_key_or_token, hash] =
                [row.public_key_or_token, row.hash].map(|it| reference.add_blob(own.blob(it)));
            reference.add(rows::AssemblyRef { name, culture, public_key_or_token, hash, ..row })
        })
    }

    fn type_def(&mut self, id: TypeDefId) -> Option<TypeDefId> {
        let row = self.own.get(id);
        let (namespace, name) = (self.own.string(row.namespace), self.own.string(row.name));
        let enclosing = match self.own.enclosing(id) {
            Some(outer) => Some(self.of(outer)?.id()?),
            None => None,
        };
        let found = match enclosing {
            Some(outer) => self.reference.find_nested_type(outer, namespace, name),
            None => self.reference.find_type(namespace, name),
        };
        // No source can name what compilers and Weft make for their own use.
        if found.is_some() || name.starts_with('<') {
            return found;
        }
        let added = match enclosing {
            Some(outer) => self.reference.add_nested_type(outer, name, 0, Token::NULL),
            None => self.reference.add_type(namespace, name, 0, Token::NULL),
        };
        self.added.push((id.token(), added.token()));
        Some(added)
    }

    fn member(&mut self, token: Token) -> Option<Token> {
        let (own, table) = (self.own, token.table()?);
        let (own_type, name) = own.declared_member(token)?;
        let (owner, name) = (self.of(own_type.token())?.id()?, own.string(name));
        let key = (owner, table, name.to_owned(), self.signature(token)?);
        if let Some(&found) = self.members.get(&key) {
            return Some(found);
        }
        if !is_visible(own, token) {
            return None;
        }
        let added = match table {
            Table::Field => self
                .reference
                .add_field(owner, name, 0, &TypeSig::decode_field(&key.3).ok()?)
                .token(),
            Table::MethodDef => {
                self.reference.add_method(owner, name, 0, &MethodSig::decode(&key.3).ok()?).token()
            }
            Table::Property => {
                self.reference.add_property(owner, name, &MethodSig::decode(&key.3).ok()?).token()
            }
            _ => {
                let handler = self.of(own.get(token.id::<rows::Event>()?).event_type)?;
                self.reference.add_event(owner, name, handler).token()
            }
        };
        self.added.push((token, added));
        Some(added)
    }

    /// An event has none.
    fn signature(&mut self, token: Token) -> Option<Vec<u8>> {
        match self.own.signature_blob(token) {
            [] => Some(Vec::new()),
            blob @ [convention::FIELD, ..] => {
                Some(self.type_sig(&TypeSig::decode_field(blob).ok()?)?.encode_as_field())
            }
            blob => {
                let signature = MethodSig::decode(blob).ok()?;
                Some(signature.try_map_tokens(&mut |it| self.of(it).ok_or(())).ok()?.encode())
            }
        }
    }

    fn type_sig(&mut self, signature: &TypeSig) -> Option<TypeSig> {
        signature.try_map_tokens(&mut |token| self.of(token).ok_or(())).ok()
    }
}

/// Private fields decide whether a struct is unmanaged, and private virtual methods implement interfaces.
fn is_visible(module: &Module, member: Token) -> bool {
    let is_shared = |flags: u16| flags & access::MASK > access::PRIVATE;
    if let Some(id) = member.id::<rows::Field>() {
        is_shared(module.get(id).flags) || module.is_value_type(module.declaring_type(id))
    } else if let Some(id) = member.id::<rows::MethodDef>() {
        is_shared(module.get(id).flags) || module.get(id).flags & method::VIRTUAL != 0
    } else {
        module.accessors(member).any(|(_, accessor)| is_visible(module, accessor.token()))
    }
}
