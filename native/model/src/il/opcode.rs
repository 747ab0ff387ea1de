//! The instruction set. Decoder, encoder, stack depth, printer and parser all follow this list.

/// What follows an opcode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OperandKind {
    None,
    /// An unsigned byte.
    Byte,
    ShortInt,
    Int,
    Long,
    Single,
    Double,
    ShortVariable,
    Variable,
    ShortTarget,
    Target,
    Switch,
    String,
    Type,
    Field,
    Method,
    Signature,
    /// A type, a field or a method.
    Member,
}

impl OperandKind {
    /// For `switch`, without its targets.
    pub const fn size(self) -> u8 {
        match self {
            Self::None => 0,
            Self::Byte | Self::ShortInt | Self::ShortVariable | Self::ShortTarget => 1,
            Self::Variable => 2,
            Self::Long | Self::Double => 8,
            _ => 4,
        }
    }
}

/// Where control goes after an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// To the next instruction, with a stack effect that follows from a signature.
    Call,
    /// To the next instruction, with which this one forms a unit.
    Prefix,
    /// To the target.
    Branch,
    /// To a target or to the next instruction.
    Fork,
    /// Out of the method, the handler or the filter.
    Return,
    Throw,
}

impl Flow {
    #[inline]
    pub const fn falls_through(self) -> bool {
        !matches!(self, Self::Branch | Self::Return | Self::Throw)
    }
}

#[derive(Debug, Clone, Copy)]
struct Info {
    mnemonic: &'static str,
    encoding: u16,
    operand: OperandKind,
    full: Op,
}

/// The first byte of a two-byte opcode.
pub(super) const ESCAPE: u8 = 0xFE;

macro_rules! opcodes {
    (
        full { $($op:ident $name:literal $code:literal $operand:ident $pops:literal $pushes:literal $flow:ident;)* }
        short { $($short:ident $short_name:literal $short_code:literal $short_operand:ident => $long:ident;)* }
        implied { $($implied:ident $implied_name:literal $implied_code:literal => $general:ident($value:literal);)* }
    ) => {
        /// An opcode. Decoded instructions use only the full forms, and the encoder picks the shortest.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Op {
            $($op,)* $($short,)* $($implied,)*
        }

        const INFO: &[Info] = &[
            $(Info { mnemonic: $name, encoding: $code, operand: OperandKind::$operand, full: Op::$op },)*
            $(Info { mnemonic: $short_name, encoding: $short_code, operand: OperandKind::$short_operand, full: Op::$long },)*
            $(Info { mnemonic: $implied_name, encoding: $implied_code, operand: OperandKind::None, full: Op::$general },)*
        ];

        /// By opcode: values popped, values pushed, and where control goes.
        const EFFECTS: &[(u8, u8, Flow)] = {
            const FULL: &[(u8, u8, Flow)] = &[$(($pops, $pushes, Flow::$flow),)*];
            &[$(FULL[Op::$op as usize],)* $(FULL[Op::$long as usize],)* $(FULL[Op::$general as usize],)*]
        };

        impl Op {
            pub const ALL: &'static [Self] = &[$(Self::$op,)* $(Self::$short,)* $(Self::$implied,)*];

            /// The form with a one-byte operand.
            #[inline]
            pub const fn short(self) -> Option<Self> {
                match self {
                    $(Self::$long => Some(Self::$short),)*
                    _ => None,
                }
            }

            /// The form whose name says this operand, such as `ldarg.0`.
            #[inline]
            pub const fn implying(self, operand: i32) -> Option<Self> {
                match (self, operand) {
                    $((Self::$general, $value) => Some(Self::$implied),)*
                    _ => None,
                }
            }

            /// The operand that this form's name says.
            #[inline]
            pub const fn implied(self) -> Option<i32> {
                match self {
                    $(Self::$implied => Some($value),)*
                    _ => None,
                }
            }
        }
    };
}

