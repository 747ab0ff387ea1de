namespace PropertyChanged;

/// <summary>Announces the marked property whenever another one changes.</summary>
[AttributeUsage(AttributeTargets.Property | AttributeTargets.Field)]
public class DependsOnAttribute : Attribute
{
    /// <summary>Names one property.</summary>
    /// <param name="dependency">A property that this class declares.</param>
    public DependsOnAttribute(string dependency)
    {
    }

    /// <summary>Names several properties.</summary>
    /// <param name="dependency">A property that this class declares.</param>
    /// <param name="otherDependencies">More of them.</param>
    public DependsOnAttribute(string dependency, params string[] otherDependencies)
    {
    }
}
