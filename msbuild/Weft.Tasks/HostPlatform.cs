using System;
using System.IO;
using System.Runtime.InteropServices;

namespace Weft;

/// <summary>The kind of native code that this process can load.</summary>
internal static class HostPlatform
{
    /// <summary>
    /// The runtime identifier, such as <c>linux-musl-x64</c>. It follows the process, not the machine: an x86 Visual
    /// Studio on an Arm64 laptop loads x86 code.
    /// </summary>
    public static string Rid { get; } =
        OperatingSystem + "-" + RuntimeInformation.ProcessArchitecture.ToString().ToLowerInvariant();

    public static bool IsWindows => RuntimeInformation.IsOSPlatform(OSPlatform.Windows);

    public static bool IsMacOS => RuntimeInformation.IsOSPlatform(OSPlatform.OSX);

    private static string OperatingSystem =>
        IsWindows ? "win"
        : IsMacOS ? "osx"
        : RuntimeInformation.IsOSPlatform(OSPlatform.Linux) ? (RunsOnMusl() ? "linux-musl" : "linux")
        : RuntimeInformation.OSDescription.Split(' ')[0].ToLowerInvariant();

    // Both C libraries can be installed side by side, and a distribution's own .NET has a runtime identifier such as
    // alpine.3.20-x64, so only what this process has mapped is reliable.
    private static bool RunsOnMusl()
    {
        foreach (string mapping in File.ReadLines("/proc/self/maps"))
        {
            if (mapping.IndexOf("/ld-musl-", StringComparison.Ordinal) is not -1)
            {
                return true;
            }
        }

        return false;
    }
}
