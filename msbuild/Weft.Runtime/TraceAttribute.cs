namespace Weft;

/// <summary>
/// Reports every call of the marked method, or of every method in the marked property, event, type or assembly.
/// </summary>
/// <remarks>
/// Weft removes this attribute when it enhances the assembly, so reflection does not find it, and the program does not
/// load Weft.Runtime for it.
/// </remarks>
/// <seealso cref="NoTraceAttribute"/>
[AttributeUsage(Targets, Inherited = false)]
public sealed class TraceAttribute : Attribute
{
    internal const AttributeTargets Targets =
        AttributeTargets.Assembly | AttributeTargets.Class | AttributeTargets.Struct | AttributeTargets.Interface
        | AttributeTargets.Constructor | AttributeTargets.Method | AttributeTargets.Property | AttributeTargets.Event;

    /// <summary>
    /// Traces to the sink that the project's <c>WeftTrace</c> property names, or else to <see cref="TraceSink.Debug"/>.
    /// </summary>
    public TraceAttribute()
    {
    }

    /// <summary>Traces to the given sink.</summary>
    /// <param name="sink">Where the calls are reported.</param>
    public TraceAttribute(TraceSink sink) => Sink = sink;

    /// <summary>Where the calls are reported, or <see langword="null"/> if the project decides.</summary>
    public TraceSink? Sink { get; }
}
