namespace Weft.Authoring;

/// <summary>Chooses among the methods of one name.</summary>
internal static class Overloads
{
    /// <summary>Without <paramref name="wanted"/>, that is the only method, or else the one without parameters.</summary>
    public static T? Choose<T>(T[] named, string[] wanted, Func<T, IEnumerable<string>> parameterTypes)
        where T : Element
    {
        bool takesAny = Element.NotNull(wanted, nameof(parameterTypes)).Length == 0;
        T[] fitting = Array.FindAll(named, method => parameterTypes(method).SequenceEqual(wanted));
        T[] found = takesAny && fitting.Length == 0 ? named : fitting;
        return found.Length <= 1 ? found.FirstOrDefault() : throw new ArgumentException(
            $"{found[0]} has several overloads: {string.Join(", ", found.Select(method => $"({string.Join(", ", parameterTypes(method))})"))}. "
            + "Give FindMethod the full names of the parameters' types, or pick one from Methods.");
    }
}
