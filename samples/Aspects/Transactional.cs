using System.Transactions;
using Weft;

namespace Shop;

/// <summary>Commits when the method or its task succeeds, and otherwise rolls back.</summary>
public sealed class TransactionalAttribute : AspectAttribute
{
    [Around]
    public static T Run<T, TCall>(ref TCall call)
        where TCall : ICall<T>
    {
        using var scope = new TransactionScope();
        T result = call.Proceed();
        scope.Complete();
        return result;
    }

    [Around]
    public static async Task<T> RunAsync<T, TCall>(TCall call)
        where TCall : IAsyncCall<T>
    {
        using var scope = new TransactionScope(TransactionScopeAsyncFlowOption.Enabled);
        T result = await call.ProceedAsync();
        scope.Complete();
        return result;
    }
}
