using Shop.Aspects;

namespace Shop.Domain;

internal sealed class Payments(Bank bank)
{
    // Every attempt has the same id, by which the bank knows not to charge twice.
    [Retry(attempts: 3)]
    public Task Charge(Guid id, string card, decimal amount, CancellationToken token) =>
        bank.Charge(id, card, amount, token);
}