opcodes! {
    // Name, mnemonic, encoding, operand, values popped, values pushed, flow.
    full {
        Nop "nop" 0x00 None 0 0 Next;
        Break "break" 0x01 None 0 0 Next;
        Ldnull "ldnull" 0x14 None 0 1 Next;
        LdcI4 "ldc.i4" 0x20 Int 0 1 Next;
        LdcI8 "ldc.i8" 0x21 Long 0 1 Next;
        LdcR4 "ldc.r4" 0x22 Single 0 1 Next;
        LdcR8 "ldc.r8" 0x23 Double 0 1 Next;
        Dup "dup" 0x25 None 1 2 Next;
        Pop "pop" 0x26 None 1 0 Next;
        Jmp "jmp" 0x27 Method 0 0 Return;
        Call "call" 0x28 Method 0 0 Call;
        Calli "calli" 0x29 Signature 0 0 Call;
        Ret "ret" 0x2A None 0 0 Return;
        Br "br" 0x38 Target 0 0 Branch;
        Brfalse "brfalse" 0x39 Target 1 0 Fork;
        Brtrue "brtrue" 0x3A Target 1 0 Fork;
        Beq "beq" 0x3B Target 2 0 Fork;
        Bge "bge" 0x3C Target 2 0 Fork;
        Bgt "bgt" 0x3D Target 2 0 Fork;
        Ble "ble" 0x3E Target 2 0 Fork;
        Blt "blt" 0x3F Target 2 0 Fork;
        BneUn "bne.un" 0x40 Target 2 0 Fork;
        BgeUn "bge.un" 0x41 Target 2 0 Fork;
        BgtUn "bgt.un" 0x42 Target 2 0 Fork;
        BleUn "ble.un" 0x43 Target 2 0 Fork;
        BltUn "blt.un" 0x44 Target 2 0 Fork;
        Switch "switch" 0x45 Switch 1 0 Fork;
        LdindI1 "ldind.i1" 0x46 None 1 1 Next;
        LdindU1 "ldind.u1" 0x47 None 1 1 Next;
        LdindI2 "ldind.i2" 0x48 None 1 1 Next;
        LdindU2 "ldind.u2" 0x49 None 1 1 Next;
        LdindI4 "ldind.i4" 0x4A None 1 1 Next;
        LdindU4 "ldind.u4" 0x4B None 1 1 Next;
        LdindI8 "ldind.i8" 0x4C None 1 1 Next;
        LdindI "ldind.i" 0x4D None 1 1 Next;
        LdindR4 "ldind.r4" 0x4E None 1 1 Next;
        LdindR8 "ldind.r8" 0x4F None 1 1 Next;
        LdindRef "ldind.ref" 0x50 None 1 1 Next;
        StindRef "stind.ref" 0x51 None 2 0 Next;
        StindI1 "stind.i1" 0x52 None 2 0 Next;
        StindI2 "stind.i2" 0x53 None 2 0 Next;
        StindI4 "stind.i4" 0x54 None 2 0 Next;
        StindI8 "stind.i8" 0x55 None 2 0 Next;
        StindR4 "stind.r4" 0x56 None 2 0 Next;
        StindR8 "stind.r8" 0x57 None 2 0 Next;
        Add "add" 0x58 None 2 1 Next;
        Sub "sub" 0x59 None 2 1 Next;
        Mul "mul" 0x5A None 2 1 Next;
        Div "div" 0x5B None 2 1 Next;
        DivUn "div.un" 0x5C None 2 1 Next;
        Rem "rem" 0x5D None 2 1 Next;
        RemUn "rem.un" 0x5E None 2 1 Next;
        And "and" 0x5F None 2 1 Next;
        Or "or" 0x60 None 2 1 Next;
        Xor "xor" 0x61 None 2 1 Next;
        Shl "shl" 0x62 None 2 1 Next;
        Shr "shr" 0x63 None 2 1 Next;
        ShrUn "shr.un" 0x64 None 2 1 Next;
        Neg "neg" 0x65 None 1 1 Next;
        Not "not" 0x66 None 1 1 Next;
        ConvI1 "conv.i1" 0x67 None 1 1 Next;
        ConvI2 "conv.i2" 0x68 None 1 1 Next;
        ConvI4 "conv.i4" 0x69 None 1 1 Next;
        ConvI8 "conv.i8" 0x6A None 1 1 Next;
        ConvR4 "conv.r4" 0x6B None 1 1 Next;
        ConvR8 "conv.r8" 0x6C None 1 1 Next;
        ConvU4 "conv.u4" 0x6D None 1 1 Next;
        ConvU8 "conv.u8" 0x6E None 1 1 Next;
        Callvirt "callvirt" 0x6F Method 0 0 Call;
        Cpobj "cpobj" 0x70 Type 2 0 Next;
        Ldobj "ldobj" 0x71 Type 1 1 Next;
        Ldstr "ldstr" 0x72 String 0 1 Next;
        Newobj "newobj" 0x73 Method 0 0 Call;
        Castclass "castclass" 0x74 Type 1 1 Next;
        Isinst "isinst" 0x75 Type 1 1 Next;
        ConvRUn "conv.r.un" 0x76 None 1 1 Next;
        Unbox "unbox" 0x79 Type 1 1 Next;
        Throw "throw" 0x7A None 1 0 Throw;
        Ldfld "ldfld" 0x7B Field 1 1 Next;
        Ldflda "ldflda" 0x7C Field 1 1 Next;
        Stfld "stfld" 0x7D Field 2 0 Next;
        Ldsfld "ldsfld" 0x7E Field 0 1 Next;
        Ldsflda "ldsflda" 0x7F Field 0 1 Next;
        Stsfld "stsfld" 0x80 Field 1 0 Next;
        Stobj "stobj" 0x81 Type 2 0 Next;
        ConvOvfI1Un "conv.ovf.i1.un" 0x82 None 1 1 Next;
        ConvOvfI2Un "conv.ovf.i2.un" 0x83 None 1 1 Next;
        ConvOvfI4Un "conv.ovf.i4.un" 0x84 None 1 1 Next;
        ConvOvfI8Un "conv.ovf.i8.un" 0x85 None 1 1 Next;
        ConvOvfU1Un "conv.ovf.u1.un" 0x86 None 1 1 Next;
        ConvOvfU2Un "conv.ovf.u2.un" 0x87 None 1 1 Next;
        ConvOvfU4Un "conv.ovf.u4.un" 0x88 None 1 1 Next;
        ConvOvfU8Un "conv.ovf.u8.un" 0x89 None 1 1 Next;
        ConvOvfIUn "conv.ovf.i.un" 0x8A None 1 1 Next;
        ConvOvfUUn "conv.ovf.u.un" 0x8B None 1 1 Next;
        Box "box" 0x8C Type 1 1 Next;
        Newarr "newarr" 0x8D Type 1 1 Next;
        Ldlen "ldlen" 0x8E None 1 1 Next;
        Ldelema "ldelema" 0x8F Type 2 1 Next;
        LdelemI1 "ldelem.i1" 0x90 None 2 1 Next;
        LdelemU1 "ldelem.u1" 0x91 None 2 1 Next;
        LdelemI2 "ldelem.i2" 0x92 None 2 1 Next;
        LdelemU2 "ldelem.u2" 0x93 None 2 1 Next;
        LdelemI4 "ldelem.i4" 0x94 None 2 1 Next;
        LdelemU4 "ldelem.u4" 0x95 None 2 1 Next;
        LdelemI8 "ldelem.i8" 0x96 None 2 1 Next;
        LdelemI "ldelem.i" 0x97 None 2 1 Next;
        LdelemR4 "ldelem.r4" 0x98 None 2 1 Next;
        LdelemR8 "ldelem.r8" 0x99 None 2 1 Next;
        LdelemRef "ldelem.ref" 0x9A None 2 1 Next;
        StelemI "stelem.i" 0x9B None 3 0 Next;
        StelemI1 "stelem.i1" 0x9C None 3 0 Next;
        StelemI2 "stelem.i2" 0x9D None 3 0 Next;
        StelemI4 "stelem.i4" 0x9E None 3 0 Next;
        StelemI8 "stelem.i8" 0x9F None 3 0 Next;
        StelemR4 "stelem.r4" 0xA0 None 3 0 Next;
        StelemR8 "stelem.r8" 0xA1 None 3 0 Next;
        StelemRef "stelem.ref" 0xA2 None 3 0 Next;
        Ldelem "ldelem" 0xA3 Type 2 1 Next;
        Stelem "stelem" 0xA4 Type 3 0 Next;
        UnboxAny "unbox.any" 0xA5 Type 1 1 Next;
        ConvOvfI1 "conv.ovf.i1" 0xB3 None 1 1 Next;
        ConvOvfU1 "conv.ovf.u1" 0xB4 None 1 1 Next;
        ConvOvfI2 "conv.ovf.i2" 0xB5 None 1 1 Next;
        ConvOvfU2 "conv.ovf.u2" 0xB6 None 1 1 Next;
        ConvOvfI4 "conv.ovf.i4" 0xB7 None 1 1 Next;
        ConvOvfU4 "conv.ovf.u4" 0xB8 None 1 1 Next;
        ConvOvfI8 "conv.ovf.i8" 0xB9 None 1 1 Next;
        ConvOvfU8 "conv.ovf.u8" 0xBA None 1 1 Next;
        Refanyval "refanyval" 0xC2 Type 1 1 Next;
        Ckfinite "ckfinite" 0xC3 None 1 1 Next;
        Mkrefany "mkrefany" 0xC6 Type 1 1 Next;
        Ldtoken "ldtoken" 0xD0 Member 0 1 Next;
        ConvU2 "conv.u2" 0xD1 None 1 1 Next;
        ConvU1 "conv.u1" 0xD2 None 1 1 Next;
        ConvI "conv.i" 0xD3 None 1 1 Next;
        ConvOvfI "conv.ovf.i" 0xD4 None 1 1 Next;
        ConvOvfU "conv.ovf.u" 0xD5 None 1 1 Next;
        AddOvf "add.ovf" 0xD6 None 2 1 Next;
        AddOvfUn "add.ovf.un" 0xD7 None 2 1 Next;
        MulOvf "mul.ovf" 0xD8 None 2 1 Next;
        MulOvfUn "mul.ovf.un" 0xD9 None 2 1 Next;
        SubOvf "sub.ovf" 0xDA None 2 1 Next;
        SubOvfUn "sub.ovf.un" 0xDB None 2 1 Next;
        Endfinally "endfinally" 0xDC None 0 0 Return;
        Leave "leave" 0xDD Target 0 0 Branch;
        StindI "stind.i" 0xDF None 2 0 Next;
        ConvU "conv.u" 0xE0 None 1 1 Next;
        Arglist "arglist" 0xFE00 None 0 1 Next;
        Ceq "ceq" 0xFE01 None 2 1 Next;
        Cgt "cgt" 0xFE02 None 2 1 Next;
        CgtUn "cgt.un" 0xFE03 None 2 1 Next;
        Clt "clt" 0xFE04 None 2 1 Next;
        CltUn "clt.un" 0xFE05 None 2 1 Next;
        Ldftn "ldftn" 0xFE06 Method 0 1 Next;
        Ldvirtftn "ldvirtftn" 0xFE07 Method 1 1 Next;
        Ldarg "ldarg" 0xFE09 Variable 0 1 Next;
        Ldarga "ldarga" 0xFE0A Variable 0 1 Next;
        Starg "starg" 0xFE0B Variable 1 0 Next;
        Ldloc "ldloc" 0xFE0C Variable 0 1 Next;
        Ldloca "ldloca" 0xFE0D Variable 0 1 Next;
        Stloc "stloc" 0xFE0E Variable 1 0 Next;
        Localloc "localloc" 0xFE0F None 1 1 Next;
        Endfilter "endfilter" 0xFE11 None 1 0 Return;
        Unaligned "unaligned." 0xFE12 Byte 0 0 Prefix;
        Volatile "volatile." 0xFE13 None 0 0 Prefix;
        Tail "tail." 0xFE14 None 0 0 Prefix;
        Initobj "initobj" 0xFE15 Type 1 0 Next;
        Constrained "constrained." 0xFE16 Type 0 0 Prefix;
        Cpblk "cpblk" 0xFE17 None 3 0 Next;
        Initblk "initblk" 0xFE18 None 3 0 Next;
        No "no." 0xFE19 Byte 0 0 Prefix;
        Rethrow "rethrow" 0xFE1A None 0 0 Throw;
        Sizeof "sizeof" 0xFE1C Type 0 1 Next;
        Refanytype "refanytype" 0xFE1D None 1 1 Next;
        Readonly "readonly." 0xFE1E None 0 0 Prefix;
    }
    short {
        LdargS "ldarg.s" 0x0E ShortVariable => Ldarg;
        LdargaS "ldarga.s" 0x0F ShortVariable => Ldarga;
        StargS "starg.s" 0x10 ShortVariable => Starg;
        LdlocS "ldloc.s" 0x11 ShortVariable => Ldloc;
        LdlocaS "ldloca.s" 0x12 ShortVariable => Ldloca;
        StlocS "stloc.s" 0x13 ShortVariable => Stloc;
        LdcI4S "ldc.i4.s" 0x1F ShortInt => LdcI4;
        BrS "br.s" 0x2B ShortTarget => Br;
        BrfalseS "brfalse.s" 0x2C ShortTarget => Brfalse;
        BrtrueS "brtrue.s" 0x2D ShortTarget => Brtrue;
        BeqS "beq.s" 0x2E ShortTarget => Beq;
        BgeS "bge.s" 0x2F ShortTarget => Bge;
        BgtS "bgt.s" 0x30 ShortTarget => Bgt;
        BleS "ble.s" 0x31 ShortTarget => Ble;
        BltS "blt.s" 0x32 ShortTarget => Blt;
        BneUnS "bne.un.s" 0x33 ShortTarget => BneUn;
        BgeUnS "bge.un.s" 0x34 ShortTarget => BgeUn;
        BgtUnS "bgt.un.s" 0x35 ShortTarget => BgtUn;
        BleUnS "ble.un.s" 0x36 ShortTarget => BleUn;
        BltUnS "blt.un.s" 0x37 ShortTarget => BltUn;
        LeaveS "leave.s" 0xDE ShortTarget => Leave;
    }
    implied {
        Ldarg0 "ldarg.0" 0x02 => Ldarg(0);
        Ldarg1 "ldarg.1" 0x03 => Ldarg(1);
        Ldarg2 "ldarg.2" 0x04 => Ldarg(2);
        Ldarg3 "ldarg.3" 0x05 => Ldarg(3);
        Ldloc0 "ldloc.0" 0x06 => Ldloc(0);
        Ldloc1 "ldloc.1" 0x07 => Ldloc(1);
        Ldloc2 "ldloc.2" 0x08 => Ldloc(2);
        Ldloc3 "ldloc.3" 0x09 => Ldloc(3);
        Stloc0 "stloc.0" 0x0A => Stloc(0);
        Stloc1 "stloc.1" 0x0B => Stloc(1);
        Stloc2 "stloc.2" 0x0C => Stloc(2);
        Stloc3 "stloc.3" 0x0D => Stloc(3);
        LdcI4M1 "ldc.i4.m1" 0x15 => LdcI4(-1);
        LdcI40 "ldc.i4.0" 0x16 => LdcI4(0);
        LdcI41 "ldc.i4.1" 0x17 => LdcI4(1);
        LdcI42 "ldc.i4.2" 0x18 => LdcI4(2);
        LdcI43 "ldc.i4.3" 0x19 => LdcI4(3);
        LdcI44 "ldc.i4.4" 0x1A => LdcI4(4);
        LdcI45 "ldc.i4.5" 0x1B => LdcI4(5);
        LdcI46 "ldc.i4.6" 0x1C => LdcI4(6);
        LdcI47 "ldc.i4.7" 0x1D => LdcI4(7);
        LdcI48 "ldc.i4.8" 0x1E => LdcI4(8);
    }
}

