namespace Shop;

[AttributeUsage(AttributeTargets.Class)]
public sealed class ValueAttribute : Attribute;

[Value]
public sealed class Line<TProduct>(TProduct product, int count)
{
    public TProduct Product { get; } = product;

    public int Count { get; } = count;
}

public static class Time
{
    public static DateTime? Frozen { get; set; }

    public static DateTime Now => Frozen ?? DateTime.Now;
}

public class Till
{
    public decimal Price(string product) => product.Length;

    public string Receipt(string product)
    {
        using var banner = new StreamReader(typeof(Till).Assembly.GetManifestResourceStream("banner")!);
        return $"{banner.ReadToEnd()}, {DateTime.Now.Year}: {product} costs {Price(product)}";
    }
}
