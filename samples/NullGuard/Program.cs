var shop = new Shop();

Show(() => shop.Add("Tea", note: null));
Show(() => shop.Add(null!, "no title"));
Show(() => shop.Name = null!);
Show(() => shop.Find(7));

static void Show(Action action)
{
    try
    {
        action();
        Console.WriteLine("fine");
    }
    catch (Exception thrown)
    {
        Console.WriteLine($"{thrown.GetType().Name}: {thrown.Message}");
    }
}

public class Shop
{
    private readonly List<string> titles = [];

    public string Name { get; set; } = "Corner shop";

    public void Add(string title, string? note) => titles.Add(title);

    public string Find(int id) => titles.ElementAtOrDefault(id)!;
}
