using System.Reflection;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A method, constructor or accessor.</summary>
public sealed class MethodDef : MemberDef
{
    /// <summary>The runtime suspends the method itself, without a state machine.</summary>
    private const MethodImplAttributes RuntimeAsync = (MethodImplAttributes)0x2000;

    private WeakReference<Body>? body;

    internal MethodDef(Subject subject)
        : base(subject)
    {
    }

    /// <summary>
    /// Visibility, and whether the method is virtual or abstract. One that becomes abstract loses its body. None can
    /// change between static and instance.
    /// </summary>
    public MethodAttributes Flags
    {
        get => (MethodAttributes)Subject.Get<int>(Verb.Flags);
        set => SetFlags(Verb.SetFlags, value);
    }

    /// <summary>What <c>[MethodImpl]</c> says, such as whether the method is inlined.</summary>
    public MethodImplAttributes ImplFlags
    {
        get => (MethodImplAttributes)Subject.Get<int>(Verb.ImplFlags);
        set => SetFlags(Verb.SetImplFlags, value);
    }

    /// <summary>Whether this is an instance constructor or a static one.</summary>
    public bool IsConstructor => Name is ".ctor" or ".cctor";

    /// <summary>Whether the method is virtual in IL, as a sealed override and an interface's implementation also are.</summary>
    public bool IsVirtual => (Flags & MethodAttributes.Virtual) != 0;

    /// <summary>The property or the event of which this is an accessor, or null.</summary>
    public MemberDef? AccessorOf => Subject.Get<MemberDef?>(Verb.AccessorOf);

    /// <summary>The methods of base classes that this one overrides, the nearest first.</summary>
    public IReadOnlyList<MethodDef> Overridden => Subject.List<MethodDef>(Verb.Overridden);

    /// <summary>The methods of interfaces that this one implements, by its name or explicitly.</summary>
    public IReadOnlyList<MethodDef> Implemented => Subject.List<MethodDef>(Verb.Implemented);

    /// <summary>The result's type, which may be <c>System.Void</c>. After a change, the code, its callers and its overrides must fit.</summary>
    public TypeRef ReturnType
    {
        get => Subject.Get<TypeRef>(Verb.Type);
        set => ReturnParameter.Type = value;
    }

    /// <summary>What has the result's attributes and nullability.</summary>
    public ParameterDef ReturnParameter => (ParameterDef)Subject.Editor.ElementOf(Subject.Handle.Part(Kind.Parameter, 0));

    /// <summary>The parameters, without <c>this</c>.</summary>
    public IReadOnlyList<ParameterDef> Parameters => Subject.List<ParameterDef>(Verb.Parameters);

    /// <summary>The names of the method's own type parameters.</summary>
    public IReadOnlyList<string> GenericParameters => [.. TypeParameters.Select(parameter => parameter.Name)];

    /// <summary>The same, with their constraints and attributes.</summary>
    public IReadOnlyList<TypeParameterDef> TypeParameters => Subject.List<TypeParameterDef>(Verb.TypeParameters);

    /// <summary>Whether the method has IL, as abstract, <c>extern</c> and a delegate's methods do not.</summary>
    public bool HasBody => Subject.Get<bool>(Verb.HasBody);

    /// <summary>
    /// The instructions as this enhancer found them; none without a body. Edits take effect when the enhancer returns,
    /// or calls <see cref="AssemblyDef.ApplyEdits"/>. The code of an async method or an iterator is in <see cref="MoveNext"/>.
    /// </summary>
    public IReadOnlyList<Instruction> Instructions => Body.Instructions;

    /// <summary>The variables, with those that have been added.</summary>
    public IReadOnlyList<Local> Locals => [.. Subject.AskList<int>(Verb.Locals).Select(Body.LocalAt)];

    /// <summary>The exception handlers among the <see cref="Instructions"/>, inner ones first.</summary>
    public IReadOnlyList<HandlerBlock> Handlers => Body.Handlers;

    /// <summary>The method that holds the code of an async method or an iterator; null for any other.</summary>
    public MethodDef? MoveNext => (MethodDef?)Machine?[0];

