using System.Diagnostics;

/// <summary>
/// Replaces the trace listeners before <c>Main</c> runs, when <c>DOTNET_STARTUP_HOOKS</c> names this assembly. It
/// prints to standard error: each line with <c>LISTENER=echo</c>, and otherwise only a count as the process ends.
/// </summary>
internal static class StartupHook
{
    public static void Initialize()
    {
        Trace.Listeners.Clear();
        if (Environment.GetEnvironmentVariable("LISTENER") == "echo")
        {
            Debug.IndentSize = 2;
            Trace.Listeners.Add(new ConsoleTraceListener(useErrorStream: true));
            return;
        }

        var listener = new CountingListener();
        Trace.UseGlobalLock = false;
        Trace.Listeners.Add(listener);
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.Error.WriteLine($"calls {listener.Calls}");
    }

    private sealed class CountingListener : TraceListener
    {
        private long calls;

        public long Calls => calls;

        public override bool IsThreadSafe => true;

        public override void Write(string? message)
        {
        }

        public override void WriteLine(string? message) => Interlocked.Increment(ref calls);
    }
}
