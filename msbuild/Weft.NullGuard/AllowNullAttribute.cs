namespace NullGuard;

/// <summary>
/// Lets a parameter, a result or a property be null. With nullable reference types, give the type a <c>?</c> instead.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter | AttributeTargets.ReturnValue | AttributeTargets.Property)]
public class AllowNullAttribute : Attribute
{
}
