namespace PropertyChanged;

/// <summary>Leaves a property as it is, or a class together with its heirs in the project.</summary>
[AttributeUsage(AttributeTargets.Class | AttributeTargets.Property | AttributeTargets.Field, Inherited = false)]
public class DoNotNotifyAttribute : Attribute;
