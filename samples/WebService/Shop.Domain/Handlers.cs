using Shop.Aspects;
using Weft;

namespace Shop.Domain;

internal sealed class Checkout(ICatalog catalog, Stock stock, Payments payments) : IHandler<PlaceOrder, Receipt>
{
    [Trace(TraceSink.Activity)]
    public async Task<Receipt> Handle(PlaceOrder order, CancellationToken token)
    {
        Product product = await catalog.Find(order.Product, token)
            ?? throw new RefusedException("We do not sell that.");
        decimal total = product.Price * order.Quantity;
        stock.Take(product.Name, order.Quantity);
        await payments.Charge(Guid.NewGuid(), order.Card, total, token);
        return new Receipt(product.Name, order.Quantity, total);
    }
}

[Logged, RequiresRole("staff")]
internal sealed class Restocking(ICatalog catalog, Stock stock) : IHandler<Restock, int>
{
    public async Task<int> Handle(Restock delivery, CancellationToken token)
    {
        Product product = await catalog.Find(delivery.Product, token)
            ?? throw new RefusedException("We do not sell that.");
        stock.Add(product.Name, delivery.Quantity);
        return delivery.Quantity;
    }
}
