//! The words of IL text. Printer and parser share each table; of two words for one value, the first is printed.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::flags::{
    access, assembly, field, generic_param, method, method_impl, param, semantics, type_def,
};
use weft_model::il::Op;
use weft_model::signature::{Primitive, convention};

/// A phrase that gives the bits of `mask` a value.
#[derive(Debug)]
pub struct Keyword {
    pub text: &'static str,
    pub mask: u32,
    pub value: u32,
}

macro_rules! keywords {
    (@mask $value:expr) => { $value };
    (@mask $value:expr, $mask:expr) => { $mask };
    ($($table:ident { $($text:literal = $value:expr $(, in $mask:expr)?;)* })*) => {$(
        pub const $table: &[Keyword] =
            &[$(Keyword { text: $text, mask: keywords!(@mask $value $(, $mask)?) as u32, value: $value as u32 }),*];
    )*};
}

const STRING_FORMAT: u32 = 0x3_0000;
const ARCHITECTURE: u32 = 0xF0;
const CONTENT_TYPE: u32 = 0xE00;

keywords! {
    CLASS {
        "interface" = type_def::INTERFACE;
        "private" = type_def::NOT_PUBLIC, in type_def::VISIBILITY;
        "public" = type_def::PUBLIC, in type_def::VISIBILITY;
        "nested public" = type_def::NESTED_PUBLIC, in type_def::VISIBILITY;
        "nested private" = type_def::NESTED_PRIVATE, in type_def::VISIBILITY;
        "nested family" = type_def::NESTED_FAMILY, in type_def::VISIBILITY;
        "nested assembly" = type_def::NESTED_ASSEMBLY, in type_def::VISIBILITY;
        "nested famandassem" = type_def::NESTED_FAMILY_AND_ASSEMBLY, in type_def::VISIBILITY;
        "nested famorassem" = type_def::NESTED_FAMILY_OR_ASSEMBLY, in type_def::VISIBILITY;
        "abstract" = type_def::ABSTRACT;
        "auto" = 0, in type_def::LAYOUT;
        "sequential" = type_def::SEQUENTIAL_LAYOUT, in type_def::LAYOUT;
        "explicit" = type_def::EXPLICIT_LAYOUT, in type_def::LAYOUT;
        "ansi" = 0, in STRING_FORMAT;
        "unicode" = 0x1_0000, in STRING_FORMAT;
        "autochar" = 0x2_0000, in STRING_FORMAT;
        "import" = type_def::IMPORT;
        "windowsruntime" = type_def::WINDOWS_RUNTIME;
        "serializable" = type_def::SERIALIZABLE;
        "sealed" = type_def::SEALED;
        "specialname" = type_def::SPECIAL_NAME;
        "rtspecialname" = type_def::RT_SPECIAL_NAME;
        "beforefieldinit" = type_def::BEFORE_FIELD_INIT;
    }
    EXPORTED_TYPE {
        "forwarder" = type_def::FORWARDER;
        "public" = type_def::PUBLIC, in type_def::VISIBILITY;
        "nested public" = type_def::NESTED_PUBLIC, in type_def::VISIBILITY;
        "nested private" = type_def::NESTED_PRIVATE, in type_def::VISIBILITY;
        "nested family" = type_def::NESTED_FAMILY, in type_def::VISIBILITY;
        "nested assembly" = type_def::NESTED_ASSEMBLY, in type_def::VISIBILITY;
        "nested famandassem" = type_def::NESTED_FAMILY_AND_ASSEMBLY, in type_def::VISIBILITY;
        "nested famorassem" = type_def::NESTED_FAMILY_OR_ASSEMBLY, in type_def::VISIBILITY;
    }
    ACCESS {
        "privatescope" = access::COMPILER_CONTROLLED, in access::MASK;
        "compilercontrolled" = access::COMPILER_CONTROLLED, in access::MASK;
        "private" = access::PRIVATE, in access::MASK;
        "famandassem" = access::FAMILY_AND_ASSEMBLY, in access::MASK;
        "assembly" = access::ASSEMBLY, in access::MASK;
        "family" = access::FAMILY, in access::MASK;
        "famorassem" = access::FAMILY_OR_ASSEMBLY, in access::MASK;
        "public" = access::PUBLIC, in access::MASK;
    }
    FIELD {
        "static" = field::STATIC;
        "initonly" = field::INIT_ONLY;
        "literal" = field::LITERAL;
        "notserialized" = field::NOT_SERIALIZED;
        "specialname" = field::SPECIAL_NAME;
        "rtspecialname" = field::RT_SPECIAL_NAME;
    }
    METHOD {
        "hidebysig" = method::HIDE_BY_SIG;
        "newslot" = method::NEW_SLOT;
        "specialname" = method::SPECIAL_NAME;
        "rtspecialname" = method::RT_SPECIAL_NAME;
        "static" = method::STATIC;
        "abstract" = method::ABSTRACT;
        "strict" = method::STRICT;
        "virtual" = method::VIRTUAL;
        "final" = method::FINAL;
        "unmanagedexp" = 0x8;
        "reqsecobj" = 0x8000;
    }
    IMPLEMENTATION {
        "cil" = method_impl::IL, in method_impl::CODE_TYPE;
        "il" = method_impl::IL, in method_impl::CODE_TYPE;
        "native" = method_impl::NATIVE, in method_impl::CODE_TYPE;
        "optil" = 2, in method_impl::CODE_TYPE;
        "runtime" = method_impl::RUNTIME, in method_impl::CODE_TYPE;
        "managed" = 0, in method_impl::UNMANAGED;
        "unmanaged" = method_impl::UNMANAGED;
        "forwardref" = 0x10;
        "preservesig" = 0x80;
        "internalcall" = method_impl::INTERNAL_CALL;
        "synchronized" = method_impl::SYNCHRONIZED;
        "noinlining" = method_impl::NO_INLINING;
        "aggressiveinlining" = method_impl::AGGRESSIVE_INLINING;
        "nooptimization" = 0x40;
        "aggressiveoptimization" = 0x200;
        "async" = method_impl::ASYNC;
    }
    PINVOKE {
        "nomangle" = 0x1;
        "ansi" = 0x2, in 0x6;
        "unicode" = 0x4, in 0x6;
        "autochar" = 0x6, in 0x6;
        "lasterr" = 0x40;
        "winapi" = 0x100, in 0x700;
        "platformapi" = 0x100, in 0x700;
        "cdecl" = 0x200, in 0x700;
        "stdcall" = 0x300, in 0x700;
        "thiscall" = 0x400, in 0x700;
        "fastcall" = 0x500, in 0x700;
        "bestfit:on" = 0x10, in 0x30;
        "bestfit:off" = 0x20, in 0x30;
        "charmaperror:on" = 0x1000, in 0x3000;
        "charmaperror:off" = 0x2000, in 0x3000;
    }
    PARAM {
        "[in]" = param::IN;
        "[out]" = param::OUT;
        "[opt]" = param::OPTIONAL;
    }
    GENERIC_PARAM {
        "+" = generic_param::COVARIANT, in generic_param::VARIANCE;
        "-" = generic_param::CONTRAVARIANT, in generic_param::VARIANCE;
        "class" = generic_param::REFERENCE_TYPE;
        "valuetype" = generic_param::VALUE_TYPE;
        "byreflike" = generic_param::ALLOWS_REF_STRUCT;
        ".ctor" = generic_param::DEFAULT_CONSTRUCTOR;
    }
    PROPERTY_OR_EVENT {
        "specialname" = 0x200;
        "rtspecialname" = 0x400;
    }
    ASSEMBLY {
        "retargetable" = assembly::RETARGETABLE;
        "windowsruntime" = 0x200, in CONTENT_TYPE;
        "cil" = 0x10, in ARCHITECTURE;
        "x86" = 0x20, in ARCHITECTURE;
        "ia64" = 0x30, in ARCHITECTURE;
        "amd64" = 0x40, in ARCHITECTURE;
        "arm" = 0x50, in ARCHITECTURE;
        "arm64" = 0x60, in ARCHITECTURE;
        "noplatform" = 0x70, in ARCHITECTURE;
    }
    RESOURCE {
        "public" = 1, in 0x7;
        "private" = 2, in 0x7;
    }
    FILE {
        "nometadata" = 1;
    }
    CONVENTION {
        "instance" = convention::HAS_THIS;
        "explicit" = convention::EXPLICIT_THIS;
        "unmanaged cdecl" = 1, in convention::KIND;
        "unmanaged stdcall" = 2, in convention::KIND;
        "unmanaged thiscall" = 3, in convention::KIND;
        "unmanaged fastcall" = 4, in convention::KIND;
        "unmanaged" = convention::UNMANAGED, in convention::KIND;
        "vararg" = convention::VARARG, in convention::KIND;
    }
}

