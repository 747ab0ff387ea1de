using System.Collections.Concurrent;
using Weft;

namespace Shop;

/// <summary>
/// Remembers each result by its arguments, for all instances and for good: for functions with few distinct inputs.
/// </summary>
public sealed class CachedAttribute : AspectAttribute
{
    // Each advised method has its own attribute, and so its own cache, with its own types.
    private object? cache;

    [Around]
    public T Run<T, TCall, TKey>(ref TCall call, [Arguments] TKey key)
        where TCall : ICall<T>
        where TKey : notnull
    {
        var results = (ConcurrentDictionary<TKey, T>)(cache ??= new ConcurrentDictionary<TKey, T>());
        return results.TryGetValue(key, out T? known) ? known : results[key] = call.Proceed();
    }
}
