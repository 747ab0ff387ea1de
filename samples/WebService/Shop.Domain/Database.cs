using Shop.Aspects;

namespace Shop.Domain;

/// <summary>Stands in for a database of documents.</summary>
[Measured]
internal sealed class Database
{
    private readonly Dictionary<string, object[]> documents = new()
    {
        ["tea"] = [new Product("tea", 4), new Supplier("Assam Leaf", 1)],
        ["scone"] = [new Product("scone", 3), new Supplier("Corner Bakery", 2)],
    };

    public async Task<T?> Read<T>(string name, CancellationToken token)
        where T : class
    {
        await Task.Delay(10, token);
        return documents.GetValueOrDefault(name)?.OfType<T>().SingleOrDefault();
    }
}
