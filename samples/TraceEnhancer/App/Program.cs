namespace Shop;

internal static class Program
{
    private static void Main()
    {
        Console.WriteLine(Price("3"));
        try
        {
            Price("many");
        }
        catch (FormatException)
        {
            Console.WriteLine("not a number");
        }
    }

    private static int Price(string quantity) => int.Parse(quantity) * 5;
}
