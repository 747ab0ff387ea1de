using Microsoft.Extensions.Logging;
using Weft;

namespace Shop.Aspects;

/// <summary>Logs how each call ends, in the category of the advised class.</summary>
[AspectDefaults(Order = Layer.Logging, NearestOnly = true, Members = Members.Public | Members.Methods)]
public sealed class LoggedAttribute : AspectAttribute
{
    [OnSuccess]
    public static void Succeeded<T, TArguments>(
        [This] T self, [AspectService] ILogger<T> logger, [MethodName] string method, [Arguments] TArguments arguments)
    {
        if (logger.IsEnabled(LogLevel.Information))
        {
            logger.LogInformation("{Method}{Arguments} succeeded", method, arguments);
        }
    }

    [OnException]
    public static void Failed<T>(
        [This] T self, [AspectService] ILogger<T> logger, [MethodName] string method, [Thrown] Exception exception)
    {
        if (exception is OperationCanceledException)
        {
            logger.LogInformation("{Method} was cancelled", method);
        }
        else
        {
            logger.LogWarning(exception, "{Method} failed", method);
        }
    }
}
