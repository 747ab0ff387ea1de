namespace Weft.Authoring;

/// <summary>
/// Says when an enhancer runs among those of its assembly: the lowest order first, and equal ones by their full names.
/// Each sees the edits of those before it.
/// </summary>
/// <param name="order">An enhancer without this attribute has 0.</param>
[AttributeUsage(AttributeTargets.Class)]
public sealed class EnhancerOrderAttribute(int order) : Attribute
{
    /// <summary>The place in the order.</summary>
    public int Order => order;
}
