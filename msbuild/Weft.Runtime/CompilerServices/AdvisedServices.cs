using System.ComponentModel;

namespace Weft.CompilerServices;

/// <summary>Finds the services that advice asks for. Only code that Weft generates calls this.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public static class AdvisedServices
{
    /// <summary>The service, or null if it or the provider is missing.</summary>
    /// <param name="aspect">Its name, for an exception.</param>
    /// <param name="method">The same for the advised method.</param>
    /// <param name="thrown">What that method has thrown, which an exception must not hide.</param>
    public static T? Find<T>(string aspect, string method, Exception? thrown)
        where T : class
    {
        try
        {
            return (T?)AspectServices.Current?.GetService(typeof(T));
        }
        catch (ObjectDisposedException disposed)
        {
            const string Problem =
                "the current provider has been disposed. Work that outlives its request or scope must enter a new one with AspectServices.Enter";
            throw Failure(typeof(T), aspect, method, Problem, thrown ?? disposed);
        }
    }

    /// <summary>The service.</summary>
    /// <inheritdoc cref="Find"/>
    public static T Require<T>(string aspect, string method, Exception? thrown)
        where T : class => Find<T>(aspect, method, thrown) ?? throw Failure(typeof(T), aspect, method, WhyMissing(), thrown);

    private static string WhyMissing() => AspectServices.Current is null
        ? "there is no service provider. Make the call inside 'using (AspectServices.Enter(provider))'; in ASP.NET Core, do that "
            + "in a middleware with HttpContext.RequestServices. Only for a singleton is it safe to set AspectServices.Root instead"
        : "the current provider has none. Register the service, or make the advice's parameter nullable";

    private static InvalidOperationException Failure(Type service, string aspect, string method, string problem, Exception? cause) =>
        new($"The aspect [{aspect}] on {method} needs the service {service}, but {problem}.", cause);
}
