using System.ComponentModel;
using System.Runtime.CompilerServices;
using System.Windows.Input;

namespace Shop;

public abstract class ViewModelBase : INotifyPropertyChanged
{
    public event PropertyChangedEventHandler? PropertyChanged;

    protected virtual void OnPropertyChanged([CallerMemberName] string? name = null) => PropertyChanged?.Invoke(this, new(name));
}

public sealed class Command(Func<Task> run, Func<bool> canRun) : ICommand
{
    public event EventHandler? CanExecuteChanged;

    public bool CanExecute(object? parameter) => canRun();

    public async void Execute(object? parameter) => await run();

    public void Refresh() => CanExecuteChanged?.Invoke(this, EventArgs.Empty);
}

public interface IStore
{
    Task<IReadOnlyList<Line>> LoadAsync(int id);

    Task SaveAsync(int id, IEnumerable<Line> lines);
}

public sealed record Line(string Product, decimal Price);

public enum Status
{
    Draft,
    Saved,
}
