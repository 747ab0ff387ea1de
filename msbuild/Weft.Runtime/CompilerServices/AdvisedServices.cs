using System.ComponentModel;

namespace Weft.CompilerServices;

/// <summary>Finds the services that advice asks for. Only code that Weft generates calls this.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public static class AdvisedServices
{
    /// <summary>The service, or null if it or the provider is missing.</summary>
    public static T? Find<T>()
        where T : class => (T?)AspectServices.Current?.GetService(typeof(T));

    /// <summary>The service. The names are for the exception that says what is missing.</summary>
    public static T Require<T>(string aspect, string method)
        where T : class => Find<T>() ?? throw Missing(typeof(T), aspect, method);

    private static InvalidOperationException Missing(Type service, string aspect, string method)
    {
        string problem = AspectServices.Current is null
            ? "there is no service provider. Make the call inside 'using (AspectServices.Enter(provider))', or set AspectServices.Root"
            : "the current provider has none. Register the service, or make the advice's parameter nullable";
        return new InvalidOperationException($"The aspect [{aspect}] on {method} needs the service {service}, but {problem}.");
    }
}
