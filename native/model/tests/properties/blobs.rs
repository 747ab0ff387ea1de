use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use weft_image::{Cursor, Put};
use weft_model::attribute::{ArgumentType, Arguments, NamedArgument, TypeName, TypeSuffix, Value};
use weft_model::signature::{ArrayShape, MethodSig, Primitive, TypeSig};
use weft_model::{ErrorKind, Home, ModuleId, NoReferences, Resolver, Table, Token, limits};

use crate::{empty_module, seeded};

fn type_token() -> impl Strategy<Value = Token> {
    let table = select(&[Table::TypeDef, Table::TypeRef, Table::TypeSpec][..]);
    (table, prop_oneof![1..40u32, 1..=Token::MAX_ROW])
        .prop_map(|(table, row)| Token::new(table, row))
}

fn method_sig(types: impl Strategy<Value = TypeSig> + Clone) -> impl Strategy<Value = MethodSig> {
    (
        select(&[0u8, 0x20, 0x60, 0x05, 0x09][..]),
        0..200u32,
        types.clone(),
        vec(types, 0..4),
        0..8usize,
    )
        .prop_map(|(convention, generic_count, result, params, fixed)| {
            let sentinel = (fixed < params.len()).then_some(fixed);
            MethodSig { convention, generic_count, result, params, sentinel }
        })
}

fn type_sig() -> BoxedStrategy<TypeSig> {
    let leaf = prop_oneof![
        select(Primitive::ALL).prop_map(TypeSig::Primitive),
        (type_token(), any::<bool>())
            .prop_map(|(token, is_value_type)| TypeSig::named(token, is_value_type)),
        (0..20_000u32).prop_map(TypeSig::TypeParam),
        (0..20_000u32).prop_map(TypeSig::MethodParam),
    ];
    leaf.prop_recursive(5, 40, 4, |inner| {
        let boxed = inner.clone().prop_map(Box::new);
        let shape = (1..32u32, vec(0..100_000u32, 0..3), vec(-100_000..100_000, 0..3)).prop_map(
            |(rank, sizes, lower_bounds)| Box::new(ArrayShape { rank, sizes, lower_bounds }),
        );
        prop_oneof![
            boxed.clone().prop_map(TypeSig::Vector),
            boxed.clone().prop_map(TypeSig::Pointer),
            boxed.clone().prop_map(TypeSig::ByRef),
            boxed.clone().prop_map(TypeSig::Pinned),
            (boxed.clone(), shape).prop_map(|(element, shape)| TypeSig::Array(element, shape)),
            (any::<bool>(), type_token(), boxed).prop_map(|(is_required, modifier, inner)| {
                TypeSig::Modified { is_required, modifier, inner }
            }),
            (type_token(), any::<bool>(), vec(inner.clone(), 1..4)).prop_map(
                |(generic, is_value_type, arguments)| TypeSig::Instance {
                    generic,
                    is_value_type,
                    arguments
                }
            ),
            method_sig(inner).prop_map(|signature| TypeSig::FunctionPointer(Box::new(signature))),
        ]
    })
    .boxed()
}

fn type_name() -> impl Strategy<Value = TypeName> {
    let suffix = select(
        &[
            TypeSuffix::Pointer,
            TypeSuffix::Vector,
            TypeSuffix::Array { rank: 1 },
            TypeSuffix::Array { rank: 3 },
        ][..],
    );
    let plain = (
        vec(r"[a-zÄ名<][a-z.+,\[\]*&\\`>]{0,6}", 1..3),
        vec(suffix, 0..3),
        proptest::option::of("[A-Z]{1,4}(, Version=1\\.0)?"),
    )
        .prop_map(|(path, suffixes, assembly)| TypeName {
            path,
            arguments: Vec::new(),
            suffixes,
            assembly,
        })
        .boxed();
    plain.clone().prop_recursive(3, 12, 3, move |inner| {
        (plain.clone(), vec(inner, 1..3))
            .prop_map(|(name, arguments)| TypeName { arguments, ..name })
    })
}

