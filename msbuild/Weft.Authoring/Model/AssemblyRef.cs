using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>An assembly's reference to another. <see cref="Element.ToString"/> gives the name with version and key.</summary>
public sealed class AssemblyRef : Element
{
    private Subject subject;

    internal AssemblyRef(Subject subject) => this.subject = subject;

    /// <summary>The simple name, such as <c>System.Runtime</c>.</summary>
    public string Name => Subject.Get<string>(Verb.Name);

    /// <summary>The version that was compiled against.</summary>
    public Version Version => new(Subject.Get<string>(Verb.Version));

    internal override ref Subject Subject => ref subject;

    /// <summary>The other assembly, which is read-only.</summary>
    /// <exception cref="InvalidOperationException">It is not among the project's references.</exception>
    public AssemblyDef Resolve() => Subject.Get<AssemblyDef>(Verb.Resolve);

    /// <summary>
    /// Removes the reference. If anything still uses that assembly when the enhancer returns, the build fails and says what.
    /// </summary>
    public void Remove() => Subject.Do(Verb.Remove);
}
