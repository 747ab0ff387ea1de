using System.Globalization;

namespace Weft.Persistence;

/// <summary>The key of a stored object: an integer, a <see cref="Guid"/>, text or another value, or several of these.</summary>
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

    private ObjectId(object value) => other = value;

    /// <summary>
    /// A <see cref="long"/> for any integer or enum, or else the value as its column has it; null for the default id. For a key of
    /// several parts, an <see cref="IReadOnlyList{T}"/> of such objects.
    /// </summary>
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

    /// <summary>A key of any type, or of several parts in their order. A stored object stands for its own key.</summary>
    public static ObjectId Of(params object[] parts)
    {
        if (parts is not { Length: > 0 } || Array.IndexOf(parts, null) >= 0)
        {
            throw new ArgumentException("An id needs at least one part, and none can be null.", nameof(parts));
        }

        // An enum stays one, since a converter may store its name.
        object[] given = Array.ConvertAll(parts, part => part is ObjectId id ? id.Value ?? part : part is Enum ? part : From(part).Value!);
        return given.Length > 1 ? new(new KeyParts([.. given.SelectMany(part => part as KeyParts ?? new([part]))])) : given[0] is long number ? number : new ObjectId(given[0]);
    }

    /// <inheritdoc/>
    public bool Equals(ObjectId other) => integer == other.integer && Equals(this.other, other.other);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is ObjectId id && Equals(id);

    /// <inheritdoc/>
    public override int GetHashCode() => other == IsInteger ? integer.GetHashCode() : other?.GetHashCode() ?? 0;

    /// <summary>The key as text, which <see cref="PersistenceManager.Find{T}(ObjectId)"/> accepts too.</summary>
    public override string ToString() => KeyParts.Text(Value);

    internal static ObjectId From(object? value) => value switch
    {
        null => default,
        long number => new(number),
        int number => new(number),
        char letter => new(letter.ToString()),
        Enum or sbyte or byte or short or ushort or uint => new(Convert.ToInt64(value, CultureInfo.InvariantCulture)),
        _ => new(value),
    };

    /// <summary>Empty if a part is null. It keeps the array.</summary>
    internal static ObjectId FromParts(object?[] parts)
    {
        if (parts.Length == 1 || Array.IndexOf(parts, null) >= 0)
        {
            return parts.Length == 1 ? From(parts[0]) : default;
        }

        for (int part = 0; part < parts.Length; part++)
        {
            parts[part] = From(parts[part]).Value;
        }

        return new(new KeyParts(parts!));
    }

    /// <summary>Null for the empty key.</summary>
    internal object? Part(int index) => other is KeyParts parts ? parts[index] : Value;
}
