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

    /// <summary>
    /// One <c>System.Diagnostics.Activity</c> per call, from an <c>ActivitySource</c> named after the assembly.
    /// </summary>
    Activity = 2,

    /// <summary>
    /// A Chrome trace-event file for Perfetto: <c>weft-timeline.json</c>, or what the environment variable
    /// <c>WEFT_TIMELINE</c> names.
    /// </summary>
    Timeline = 3,
}
