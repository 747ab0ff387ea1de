namespace Weft.Authoring;

/// <summary>What a project would give to a run of <see cref="EnhancerTest"/>.</summary>
/// <param name="input">The assembly. A PDB beside it gives diagnostics their lines.</param>
/// <param name="output">Where the copy goes. Its PDB goes beside it.</param>
public sealed class EnhancerTestOptions(string input, string output)
{
    /// <summary>What the enhancer gets as its <see cref="Enhancer.Settings"/>.</summary>
    public IDictionary<string, string> Settings { get; } = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);

    /// <summary>Files or folders, besides the input's folder and the installed framework.</summary>
    public IList<string> References { get; } = [];

    /// <summary>See <see cref="EnhancedProject.Constants"/>.</summary>
    public IList<string> Constants { get; } = [];

    /// <summary>See <see cref="EnhancedProject.Folder"/>. By default it is the input's.</summary>
    public string? ProjectFolder { get; set; }

    /// <summary>See <see cref="EnhancedProject.Configuration"/>.</summary>
    public string Configuration { get; set; } = "";

    /// <summary>See <see cref="EnhancedProject.TargetFramework"/>.</summary>
    public string TargetFramework { get; set; } = "";

    /// <summary>The input's reference assembly, which is then changed in place as a build would change it.</summary>
    public string? ReferenceAssembly { get; set; }

    internal string Input => input;

    internal string Output => output;
}
