namespace Weft.Tasks;

/// <summary>A failure that the user can cure. It becomes one build error, without a stack trace.</summary>
internal sealed class WeftException(string code, string message) : Exception(message)
{
    public string Code => code;
}
