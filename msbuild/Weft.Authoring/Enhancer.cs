namespace Weft.Authoring;

/// <summary>
/// A step of the build that edits the compiler's output. Derive a class with a parameterless constructor, and name its
/// assembly in a <c>WeftEnhancer</c> item. Weft then keeps branches, symbols and the reference assembly right, verifies
/// the result and signs it.
/// </summary>
public abstract class Enhancer
{
    /// <summary>
    /// The metadata of the <c>WeftSettings</c> items that name this class. The keys ignore letter case. It is filled
    /// before <see cref="Enhance"/> runs, and so is empty in the constructor.
    /// </summary>
    public IReadOnlyDictionary<string, string> Settings { get; internal set; } = new Dictionary<string, string>();

    /// <summary>Reads and edits one assembly. It cannot be <c>async</c>. An exception fails the build, and nothing is written.</summary>
    /// <param name="assembly">It, and every object that it leads to, is valid until this method returns.</param>
    public abstract void Enhance(AssemblyDef assembly);
}
