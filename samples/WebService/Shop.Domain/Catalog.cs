using Shop.Aspects;
using Weft;

namespace Shop.Domain;

[Logged]
internal sealed class Catalog(Database database, Stock stock) : ICatalog
{
    public ValueTask<Product?> Find(string name, CancellationToken token) => Load<Product>(name, token);

    public ValueTask<Supplier?> SupplierOf(string name, CancellationToken token) => Load<Supplier>(name, token);

    [Cached(seconds: 3600)]
    public async ValueTask<decimal?> MarginOf(string name, CancellationToken token) =>
        (await Find(name, token))?.Price - (await SupplierOf(name, token))?.Cost;

    [NoAspects(typeof(LoggedAttribute))]
    public int InStock(string name) => stock.Count(name);

    [Cached(seconds: 3600)]
    private async ValueTask<T?> Load<T>(string name, CancellationToken token)
        where T : class => await database.Read<T>(name, token);
}
