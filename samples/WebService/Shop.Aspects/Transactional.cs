using System.Transactions;
using Weft;

namespace Shop.Aspects;

/// <summary>Commits when an asynchronous method has succeeded. An inner call joins the outer transaction.</summary>
[AspectDefaults(Order = Layer.Transaction, NearestOnly = true)]
public sealed class TransactionalAttribute : AspectAttribute
{
    [Around]
    public static async ValueTask<T> Run<T, TCall>(TCall call)
        where TCall : IAsyncCall<T, ValueTask<T>>
    {
        var options = new TransactionOptions
        {
            IsolationLevel = Transaction.Current?.IsolationLevel ?? IsolationLevel.ReadCommitted,
            Timeout = TransactionManager.DefaultTimeout,
        };
        using var scope = new TransactionScope(
            TransactionScopeOption.Required, options, TransactionScopeAsyncFlowOption.Enabled);
        T result = await call.ProceedValueAsync();
        scope.Complete();
        return result;
    }
}
