namespace Weft;

/// <summary>Says where advice gets its <see cref="AspectServiceAttribute"/> parameters from.</summary>
public static class AspectServices
{
    private static readonly AsyncLocal<IServiceProvider?> Entered = new();

    /// <summary>The provider for calls outside any <see cref="Enter"/>.</summary>
    public static IServiceProvider? Root { get; set; }

    internal static IServiceProvider? Current => Entered.Value ?? Root;

    /// <summary>Makes a provider serve the calls that follow, also across <c>await</c> and in the tasks that they start.</summary>
    /// <param name="provider">Usually that of a request or of another scope.</param>
    /// <returns>An object whose disposal brings the previous provider back.</returns>
    public static IDisposable Enter(IServiceProvider provider)
    {
        var scope = new Scope(Entered.Value);
        Entered.Value = provider ?? throw new ArgumentNullException(nameof(provider));
        return scope;
    }

    private sealed class Scope(IServiceProvider? outer) : IDisposable
    {
        private bool isDisposed;

        public void Dispose()
        {
            if (!isDisposed)
            {
                isDisposed = true;
                Entered.Value = outer;
            }
        }
    }
}
