using Weft.Tasks;

namespace Weft.Authoring;

/// <summary>An error or a warning.</summary>
public sealed class EnhancerDiagnostic
{
    private readonly Diagnostic diagnostic;

    internal EnhancerDiagnostic(Diagnostic diagnostic) => this.diagnostic = diagnostic;

    /// <summary>Whether this is an error, and not a warning.</summary>
    public bool IsError => diagnostic.Severity == Severity.Error;

    /// <summary>The enhancer's own code, or <c>WEFT</c> and four digits.</summary>
    public string Code => diagnostic.Code;

    /// <summary>The text.</summary>
    public string Message => diagnostic.Message;

    /// <summary>The source file, or the assembly where no line is known.</summary>
    public string? File => diagnostic.File;

    /// <summary>The line, counted from one; zero where none is known.</summary>
    public int Line => diagnostic.Line;

    /// <summary>The diagnostic as a build prints it.</summary>
    public override string ToString() =>
        $"{File}{(Line == 0 ? "" : $"({Line},{diagnostic.Column})")}: {(IsError ? "error" : "warning")} {Code}: {Message}";
}
