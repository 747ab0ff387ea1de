using System.ComponentModel;
using System.Reflection;
using System.Runtime.InteropServices;

namespace Weft.Tasks;

/// <summary>
/// A native library, loaded by its full path. <c>DllImport</c> goes by name, and so would give two versions of the
/// package in one build process the same library.
/// </summary>
internal sealed class SharedLibrary
{
    private const uint LoadWithAlteredSearchPath = 8;
    private const int RtldNow = 2;

    // Missing on .NET Framework and Mono.
    private static readonly Type? NativeLibrary =
        typeof(object).Assembly.GetType("System.Runtime.InteropServices.NativeLibrary");

    private readonly string path;
    private readonly IntPtr handle;

    public SharedLibrary(string path)
    {
        this.path = path;
        if (NativeLibrary is not null)
        {
            handle = CallNativeLibrary("Load", [typeof(string)], [path]);
        }
        else if (HostPlatform.IsWindows)
        {
            handle = LoadLibraryExW(path, IntPtr.Zero, LoadWithAlteredSearchPath);
            if (handle == IntPtr.Zero)
            {
                throw Failure(new Win32Exception().Message);
            }
        }
        else
        {
            // Binding an import clears the loader's last error, so this one is bound first.
            dlerror();
            handle = dlopen(NativeApi.ToText(path), RtldNow);
            if (handle == IntPtr.Zero)
            {
                throw Failure(NativeApi.ReadText(dlerror()));
            }
        }
    }

    public T Export<T>(string name)
        where T : Delegate => Marshal.GetDelegateForFunctionPointer<T>(AddressOf(name));

    public IntPtr AddressOf(string name)
    {
        IntPtr address =
            NativeLibrary is not null ? CallNativeLibrary("GetExport", [typeof(IntPtr), typeof(string)], [handle, name])
            : HostPlatform.IsWindows ? GetProcAddress(handle, NativeApi.ToText(name))
            : dlsym(handle, NativeApi.ToText(name));
        return address == IntPtr.Zero ? throw Failure($"It does not export {name}.") : address;
    }

    private IntPtr CallNativeLibrary(string method, Type[] parameters, object[] arguments)
    {
        try
        {
            return (IntPtr)NativeLibrary!.GetMethod(method, parameters).Invoke(null, arguments);
        }
        catch (TargetInvocationException failure)
        {
            throw Failure(failure.InnerException.Message);
        }
    }

    private WeftException Failure(string? cause) => new(
        Codes.LibraryNotLoaded,
        $"Cannot load {path}. If the file is damaged, delete the package's folder and restore again. The package "
        + $"folder must allow code to run from it. The system says: {cause?.Trim().Replace('\n', ' ')}");

    [DllImport("kernel32.dll", CharSet = CharSet.Unicode, ExactSpelling = true, SetLastError = true)]
    private static extern IntPtr LoadLibraryExW(string path, IntPtr file, uint flags);

    [DllImport("kernel32.dll", ExactSpelling = true)]
    private static extern IntPtr GetProcAddress(IntPtr library, byte[] name);

    // Mono's name for the process itself, which has the loader's functions on every Unix.
    [DllImport("__Internal")]
    private static extern IntPtr dlopen(byte[] path, int flags);

    [DllImport("__Internal")]
    private static extern IntPtr dlsym(IntPtr library, byte[] name);

    [DllImport("__Internal")]
    private static extern IntPtr dlerror();
}
