namespace PropertyChanged;

/// <summary>Makes a setter store and notify even if the value is equal. On a class, it covers the heirs in the project too.</summary>
[AttributeUsage(AttributeTargets.Class | AttributeTargets.Property | AttributeTargets.Field)]
public class DoNotCheckEqualityAttribute : Attribute;
