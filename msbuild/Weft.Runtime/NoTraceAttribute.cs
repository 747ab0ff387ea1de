namespace Weft;

/// <summary>
/// Keeps the marked method, or every method in the marked property, event, type or assembly, out of a trace that the
/// project's <c>WeftTrace</c> property or an enclosing <see cref="TraceAttribute"/> asks for. On a parameter or a result,
/// it hides the value that <c>WeftTraceValues</c> would show.
/// </summary>
/// <remarks>
/// Weft removes this attribute when it enhances the assembly, so reflection does not find it, and the program does not
/// load Weft.Runtime for it.
/// </remarks>
[AttributeUsage(TraceAttribute.Targets | AttributeTargets.Parameter | AttributeTargets.ReturnValue, Inherited = false)]
public sealed class NoTraceAttribute : Attribute;
