//! The verifier's diagnostics, each with its cure. `docs/diagnostics/verify.md` lists them.

use weft_model::{Code, Severity};

macro_rules! codes {
    ($($name:ident = $code:expr, $severity:ident, $cure:literal;)*) => {
        $(pub const $name: Code = $code;)*

        /// How grave a finding is, and what to do about it.
        pub fn describe(code: Code) -> (Severity, &'static str) {
            match code {
                $($name => (Severity::$severity, $cure),)*
                _ => (Severity::Error, ""),
            }
        }
    };
}

codes! {
    MISSING_REFERENCE = Code(2001), Warning, "Add the right version of the assembly to the references.";
    TOO_COMPLEX = Code(2002), Warning, "Split it into simpler parts to have it checked.";
    DANGLING_REFERENCE = Code(2003), Warning, "No code depends on it, but reflection can fail. Build against the assembly that will be there at run time.";

    MALFORMED_BODY = Code(2010), Error, "Rebuild the assembly, or fix the tool that wrote the body.";
    BAD_OPERAND = Code(2011), Error, "Give the instruction an operand of the kind that it takes.";
    BAD_TARGET = Code(2012), Error, "Branch to the start of an instruction, before its prefixes.";
    FALLS_OFF_END = Code(2013), Error, "End the body with ret, throw or a branch.";
    BAD_PREFIX = Code(2014), Error, "Remove the prefix, or keep it next to its instruction.";
    BAD_REGIONS = Code(2015), Error, "Nest the blocks properly, and list inner handlers first.";
    BAD_TRANSFER = Code(2016), Error, "Enter a try block at its start, and exit with leave, endfinally or endfilter.";
    MISPLACED = Code(2017), Error, "Move the instruction, or use the one that this place calls for.";

    STACK_UNDERFLOW = Code(2020), Error, "Push the missing values first.";
    STACK_OVERFLOW = Code(2021), Error, "Raise .maxstack.";
    STACK_NOT_EMPTY = Code(2022), Error, "Pop the extra values, or keep them in locals.";
    STACKS_DIFFER = Code(2023), Error, "Make every path leave the same kinds of values.";

    WRONG_TYPE = Code(2030), Error, "Convert, box or cast the value, or correct the operand.";
    BAD_CALL = Code(2031), Error, "Use the instruction that suits the method.";
    BAD_FIELD_USE = Code(2032), Error, "Use the field as it is declared, or change its declaration.";
    ESCAPES_STACK = Code(2033), Error, "Keep the value on the stack, or pass on a copy of what it refers to.";
    UNINITIALIZED_THIS = Code(2034), Error, "Call a constructor of the base type, or of this type, first.";
    INACCESSIBLE = Code(2035), Error, "Widen its accessibility, or grant access with InternalsVisibleTo.";
    BAD_DELEGATE = Code(2036), Error, "Bind the delegate to a method that matches its Invoke.";
    UNMET_CONSTRAINT = Code(2037), Error, "Use another type argument, or repeat the constraint on the generic parameter passed.";
    BAD_ASYNC = Code(2038), Error, "Change the method, or take away its async flag.";

    MISSING_TYPE = Code(2040), Error, "Correct the name, or build against the assembly that will be there at run time.";
    MISSING_MEMBER = Code(2041), Error, "Correct the name and signature, or build against the assembly that will be there at run time.";
    BAD_SIGNATURE = Code(2042), Error, "Correct the signature.";
    PRIVATE_CORE_LIBRARY = Code(2043), Error, "Take types from the target's references, not from reflection in the build.";
    UNSORTED = Code(2044), Error, "Rebuild the assembly, or fix the tool that wrote the table.";
    DUPLICATE = Code(2045), Error, "Remove or rename one of them.";
    BAD_BASE = Code(2046), Error, "Change the base type or the list of interfaces.";
    BAD_DECLARATION = Code(2047), Error, "Correct the declaration.";
    UNIMPLEMENTED = Code(2048), Error, "Add a virtual method with that name and signature, or an explicit override.";
    BAD_OVERRIDE = Code(2049), Error, "Make the method match the one that it overrides, or give it a new slot.";
    BAD_LAYOUT = Code(2050), Error, "Change the type's fields or layout.";
    BAD_ATTRIBUTE = Code(2051), Error, "Make the attribute's arguments match its constructor.";

    SYMBOL_OFFSET = Code(2060), Error, "Write the PDB anew whenever a body changes.";
    SYMBOL_SLOT = Code(2061), Error, "Write the PDB anew whenever the locals change.";

    UNSAFE_CODE = Code(2090), Warning, "This is legal; check by other means that it is safe.";
}

/// Whether the rest of a body goes unchecked after such a finding.
pub fn ends_check(code: Code) -> bool {
    code == TOO_COMPLEX
        || (MALFORMED_BODY.0..=STACKS_DIFFER.0).contains(&code.0) && code != STACK_NOT_EMPTY
}
