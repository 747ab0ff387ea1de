using System.Collections;
using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>
/// The names with <c>*</c> that a project's items include. MSBuild takes them for files, finds none, and drops the items, so
/// the project is evaluated again.
/// </summary>
/// <remarks>By reflection, since the host's own Microsoft.Build must do that. xbuild cannot.</remarks>
internal sealed class ItemWildcards(IBuildEngine engine, string projectFile) : IDisposable
{
    private const string Evaluation = "Microsoft.Build.Evaluation.";

    private readonly IDisposable projects = (IDisposable)Activator.CreateInstance(TypeOf("ProjectCollection"));
    private object? project;

    /// <summary>The patterns, and the names of the items that are not there because one matched a file.</summary>
    public IEnumerable<string> Of(string itemType, ITaskItem[]? items)
    {
        project ??= Activator.CreateInstance(
            TypeOf("Project"),
            projectFile,
            GlobalSettings.PropertiesOf(engine)?.ToDictionary(property => property.Key, property => property.Value),
            null,
            projects,
            Enum.Parse(TypeOf("ProjectLoadSettings"), "RecordEvaluatedItemElements"));
        var globs = (IEnumerable)project.GetType().GetMethod("GetAllGlobs", [typeof(string)]).Invoke(project, [itemType]);
        string[] patterns = [.. globs.Cast<object>().SelectMany(glob => (IEnumerable<string>)glob.GetType().GetProperty("IncludeGlobs").GetValue(glob))];
        IEnumerable<string> names = (items ?? []).Select(item => item.ItemSpec);
        return patterns.Concat(names.Where(name => patterns.Length == 0 || !File.Exists(name)));
    }

    public void Dispose() => projects.Dispose();

    private static Type TypeOf(string name) => Type.GetType($"{Evaluation}{name}, Microsoft.Build", throwOnError: true);
}
