using System.Diagnostics;
using Weft;

/// <summary>Does at the start and the end of a method what the Cecil program's trace does.</summary>
public sealed class BoundaryAttribute : AspectAttribute
{
    [OnEntry]
    public static void Enter([MethodName] string name)
    {
        Trace.WriteLine(name);
        Trace.Indent();
    }

    [OnExit]
    public static void Exit() => Trace.Unindent();
}
