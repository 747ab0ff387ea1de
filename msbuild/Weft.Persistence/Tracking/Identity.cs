using System.Runtime.CompilerServices;

namespace Weft.Persistence.Tracking;

/// <summary>Compares users' objects without their own Equals. .NET Standard 2.0 has no such comparer.</summary>
internal sealed class Identity : IEqualityComparer<object?>
{
    public static readonly Identity Comparer = new();

    bool IEqualityComparer<object?>.Equals(object? x, object? y) => ReferenceEquals(x, y);

    int IEqualityComparer<object?>.GetHashCode(object? obj) => RuntimeHelpers.GetHashCode(obj);
}
