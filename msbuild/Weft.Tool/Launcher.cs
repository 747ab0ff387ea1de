using System.ComponentModel;
using System.Diagnostics;
using System.Runtime.InteropServices;

namespace Weft;

/// <summary>Starts the package's native <c>weft</c> for this platform, with the same arguments and streams.</summary>
internal static class Launcher
{
    private const int Failed = 1;
    private const int PermissionDenied = 13;

    private static int Main(string[] arguments)
    {
        string platforms = Path.Combine(AppContext.BaseDirectory, "native");
        string program = Path.Combine(platforms, HostPlatform.Rid, HostPlatform.IsWindows ? "weft.exe" : "weft");
        if (!File.Exists(program))
        {
            IEnumerable<string?> packed = Directory.GetDirectories(platforms).Select(Path.GetFileName).Order();
            Console.Error.WriteLine(
                $"error: this Weft.Tool package has no weft for {HostPlatform.Rid}, only for {string.Join(", ", packed)}. " +
                "Build weft from its source with `cargo install`.");
            return Failed;
        }

        try
        {
            return RunOrRunCopy(program, arguments);
        }
        catch (Exception error) when (error is Win32Exception or IOException or UnauthorizedAccessException)
        {
            Console.Error.WriteLine($"error: cannot start {program}: {error.Message}");
            return Failed;
        }
    }

    // NuGet lets only the installing user execute a package's files, and that is often root in a container image.
    private static int RunOrRunCopy(string program, string[] arguments)
    {
        try
        {
            return Run(program, arguments);
        }
        catch (Win32Exception error) when (error.NativeErrorCode == PermissionDenied && !OperatingSystem.IsWindows())
        {
            DirectoryInfo folder = Directory.CreateTempSubdirectory("weft-");
            try
            {
                string copy = Path.Combine(folder.FullName, "weft");
                File.Copy(program, copy);
                File.SetUnixFileMode(copy, UnixFileMode.UserRead | UnixFileMode.UserExecute);
                return Run(copy, arguments);
            }
            finally
            {
                folder.Delete(recursive: true);
            }
        }
    }

    private static int Run(string program, string[] arguments)
    {
        using Process weft = Process.Start(program, arguments);

        // A request to stop the launcher is meant for weft, which must not go on writing files afterwards.
        void Stop(PosixSignalContext signal) => weft.Kill();
        using var interrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, Stop);
        using var terminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, Stop);

        weft.WaitForExit();
        return weft.ExitCode;
    }
}
