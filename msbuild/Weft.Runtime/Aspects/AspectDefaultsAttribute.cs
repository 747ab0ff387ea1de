namespace Weft;

/// <summary>
/// On an aspect's class, gives the settings that hold where a use says nothing. A derived aspect keeps those that it does
/// not set itself.
/// </summary>
[AttributeUsage(AttributeTargets.Class)]
public sealed class AspectDefaultsAttribute : Attribute
{
    /// <inheritdoc cref="AspectAttribute.Include"/>
    public string? Include { get; set; }

    /// <inheritdoc cref="AspectAttribute.Exclude"/>
    public string? Exclude { get; set; }

    /// <inheritdoc cref="AspectAttribute.Members"/>
    public Members Members { get; set; }

    /// <inheritdoc cref="AspectAttribute.WithAttribute"/>
    public Type? WithAttribute { get; set; }

    /// <inheritdoc cref="AspectAttribute.DerivedFrom"/>
    public Type? DerivedFrom { get; set; }

    /// <inheritdoc cref="AspectAttribute.Returning"/>
    public Type? Returning { get; set; }

    /// <inheritdoc cref="AspectAttribute.Order"/>
    public int Order { get; set; }

    /// <inheritdoc cref="AspectAttribute.Inherit"/>
    public bool Inherit { get; set; }

    /// <summary>Makes a nearer use of the aspect replace those further out, as one on a method does that on its class.</summary>
    public bool NearestOnly { get; set; }

    /// <summary>
    /// Has hot reload restart the program after an edit to advised code. Otherwise that code is repaired in place, and a call
    /// can run without advice for a few milliseconds.
    /// </summary>
    public bool RestartOnEdit { get; set; }
}
