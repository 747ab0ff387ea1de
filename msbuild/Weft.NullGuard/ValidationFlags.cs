using System.Diagnostics.CodeAnalysis;

namespace NullGuard;

/// <summary>The kinds of value that <see cref="NullGuardAttribute"/> can choose.</summary>
[Flags]
[SuppressMessage("Naming", "CA1711", Justification = "Code written for NullGuard.Fody has this name.")]
public enum ValidationFlags
{
    /// <summary>No value is checked.</summary>
    None = 0,

    /// <summary>What getters return, and what setters are given.</summary>
    Properties = 1,

    /// <summary>The arguments of methods and constructors, and the indexes of indexers.</summary>
    Arguments = 2,

    /// <summary>What a method leaves in its <c>out</c> parameters. It counts only together with <see cref="Arguments"/>.</summary>
    OutValues = 4,

    /// <summary>What methods return, and what async methods complete their tasks with.</summary>
    ReturnValues = 8,

    /// <summary>Extends the other flags to members that are not public.</summary>
    NonPublic = 16,

    /// <summary>All that enters or leaves a method.</summary>
    Methods = Arguments | OutValues | ReturnValues,

    /// <summary>Arguments and properties.</summary>
    AllPublicArguments = Properties | Arguments,

    /// <summary>Every value of public members. This is the default.</summary>
    AllPublic = Properties | Methods,

    /// <summary>Every value of every member.</summary>
    All = AllPublic | NonPublic,
}
