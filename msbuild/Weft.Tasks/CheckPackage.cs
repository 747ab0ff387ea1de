using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>Before packing: warns if the package would leave its consumers without a part of Weft that they need.</summary>
public sealed class CheckPackage : ReportingTask
{
    /// <summary>The files that the project adds to the package itself.</summary>
    public ITaskItem[]? Bundled { get; set; }

    private protected override void Run() => CheckConsumers(isBuild: false, Bundled);
}