fn typed_value() -> impl Strategy<Value = (ArgumentType, Value)> {
    let scalars: Vec<Primitive> =
        Primitive::ALL.iter().copied().filter(|it| it.size().is_some()).collect();
    let leaf = prop_oneof![
        (select(scalars), any::<u64>()).prop_map(|(primitive, bits)| {
            let bits = bits >> (64 - 8 * primitive.size().unwrap());
            (ArgumentType::Primitive(primitive), Value::Scalar(primitive, bits))
        }),
        proptest::option::of(vec(any::<u8>(), 0..200))
            .prop_map(|text| (ArgumentType::Primitive(Primitive::String), Value::String(text))),
        proptest::option::of(".{0,9}").prop_map(|name| (ArgumentType::Type, Value::Type(name))),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        proptest::option::of(vec(
            inner.prop_map(|(of, value)| Value::Boxed(of, Box::new(value))),
            0..3,
        ))
        .prop_map(|items| {
            (ArgumentType::Vector(Box::new(ArgumentType::Object)), Value::Vector(items))
        })
    })
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn compressed_integers_round_trip(value in 0..1u32 << 29, shift in 0..29u32) {
        let (unsigned, signed) = (value >> shift, (value as i32 - (1 << 28)) >> shift);
        let mut blob = Vec::new();
        blob.put_compressed(unsigned);
        blob.put_compressed_signed(signed);
        let mut cursor = Cursor::new(&blob);
        prop_assert_eq!((cursor.compressed()?, cursor.compressed_signed()?), (unsigned, signed));
        prop_assert!(cursor.is_empty());
    }

    #[test]
    fn signatures_round_trip(signature in method_sig(type_sig())) {
        prop_assert_eq!(&MethodSig::decode(&signature.encode())?, &signature);
        prop_assert_eq!(TypeSig::decode_locals(&TypeSig::encode_as_locals(&signature.params))?, signature.params);
    }

    #[test]
    fn type_names_round_trip(name in type_name()) {
        prop_assert_eq!(TypeName::parse(&name.to_string())?, name);
    }

    #[test]
    fn attribute_values_round_trip(fixed in vec(typed_value(), 0..3), named in vec((".{1,5}", typed_value()), 0..3)) {
        let arguments = Arguments {
            fixed: fixed.into_iter().map(|(of, value)| Value::Boxed(of, Box::new(value))).collect(),
            named: named
                .into_iter()
                .map(|(name, (argument_type, value))| NamedArgument { is_field: name.len() > 2, name, argument_type, value })
                .collect(),
        };
        let mut module = empty_module();
        let class = module.add_type("", "Note", 0, Token::NULL);
        let signature = MethodSig::new_instance(TypeSig::VOID, vec![TypeSig::OBJECT; arguments.fixed.len()]);
        let constructor = module.add_method(class, ".ctor", 0, &signature).token();
        let attribute = module.add_attribute(ModuleId::new(1), constructor, &arguments.encode());
        prop_assert_eq!(Resolver::new(&module, &NoReferences).attribute_arguments(Home::Own, attribute)?, arguments);
    }
}

#[test]
fn compressed_integers_match_the_examples_of_the_standard() {
    let examples: [(i32, &[u8]); 5] = [
        (3, &[0x06]),
        (-3, &[0x7B]),
        (64, &[0x80, 0x80]),
        (-8192, &[0x80, 0x01]),
        (-268_435_456, &[0xC0, 0, 0, 1]),
    ];
    for (value, bytes) in examples {
        let mut blob = Vec::new();
        blob.put_compressed_signed(value);
        assert_eq!(blob, bytes);
    }
}

#[test]
fn a_signature_nests_up_to_the_limit_and_no_further() {
    let nested = |depth| (0..depth).fold(TypeSig::INT32, |inner, _| inner.vector()).encode();
    assert!(TypeSig::decode(&nested(limits::SIGNATURE_NESTING)).is_ok());
    assert_eq!(
        TypeSig::decode(&nested(limits::SIGNATURE_NESTING + 1)).unwrap_err().kind(),
        ErrorKind::Limit
    );
}
