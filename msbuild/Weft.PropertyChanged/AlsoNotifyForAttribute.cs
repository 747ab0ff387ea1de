namespace PropertyChanged;

/// <summary>Makes the marked property's setter announce other properties too.</summary>
[AttributeUsage(AttributeTargets.Property | AttributeTargets.Field)]
public class AlsoNotifyForAttribute : Attribute
{
    /// <summary>Names one property.</summary>
    /// <param name="property">A property of this class or of a base class.</param>
    public AlsoNotifyForAttribute(string property)
    {
    }

    /// <summary>Names several properties.</summary>
    /// <param name="property">A property of this class or of a base class.</param>
    /// <param name="otherProperties">More of them, in the order of their events.</param>
    public AlsoNotifyForAttribute(string property, params string[] otherProperties)
    {
    }
}