/// One-byte opcodes, then those after the escape byte.
static BY_ENCODING: [[Option<Op>; 256]; 2] = {
    let mut tables = [[None; 256]; 2];
    let mut index = 0;
    while index < Op::ALL.len() {
        let [first, last] = INFO[index].encoding.to_be_bytes();
        tables[(first == ESCAPE) as usize][last as usize] = Some(Op::ALL[index]);
        index += 1;
    }
    tables
};

/// What a search through code needs to know of an instruction, so that it can pass it without decoding.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    /// Zero for `switch`, and for what is no opcode.
    pub size: u8,
    /// Whether it ends in a token, other than that of a string literal.
    pub has_token: bool,
    /// Whether it is no branch, no way out of the method and no `localloc`.
    pub is_plain: bool,
}

static OUTLINES: [[Outline; 256]; 2] = {
    use OperandKind::{Field, Member, Method, Signature, Switch, Type};
    let unknown = Outline { size: 0, has_token: false, is_plain: false };
    let (mut outlines, mut index) = ([[unknown; 256]; 2], 0);
    while index < Op::ALL.len() {
        let op = Op::ALL[index];
        let [first, last] = op.encoding().to_be_bytes();
        if !matches!(op.operand(), Switch) {
            outlines[(first == ESCAPE) as usize][last as usize] = Outline {
                size: 1 + (first == ESCAPE) as u8 + op.operand().size(),
                has_token: matches!(op.operand(), Type | Field | Method | Signature | Member),
                is_plain: !matches!(op.flow(), Flow::Branch | Flow::Fork)
                    && !matches!(op, Op::Ret | Op::Localloc | Op::Tail | Op::Jmp),
            };
        }
        index += 1;
    }
    outlines
};

