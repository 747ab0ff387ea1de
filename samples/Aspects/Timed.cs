using System.Diagnostics;
using Weft;

namespace Shop;

/// <summary>Reports how long each call took, and for a task how long until it completed.</summary>
public sealed class TimedAttribute : AspectAttribute
{
    [OnEntry]
    public static void Start([State] out long start) => start = Stopwatch.GetTimestamp();

    [OnExit]
    public static void Stop([State] long start, [MethodName] string name) =>
        Console.Error.WriteLine($"{name} took {Stopwatch.GetElapsedTime(start).TotalMilliseconds:F1} ms");
}
