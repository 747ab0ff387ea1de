using System.Reflection;

namespace Weft.CompilerServices;

/// <summary>Has the recorder write its events as time passes, and before the process ends.</summary>
internal static class TimelineFlusher
{
    private static readonly TimeSpan Interval = TimeSpan.FromSeconds(0.5);

    /// <summary>For so long after a signal, the program's own handlers may be the last code to run.</summary>
    private static readonly TimeSpan AfterSignal = TimeSpan.FromSeconds(5);

    private static readonly string[] Signals = ["SIGINT", "SIGTERM", "SIGQUIT", "SIGHUP"];

    /// <summary>A registration ends when it is collected.</summary>
    private static readonly List<object?> Registrations = [];

    /// <summary>Where events could be lost to a signal, or wait without limit, the recorder is left unbuffered.</summary>
    public static void Start(TimelineRecorder recorder)
    {
        AppDomain domain = AppDomain.CurrentDomain;
        domain.ProcessExit += (_, _) => recorder.End();
        domain.DomainUnload += (_, _) => recorder.End();
        domain.UnhandledException += (_, _) => recorder.End();
        try
        {
            if (TryObserveSignals(_ => recorder.BufferAfter(AfterSignal)))
            {
                StartThread(recorder);
            }
        }
        catch (Exception)
        {
            // A browser has neither signals nor threads.
        }
    }

    /// <summary>The handler cancels nothing, so the signal then does what it would have done.</summary>
    private static bool TryObserveSignals(Action<object> handler)
    {
        // Found by name, since .NET 6 to 9 have the class but load the build for .NET Standard.
        MethodInfo? register = Type
            .GetType("System.Runtime.InteropServices.PosixSignalRegistration, System.Runtime.InteropServices")
            ?.GetMethod("Create");
        if (register is not null)
        {
            Type signalType = register.GetParameters()[0].ParameterType;
            foreach (string signal in Signals)
            {
                Registrations.Add(register.Invoke(null, [Enum.Parse(signalType, signal), handler]));
            }

            return true;
        }

        // A handler of Ctrl+C changes how Mono ends the process, and it has none for SIGTERM.
        if (Type.GetType("Mono.Runtime") is not null)
        {
            return false;
        }

        Console.CancelKeyPress += (_, arguments) => handler(arguments);
        return true;
    }

    /// <summary>A timer would not fire while the thread pool is starved, which is when a timeline is wanted.</summary>
    private static void StartThread(TimelineRecorder recorder)
    {
        var thread = new Thread(() =>
        {
            while (true)
            {
                Thread.Sleep(Interval);
                recorder.Flush();
            }
        })
        { IsBackground = true, Name = "Weft timeline" };

        // The thread would keep the caller's AsyncLocal values alive for good.
        using (ExecutionContext.IsFlowSuppressed() ? null : (IDisposable)ExecutionContext.SuppressFlow())
        {
            thread.Start();
        }

        recorder.BufferAfter(TimeSpan.Zero);
    }
}