impl Outline {
    /// `None` from the end of the code on.
    #[inline(always)]
    pub fn at(code: &[u8], offset: usize) -> Option<Self> {
        Some(match *code.get(offset)? {
            ESCAPE if offset + 1 < code.len() => OUTLINES[1][usize::from(code[offset + 1])],
            first => OUTLINES[0][usize::from(first)],
        })
    }
}

impl Op {
    #[inline]
    pub fn from_encoding(encoding: u16) -> Option<Self> {
        match encoding.to_be_bytes() {
            [first @ (0 | ESCAPE), last] => {
                BY_ENCODING[usize::from(first == ESCAPE)][usize::from(last)]
            }
            _ => None,
        }
    }

    /// One byte, or `0xFE` in the high byte and the second in the low.
    #[inline]
    pub const fn encoding(self) -> u16 {
        INFO[self as usize].encoding
    }

    /// The name in IL text. That of a prefix ends in a dot.
    pub const fn mnemonic(self) -> &'static str {
        INFO[self as usize].mnemonic
    }

    #[inline]
    pub const fn operand(self) -> OperandKind {
        INFO[self as usize].operand
    }

    /// The form that takes any operand: `ldarg` for `ldarg.0` and `ldarg.s`.
    #[inline]
    pub const fn full(self) -> Self {
        INFO[self as usize].full
    }

    #[inline]
    pub const fn flow(self) -> Flow {
        EFFECTS[self as usize].2
    }

    /// Values popped and pushed. Calls and `ret` give zeros here, as theirs follow from a signature.
    #[inline]
    pub const fn stack_effect(self) -> (u8, u8) {
        let (pops, pushes, _) = EFFECTS[self as usize];
        (pops, pushes)
    }
}
