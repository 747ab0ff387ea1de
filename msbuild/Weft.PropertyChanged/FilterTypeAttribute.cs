namespace PropertyChanged;

/// <summary>Enhances only the classes that one of these attributes matches, and their base classes.</summary>
[AttributeUsage(AttributeTargets.Assembly, AllowMultiple = true)]
public class FilterTypeAttribute : Attribute
{
    /// <summary>Adds a filter.</summary>
    /// <param name="filter">A regular expression for any part of a full name, such as <c>Shop.Cart/Line</c>.</param>
    public FilterTypeAttribute(string filter)
    {
    }
}
