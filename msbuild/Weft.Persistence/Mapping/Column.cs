namespace Weft.Persistence.Mapping;

/// <summary>The types that are stored alike.</summary>
internal enum ValueKind
{
    Integer,
    Boolean,
    Single,
    Double,

    /// <summary>With <see cref="ulong"/>, which neither database has.</summary>
    Decimal,
    Text,
    Char,
    Guid,
    DateTime,
    DateTimeOffset,
    TimeSpan,
    Date,
    Time,
    Bytes,
}

/// <summary>How SQLite holds a <see cref="Guid"/>. Generated code passes these numbers.</summary>
internal enum GuidForm
{
    Upper = 0,
    Lower = 1,
    Bytes = 2,
}

/// <summary>Where a column's values come from. Generated code passes these numbers.</summary>
internal enum ValueSource
{
    Member = 0,

    /// <summary>From the database in a new row, unless the member has a value.</summary>
    Insert = 1,
    Database = 2,
}

internal sealed class Column
{
    public static readonly Column AnyText = ForValue(typeof(string));
    public static readonly Column AnyInteger = ForValue(typeof(long));

    public Column(string name, Type type, string? cast, string purpose)
    {
        (Name, Cast, Purpose) = (name, cast, purpose);
        Type = Nullable.GetUnderlyingType(type) ?? type;
        Code = Type.GetTypeCode(Type);
        IsEnum = Type.IsEnum;
        IsPlainInteger = Type == typeof(int) || Type == typeof(long);
        Kind = KindOf(Type) ?? throw new NotSupportedException($"A {Type} cannot be sent to the database.");
    }

    public string Name { get; }

    /// <summary>Of the values that it stores, after any <see cref="Converter"/>. Never a nullable type.</summary>
    public Type Type { get; }

    public TypeCode Code { get; }

    public bool IsEnum { get; }

    /// <summary>Whether it holds an <c>int</c> or a <c>long</c>, and no enum.</summary>
    public bool IsPlainInteger { get; }

    public ValueKind Kind { get; }

    /// <summary>The PostgreSQL type for parameters, where the mapping's is not the usual one.</summary>
    public string? Cast { get; }

    /// <summary>What the column stores, for messages.</summary>
    public string Purpose { get; }

    public GuidForm Guids { get; set; }

    /// <summary>From the values of <see cref="Member"/>. Rows, keys and parameters have only stored values.</summary>
    public IConverter? Converter { get; set; }

    public ScalarMember? Member { get; set; }

    /// <summary>Those that have their key here. Any but the first shares it with a member or the table's key.</summary>
    public List<Reference> References { get; } = [];

    /// <summary>The part of a key that it holds.</summary>
    public Column? Referred { get; set; }

    /// <summary>This column, the key that it holds, and so on as far as a key can be made of references.</summary>
    public IEnumerable<Column> Origins
    {
        get
        {
            var seen = new HashSet<Column>();
            for (Column? column = this; column is not null && seen.Add(column); column = column.Referred)
            {
                yield return column;
            }
        }
    }

    public bool IsKey { get; set; }

    /// <summary>Whether a save refuses null.</summary>
    public bool IsRequired { get; set; }

    public int MaxLength { get; set; } = int.MaxValue;

    public ValueSource Source { get; set; }

    public SqlTable Table { get; private set; } = null!;

    public int Ordinal { get; private set; }

    public bool IsPlaced => Table is not null;

    /// <summary>Stands in for a column where a parameter belongs to none.</summary>
    public static Column ForValue(Type type, string? cast = null) => new("", type, cast, "a query");

    public static ValueKind? KindOf(Type type) => Type.GetTypeCode(type) switch
    {
        TypeCode.Boolean => ValueKind.Boolean,
        TypeCode.Char => ValueKind.Char,
        >= TypeCode.SByte and <= TypeCode.Int64 => ValueKind.Integer,
        TypeCode.UInt64 or TypeCode.Decimal => ValueKind.Decimal,
        TypeCode.Single => ValueKind.Single,
        TypeCode.Double => ValueKind.Double,
        TypeCode.DateTime => ValueKind.DateTime,
        TypeCode.String => ValueKind.Text,
        _ => type.FullName switch
        {
            "System.Guid" => ValueKind.Guid,
            "System.DateTimeOffset" => ValueKind.DateTimeOffset,
            "System.TimeSpan" => ValueKind.TimeSpan,
            "System.DateOnly" => ValueKind.Date,
            "System.TimeOnly" => ValueKind.Time,
            "System.Byte[]" => ValueKind.Bytes,
            _ => null,
        },
    };

    /// <summary>A column that holds keys of this column's table.</summary>
    public Column Referring(string name, string purpose) => new(name, Type, Cast, purpose) { Guids = Guids, Referred = this };

    public void Place(SqlTable table, int ordinal) => (Table, Ordinal) = (table, ordinal);

    public string Describe() => $"the column \"{Name}\" of the table \"{Table.Name}\"";
}
