using System.Collections.ObjectModel;

namespace Shop;

public class CustomerViewModel : ViewModelBase
{
    private readonly IStore store;
    private string filter = "";

    public CustomerViewModel(IStore store)
    {
        this.store = store;
        Save = new Command(SaveAsync, () => CanSave);
    }

    public int Id { get; set; }

    public string CustomerName { get; set; } = "";

    public string? CustomerNote { get; set; }

    public DateTime? Due { get; set; }

    public decimal Discount { get; set; }

    public Status Status { get; private set; }

    public bool IsBusy { get; private set; }

    public Line? Selected { get; set; }

    public ObservableCollection<Line> Lines { get; private set; } = [];

    public string Filter
    {
        get => filter;
        set => filter = value.Trim();
    }

    public string Title => $"{CustomerName} ({Status})";

    public decimal Total => Lines.Sum(line => line.Price) - Discount;

    public IEnumerable<Line> Shown => Lines.Where(line => line.Product.Contains(Filter));

    public bool CanSave => !IsBusy && CustomerName.Length > 0;

    public Command Save { get; }

    public async Task LoadAsync()
    {
        IsBusy = true;
        try
        {
            Lines = new(await store.LoadAsync(Id));
            Selected = Lines.FirstOrDefault();
        }
        finally
        {
            IsBusy = false;
        }
    }

    private async Task SaveAsync()
    {
        await store.SaveAsync(Id, Lines);
        Status = Status.Saved;
    }

    private void OnCanSaveChanged() => Save.Refresh();
}
