using System.Data.Common;
using Weft;

namespace Shop.Aspects;

/// <summary>Calls an asynchronous method again after a passing fault, with growing pauses.</summary>
[AspectDefaults(Order = Layer.Retry, NearestOnly = true)]
public sealed class RetryAttribute(int attempts) : AspectAttribute
{
    [Around]
    public async ValueTask<T> Run<T, TCall>(TCall call, [Argument] CancellationToken token = default)
        where TCall : IAsyncCall<T, ValueTask<T>>
    {
        for (int attempt = 1; ; attempt++)
        {
            try
            {
                return await call.ProceedValueAsync();
            }
            catch (Exception exception) when (attempt < attempts && IsTransient(exception))
            {
                // Random, so that callers who failed together do not come back together.
                double longest = Math.Min(50 * Math.Pow(2, attempt), 5000);
                await Task.Delay(TimeSpan.FromMilliseconds(longest * Random.Shared.NextDouble()), token);
            }
        }
    }

    private static bool IsTransient(Exception exception) =>
        exception is TimeoutException or DbException { IsTransient: true };
}
