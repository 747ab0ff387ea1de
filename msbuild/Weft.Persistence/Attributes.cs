namespace Weft.Persistence;

/// <summary>Has the fields and auto-properties of a class, and of the classes derived from it, stored.</summary>
[AttributeUsage(AttributeTargets.Class)]
public sealed class PersistentAttribute : Attribute;

/// <summary>
/// Marks a link to a persistent object, or a <see cref="List{T}"/>, <see cref="IList{T}"/> or
/// <see cref="ICollection{T}"/> of them. It is loaded when it is first read.
/// </summary>
[AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
public sealed class RelationAttribute : Attribute
{
    /// <summary>The member of the related class that is the same relation, seen from there.</summary>
    public string? Inverse { get; set; }

    /// <summary>Whether a related object is deleted with this one, and when it is taken out of the relation.</summary>
    public bool Owned { get; set; }
}

/// <summary>Keeps a field or an auto-property out of the database.</summary>
[AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
public sealed class TransientAttribute : Attribute;

/// <summary>Has a value object stored in the columns of the object that holds it. A struct needs no mark.</summary>
[AttributeUsage(AttributeTargets.Class | AttributeTargets.Struct | AttributeTargets.Field | AttributeTargets.Property)]
public sealed class EmbeddedAttribute : Attribute;
