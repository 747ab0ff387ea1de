//! The numbers in the messages between `Weft.Authoring` and the editor.
//!
//! `Hosting/Protocol.cs` is generated from these lists, and a test fails if it is out of date.

macro_rules! numbered {
    ($($(#[$about:meta])* $list:ident { $($(#[$doc:meta])* $name:ident)* })*) => {
        $(
            $(#[$about])*
            #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
            pub(crate) enum $list {
                $($(#[$doc])* $name,)*
            }

            impl $list {
                #[allow(dead_code, reason = "some lists only go from here to C#")]
                #[inline]
                pub fn from_number(number: u8) -> Option<Self> {
                    const ALL: &[$list] = &[$($list::$name),*];
                    ALL.get(usize::from(number)).copied()
                }
            }
        )*

        /// Each list with its names, whose numbers count from zero.
        pub const PROTOCOL: &[(&str, &[&str])] = &[$((stringify!($list), &[$(stringify!($name)),*])),*];
    };
}

numbered! {
    /// The first byte of a request.
    Verb {
        Begin End Threw NotLoaded Open

        /// From here on a verb has a subject.
        Text IsRemoved Name Flags ImplFlags Source Error Warning Message
        Attributes FindAttribute ModuleAttributes AttributeUses NamedArguments Constructor Target
        Settings Version Types FindType References Resources Contents EntryPoint
        Assembly Namespace DeclaringType BaseType Interfaces NestedTypes TypeParameters Constraints
        Fields Methods Properties Events IsValueType IsGenerated IsStatic IsPublic Is
        Type Getter Setter Adder Remover BackingField AccessorOf Parameters Constant Nullability
        Overridden Implemented StateMachine HasBody
        Instructions InstructionTexts Sources Locals Handlers
        Definition Resolve Arguments ElementType Shape ParameterTypes IsField
        ParseType Instantiate MakeArray MakeByRef On

        /// From here on a verb edits a body, which takes effect later.
        AddLocal ResultLocal ExceptionLocal SetLocalType
        AddEntryCode AddCodeAfterBase AddReturnCode AddExitCode AddCatch AddFinally
        InsertBefore InsertAfter Replace ReplaceBody ApplyEdits

        /// From here on a verb edits a declaration, at once.
        Add AddCopy AddInterface AddConstraint AddParameter AddOverride AddResource AddReference
        SetName SetNamespace SetFlags SetImplFlags SetType SetBaseType SetConstant SetContents
        Remove RemoveInterface RemoveConstraint RemoveConstant
    }

    /// What a handle names. Each is a class in C#.
    Kind {
        Assembly Type Field Method Property Event Parameter TypeParameter Resource
        Attribute Reference TypeRef MemberRef Instruction Local
    }

    /// The first byte of a value.
    Tag {
        Null Scalar Text List Handle Code Bytes
        /// Only in a list of instructions: the number of one of them, a local's slot, an `int32`.
        Target Slot Int
        Instructions BadArgument BadOperation
    }

    /// What a `TypeRef` is, where it is no named type.
    Shape { Named Array ByRef Pointer Parameter }
}

impl Verb {
    pub fn is_edit(self) -> bool {
        self >= Self::AddLocal
    }

    pub fn edits_declaration(self) -> bool {
        self >= Self::Add
    }
}
