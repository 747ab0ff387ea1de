using System.ComponentModel;
using System.Runtime.CompilerServices;
using PropertyChanged;

internal readonly record struct Point(int X, int Y);

// No setter is inlined, so that both are measured as calls.
[AddINotifyPropertyChangedInterface]
internal partial class Woven<T>
{
    public T? Value { get; [MethodImpl(MethodImplOptions.NoInlining)] set; }
}

[AddINotifyPropertyChangedInterface]
internal partial class Woven
{
    public int Number { get; [MethodImpl(MethodImplOptions.NoInlining)] set; }

    public string? Text { get; [MethodImpl(MethodImplOptions.NoInlining)] set; }

    public Point Place { get; [MethodImpl(MethodImplOptions.NoInlining)] set; }
}

internal static class Changes
{
    public static readonly PropertyChangedEventArgs Number = new(nameof(Number));
    public static readonly PropertyChangedEventArgs Text = new(nameof(Text));
    public static readonly PropertyChangedEventArgs Place = new(nameof(Place));
    public static readonly PropertyChangedEventArgs Value = new(nameof(Value));
}

[DoNotNotify]
internal class ByHand<T> : INotifyPropertyChanged
{
    public event PropertyChangedEventHandler? PropertyChanged;

    public T? Value
    {
        get;
        [MethodImpl(MethodImplOptions.NoInlining)]
        set
        {
            if (!EqualityComparer<T>.Default.Equals(field, value))
            {
                field = value;
                OnPropertyChanged(Changes.Value);
            }
        }
    }

    protected virtual void OnPropertyChanged(PropertyChangedEventArgs change) => PropertyChanged?.Invoke(this, change);
}

[DoNotNotify]
internal class ByHand : INotifyPropertyChanged
{
    public event PropertyChangedEventHandler? PropertyChanged;

    public int Number
    {
        get;
        [MethodImpl(MethodImplOptions.NoInlining)]
        set
        {
            if (field != value)
            {
                field = value;
                OnPropertyChanged(Changes.Number);
            }
        }
    }

    public string? Text
    {
        get;
        [MethodImpl(MethodImplOptions.NoInlining)]
        set
        {
            if (field != value)
            {
                field = value;
                OnPropertyChanged(Changes.Text);
            }
        }
    }

    public Point Place
    {
        get;
        [MethodImpl(MethodImplOptions.NoInlining)]
        set
        {
            if (field != value)
            {
                field = value;
                OnPropertyChanged(Changes.Place);
            }
        }
    }

    protected virtual void OnPropertyChanged(PropertyChangedEventArgs change) => PropertyChanged?.Invoke(this, change);
}
