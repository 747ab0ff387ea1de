// Nothing here mentions Weft. To see the call tree: dotnet run -p:WeftTrace=console

namespace Shop;

internal static class Program
{
    private static void Main()
    {
        var cart = new Cart();
        cart.Add("tea", 2);
        cart.Add("scones", 6);
        Console.WriteLine(Checkout.Pay(cart));
    }
}

internal sealed class Cart
{
    public List<(decimal Price, int Quantity)> Lines { get; } = [];

    public void Add(string product, int quantity) => Lines.Add((Catalog.PriceOf(product), quantity));

    public decimal Total() => Lines.Sum(line => line.Price * line.Quantity);
}

internal static class Catalog
{
    public static decimal PriceOf(string product) => product == "tea" ? 4.50m : 1.25m;
}

internal static class Checkout
{
    public static string Pay(Cart cart)
    {
        decimal amount = cart.Total();
        try
        {
            return GiftCard.Charge(amount);
        }
        catch (InvalidOperationException)
        {
            return Bank.Charge(amount);
        }
    }
}

internal static class GiftCard
{
    public static string Charge(decimal amount)
    {
        CheckBalance(amount);
        return Receipt.Print(amount, "gift card");
    }

    private static void CheckBalance(decimal amount)
    {
        if (amount > 10m)
        {
            throw new InvalidOperationException("The balance is too low.");
        }
    }
}

internal static class Bank
{
    public static string Charge(decimal amount) => Receipt.Print(amount, "bank card");
}

internal static class Receipt
{
    public static string Print(decimal amount, string method) =>
        FormattableString.Invariant($"Paid {amount:F2} by {method}.");
}
