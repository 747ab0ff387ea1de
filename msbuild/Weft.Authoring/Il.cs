using System.Runtime.CompilerServices;

namespace Weft.Authoring;

/// <summary>
/// IL text is an interpolated string in ILAsm's syntax, such as <c>$"ldstr {name} stsfld {field}"</c>. A value in a hole
/// stays one value, whatever characters it has.
/// </summary>
/// <remarks>
/// <para>
/// A string becomes a string literal. A number, <c>char</c>, <c>bool</c> or enum becomes a number, and an
/// <see cref="System.Reflection.Emit.OpCode"/> its name. A type, field, method, parameter or <see cref="Local"/> becomes
/// the operand that names it, and an <see cref="Instruction"/> a branch target.
/// </para>
/// <para>
/// Between quotes, a hole adds its text to the string or the name: <c>ldstr "in {method}"</c>, <c>'old{name}'</c>.
/// </para>
/// <para>Only a <see cref="FormattableString"/>, or a sequence of them, is taken as more IL.</para>
/// </remarks>
public static class Il
{
    /// <summary>Takes a string as IL, such as the contents of a file. Nothing in it is escaped.</summary>
    public static FormattableString Code(string text) => FormattableStringFactory.Create(
        (text ?? throw new ArgumentNullException(nameof(text))).Replace("{", "{{").Replace("}", "}}"));
}
