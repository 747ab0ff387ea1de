using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A resource, as <see cref="System.Reflection.Assembly.GetManifestResourceStream(string)"/> finds it by its name.</summary>
public sealed class ResourceDef : Definition
{
    internal ResourceDef(Subject subject)
        : base(subject)
    {
    }

    /// <summary>A copy of the bytes.</summary>
    /// <exception cref="InvalidOperationException">The resource is linked, and so is in another file.</exception>
    public byte[] GetContents() => Subject.Ask<byte[]>(Verb.Contents);

    /// <summary>Replaces the bytes. The old ones do not stay in the file.</summary>
    public void SetContents(byte[] contents) => Subject.Do(Verb.SetContents, NotNull(contents, nameof(contents)));
}
