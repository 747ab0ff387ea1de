namespace PropertyChanged;

/// <summary>Calls a method when the property changes, in place of its <c>On…Changed</c>. Several run in order.</summary>
[AttributeUsage(AttributeTargets.Property, AllowMultiple = true)]
public sealed class OnChangedMethodAttribute : Attribute
{
    /// <summary>Names the method.</summary>
    /// <param name="methodName">A method of the same class. With null or an empty name, none is called.</param>
    public OnChangedMethodAttribute(string? methodName)
    {
    }
}
