namespace Fody;

/// <summary>
/// Has each await of a task in the marked async method, type or assembly act as if it called <c>ConfigureAwait</c>.
/// </summary>
/// <remarks>
/// The nearest attribute decides, and an await that calls <c>ConfigureAwait</c> itself keeps its own choice. Weft removes
/// this attribute when it enhances the assembly, so reflection does not find it.
/// </remarks>
[AttributeUsage(AttributeTargets.Assembly | AttributeTargets.Class | AttributeTargets.Struct | AttributeTargets.Method)]
public sealed class ConfigureAwaitAttribute : Attribute
{
    /// <summary>Chooses where code goes on after an await.</summary>
    /// <param name="continueOnCapturedContext">
    /// <see langword="true"/> to go on in the synchronization context or task scheduler in which the await began.
    /// </param>
    public ConfigureAwaitAttribute(bool continueOnCapturedContext)
    {
    }
}
