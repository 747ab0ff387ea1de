using System.Diagnostics.CodeAnalysis;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

/// <summary>An SQL expression, and the .NET type that it stands for.</summary>
internal abstract class SqlNode(Type type, bool isNullable) : Shape
{
    /// <summary>Never a nullable type.</summary>
    public Type Type { get; private set; } = Nullable.GetUnderlyingType(type) ?? type;

    public ValueKind? Kind => Column.KindOf(Type);

    public bool IsNullable { get; private set; } = isNullable;

    /// <summary>The column in whose form the value is. Without one, it is in the <see cref="Canonical"/> form.</summary>
    public Column? Stored { get; set; }

    /// <summary>Whether NULL means false, as it does for a comparison.</summary>
    public bool IsCondition { get; set; }

    public virtual IEnumerable<SqlNode> Parts => [];

    /// <summary>The same SQL, for a type that has the same values.</summary>
    public SqlNode As(Type other) => other == Type ? this : Copy(it => it.Type = Nullable.GetUnderlyingType(other) ?? other);

    public SqlNode WithNulls(bool mayBeNull) => mayBeNull == IsNullable ? this : Copy(it => it.IsNullable = mayBeNull);

    public SqlNode InFormOf(Column? column) => column == Stored ? this : Copy(it => it.Stored = column);

    public override Shape Moved(Mover mover) => mover.Move(this);

    private SqlNode Copy(Action<SqlNode> change)
    {
        var copy = (SqlNode)MemberwiseClone();
        change(copy);
        return copy;
    }
}

internal sealed class SqlColumn(Source source, string name, Type type, bool isNullable) : SqlNode(type, isNullable)
{
    public Source Source => source;

    public string Name => name;
}

/// <summary>Weft's own SQL, in which <c>{0}</c> stands for the first argument. It needs no parentheses around it.</summary>
internal class SqlFormat(Type type, string format, params SqlNode[] arguments) : SqlNode(type, arguments.Any(it => it.IsNullable))
{
    public string Format => format;

    public SqlNode[] Arguments => arguments;

    public override IEnumerable<SqlNode> Parts => arguments;
}

/// <summary>What is the same for all rows, and known only when the query runs. It need not be of a type that SQL has.</summary>
internal sealed class SqlValue(Type type, Func<Run, object?> get, bool isNullable = false) : SqlNode(type, isNullable)
{
    public Func<Run, object?> Get => get;

    public bool IsNull { get; private set; }

    /// <summary>The value itself, if queries with another one have another translation.</summary>
    public object? Known { get; set; }

    /// <summary>Whether the query has it as it is, so that <see cref="Known"/> is set if it is an empty text.</summary>
    public bool IsGiven { get; set; }

    public static SqlValue Null(Type type) => new(type, _ => null, isNullable: true) { IsNull = true };

    public static SqlValue Of(object value) => new(value.GetType(), _ => value) { Known = value };

    [UnconditionalSuppressMessage("Trimming", "IL2067", Justification = "A struct needs no constructor.")]
    public static SqlValue Default(Type type) =>
        type.IsValueType && Nullable.GetUnderlyingType(type) is null ? Of(Activator.CreateInstance(type)) : Null(type);

    public SqlValue Then(Type result, Func<object, object?> compute) =>
        IsNull ? Null(result) : new(result, run => get(run) is object value ? compute(value) : null, IsNullable);
}

/// <summary>SQL that depends on how the database declares a column, which only the manager that runs the query knows.</summary>
internal sealed class SqlFormed(SqlNode stored, Func<ColumnForm, string, string> form) : SqlNode(stored.Type, stored.IsNullable)
{
    public SqlNode Operand => stored;

    public Func<ColumnForm, string, string> Form => form;

    public override IEnumerable<SqlNode> Parts => [stored];
}

/// <summary>A column compared with a value as its form sees fit, so that an index can serve it. False for no value.</summary>
internal sealed class SqlSearch(SqlColumn column, string sign, Func<Run, object?> value) : SqlNode(typeof(bool), column.IsNullable)
{
    public SqlColumn Column => column;

    public string Sign => sign;

    public Func<Run, object?> Value => value;

    public override IEnumerable<SqlNode> Parts => [column];
}

/// <summary>Whether the operands are among the rows of a list that the query is given. A row that is null asks for NULL.</summary>
internal sealed class SqlIn(SqlNode[] operands, Func<Run, IEnumerable<object?[]?>> rows) : SqlNode(typeof(bool), isNullable: true)
{
    public SqlNode[] Operands => operands;

    public Func<Run, IEnumerable<object?[]?>> Rows => rows;

    /// <summary>Goes around each operand and each value.</summary>
    public string Format { get; set; } = "{0}";

    public override IEnumerable<SqlNode> Parts => operands;
}

internal sealed class SqlLogic(bool isOr, List<SqlNode> terms) : SqlNode(typeof(bool), terms.Exists(it => it.IsNullable))
{
    public bool IsOr => isOr;

    public List<SqlNode> Terms => terms;

    public override IEnumerable<SqlNode> Parts => terms;
}

/// <summary>Its parts are pairs of a condition and a result, and then the result where none holds.</summary>
internal sealed class SqlCase(Type type, SqlNode[] parts, bool isNullable) : SqlNode(type, isNullable)
{
    public override IEnumerable<SqlNode> Parts => parts;
}

internal sealed class SqlSubquery(SqlSelect select, SqlNode column, bool isNullable) : SqlNode(column.Type, isNullable)
{
    public SqlSelect Select => select;

    public SqlNode Column => column;

    public override IEnumerable<SqlNode> Parts => [column, .. select.Parts];
}

/// <summary>A decimal that SQL cannot compute to the last digit: the nearest that it can, and text for <see cref="Canonical.Decimal"/>.</summary>
internal sealed class SqlPrecise(SqlNode number, SqlNode exact) : SqlNode(number.Type, number.IsNullable)
{
    public SqlNode Number => number;

    public SqlNode Exact => exact;

    public override IEnumerable<SqlNode> Parts => [number, exact];
}

/// <summary>The ticks of a date that the database also has in a type of its own.</summary>
internal sealed class SqlTicks(string format, SqlNode native) : SqlFormat(native.Type, format, native)
{
    public SqlNode Native => Arguments[0];
}

/// <summary>The result of a <c>CompareTo</c>, which is mostly compared with zero.</summary>
internal sealed class SqlThreeWay(Func<string, SqlNode> test)
    : SqlFormat(typeof(int), "CASE WHEN {0} THEN -1 WHEN {1} THEN 1 ELSE 0 END", test("<"), test(">"))
{
    public Func<string, SqlNode> Test => test;
}
