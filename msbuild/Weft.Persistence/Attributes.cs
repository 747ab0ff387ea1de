namespace Weft.Persistence;

/// <summary>Has the fields and auto-properties of a class, and of the classes derived from it, stored.</summary>
[AttributeUsage(AttributeTargets.Class)]
public sealed class PersistentAttribute : Attribute
{
    /// <summary>Has the class's new mapping entry say that its table is neither created nor written, as for a view.</summary>
    public bool ReadOnly { get; set; }
}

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

    /// <summary>What deleting a reference's target does to the object that refers to it. On a list: what deleting the owner does to the items.</summary>
    public DeleteRule OnDelete { get; set; }
}

/// <summary>What deleting an object does to one that refers to it.</summary>
public enum DeleteRule
{
    /// <summary>As the database's foreign key says. Without a rule there, <see cref="SetNull"/>, or <see cref="Restrict"/> if the reference is required.</summary>
    Default = 0,

    /// <summary>The save is refused.</summary>
    Restrict = 1,

    /// <summary>The reference becomes null.</summary>
    SetNull = 2,

    /// <summary>That object is deleted too.</summary>
    Cascade = 3,
}

/// <summary>Keeps a field or an auto-property out of the database.</summary>
[AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
public sealed class TransientAttribute : Attribute;

/// <summary>Has a value object stored in the columns of the object that holds it. A struct needs no mark.</summary>
[AttributeUsage(AttributeTargets.Class | AttributeTargets.Struct | AttributeTargets.Field | AttributeTargets.Property)]
public sealed class EmbeddedAttribute : Attribute;