    /// <summary>The generated type that has <see cref="MoveNext"/>, or null.</summary>
    public TypeDef? StateMachine => MoveNext?.DeclaringType;

    /// <summary>Whether the source says <c>async</c>.</summary>
    public bool IsAsync => Machine?[1] is true || (ImplFlags & RuntimeAsync) != 0;

    /// <summary>Whether the source has <c>yield</c>.</summary>
    public bool IsIterator => Machine?[2] is true;

    internal IEnumerable<TypeRef> ParameterTypes => Parameters.Select(parameter => parameter.Type);

    private object?[]? Machine => Subject.Get<object?[]?>(Verb.StateMachine);

    private Body Body
    {
        get
        {
            lock (Subject.Editor.Gate)
            {
                if (body is null || !body.TryGetTarget(out Body? current) || !current.IsCurrent)
                {
                    body = new WeakReference<Body>(current = new Body(this));
                }

                return current;
            }
        }
    }

    /// <summary>
    /// A variable that holds the result in exit code, or its type's default after an exception. The code of
    /// <see cref="AddReturnCode"/> can also change it. For an async method it is the result of the task.
    /// </summary>
    /// <returns>Null if there is no result, and for an iterator.</returns>
    public Local? GetResultLocal() => Subject.Ask<int?>(Verb.ResultLocal) is int slot ? Body.LocalAt(slot) : null;

    /// <summary>A variable that holds, in exit code, the exception that is leaving the method, or else null.</summary>
    public Local GetExceptionLocal() => Body.LocalAt(Subject.Ask<int>(Verb.ExceptionLocal));

    /// <inheritdoc cref="MemberRef.On"/>
    public MemberRef On(TypeRef type) => Subject.Ask<MemberRef>(Verb.On, NotNull(type, nameof(type)));

    /// <inheritdoc cref="MemberRef.MakeGenericMethod"/>
    public MemberRef MakeGenericMethod(params TypeRef[] arguments) =>
        Subject.Ask<MemberRef>(Verb.Instantiate, NoneNull(arguments, nameof(arguments)));

    /// <summary>Adds a last parameter. Each call must then pass it, and each override must get it too.</summary>
    /// <exception cref="ArgumentException">The method has a parameter of that name.</exception>
    public ParameterDef AddParameter(string name, TypeRef type) =>
        Subject.Ask<ParameterDef>(Verb.AddParameter, NotNull(name, nameof(name)), NotNull(type, nameof(type)));

    /// <summary>Lets the method implement or override another whatever its name, as an explicit implementation does.</summary>
    /// <param name="method">A method of an interface that the type lists, or of a base class; see <see cref="On"/>.</param>
    public void AddOverride(MemberRef method) => Subject.Do(Verb.AddOverride, NotNull(method, nameof(method)));

    /// <summary>
    /// Adds a variable that starts as zero, and that entry, exit and inserted code can share. In an async method or an
    /// iterator only entry and exit code can, and only if a field can have its type.
    /// </summary>
    /// <param name="type">IL text, such as <c>$"int64"</c> or <c>$"{field.Type}"</c>.</param>
    public Local AddLocal(FormattableString type) => Body.LocalAt(Subject.Ask<int>(Verb.AddLocal, NotNull(type, nameof(type))));

    /// <summary>
    /// Adds code that runs before the body, and so in a constructor before the base constructor. In an async method or
    /// an iterator it runs in the first step, and can neither return nor branch to an <see cref="Instruction"/>. Code
    /// that is added later runs later.
    /// </summary>
    /// <param name="il">Instructions that leave the stack empty; see <see cref="Il"/>.</param>
    /// <exception cref="ArgumentException">The text is not valid. The run has then failed.</exception>
    /// <exception cref="InvalidOperationException">The method has no body.</exception>
    public void AddEntryCode(FormattableString il) => Subject.Do(Verb.AddEntryCode, NotNull(il, nameof(il)));

