using System.Collections.ObjectModel;

namespace Weft.Authoring.Hosting;

/// <summary>An enhancer's settings. Asking for one that is missing tells the user how to give it.</summary>
internal sealed class GivenSettings(Type enhancer, Dictionary<string, string> values)
    : ReadOnlyDictionary<string, string>(values), IReadOnlyDictionary<string, string>
{
    string IReadOnlyDictionary<string, string>.this[string key] => TryGetValue(key, out string? value)
        ? value
        : throw new KeyNotFoundException(
            $"The project gives {enhancer.FullName} no setting {key}, {(Count == 0 ? "nor any other" : $"only {string.Join(", ", Keys)}")}. "
            + $"Add <WeftSettings Include=\"{enhancer.FullName}\" {key}=\"...\" />.");
}
