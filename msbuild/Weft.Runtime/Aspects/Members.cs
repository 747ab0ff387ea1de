namespace Weft;

/// <summary>
/// Narrows an aspect's targets by kind, by visibility, and to static or instance members. Where no flag of one of these
/// three groups is set, that group narrows nothing.
/// </summary>
[Flags]
public enum Members
{
    /// <summary>Every member.</summary>
    All = 0,

    /// <summary>Methods that are not constructors, accessors or operators.</summary>
    Methods = 0x1,

    /// <summary>Instance and static constructors.</summary>
    Constructors = 0x2,

    /// <summary>The <c>get</c> accessors of properties and indexers.</summary>
    Getters = 0x4,

    /// <summary>The <c>set</c> and <c>init</c> accessors of properties and indexers.</summary>
    Setters = 0x8,

    /// <summary>All accessors of properties and indexers.</summary>
    Properties = Getters | Setters,

    /// <summary>The accessors of events.</summary>
    Events = 0x10,

    /// <summary>Operators and conversions.</summary>
    Operators = 0x20,

    /// <summary>For advice on values: parameters.</summary>
    Parameters = 0x40,

    /// <summary>For advice on values: the results of methods.</summary>
    Results = 0x80,

    /// <summary>For advice on values: fields.</summary>
    Fields = 0x100_0000,

    /// <summary>Members declared <c>public</c>, and explicit implementations of public interfaces.</summary>
    Public = 0x100,

    /// <summary>Members declared <c>protected</c>, <c>protected internal</c> or <c>private protected</c>.</summary>
    Protected = 0x200,

    /// <summary>Members declared <c>internal</c> or <c>protected internal</c>.</summary>
    Internal = 0x400,

    /// <summary>Members declared <c>private</c>, and explicit implementations of interfaces.</summary>
    Private = 0x800,

    /// <summary>Members that are not declared <c>public</c>.</summary>
    NonPublic = Protected | Internal | Private,

    /// <summary>Static members.</summary>
    Static = 0x1_0000,

    /// <summary>Instance members.</summary>
    Instance = 0x2_0000,
}
