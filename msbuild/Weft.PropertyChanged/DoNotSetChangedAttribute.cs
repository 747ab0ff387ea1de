namespace PropertyChanged;

/// <summary>Keeps the property's setter from setting the class's <c>IsChanged</c>.</summary>
[AttributeUsage(AttributeTargets.Property | AttributeTargets.Field)]
public class DoNotSetChangedAttribute : Attribute;
