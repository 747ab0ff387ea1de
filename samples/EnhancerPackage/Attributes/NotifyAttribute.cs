/// <summary>Makes the class raise <c>PropertyChanged</c>. The enhancer takes the attribute off again.</summary>
[System.AttributeUsage(System.AttributeTargets.Class | System.AttributeTargets.Struct)]
public sealed class NotifyAttribute : System.Attribute;
