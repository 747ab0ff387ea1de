using Weft;

namespace Shop;

/// <summary>The project file applies <see cref="LoggedAttribute"/> here, with no change to this source.</summary>
public sealed class Pricing(ILogger<Pricing> logger)
{
    private readonly ILogger logger = logger;

    [Trace(TraceSink.Activity)]
    public async Task<int> Quote(string product, CancellationToken token)
    {
        await Task.Delay(1, token);
        return product.Length;
    }
}
