namespace MethodTimer;

/// <summary>
/// Reports how long each call takes: of the marked method, or of every method in the marked class, module or assembly.
/// </summary>
/// <remarks>
/// The time goes to <c>Log</c> of a class named <c>MethodTimeLogger</c> or, if there is none, to <c>Trace.WriteLine</c>.
/// Weft removes this attribute when it enhances the assembly, so reflection does not find it.
/// </remarks>
[AttributeUsage(
    AttributeTargets.Assembly | AttributeTargets.Module | AttributeTargets.Class | AttributeTargets.Method
    | AttributeTargets.Constructor)]
public class TimeAttribute : Attribute
{
    /// <summary>Reports the time without a message.</summary>
    public TimeAttribute()
    {
    }

    /// <summary>Reports the time of a method or a constructor with a message.</summary>
    /// <param name="format">
    /// The message. <c>{name}</c> stands for the parameter of that name, and <c>{this}</c> for the instance.
    /// </param>
    public TimeAttribute(string format)
    {
    }
}
