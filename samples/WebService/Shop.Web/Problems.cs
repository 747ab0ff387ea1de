using System.ComponentModel.DataAnnotations;
using Shop.Aspects;
using Shop.Domain;

namespace Shop.Web;

/// <summary>Turns the exceptions that a client should hear of into replies.</summary>
internal static class Problems
{
    public static async Task Report(HttpContext context, RequestDelegate next)
    {
        try
        {
            await next(context);
        }
        catch (Exception exception) when (!context.Response.HasStarted && StatusOf(exception) is int status)
        {
            await Results.Problem(exception.Message, statusCode: status).ExecuteAsync(context);
        }
    }

    private static int? StatusOf(Exception exception) => exception switch
    {
        ValidationException => StatusCodes.Status400BadRequest,
        ForbiddenException => StatusCodes.Status403Forbidden,
        RefusedException => StatusCodes.Status409Conflict,
        TimeoutException => StatusCodes.Status503ServiceUnavailable,
        _ => null,
    };
}
