using System.Diagnostics;
using System.Reflection;
using System.Text.RegularExpressions;

namespace Weft.Authoring.Hosting;

/// <summary>An enhancer's exception as one line, since a build makes a diagnostic of each, with only its author's frames.</summary>
internal sealed class Failure
{
    /// <summary>Enough to find a fault by, and few enough for a runaway recursion.</summary>
    private const int MaxFrames = 20;

    public Failure(Exception thrown)
    {
        var parts = new List<string>();
        for (Exception? cause = thrown; cause is not null; cause = cause.InnerException)
        {
            StackFrame[] frames = [.. (new StackTrace(cause, fNeedFileInfo: true).GetFrames() ?? []).Where(IsAuthors)];
            Place = Array.Find(frames, frame => frame.GetFileName() is not null) ?? Place;
            if (cause is not TargetInvocationException { InnerException: not null })
            {
                string stack = string.Join("; ", frames.Take(MaxFrames).Select(Describe));
                parts.Add($"{cause.GetType()}: {Regex.Replace(cause.Message, @"\s*[\r\n]\s*", " ")}{(stack == "" ? "" : $" [{stack}]")}");
            }
        }

        Text = string.Join(" Its cause: ", parts);
    }

    public string Text { get; }

    /// <summary>The innermost frame that has a line.</summary>
    public StackFrame? Place { get; }

    private static bool IsAuthors(StackFrame frame) =>
        frame.GetMethod()?.DeclaringType is Type type
        && type.Assembly != typeof(Failure).Assembly
        && type.Assembly != typeof(object).Assembly
        && !type.Assembly.FullName.StartsWith("System.", StringComparison.Ordinal);

    private static string Describe(StackFrame frame) =>
        $"at {frame.GetMethod().DeclaringType}.{frame.GetMethod().Name}"
        + (frame.GetFileName() is string file ? $" in {file}:line {frame.GetFileLineNumber()}" : "");
}
