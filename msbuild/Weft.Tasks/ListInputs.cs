using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>For an IDE's up-to-date check: the inputs that no item names, as the last build found them.</summary>
public sealed class ListInputs : WeftTask
{
    /// <summary>Their full paths.</summary>
    [Output]
    public string[] Files { get; set; } = [];

    private protected override void Run() => Files = [.. EnhancerFiles.Paths];
}
