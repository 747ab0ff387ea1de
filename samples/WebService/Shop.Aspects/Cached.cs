using Microsoft.Extensions.Caching.Memory;
using Weft;

namespace Shop.Aspects;

/// <summary>Keeps the results of an asynchronous method, for each object and each set of arguments.</summary>
[AspectDefaults(Order = Layer.Cache, NearestOnly = true)]
public sealed class CachedAttribute(int seconds) : AspectAttribute
{
    // Each method and each generic instantiation has its own aspect, and so its own object here.
    private readonly object method = new();

    [Around]
    public async ValueTask<T> Run<T, TCall, TArguments>(
        TCall call, [AspectService] ResultCache cache, [Arguments] TArguments arguments, [This] object? target = null)
        where TCall : IAsyncCall<T, ValueTask<T>>
    {
        object key = (method, target, arguments);
        if (cache.TryGetValue(key, out T? kept))
        {
            return kept!;
        }

        T result = await call.ProceedValueAsync();
        var entry = new MemoryCacheEntryOptions { Size = 1 };
        return cache.Set(key, result, entry.SetAbsoluteExpiration(TimeSpan.FromSeconds(seconds)));
    }
}

/// <summary>Holds at most so many results, of all methods together.</summary>
public sealed class ResultCache(int capacity) : MemoryCache(new MemoryCacheOptions { SizeLimit = capacity });
