using PropertyChanged;

namespace Shop;

// The class is partial, so its own code and the rest of the project can use the event.
[AddINotifyPropertyChangedInterface]
public partial class Order
{
    private readonly List<string> notes = [];

    public int Price { get; set; }

    public int Quantity { get; set; } = 1;

    // Raised with Price and Quantity, because it reads them.
    public int Total => Price * Quantity;

    [DoNotNotify]
    public bool IsSelected { get; set; }

    public IReadOnlyList<string> Notes => notes;

    public void AddNote(string note)
    {
        notes.Add(note);
        OnPropertyChanged(nameof(Notes));
    }

    // Called because of its name.
    private void OnQuantityChanged(int before, int after) => Console.WriteLine($"from {before} to {after}, for {Total}");
}
