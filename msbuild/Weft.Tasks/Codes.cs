namespace Weft.Tasks;

/// <summary>The diagnostics of docs/diagnostics/msbuild.md, and one of the library's that the task acts on.</summary>
internal static class Codes
{
    public const string PatchReadFile = "WEFT5015";
    public const string NeitherTrueNorFalse = "WEFT8001";
    public const string UnsupportedPlatform = "WEFT8002";
    public const string LibraryNotLoaded = "WEFT8003";
    public const string WrongAbiVersion = "WEFT8004";
    public const string NotEnhanced = "WEFT8005";
    public const string FileNotAccessible = "WEFT8006";
    public const string KeyContainerNotUsable = "WEFT8007";
    public const string UnsafeMapPath = "WEFT8008";
}
