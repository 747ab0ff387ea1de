namespace Weft;

/// <summary>Where traced calls are reported.</summary>
public enum TraceSink
{
    /// <summary>
    /// <see cref="System.Diagnostics.Debug"/>: one indented line per call, for the debugger's output window and for
    /// trace listeners.
    /// </summary>
    Debug = 0,

    /// <summary>Standard error: one line per call, indented by two spaces per level of depth.</summary>
    Console = 1,
}
