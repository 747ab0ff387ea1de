using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>The assembly that is being enhanced, or a read-only other one.</summary>
public sealed class AssemblyDef : Definition
{
    internal AssemblyDef(Subject subject)
        : base(subject)
    {
    }

    /// <summary>Every type, nested and generated ones too. Like all lists here, it stays as it is: edit as you walk it.</summary>
    public IReadOnlyList<TypeDef> Types => Subject.List<TypeDef>(Verb.Types);

    /// <summary>The assembly's version.</summary>
    public Version Version => new(Subject.Get<string>(Verb.Version));

    /// <summary>A program's <c>Main</c>; null for a library.</summary>
    public MethodDef? EntryPoint => Subject.Get<MethodDef?>(Verb.EntryPoint);

    /// <summary>The attributes that the source writes as <c>[module: ...]</c>.</summary>
    public IReadOnlyList<AttributeUse> ModuleAttributes => Subject.List<AttributeUse>(Verb.ModuleAttributes);

    /// <summary>The assemblies that this one refers to. IL text adds those that it needs.</summary>
    public IReadOnlyList<AssemblyRef> References => Subject.AskList<AssemblyRef>(Verb.References);

    /// <summary>The managed resources.</summary>
    public IReadOnlyList<ResourceDef> Resources => Subject.List<ResourceDef>(Verb.Resources);

    /// <summary>The project that is being built: its folder, configuration and files.</summary>
    public EnhancedProject Project => Subject.Editor.Project;

    /// <summary>A type of this assembly, or null.</summary>
    /// <param name="fullName">For example <c>Shop.Cart`1+Line</c>.</param>
    public TypeDef? FindType(string fullName) => Subject.Ask<TypeDef?>(Verb.FindType, NotNull(fullName, nameof(fullName)));

    /// <summary>Every use of an attribute, whatever it is on.</summary>
    /// <param name="fullName">For example <c>System.ObsoleteAttribute</c>.</param>
    public IReadOnlyList<AttributeUse> FindAttributeUses(string fullName) =>
        Subject.AskList<AttributeUse>(Verb.AttributeUses, NotNull(fullName, nameof(fullName)));

    /// <summary>A type of the enhanced assembly or of the project's references. The assembly gains a reference if it needs one.</summary>
    /// <param name="type">IL text, such as <c>$"int32"</c> or <c>$"System.Collections.Generic.List`1&lt;{item}&gt;"</c>.</param>
    /// <exception cref="ArgumentException">There is no such type.</exception>
    public TypeRef TypeOf(FormattableString type) => Subject.Ask<TypeRef>(Verb.ParseType, NotNull(type, nameof(type)));

    /// <summary>Embeds a resource.</summary>
    /// <param name="name">The name by which the program asks for it.</param>
    /// <param name="contents">Its bytes.</param>
    /// <exception cref="ArgumentException">The assembly has a resource of that name.</exception>
    public ResourceDef AddResource(string name, byte[] contents) =>
        Subject.Ask<ResourceDef>(Verb.AddResource, NotNull(name, nameof(name)), NotNull(contents, nameof(contents)));

    /// <summary>Refers to one of the project's references, unless the assembly does already.</summary>
    /// <param name="name">The simple name, such as <c>System.Text.Json</c>.</param>
    /// <exception cref="ArgumentException">The project has no such reference.</exception>
    public AssemblyRef AddReference(string name) => Subject.Ask<AssemblyRef>(Verb.AddReference, NotNull(name, nameof(name)));

    /// <summary>
    /// Reads an assembly to look at or to copy from, and makes it an input of the build. The enhanced assembly never
    /// comes to refer to it.
    /// </summary>
    /// <param name="path">A full path, or one from the project's folder.</param>
    public AssemblyDef ReadAssembly(string path) => Subject.Editor.Open(Project.FullPath(path));

    /// <summary>Reads a type of your enhancer's own assembly, as a template for <see cref="Definition.AddCopy"/>.</summary>
    /// <param name="type">For example <c>typeof(Template)</c> or <c>typeof(Cache&lt;&gt;)</c>.</param>
    public TypeDef ReadType(Type type)
    {
        string? path = Project.Locate(NotNull(type, nameof(type)).Assembly);
        return (string.IsNullOrEmpty(path) ? null : ReadAssembly(path!).FindType(type.FullName ?? ""))
            ?? throw new ArgumentException($"No file declares {type}. Pass a type of your own, without type arguments.");
    }

    /// <summary>
    /// Writes the edits of bodies so far, which otherwise wait until the enhancer returns, so that a further pass sees
    /// them. Every <see cref="Instruction"/> and <see cref="Local"/> from before is then invalid.
    /// </summary>
    /// <exception cref="InvalidOperationException">The edits do not fit a method.</exception>
    public void ApplyEdits() => Subject.Do(Verb.ApplyEdits);
}
