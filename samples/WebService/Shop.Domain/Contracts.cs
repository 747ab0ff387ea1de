using Shop.Aspects;

namespace Shop.Domain;

public sealed record Product(string Name, decimal Price);

public sealed record Supplier(string Company, decimal Cost);

public sealed record PlaceOrder([Text(20)] string Product, [Between(1, 99)] int Quantity, [Text(40)] string Card)
{
    // Keeps the card out of the log.
    public override string ToString() => $"{Quantity} {Product}";
}

public sealed record Restock([Text(20)] string Product, [Between(1, 1000)] int Quantity);

public sealed record Receipt(string Product, int Quantity, decimal Total);

/// <summary>A request that is well formed, but that the shop cannot meet.</summary>
public sealed class RefusedException(string message) : Exception(message);

public interface ICatalog
{
    ValueTask<Product?> Find([Text(20)] string name, CancellationToken token);

    [RequiresRole("manager")]
    ValueTask<Supplier?> SupplierOf([Text(20)] string name, CancellationToken token);

    [RequiresRole("manager")]
    ValueTask<decimal?> MarginOf([Text(20)] string name, CancellationToken token);

    int InStock([Text(20)] string name);
}

/// <summary>Changes the shop's data, in a transaction.</summary>
public interface IHandler<in TCommand, TResult>
{
    Task<TResult> Handle(TCommand command, CancellationToken token);
}
