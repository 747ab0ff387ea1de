using Weft;

namespace Shop;

/// <summary>Tries again after an <see cref="IOException"/>.</summary>
[AspectDefaults(NearestOnly = true)]
public sealed class RetryAttribute(int times) : AspectAttribute
{
    [Around]
    public T Run<T, TCall>(ref TCall call)
        where T : allows ref struct
        where TCall : ICall<T>, allows ref struct
    {
        for (int attempt = 1; ; attempt++)
        {
            try
            {
                return call.Proceed();
            }
            catch (IOException) when (attempt < times)
            {
            }
        }
    }

    [Around]
    public async Task<T> RunAsync<T, TCall>(TCall call, [Argument] CancellationToken token = default)
        where TCall : IAsyncCall<T>
    {
        for (int attempt = 1; ; attempt++)
        {
            try
            {
                return await call.ProceedAsync();
            }
            catch (IOException) when (attempt < times)
            {
                await Task.Delay(10 << attempt, token);
            }
        }
    }
}
