using System.Globalization;

namespace Weft.Persistence;

/// <summary>The key of a stored object: an integer, a <see cref="Guid"/> or text.</summary>
public readonly struct ObjectId : IEquatable<ObjectId>
{
    private static readonly object IsInteger = new();

    private readonly long integer;
    private readonly object? other;

    /// <summary>An integer key.</summary>
    public ObjectId(long value) => (integer, other) = (value, IsInteger);

    /// <summary>A <see cref="Guid"/> key.</summary>
    public ObjectId(Guid value) => other = value;

    /// <summary>A text key, or any key as <see cref="ToString"/> wrote it.</summary>
    public ObjectId(string value) => other = value ?? throw new ArgumentNullException(nameof(value));

    /// <summary>A <see cref="long"/>, a <see cref="Guid"/> or a string; null for the default id.</summary>
    public object? Value => other == IsInteger ? integer : other;

    internal bool IsEmpty => other is null;

    internal bool IsSmallInteger => other == IsInteger && integer == (int)integer;

    /// <summary>Zero for any other kind of key.</summary>
    internal long Integer => integer;

    /// <summary>An integer key.</summary>
    public static implicit operator ObjectId(long value) => new(value);

    /// <summary>A <see cref="Guid"/> key.</summary>
    public static implicit operator ObjectId(Guid value) => new(value);

    /// <summary>A text key, or any key as <see cref="ToString"/> wrote it.</summary>
    public static implicit operator ObjectId(string value) => new(value);

    /// <summary>Whether the keys are the same.</summary>
    public static bool operator ==(ObjectId left, ObjectId right) => left.Equals(right);

    /// <summary>Whether the keys differ.</summary>
    public static bool operator !=(ObjectId left, ObjectId right) => !left.Equals(right);

    /// <inheritdoc/>
    public bool Equals(ObjectId other) => integer == other.integer && Equals(this.other, other.other);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is ObjectId id && Equals(id);

    /// <inheritdoc/>
    public override int GetHashCode() => other == IsInteger ? integer.GetHashCode() : other?.GetHashCode() ?? 0;

    /// <summary>The key as text, which <see cref="PersistenceManager.Find{T}(ObjectId)"/> accepts too.</summary>
    public override string ToString() => Convert.ToString(Value, CultureInfo.InvariantCulture) ?? "";

    internal static ObjectId From(object? value) => value switch
    {
        null => default,
        long number => new(number),
        Guid guid => new(guid),
        string text => new(text),
        _ => new(Convert.ToInt64(value, CultureInfo.InvariantCulture)),
    };
}
