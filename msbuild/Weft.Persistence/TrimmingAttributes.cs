// .NET Standard 2.0 lacks these. The trimmer knows them by name, and reads their arguments from the metadata.
namespace System.Diagnostics.CodeAnalysis;

[Flags]
internal enum DynamicallyAccessedMemberTypes
{
    PublicConstructors = 0x3,
    NonPublicConstructors = 0x4,
}

[AttributeUsage(AttributeTargets.Field | AttributeTargets.Parameter | AttributeTargets.Property)]
internal sealed class DynamicallyAccessedMembersAttribute(DynamicallyAccessedMemberTypes memberTypes) : Attribute
{
    public DynamicallyAccessedMemberTypes MemberTypes => memberTypes;
}

[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
internal sealed class DynamicDependencyAttribute(string memberSignature, string typeName, string assemblyName) : Attribute
{
    public string MemberSignature => memberSignature;

    public string TypeName => typeName;

    public string AssemblyName => assemblyName;
}

[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
internal sealed class UnconditionalSuppressMessageAttribute(string category, string checkId) : Attribute
{
    public string Category => category;

    public string CheckId => checkId;

    public string? Justification { get; set; }
}
