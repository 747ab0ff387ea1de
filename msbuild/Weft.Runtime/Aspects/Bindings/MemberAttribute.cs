namespace Weft;

/// <summary>
/// Gives a parameter of advice the value of a field or a property of the advised method's type, private or inherited too.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class MemberAttribute : Attribute
{
    /// <summary>Takes the one member of the parameter's type.</summary>
    public MemberAttribute()
    {
    }

    /// <summary>Takes a member by its name.</summary>
    /// <param name="name">The name of a field, a property or a captured primary-constructor parameter.</param>
    public MemberAttribute(string name) => Name = name;

    /// <summary>The member's name, or <see langword="null"/> if its type decides.</summary>
    public string? Name { get; }
}
