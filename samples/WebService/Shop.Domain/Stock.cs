using System.Transactions;

namespace Shop.Domain;

/// <summary>Stands in for a table. It joins the current transaction, as a database connection does.</summary>
internal sealed class Stock
{
    private readonly Lock gate = new();
    private readonly Dictionary<string, int> counts = new() { ["tea"] = 10, ["scone"] = 10 };

    public int Count(string product)
    {
        lock (gate)
        {
            return counts.GetValueOrDefault(product);
        }
    }

    public void Add(string product, int quantity) => AddWhen(TransactionStatus.Committed, product, quantity, Current);

    // Goods are set aside at once, so that two orders cannot both get the last of them.
    public void Take(string product, int quantity)
    {
        Transaction transaction = Current;
        Change(product, -quantity);
        AddWhen(TransactionStatus.Aborted, product, quantity, transaction);
    }

    private static Transaction Current =>
        Transaction.Current ?? throw new InvalidOperationException("The stock changes only in a transaction.");

    private void AddWhen(TransactionStatus outcome, string product, int quantity, Transaction transaction) =>
        transaction.TransactionCompleted += (_, ended) =>
        {
            if (ended.Transaction?.TransactionInformation.Status == outcome)
            {
                Change(product, quantity);
            }
        };

    private void Change(string product, int difference)
    {
        lock (gate)
        {
            int count = counts[product] + difference;
            counts[product] = count >= 0 ? count : throw new RefusedException("We do not have that many.");
        }
    }
}