/// The first byte of a permission set that is not XML.
pub const BINARY_PERMISSIONS: u8 = b'.';

pub const PROPERTY_HAS_DEFAULT: u16 = 0x1000;

/// The element type of a constant that is a null reference.
pub const NULL_CONSTANT: u16 = 0x12;

/// ILDasm's suffix that tells apart members without a name of their own; eight digits follow.
pub const PRIVATE_SCOPE_SUFFIX: &str = "$PST";

pub const ACCESSORS: [(&str, u16); 6] = [
    (".get", semantics::GETTER),
    (".set", semantics::SETTER),
    (".addon", semantics::ADD_ON),
    (".removeon", semantics::REMOVE_ON),
    (".fire", semantics::FIRE),
    (".other", semantics::OTHER),
];

/// By their number, from one.
pub const SECURITY_ACTIONS: [&str; 15] = [
    "request",
    "demand",
    "assert",
    "deny",
    "permitonly",
    "linkcheck",
    "inheritcheck",
    "reqmin",
    "reqopt",
    "reqrefuse",
    "prejitgrant",
    "prejitdeny",
    "noncasdemand",
    "noncaslinkdemand",
    "noncasinheritance",
];

pub fn primitives() -> impl Iterator<Item = (&'static str, Primitive)> {
    let aliases = [
        ("unsigned int8", Primitive::Byte),
        ("unsigned int16", Primitive::UInt16),
        ("unsigned int32", Primitive::UInt32),
        ("unsigned int64", Primitive::UInt64),
        ("native unsigned int", Primitive::UIntPtr),
        ("wchar", Primitive::Char),
        ("refany", Primitive::TypedReference),
    ];
    Primitive::ALL.iter().map(|&primitive| (primitive.keyword(), primitive)).chain(aliases)
}

