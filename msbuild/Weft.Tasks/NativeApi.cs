using System.Runtime.InteropServices;
using System.Text;

namespace Weft.Tasks;

/// <summary>The exports of one loaded weft_native: include/weft.h, and the private ones in native/abi/src.</summary>
internal sealed class NativeApi
{
    public const uint Ok = 0;

    private const uint AbiVersion = 1;

    // A library stays loaded for the life of the build process: another project may be calling it.
    private static readonly Dictionary<string, NativeApi> Loaded = [];

    public readonly Open SessionOpen;
    public readonly Step SessionFinish;
    public readonly GetDigest SessionDigest;
    public readonly PutBytes SessionSign;
    public readonly Commit SessionCommit;
    public readonly Free SessionFree;
    public readonly Open CheckPackage;
    public readonly Open CheckUnenhanced;
    public readonly Open PruneDependencies;
    public readonly GetNumber ReportWritten;
    public readonly GetWord ReportSummary;
    public readonly GetWord ReportDiagnosticCount;
    public readonly GetDiagnostic ReportDiagnostic;
    public readonly Free ReportFree;

    /// <summary>The address of an <see cref="Edit"/>. Mono keeps a delegate in its application domain, and an enhancer has another.</summary>
    public readonly IntPtr SessionEdit;

    private NativeApi(string path)
    {
        var library = new SharedLibrary(path);
        uint version = library.Export<GetVersion>("weft_abi_version")();
        if (version != AbiVersion)
        {
            throw new WeftException(
                Codes.WrongAbiVersion,
                $"{path} has ABI version {version}, but the task needs version {AbiVersion}. The package's files "
                + "are of mixed versions: delete its folder and restore again.");
        }

        SessionOpen = library.Export<Open>("weft_session_open");
        SessionEdit = library.AddressOf("weft_session_edit");
        SessionFinish = library.Export<Step>("weft_session_finish");
        SessionDigest = library.Export<GetDigest>("weft_session_digest");
        SessionSign = library.Export<PutBytes>("weft_session_sign");
        SessionCommit = library.Export<Commit>("weft_session_commit");
        SessionFree = library.Export<Free>("weft_session_free");
        CheckPackage = library.Export<Open>("weft_check_package");
        CheckUnenhanced = library.Export<Open>("weft_check_unenhanced");
        PruneDependencies = library.Export<Open>("weft_prune_dependencies");
        ReportWritten = library.Export<GetNumber>("weft_report_written");
        ReportSummary = library.Export<GetWord>("weft_report_summary");
        ReportDiagnosticCount = library.Export<GetWord>("weft_report_diagnostic_count");
        ReportDiagnostic = library.Export<GetDiagnostic>("weft_report_diagnostic");
        ReportFree = library.Export<Free>("weft_report_free");
    }

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate uint GetVersion();

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate uint Open(byte[] request, out IntPtr handle);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate uint Edit(IntPtr session, byte[] request, nint length, out IntPtr reply, out nint replyLength);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate uint Step(SafeHandle session);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate uint GetNumber(IntPtr handle);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate nint GetWord(IntPtr handle);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate uint GetDigest(SafeHandle session, out WeftDigest digest);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate uint PutBytes(SafeHandle session, byte[] bytes, nint length);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate uint Commit(SafeHandle session, out IntPtr report);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate uint GetDiagnostic(IntPtr report, nint index, out WeftDiagnostic diagnostic);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate void Free(IntPtr handle);

    public static string FileName =>
        HostPlatform.IsWindows ? "weft_native.dll" : HostPlatform.IsMacOS ? "libweft_native.dylib" : "libweft_native.so";

    /// <summary>Where the package has, or would have, the library for this process.</summary>
    public static string PathIn(string nativeFolder) => Path.Combine(nativeFolder, HostPlatform.Rid, FileName);

    public static NativeApi Load(string nativeFolder) =>
        File.Exists(PathIn(nativeFolder)) ? LoadFile(PathIn(nativeFolder)) : throw Unsupported(nativeFolder);

    public static NativeApi LoadFile(string path)
    {
        lock (Loaded)
        {
            if (!Loaded.TryGetValue(path, out NativeApi? api))
            {
                Loaded[path] = api = new NativeApi(path);
            }

            return api;
        }
    }

    /// <summary>The text as NUL-terminated UTF-8.</summary>
    public static byte[] ToText(string text) => Encoding.UTF8.GetBytes(text + "\0");

    public static string? ReadText(IntPtr text)
    {
        if (text == IntPtr.Zero)
        {
            return null;
        }

        int length = 0;
        while (Marshal.ReadByte(text, length) != 0)
        {
            length++;
        }

        byte[] bytes = new byte[length];
        Marshal.Copy(text, bytes, 0, length);
        return Encoding.UTF8.GetString(bytes);
    }

    private static WeftException Unsupported(string nativeFolder)
    {
        string[] folders = Directory.Exists(nativeFolder) ? Directory.GetDirectories(nativeFolder) : [];
        Array.Sort(folders, StringComparer.Ordinal);
        string present = folders.Length == 0 ? "none" : string.Join(", ", folders.Select(Path.GetFileName));
        return new WeftException(
            Codes.UnsupportedPlatform,
            $"This Weft package has no native library for {HostPlatform.Rid}, the platform of the build process. "
            + $"It has: {present}. Build on one of those; the result runs anywhere. "
            + "Or set WeftEnabled to false to build without Weft.");
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct WeftDiagnostic
    {
        public IntPtr Code;
        public IntPtr Message;
        public IntPtr File;
        public int Line;
        public int Column;
        public Severity Severity;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct WeftDigest
    {
        public IntPtr Container;
        public IntPtr Bytes;
        public nint Length;
        public uint Algorithm;
    }
}
