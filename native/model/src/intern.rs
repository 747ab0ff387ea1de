//! Finds or adds the rows that only refer to something, so that none stands twice.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use weft_image::metadata::Column;

use crate::signature::{MethodSig, TypeSig};
use crate::{
    Blob, Id, MemberRefId, MethodSpecId, Module, Result, Row, StandAloneSigId, Str, Table, Token,
    TypeDefId, TypeRefId, UserString, rows,
};

/// For each table, its rows by a hash of their content, and how many rows that covers.
#[derive(Debug, Clone, Default)]
pub(crate) struct Interned(FxHashMap<Table, (FxHashMap<u64, u32>, u32)>);

/// A cell by what it holds rather than by where the heap has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Content<'a> {
    Index(Token),
    Text(&'a [u8]),
    Bytes(&'a [u8]),
}

impl Module {
    pub fn type_ref(&mut self, scope: Token, namespace: &str, name: &str) -> TypeRefId {
        self.intern(
            &[
                Content::Index(scope),
                Content::Text(name.as_bytes()),
                Content::Text(namespace.as_bytes()),
            ],
            |module| rows::TypeRef {
                scope,
                name: module.add_string(name),
                namespace: module.add_string(namespace),
            },
        )
    }

    pub fn member_ref(&mut self, parent: Token, name: &str, signature: &[u8]) -> MemberRefId {
        self.intern(
            &[Content::Index(parent), Content::Text(name.as_bytes()), Content::Bytes(signature)],
            |module| rows::MemberRef {
                parent,
                name: module.add_string(name),
                signature: module.add_blob(signature),
            },
        )
    }

    pub fn method_ref(&mut self, parent: Token, name: &str, signature: &MethodSig) -> Token {
        self.member_ref(parent, name, &signature.encode()).token()
    }

    pub fn method_spec(&mut self, method: Token, arguments: &[TypeSig]) -> MethodSpecId {
        let blob = TypeSig::encode_as_instantiation(arguments);
        self.intern(&[Content::Index(method), Content::Bytes(&blob)], |module| rows::MethodSpec {
            method,
            instantiation: module.add_blob(&blob),
        })
    }

    pub fn stand_alone_sig(&mut self, blob: &[u8]) -> StandAloneSigId {
        self.intern(&[Content::Bytes(blob)], |module| rows::StandAloneSig {
            signature: module.add_blob(blob),
        })
    }

    /// The token by which an instruction or a row names the type.
    pub fn type_token(&mut self, of: &TypeSig) -> Token {
        if let TypeSig::Class(token) | TypeSig::ValueType(token) = of {
            return *token;
        }
        let blob = of.encode();
        self.intern(&[Content::Bytes(&blob)], |module| rows::TypeSpec {
            signature: module.add_blob(&blob),
        })
        .token()
    }

    /// The operand for `ldstr`.
    pub fn literal(&mut self, text: &str) -> Result<UserString> {
        match text.is_ascii() {
            true => self.add_user_string(text.bytes().map(u16::from)),
            false => self.add_user_string(text.encode_utf16()),
        }
    }

    /// The token by which code names a field or a method of this module, where its type has these
    /// arguments. A member of a generic type can only be reached through a reference.
    pub fn member_on(&mut self, member: impl Into<Token>, type_arguments: &[TypeSig]) -> Token {
        let member = member.into();
        let owner = self.member_parts(member).and_then(|(owner, name)| Some((owner.id()?, name)));
        let Some((owner, name)): Option<(TypeDefId, Str)> =
            owner.filter(|_| !type_arguments.is_empty())
        else {
            return member;
        };
        let parent = self.type_token(&self.type_sig(owner).with_arguments(type_arguments.to_vec()));
        let (name, signature) =
            (self.string(name).to_owned(), self.signature_blob(member).to_vec());
        self.member_ref(parent, &name, &signature).token()
    }

    fn intern<R: Row>(
        &mut self,
        wanted: &[Content<'_>],
        new: impl FnOnce(&mut Self) -> R,
    ) -> Id<R> {
        let metadata = &self.image.metadata;
        let content = |row: u32| {
            R::TABLE.columns().iter().enumerate().map(move |(index, column)| {
                let cell = metadata.cell(R::TABLE, row, index);
                match column {
                    Column::Str => Content::Text(metadata.string_bytes(Str(cell))),
                    Column::Blob => Content::Bytes(metadata.blob(Blob(cell))),
                    _ => Content::Index(Token(cell)),
                }
            })
        };
        let (by_hash, covered) = self.interned.0.entry(R::TABLE).or_default();
        let rows = metadata.row_count(R::TABLE);
        by_hash.reserve((rows - *covered) as usize);
        for row in *covered + 1..=rows {
            by_hash.entry(hash(content(row))).or_insert(row);
        }
        *covered = rows;

        let found = by_hash.get(&hash(wanted.iter().copied())).copied();
        match found.filter(|&row| content(row).eq(wanted.iter().copied())) {
            Some(row) => Id::new(row),
            None => {
                let row = new(self);
                self.add(row)
            }
        }
    }
}

fn hash<'a>(cells: impl Iterator<Item = Content<'a>>) -> u64 {
    cells.fold(0, |hash, cell| FxBuildHasher.hash_one((hash, cell)))
}