pub fn opcode(mnemonic: &str) -> Option<Op> {
    static OPCODES: LazyLock<FxHashMap<&str, Op>> = LazyLock::new(|| {
        let aliases = [
            ("brnull", Op::Brfalse),
            ("brnull.s", Op::BrfalseS),
            ("brzero", Op::Brfalse),
            ("brzero.s", Op::BrfalseS),
            ("brinst", Op::Brtrue),
            ("brinst.s", Op::BrtrueS),
            ("endfault", Op::Endfinally),
            ("ldc.i4.M1", Op::LdcI4M1),
            ("ldelem.any", Op::Ldelem),
            ("stelem.any", Op::Stelem),
            ("ldelem.u8", Op::LdelemI8),
            ("ldind.u8", Op::LdindI8),
        ];
        Op::ALL.iter().map(|&op| (op.mnemonic(), op)).chain(aliases).collect()
    });
    OPCODES.get(mnemonic).copied()
}

/// Whether some assembler takes the word for a keyword, so that a name spelt so needs quotes.
pub fn is_reserved(word: &str) -> bool {
    static RESERVED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let tables = [
            CLASS,
            EXPORTED_TYPE,
            ACCESS,
            FIELD,
            METHOD,
            IMPLEMENTATION,
            PINVOKE,
            PARAM,
            GENERIC_PARAM,
            ASSEMBLY,
            FILE,
            CONVENTION,
        ];
        let phrases = (tables.into_iter().flatten().map(|keyword| keyword.text))
            .chain(primitives().map(|(phrase, _)| phrase))
            .chain(Op::ALL.iter().map(|op| op.mnemonic()))
            .chain(crate::marshal::phrases())
            .chain(SECURITY_ACTIONS)
            .chain([OTHER_KEYWORDS]);
        let words = phrases.filter_map(|phrase| phrase.split('.').next());
        words.flat_map(|phrase| phrase.split([' ', '[', ']', ':'])).collect()
    });
    RESERVED.contains(word) || opcode(word).is_some()
}

const OTHER_KEYWORDS: &str = "algorithm alignment any array as at bytearray callconv catch custom default disablejitoptimizer \
    enablejittracking enum extended extends extern false fault field filter finally fixed flags float fromunmanaged \
    fullorigin handler iidparam illegal implements implicitcom implicitres init is lateinit lcid legacy library lpvoid marshal mdtoken \
    method modopt modreq noappdomain nomachine noprocess not_in_gc_heap nullref ole pinned pinvokeimpl property readonly \
    retainappdomain retval safearray special sysstring tls to true type constraint value vbbyrefstr with callmostderived \
    codelabel endmac unused prefix1 prefix2 prefix3 prefix4 prefix5 prefix6 prefix7 prefixref";

/// The keywords for `flags`, each followed by a space. `implied` are the bits that the assembler sets by itself.
/// If these do not say it all, `flags(n)` follows.
pub fn spell(tables: &[&[Keyword]], flags: impl Into<u32>, implied: impl Into<u32>) -> String {
    let (flags, mut text, mut mask, mut value) = (flags.into(), String::new(), 0, implied.into());
    for keyword in tables.iter().copied().flatten() {
        if flags & keyword.mask == keyword.value && mask & keyword.mask == 0 {
            text.extend([keyword.text, " "]);
            (mask, value) = (mask | keyword.mask, value | keyword.value);
        }
    }
    if value == flags { text } else { format!("{text}flags(0x{flags:X}) ") }
}

/// The keywords for a calling convention, each followed by a space.
pub fn spell_convention(convention: u8) -> String {
    match spell(&[CONVENTION], convention, 0u8) {
        // In a method's header, `flags(n)` would be the method's.
        words if words.contains('(') => format!("callconv({convention}) "),
        words => words,
    }
}
