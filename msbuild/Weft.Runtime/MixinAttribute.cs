namespace Weft;

/// <summary>
/// Makes the marked class implement every interface of another class, by forwarding to a private instance of that one.
/// </summary>
/// <remarks>
/// The instance is made on first use; a constructor with one parameter receives the host. Where the host already has a
/// public member that fits, that member is used. The compiler runs before Weft, so inside the host's own project the cast
/// is <c>(ITagged)(object)host</c>.
/// </remarks>
/// <param name="mixin">The class to forward to. An unbound generic class takes the host's type arguments.</param>
[AttributeUsage(AttributeTargets.Class, AllowMultiple = true, Inherited = false)]
public sealed class MixinAttribute(Type mixin) : Attribute
{
    /// <summary>The class to forward to.</summary>
    public Type Mixin { get; } = mixin;
}
