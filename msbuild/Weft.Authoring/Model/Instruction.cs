using System.Reflection.Emit;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>One instruction of a method. In IL text it is a branch target.</summary>
public sealed class Instruction : Element
{
    internal Instruction(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>
    /// The opcode in its general form: <c>ldarg.0</c> and <c>ldarg.s</c> are both <see cref="OpCodes.Ldarg"/>, and
    /// <c>br.s</c> is <see cref="OpCodes.Br"/>. Weft writes the shortest form.
    /// </summary>
    public OpCode OpCode => KnownOpCodes.TryGetValue((short)Get<int>("opCode"), out OpCode known) ? known : default;

    /// <summary>
    /// A string, a number, a <see cref="Local"/>, a <see cref="ParameterDef"/> (for <c>this</c>, the number 0), a
    /// <see cref="TypeRef"/>, a <see cref="MemberRef"/>, the <see cref="Instruction"/> that a branch goes to, or an
    /// <c>object[]</c> of those for <c>switch</c>. Null if there is none, and for <c>calli</c>.
    /// </summary>
    public object? Operand => Get<object?>("operand");

    private static Dictionary<short, OpCode> KnownOpCodes { get; } = typeof(OpCodes).GetFields()
        .Select(known => (OpCode)known.GetValue(null))
        .ToDictionary(known => known.Value);

    /// <summary>
    /// Adds code before the instruction and its prefixes. Branches to the instruction run that code first; those in
    /// the code itself go on behind it, to any code that is inserted later and then to the instruction.
    /// </summary>
    /// <param name="il">Instructions; see <see cref="Il"/>.</param>
    /// <exception cref="ArgumentException">The text is not valid. The run has then failed.</exception>
    public void InsertBefore(FormattableString il) => Do("before", NotNull(il, nameof(il)));

    /// <summary>Adds code after the instruction. Branches to the next instruction pass over that code.</summary>
    /// <inheritdoc cref="InsertBefore"/>
    public void InsertAfter(FormattableString il) => Do("after", NotNull(il, nameof(il)));

    /// <summary>
    /// Puts code, or nothing, in the instruction's place. Branches to the instruction go there. A prefix such as
    /// <c>constrained.</c> is an instruction of its own, and stays in front of the code unless it is replaced too.
    /// </summary>
    /// <inheritdoc cref="InsertBefore"/>
    /// <exception cref="InvalidOperationException">The instruction, or the whole body, has already been replaced.</exception>
    public void Replace(FormattableString il) => Do("replace", NotNull(il, nameof(il)));

    /// <summary>Fails the build with an error at this instruction's source line. The enhancer runs on.</summary>
    /// <inheritdoc cref="Definition.ReportError"/>
    public void ReportError(string code, string message) => Do("error", code, message);

    /// <summary>Warns at this instruction's source line. <c>NoWarn</c> and warnings-as-errors apply.</summary>
    /// <inheritdoc cref="Definition.ReportWarning"/>
    public void ReportWarning(string code, string message) => Do("warning", code, message);
}
