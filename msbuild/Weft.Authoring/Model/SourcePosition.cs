namespace Weft.Authoring;

/// <summary>A place in the user's source, as the PDB has it.</summary>
public sealed class SourcePosition
{
    private SourcePosition(object?[] parts) => (File, Line, Column) = ((string)parts[0]!, (int)parts[1]!, (int)parts[2]!);

    /// <summary>The path of the source file.</summary>
    public string File { get; }

    /// <summary>The line, counted from one.</summary>
    public int Line { get; }

    /// <summary>The column, counted from one.</summary>
    public int Column { get; }

    /// <summary>For example <c>Cart.cs(12,9)</c>.</summary>
    public override string ToString() => $"{File}({Line},{Column})";

    internal static SourcePosition? From(object? reply) => reply is object?[] parts ? new SourcePosition(parts) : null;
}
