namespace PropertyChanged;

/// <summary>Silences the warnings about a property, a method, or all members of a class.</summary>
[AttributeUsage(AttributeTargets.Class | AttributeTargets.Property | AttributeTargets.Method)]
public sealed class SuppressPropertyChangedWarningsAttribute : Attribute;
