using Weft;

namespace Shop;

/// <summary>Refuses null for every argument of a reference type.</summary>
public sealed class NotNullAttribute : AspectAttribute
{
    [OnArgument]
    public static void Check<T>([Argument] T? value, [ArgumentName] string name)
        where T : class => ArgumentNullException.ThrowIfNull(value, name);
}
