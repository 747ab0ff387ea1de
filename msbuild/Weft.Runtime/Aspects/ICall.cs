namespace Weft;

/// <summary>The call that <see cref="AroundAttribute">around advice</see> encloses.</summary>
/// <typeparam name="T">The method's result, or <see cref="NoResult"/>.</typeparam>
/// <remarks>Take the call as a type parameter that is constrained to this interface, so that it is not boxed.</remarks>
public interface ICall<T>
#if NET9_0_OR_GREATER
    where T : allows ref struct
#endif
{
    /// <summary>Runs the method, with the aspects further in. Advice may do so any number of times.</summary>
    /// <returns>The method's result.</returns>
    T Proceed();
}
