namespace Shop.Aspects;

/// <summary>The order of the aspects, from the outermost to the innermost.</summary>
internal static class Layer
{
    public const int Logging = -70;
    public const int Metrics = -60;
    public const int Authorisation = -50;
    public const int Validation = -40;
    public const int Cache = -30;
    public const int Retry = -20;
    public const int Transaction = -10;
}
