using System.Reflection;

namespace Weft.Authoring;

/// <summary>One <c>catch</c>, filter, <c>finally</c> or <c>fault</c> of a method, with the instructions that it protects.</summary>
public sealed class HandlerBlock
{
    internal HandlerBlock(IReadOnlyList<Instruction> all, object?[] parts)
    {
        Instruction[] Between(int start, int end) =>
            [.. Enumerable.Range((int)parts[start]!, Math.Max(0, (int)parts[end]! - (int)parts[start]!)).Select(index => all[index])];

        (Kind, CatchType) = ((ExceptionHandlingClauseOptions)(int)parts[0]!, (TypeRef?)parts[1]);
        (Try, Filter, Handler) = (Between(2, 3), Between(4, 5), Between(5, 6));
    }

    /// <summary><see cref="ExceptionHandlingClauseOptions.Clause"/> stands for a <c>catch</c> without a filter.</summary>
    public ExceptionHandlingClauseOptions Kind { get; }

    /// <summary>What a <c>catch</c> without a filter catches; otherwise null.</summary>
    public TypeRef? CatchType { get; }

    /// <summary>The protected instructions.</summary>
    public IReadOnlyList<Instruction> Try { get; }

    /// <summary>The instructions of the filter; none for another kind.</summary>
    public IReadOnlyList<Instruction> Filter { get; }

    /// <summary>The instructions that handle the exception, or that run at the end.</summary>
    public IReadOnlyList<Instruction> Handler { get; }
}
