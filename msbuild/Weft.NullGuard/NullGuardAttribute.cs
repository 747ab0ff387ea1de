namespace NullGuard;

/// <summary>Chooses what is checked for null in an assembly or a class. A class's flags replace the assembly's.</summary>
[AttributeUsage(AttributeTargets.Assembly | AttributeTargets.Class)]
public class NullGuardAttribute : Attribute
{
    /// <summary>Has only these values checked.</summary>
    /// <param name="flags">The kinds of value to check.</param>
    public NullGuardAttribute(ValidationFlags flags)
    {
        // The build reads the argument, and then removes the attribute.
        _ = flags;
    }
}
