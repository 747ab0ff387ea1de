using System.Collections.Concurrent;
using Microsoft.Extensions.Logging;
using Shop.Aspects;

namespace Shop.Domain;

/// <summary>Stands in for a payment provider. As in their sandboxes, certain cards fail in certain ways.</summary>
[Measured]
internal sealed class Bank(ILogger<Bank> logger)
{
    private readonly ConcurrentDictionary<Guid, int> attempts = new();

    public async Task Charge(Guid id, string card, decimal amount, CancellationToken token)
    {
        await Task.Yield();
        switch (card)
        {
            case "declined":
                throw new RefusedException("The card was declined.");
            case "down":
            case "flaky" when attempts.AddOrUpdate(id, 1, (_, count) => count + 1) < 3:
                throw new TimeoutException("The bank does not answer.");
            case "slow":
                logger.LogInformation("Waiting for the bank");
                await Task.Delay(Timeout.Infinite, token);
                break;
        }

        attempts.TryRemove(id, out _);
        logger.LogInformation("Charged {Amount}", amount);
    }
}
