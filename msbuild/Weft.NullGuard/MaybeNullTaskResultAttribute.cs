namespace NullGuard.CodeAnalysis;

/// <summary>In nullable mode, lets an async method complete its task with null although the type forbids that.</summary>
[AttributeUsage(AttributeTargets.ReturnValue)]
public class MaybeNullTaskResultAttribute : Attribute
{
}
