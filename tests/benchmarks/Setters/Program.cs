// Prints a table of nanoseconds per change: a notifying setter beside one written by hand with cached event arguments.
using System.ComponentModel;
using System.Diagnostics;

const int Calls = 300_000;
long raised = 0;
PropertyChangedEventHandler listener = (_, _) => raised++;

Console.WriteLine("| Property | By hand | Woven | Ratio | Allocated |\n|---|--:|--:|--:|--:|");
Compare("`int`", new NumberByHand(new()), new NumberWoven(new()));
Compare("`string`", new TextByHand(new()), new TextWoven(new()));
Compare("A struct with `==`", new PlaceByHand(new()), new PlaceWoven(new()));
Compare("`T`, as `int`", new GenericNumberByHand(new()), new GenericNumberWoven(new()));
Compare("`T`, as `string`", new GenericTextByHand(new()), new GenericTextWoven(new()));

void Compare<THand, TWoven>(string name, THand byHand, TWoven woven)
    where THand : struct, ICase
    where TWoven : struct, ICase
{
    byHand.Model.PropertyChanged += listener;
    woven.Model.PropertyChanged += listener;

    // In turns, so that a busy moment hits both. The first rounds let the JIT reach its best code.
    (double handTime, double wovenTime, long bytes) = (double.MaxValue, double.MaxValue, 0);
    for (int round = 0; round < 400; round++)
    {
        handTime = Math.Min(handTime, Measure(byHand));
        long before = GC.GetAllocatedBytesForCurrentThread();
        wovenTime = Math.Min(wovenTime, Measure(woven));

        // The first round makes the event arguments. The next still run code from which the JIT has removed no box.
        bytes += round > 0 ? GC.GetAllocatedBytesForCurrentThread() - before : 0;
    }

    Console.WriteLine(FormattableString.Invariant(
        $"| {name} | {handTime:F2} ns | {wovenTime:F2} ns | {wovenTime / handTime:F2} | {bytes} B |"));
}

double Measure<TCase>(TCase setter)
    where TCase : struct, ICase
{
    raised = 0;
    long start = Stopwatch.GetTimestamp();
    for (int index = 1; index <= Calls; index++)
    {
        setter.Set(index);
    }

    double nanoseconds = Stopwatch.GetElapsedTime(start).TotalNanoseconds / Calls;
    return raised == Calls ? nanoseconds : throw new InvalidOperationException($"{typeof(TCase)} raised {raised} events.");
}

internal interface ICase
{
    INotifyPropertyChanged Model { get; }

    void Set(int n);

    static string Text(int n) => (n & 1) == 0 ? "even" : "odd!";
}

internal readonly struct NumberByHand(ByHand model) : ICase
{
    public INotifyPropertyChanged Model => model;
    public void Set(int n) => model.Number = n;
}

internal readonly struct NumberWoven(Woven model) : ICase
{
    public INotifyPropertyChanged Model => model;
    public void Set(int n) => model.Number = n;
}

internal readonly struct TextByHand(ByHand model) : ICase
{
    public INotifyPropertyChanged Model => model;
    public void Set(int n) => model.Text = ICase.Text(n);
}

internal readonly struct TextWoven(Woven model) : ICase
{
    public INotifyPropertyChanged Model => model;
    public void Set(int n) => model.Text = ICase.Text(n);
}

internal readonly struct PlaceByHand(ByHand model) : ICase
{
    public INotifyPropertyChanged Model => model;
    public void Set(int n) => model.Place = new Point(1, n);
}

internal readonly struct PlaceWoven(Woven model) : ICase
{
    public INotifyPropertyChanged Model => model;
    public void Set(int n) => model.Place = new Point(1, n);
}

internal readonly struct GenericNumberByHand(ByHand<int> model) : ICase
{
    public INotifyPropertyChanged Model => model;
    public void Set(int n) => model.Value = n;
}

internal readonly struct GenericNumberWoven(Woven<int> model) : ICase
{
    public INotifyPropertyChanged Model => model;
    public void Set(int n) => model.Value = n;
}

internal readonly struct GenericTextByHand(ByHand<string> model) : ICase
{
    public INotifyPropertyChanged Model => model;
    public void Set(int n) => model.Value = ICase.Text(n);
}

internal readonly struct GenericTextWoven(Woven<string> model) : ICase
{
    public INotifyPropertyChanged Model => model;
    public void Set(int n) => model.Value = ICase.Text(n);
}
