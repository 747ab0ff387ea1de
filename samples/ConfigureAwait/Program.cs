using Fody;

[assembly: ConfigureAwait(false)]

SynchronizationContext.SetSynchronizationContext(new UserInterface());
Prices.Load().Wait();
Prices.Show().Wait();

static class Prices
{
    public static async Task Load()
    {
        await Task.Delay(200);
        Console.WriteLine($"Load continues {UserInterface.Where}");
    }

    [ConfigureAwait(true)]
    public static async Task Show()
    {
        await Task.Delay(200);
        Console.WriteLine($"Show continues {UserInterface.Where}");
    }
}

// Stands in for the context of a window's thread.
sealed class UserInterface : SynchronizationContext
{
    public static string Where => Current is UserInterface ? "in the user interface" : "on the thread pool";

    public override void Post(SendOrPostCallback d, object? state) => new Thread(() =>
    {
        SetSynchronizationContext(this);
        d(state);
    }).Start();
}
