namespace Weft;

/// <summary>
/// The base of every aspect: an attribute whose public methods, marked <see cref="OnEntryAttribute"/>,
/// <see cref="AroundAttribute"/> and so on, are called from the methods that it is applied to.
/// </summary>
/// <remarks>
/// Weft reads these properties during the build, so set them where the attribute is applied, not in a constructor.
/// <see cref="AspectDefaultsAttribute"/> gives them defaults.
/// </remarks>
[AttributeUsage(Targets, AllowMultiple = true, Inherited = false)]
public abstract class AspectAttribute : Attribute
{
    internal const AttributeTargets Targets =
        TraceAttribute.Targets | AttributeTargets.Parameter | AttributeTargets.ReturnValue | AttributeTargets.Field;

    /// <summary>
    /// Advises only the methods whose names match, such as <c>Shop.Orders.*</c>. <c>*</c> stands for any run of
    /// characters, and <c>;</c> or <c>|</c> separates patterns.
    /// </summary>
    public string? Include { get; set; }

    /// <summary>Leaves out the methods whose names match. The syntax is that of <see cref="Include"/>.</summary>
    public string? Exclude { get; set; }

    /// <summary>Advises only members of these kinds and visibilities.</summary>
    public Members Members { get; set; }

    /// <summary>Advises only what has this attribute, or one derived from it, on itself or on its type.</summary>
    public Type? WithAttribute { get; set; }

    /// <summary>Advises only the members of types that are, derive from or implement this one, which can be an open generic.</summary>
    public Type? DerivedFrom { get; set; }

    /// <summary>Advises only the members whose result, or awaited result, is of this type, which can be an open generic.</summary>
    public Type? Returning { get; set; }

    /// <summary>
    /// Where several aspects meet, the one with the lower number is further out. Ties go by source order, assembly
    /// before type before member.
    /// </summary>
    public int Order { get; set; }

    /// <summary>
    /// Also advises overrides, implementations and derived classes, in this assembly and in others. An aspect on an
    /// interface or an abstract member needs this.
    /// </summary>
    public bool Inherit { get; set; }
}
