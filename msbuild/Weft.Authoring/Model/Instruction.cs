using System.Reflection.Emit;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>One instruction of a method. In IL text it is a branch target.</summary>
public sealed class Instruction : Element
{
    private const ushort SwitchNumber = 0x45;

    /// <summary>By the last byte of their encoding, plus 256 for those that have two.</summary>
    private static readonly OpCode[] KnownOpCodes = ListOpCodes();

    private readonly Body body;
    private readonly int index;
    private ushort opCodeNumber;
    private object? operand;

    internal Instruction(Body body, int index) => (this.body, this.index) = (body, index);

    /// <summary>
    /// The opcode in its general form: <c>ldarg.0</c> and <c>ldarg.s</c> are both <see cref="OpCodes.Ldarg"/>, and
    /// <c>br.s</c> is <see cref="OpCodes.Br"/>. Weft writes the shortest form.
    /// </summary>
    public OpCode OpCode => KnownOpCodes[Current.opCodeNumber];

    /// <summary>
    /// A string, a number, a <see cref="Local"/>, a <see cref="ParameterDef"/> (for <c>this</c>, the number 0), a
    /// <see cref="TypeRef"/>, a <see cref="MemberRef"/>, the <see cref="Instruction"/> that a branch goes to, or an
    /// <c>object[]</c> of those for <c>switch</c>. Null if there is none, and for <c>calli</c>.
    /// </summary>
    public object? Operand => Current.opCodeNumber == SwitchNumber ? ((object[])operand!).Clone() : operand;

    /// <summary>The method that has the instruction.</summary>
    public MethodDef Method => body.Method;

    /// <summary>The one before it among the method's <see cref="MethodDef.Instructions"/>, or null.</summary>
    public Instruction? Previous => index > 0 ? body.Instructions[index - 1] : null;

    /// <summary>The one after it among the method's <see cref="MethodDef.Instructions"/>, or null.</summary>
    public Instruction? Next => index + 1 < body.Instructions.Count ? body.Instructions[index + 1] : null;

    /// <summary>The start of the last statement that begins at or before the instruction; null without a PDB.</summary>
    public SourcePosition? Source => body.SourceAt(index);

    internal override ref Subject Subject => ref body.SubjectOf(Kind.Instruction, index);

    private protected override string Text => body.TextAt(index);

    private Instruction Current
    {
        get
        {
            body.Check();
            return this;
        }
    }

    /// <summary>
    /// Adds code before the instruction and its prefixes. Branches to the instruction run that code first; those in
    /// the code itself go on behind it, to any code that is inserted later and then to the instruction.
    /// </summary>
    /// <param name="il">Instructions; see <see cref="Il"/>.</param>
    /// <exception cref="ArgumentException">The text is not valid. The run has then failed.</exception>
    public void InsertBefore(FormattableString il) => Subject.Do(Verb.InsertBefore, NotNull(il, nameof(il)));

    /// <summary>Adds code after the instruction. Branches to the next instruction pass over that code.</summary>
    /// <inheritdoc cref="InsertBefore"/>
    public void InsertAfter(FormattableString il) => Subject.Do(Verb.InsertAfter, NotNull(il, nameof(il)));

    /// <summary>
    /// Puts code, or nothing, in the instruction's place. Branches to the instruction go there. A prefix such as
    /// <c>constrained.</c> is an instruction of its own, and stays in front of the code unless it is replaced too.
    /// </summary>
    /// <inheritdoc cref="InsertBefore"/>
    /// <exception cref="InvalidOperationException">The instruction, or the whole body, has already been replaced.</exception>
    public void Replace(FormattableString il) => Subject.Do(Verb.Replace, NotNull(il, nameof(il)));

    /// <summary>Replaces the instruction with nothing. Branches to it go to what follows.</summary>
    /// <exception cref="InvalidOperationException">The instruction, or the whole body, has already been replaced.</exception>
    public void Remove() => Replace($"");

    /// <summary>Fails the build with an error at this instruction's source line. The enhancer runs on.</summary>
    /// <inheritdoc cref="Definition.ReportError"/>
    public void ReportError(string code, string message) => Subject.Do(Verb.Error, code, message);

    /// <summary>Warns at this instruction's source line. <c>NoWarn</c> and warnings-as-errors apply.</summary>
    /// <inheritdoc cref="Definition.ReportWarning"/>
    public void ReportWarning(string code, string message) => Subject.Do(Verb.Warning, code, message);

    internal void Fill(ushort encoding, object? value) => (opCodeNumber, operand) = (NumberOf(encoding), value);

    private static ushort NumberOf(ushort encoding) => (ushort)(encoding > byte.MaxValue ? 256 + (encoding & 0xFF) : encoding);

    private static OpCode[] ListOpCodes()
    {
        var all = new OpCode[512];
        foreach (OpCode known in typeof(OpCodes).GetFields().Select(constant => (OpCode)constant.GetValue(null)))
        {
            all[NumberOf(unchecked((ushort)known.Value))] = known;
        }

        return all;
    }
}
