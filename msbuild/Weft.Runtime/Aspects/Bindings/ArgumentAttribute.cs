namespace Weft;

/// <summary>
/// Gives a parameter of advice the current value of one argument. With <c>ref</c>, the advice can change it.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class ArgumentAttribute : Attribute
{
    /// <summary>
    /// Takes the one argument of the parameter's type or, in <see cref="OnArgumentAttribute"/> advice, each in turn.
    /// </summary>
    public ArgumentAttribute()
    {
    }

    /// <summary>Takes an argument by its name.</summary>
    /// <param name="name">The name of the advised method's parameter.</param>
    public ArgumentAttribute(string name) => Name = name;

    /// <summary>Takes an argument by its position.</summary>
    /// <param name="position">Counted from zero, without <c>this</c>.</param>
    public ArgumentAttribute(int position) => Position = position;

    /// <summary>The parameter's name, if that decides.</summary>
    public string? Name { get; }

    /// <summary>The parameter's position, if that decides.</summary>
    public int? Position { get; }
}
