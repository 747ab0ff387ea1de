using System.Diagnostics;
using System.Runtime.ExceptionServices;
using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>Runs custom enhancers, which may never return: one can hang, or end the process.</summary>
internal sealed class EnhancerWatchdog(WeftTask task, CustomEnhancers enhancers)
{
    private static readonly TimeSpan FirstNotice = TimeSpan.FromSeconds(10);

    public void Run(string[] files)
    {
        ExceptionDispatchInfo? failure = null;
        var thread = new Thread(() =>
        {
            try
            {
                Array.ForEach(files, enhancers.Run);
            }
            catch (Exception thrown)
            {
                failure = ExceptionDispatchInfo.Capture(thrown);
            }
        })
        { Name = "Weft enhancers", IsBackground = true };

        AppDomain.CurrentDomain.ProcessExit += FailAtExit;
        try
        {
            thread.Start();
            Await(thread);
        }
        finally
        {
            AppDomain.CurrentDomain.ProcessExit -= FailAtExit;
        }

        failure?.Throw();
    }

    private void Await(Thread thread)
    {
        var clock = Stopwatch.StartNew();
        TimeSpan nextNotice = FirstNotice;
        while (!thread.Join(WeftTask.PollingInterval))
        {
            if (task.IsCancelled)
            {
                // .NET cannot stop a thread. The session stays open for as long as this one has it.
                throw new WeftException(
                    Codes.EnhancerCancelled,
                    $"The build was cancelled while {enhancers.Running} was running. If it hangs, correct it; "
                    + "`dotnet build-server shutdown` ends a build process in which it still runs.");
            }

            if (clock.Elapsed >= nextNotice)
            {
                task.Log.LogMessage(
                    MessageImportance.High, "Weft: still waiting for {0}, after {1} seconds.", enhancers.Running, nextNotice.TotalSeconds);
                nextNotice += nextNotice;
            }
        }
    }

    private void FailAtExit(object sender, EventArgs arguments)
    {
        // The status that was given to Environment.Exit would be the build's.
        Environment.ExitCode = 1;
        string message = $"The build's process was ended while {enhancers.Running} was running. An enhancer must not call "
            + "Environment.Exit: to fail the build, call ReportError or throw an exception.";

        // The terminal's logger prints nothing more, and a worker node has no terminal: it takes both to be heard.
        Console.Error.WriteLine($"{task.AssemblyPath} : error {Codes.EnhancerExited}: {message}");
        task.LogError(Codes.EnhancerExited, message);
        Thread.Sleep(TimeSpan.FromSeconds(1));
    }
}
