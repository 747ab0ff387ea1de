using Weft;

namespace Shop;

/// <summary>Logs through the logger that the advised service was given.</summary>
public sealed class LoggedAttribute : AspectAttribute
{
    [OnSuccess]
    public static void Succeeded<TArguments, T>(
        [Member] ILogger logger, [MethodName] string name, [Arguments] TArguments arguments, [Result] T result)
    {
        if (logger.IsEnabled(LogLevel.Information))
        {
            logger.LogInformation("{Method}{Arguments} returned {Result}", name, arguments, result);
        }
    }

    [OnException]
    public static void Failed([Member] ILogger logger, [MethodName] string name, [Thrown] Exception exception) =>
        logger.LogError(exception, "{Method} failed", name);
}
