using System.ComponentModel;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.Serialization;

namespace Weft.Persistence.Generated;

/// <summary>For generated code: the stored fields of a class or a value object, by number.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public interface IStoredFields
{
    /// <summary>Reads a field, unseen by the manager.</summary>
    object? Read(int field);

    /// <summary>Writes a field, unseen by the manager.</summary>
    void Write(int field, object? value);

    /// <summary>Writes an <c>int</c> or <c>long</c> field without boxing.</summary>
    void WriteInteger(int field, long value);

    /// <summary>Writes a <c>double</c> field without boxing.</summary>
    void WriteDouble(int field, double value);
}

/// <summary>For generated code: what the enhancer makes of a persistent class.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public interface IPersistent : IStoredFields
{
    /// <summary>The manager, state and id; null for an object without a manager.</summary>
    ObjectState? State { get; set; }
}

/// <summary>For generated code: a value object that reports its writes, so that saving need not look for them.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public interface IReportingValue
{
    /// <summary>The state of the object that has yet to learn of a write.</summary>
    ObjectState? State { get; set; }
}

/// <summary>For generated code: nested in each persistent class and value object.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public abstract class Factory
{
    // The trimmer takes the interfaces off a class whose constructors nothing calls.
    private const DynamicallyAccessedMemberTypes Constructors =
        DynamicallyAccessedMemberTypes.PublicConstructors | DynamicallyAccessedMemberTypes.NonPublicConstructors;

    /// <summary>Names the class that this factory makes.</summary>
    protected Factory([DynamicallyAccessedMembers(Constructors)] Type type) => Type = type;

    [DynamicallyAccessedMembers(Constructors)]
    internal Type Type { get; }

    /// <summary>Overridden where there is a constructor without parameters.</summary>
    public virtual object Create() => FormatterServices.GetUninitializedObject(Type);

    /// <summary>Overridden for a persistent class.</summary>
    public virtual void Describe(MappingBuilder builder)
    {
    }
}

/// <summary>For generated code: an enhanced assembly carries its mapping as a subclass of this attribute.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
[AttributeUsage(AttributeTargets.Assembly)]
public abstract class MappingAttribute : Attribute
{
    /// <summary>Takes the version of this namespace's contract that the generated code follows.</summary>
    protected MappingAttribute(int contract) => Contract = contract;

    internal int Contract { get; }

    /// <summary>Adds each class, after its base class.</summary>
    public abstract void Describe(MappingBuilder builder);
}
