namespace Weft.Tasks;

/// <summary>The diagnostics of the task, and those of the library's that it acts on.</summary>
internal static class Codes
{
    public const string UnusedTracePattern = "WEFT3004";
    public const string ValuesWithoutTrace = "WEFT3009";
    public const string PatchReadFile = "WEFT5015";
    public const string EnhancerExited = "WEFT5505";
    public const string EnhancerCancelled = "WEFT5506";
    public const string NeitherTrueNorFalse = "WEFT8001";
    public const string UnsupportedPlatform = "WEFT8002";
    public const string LibraryNotLoaded = "WEFT8003";
    public const string WrongAbiVersion = "WEFT8004";
    public const string NotEnhanced = "WEFT8005";
    public const string FileNotAccessible = "WEFT8006";
    public const string KeyContainerNotUsable = "WEFT8007";
    public const string UnsafeMapPath = "WEFT8008";
    public const string OverlappingBuilds = "WEFT8009";
    public const string UnknownMetadata = "WEFT8010";
    public const string SettingHasItsOwnPlace = "WEFT8014";
}
