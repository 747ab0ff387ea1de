using System.Transactions;
using Shop;
using Weft;

var store = new Store();
Console.WriteLine(await store.Download(" catalogue "));
Console.WriteLine(Store.Price("tea", 2) + Store.Price("tea", 2));
await store.Checkout();

try
{
    await store.Download(null!);
}
catch (ArgumentNullException refusal)
{
    Console.WriteLine($"refused a null {refusal.ParamName}");
}

// The compiler runs before Weft, so it does not know of the interface yet.
var tagged = (ITagged)(object)store;
tagged.Tags.Add("open");
Console.WriteLine($"tags: {string.Join(", ", tagged.Tags)}");

[NotNull(Members = Members.Public)]
[Mixin(typeof(Tagging))]
internal sealed class Store
{
    private int attempts;

    [Timed, Retry(3)]
    public async Task<string> Download([Trimmed] string file)
    {
        await Task.Yield();
        return ++attempts < 3 ? throw new IOException() : $"{file} after {attempts} attempts";
    }

    [Cached]
    public static decimal Price(string product, int quantity)
    {
        Console.WriteLine($"looking up {product}");
        return quantity * 4;
    }

    [Transactional]
    public async Task Checkout()
    {
        await Task.Yield();
        Transaction.Current!.TransactionCompleted += (_, it) => Console.WriteLine(it.Transaction?.TransactionInformation.Status);
    }
}
