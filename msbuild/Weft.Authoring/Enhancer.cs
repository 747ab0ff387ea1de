namespace Weft.Authoring;

/// <summary>
/// A step of the build that edits the compiler's output. Derive a class with a parameterless constructor, and name its
/// assembly in a <c>WeftEnhancer</c> item. Weft then keeps branches, symbols and the reference assembly right, verifies
/// the result and signs it.
/// </summary>
public abstract class Enhancer
{
    /// <summary>Reads and edits one assembly. It cannot be <c>async</c>. An exception fails the build, and nothing is written.</summary>
    /// <param name="assembly">It, and every object that it leads to, is valid until this method returns.</param>
    public abstract void Enhance(AssemblyDef assembly);
}
