// In C# 7.3, so that every target framework compiles it.
using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;

[assembly: Fody.ConfigureAwait(false)]

#if EVERYTHING
[Weft.Persistence.Persistent]
#endif
[PropertyChanged.AddINotifyPropertyChangedInterface]
public class Cart
{
    public int Count { get; set; }

    public int Total => Count * 3;

    public void Rename(string name, [NullGuard.AllowNull] string reason) => Console.WriteLine(name + reason);

#if EVERYTHING
    [Announced]
#endif
    [MethodTimer.Time]
    public async Task<string> Load(Task ready)
    {
        await ready;
        return "loaded";
    }
}

public static class MethodTimeLogger
{
    public static void Log(MethodBase method, TimeSpan elapsed) => Console.WriteLine(method.Name + " took time");
}

internal sealed class CountingContext : SynchronizationContext
{
    public int Posts { get; private set; }

    public override void Post(SendOrPostCallback callback, object state)
    {
        Posts++;
        base.Post(callback, state);
    }
}

internal static class Program
{
    private static void Main()
    {
        var cart = new Cart();
        SetCount(cart, 2);
        try
        {
            cart.Rename(null, null);
        }
        catch (ArgumentNullException refusal)
        {
            Console.WriteLine(refusal.ParamName + " is refused");
        }

        var context = new CountingContext();
        var ready = new TaskCompletionSource<int>();
        SynchronizationContext.SetSynchronizationContext(context);
        Task loading = cart.Load(ready.Task);
        SynchronizationContext.SetSynchronizationContext(null);
        ready.SetResult(0);
        loading.Wait();
        Console.WriteLine("posts: " + context.Posts);
#if EVERYTHING
        Store.Change(cart, stored => SetCount(stored, 5));
#endif
    }

    private static void SetCount(Cart cart, int count)
    {
        var names = new List<string>();
        ((INotifyPropertyChanged)cart).PropertyChanged += (_, change) => names.Add(change.PropertyName);
        cart.Count = count;
        cart.Count = count;
        Console.WriteLine(string.Join(" ", names));
    }
}
