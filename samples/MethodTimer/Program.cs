using System.Reflection;
using MethodTimer;

var cart = new Cart();
cart.Add("tea", 2);
await cart.Save();

sealed class Cart
{
    [Time("{count} of {product}")]
    public void Add(string product, int count) => Thread.Sleep(20);

    [Time]
    public async Task Save() => await Task.Delay(50);
}

static class MethodTimeLogger
{
    public static void Log(MethodBase method, TimeSpan elapsed, string? message) =>
        Console.WriteLine($"{method.Name}({message}) took {elapsed.TotalMilliseconds:F0} ms");
}
