using Weft;

namespace Shop;

/// <summary>Takes the spaces off both ends of a parameter, a result, a property or a field.</summary>
public sealed class TrimmedAttribute : AspectAttribute
{
    [OnValue]
    public static void Trim([AdvisedValue] ref string? value) => value = value?.Trim();
}