    /// <summary>
    /// Adds code that runs in a constructor once the base constructor, or the other one that it calls, has returned, and
    /// so can use <c>this</c>. In any other method it is entry code.
    /// </summary>
    /// <inheritdoc cref="AddEntryCode"/>
    public void AddEntryCodeAfterBase(FormattableString il) => Subject.Do(Verb.AddCodeAfterBase, NotNull(il, nameof(il)));

    /// <summary>
    /// Adds code that runs when the method ends without an exception, before any exit code. It can read and change
    /// <see cref="GetResultLocal"/>.
    /// </summary>
    /// <inheritdoc cref="AddEntryCode"/>
    public void AddReturnCode(FormattableString il) => Subject.Do(Verb.AddReturnCode, NotNull(il, nameof(il)));

    /// <summary>
    /// Adds code that runs on every way out, as a <c>finally</c> block does. In an async method or an iterator it runs
    /// when the work ends, or when an iterator that has started is disposed. Code that is added later runs later. Entry
    /// code stands before the <c>try</c>: if that returns or throws, no exit code runs. Code that is inserted before the
    /// first instruction stands within.
    /// </summary>
    /// <inheritdoc cref="AddEntryCode"/>
    public void AddExitCode(FormattableString il) => Subject.Do(Verb.AddExitCode, NotNull(il, nameof(il)));

    /// <summary>
    /// Puts <c>try</c> and <c>catch</c> around instructions, and the code that is inserted at them. Each <c>ret</c> and
    /// each branch out of them becomes a <c>leave</c>. A later handler for the same instructions lies further out.
    /// </summary>
    /// <param name="first">The first to protect. The stack must be empty before it.</param>
    /// <param name="last">The last to protect. The stack must be empty after it.</param>
    /// <param name="type">The type of exception.</param>
    /// <param name="il">
    /// Code that finds the exception on the stack, and can <c>ret</c> or <c>rethrow</c>. If it runs to its end, the method
    /// goes on after <paramref name="last"/> or, if that was its end, returns its type's default.
    /// </param>
    /// <exception cref="InvalidOperationException">The method has a state machine; its code is in <see cref="MoveNext"/>.</exception>
    public void AddCatch(Instruction first, Instruction last, TypeRef type, FormattableString il) => Subject.Do(
        Verb.AddCatch, NotNull(first, nameof(first)), NotNull(last, nameof(last)), NotNull(type, nameof(type)), NotNull(il, nameof(il)));

    /// <summary>The same with <c>finally</c>.</summary>
    /// <param name="first">The first to protect. The stack must be empty before it.</param>
    /// <param name="last">The last to protect. The stack must be empty after it.</param>
    /// <param name="il">Code that runs to its end, without <c>endfinally</c>.</param>
    /// <exception cref="InvalidOperationException">The method has a state machine; its code is in <see cref="MoveNext"/>.</exception>
    public void AddFinally(Instruction first, Instruction last, FormattableString il) =>
        Subject.Do(Verb.AddFinally, NotNull(first, nameof(first)), NotNull(last, nameof(last)), null, NotNull(il, nameof(il)));

    /// <summary>
    /// Gives the method other code, or an <c>extern</c> method its first. Entry code, exit code and added locals stay,
    /// whether they are added before or after. The new code has no source lines.
    /// </summary>
    /// <param name="il">Instructions that end with <c>ret</c> or <c>throw</c>; see <see cref="Il"/>.</param>
    /// <exception cref="ArgumentException">The text is not valid. The run has then failed.</exception>
    /// <exception cref="InvalidOperationException">
    /// The method is abstract or imported, or this enhancer has already replaced its body or edited an instruction.
    /// </exception>
    public void ReplaceBody(FormattableString il) => Subject.Do(Verb.ReplaceBody, NotNull(il, nameof(il)));

    internal void ExpireBody() => Body.Expire();

    private protected override void RemoveCore()
    {
        base.RemoveCore();
        ExpireBody();
    }

    private void SetFlags(Verb verb, Enum flags)
    {
        Subject.Do(verb, flags);
        if (!HasBody)
        {
            ExpireBody();
        }
    }
}
