using System.Reflection;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A method, constructor or accessor that the assembly declares.</summary>
public sealed class MethodDef : MemberDef
{
    internal MethodDef(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>Visibility, and whether the method is virtual or abstract.</summary>
    public MethodAttributes Flags => (MethodAttributes)Get<int>("flags");

    /// <summary>The result's type, which may be <c>System.Void</c>.</summary>
    public TypeRef ReturnType => Get<TypeRef>("type");

    /// <summary>The parameters, without <c>this</c>.</summary>
    public IReadOnlyList<ParameterDef> Parameters => List<ParameterDef>("parameters");

    /// <summary>The names of the method's own type parameters.</summary>
    public IReadOnlyList<string> GenericParameters => List<string>("genericParameters");

    /// <summary>Whether the method has IL, as abstract, <c>extern</c> and a delegate's methods do not.</summary>
    public bool HasBody => Get<bool>("hasBody");

    /// <summary>
    /// The instructions as this enhancer found them; none without a body. Edits take effect when the enhancer returns.
    /// The code of an async method or an iterator is in the <c>MoveNext</c> method of a generated type.
    /// </summary>
    public IReadOnlyList<Instruction> Instructions => List<Instruction>("instructions");

    /// <summary>
    /// Adds a variable that starts as zero, and that entry, exit and inserted code can share. In an async method or an
    /// iterator only entry and exit code can, and only if a field can have its type.
    /// </summary>
    /// <param name="type">IL text, such as <c>$"int64"</c> or <c>$"{field.Type}"</c>.</param>
    public Local AddLocal(FormattableString type) => Get<Local>("addLocal", NotNull(type, nameof(type)));

    /// <summary>
    /// Adds code that runs before the body, and so in a constructor before the base constructor. In an async method or
    /// an iterator it runs in the first step, and can neither return nor branch to an <see cref="Instruction"/>. Code
    /// that is added later runs later.
    /// </summary>
    /// <param name="il">Instructions that leave the stack empty; see <see cref="Il"/>.</param>
    /// <exception cref="ArgumentException">The text is not valid. The run has then failed.</exception>
    /// <exception cref="InvalidOperationException">The method has no body.</exception>
    public void AddEntryCode(FormattableString il) => Do("entry", NotNull(il, nameof(il)));

    /// <summary>
    /// Adds code that runs on every way out, as a <c>finally</c> block does. In an async method or an iterator it runs
    /// when the work ends, or when an iterator that has started is disposed. Code that is added later runs later.
    /// </summary>
    /// <inheritdoc cref="AddEntryCode"/>
    public void AddExitCode(FormattableString il) => Do("exit", NotNull(il, nameof(il)));

    /// <summary>
    /// Gives the method other code, or an <c>extern</c> method its first. Entry code, exit code and added locals stay,
    /// whether they are added before or after.
    /// </summary>
    /// <param name="il">Instructions that end with <c>ret</c> or <c>throw</c>; see <see cref="Il"/>.</param>
    /// <exception cref="ArgumentException">The text is not valid. The run has then failed.</exception>
    /// <exception cref="InvalidOperationException">
    /// The method is abstract or imported, or this enhancer has already replaced its body or edited an instruction.
    /// </exception>
    public void ReplaceBody(FormattableString il) => Do("replaceBody", NotNull(il, nameof(il)));
}
