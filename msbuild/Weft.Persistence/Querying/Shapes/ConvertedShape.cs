using System.Globalization;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>
/// A member with a converter. SQL cannot run that, so values are converted to meet the column. Only for a bool and an enum,
/// whose values can all be listed, does SQL have the member's own value.
/// </summary>
internal sealed class ConvertedShape(SqlNode stored, ScalarMember member, QueryFunctions functions, Type? castTo = null) : Shape
{
    private readonly Type own = Nullable.GetUnderlyingType(member.Type) ?? member.Type;

    public SqlNode Stored => stored;

    public ScalarMember Member => member;

    /// <summary>For an enum, it can be an integer type that holds all of its values.</summary>
    public Type Type => castTo ?? own;

    public bool HasValueInSql => own == typeof(bool) || (own == typeof(int) && Converter is NarrowVersion)
        || (own.IsEnum && Column.KindOf(own) == ValueKind.Integer && (Converter is EnumText || !IsFlags));

    /// <summary>What it sorts by.</summary>
    public SqlNode Order => HasValueInSql ? Value : stored;

    public SqlNode Value => (!HasValueInSql ? throw new Refusal($"{member.Name} has a converter, so the database can only tell whether it equals a value")
        : own == typeof(bool) ? Nodes.When(Nodes.HasValue(stored), Nodes.Decided(Holds(true)))
        : own.IsEnum ? Number()
        : stored).As(Type);

    private IConverter Converter => member.Column.Converter!;

    private bool IsFlags => own.IsDefined(typeof(FlagsAttribute), inherit: false);

    public ConvertedShape With(SqlNode other) => new(other, member, functions, castTo);

    public ConvertedShape As(Type type) => new(stored, member, functions, type);

    /// <summary>Whether equal stored values mean equal members.</summary>
    public bool IsLike(ConvertedShape other) => member == other.Member
        || (own == other.own && Converter is not Words && Converter.GetType() == other.Converter.GetType());

    /// <summary>Null if the member can have no such value.</summary>
    public object? ToStored(object value)
    {
        if (!own.IsEnum || value is Enum)
        {
            return member.ToStored(value);
        }

        // C# compares an enum as its number.
        object named = Enum.ToObject(own, value);
        return NumberOf(named) == NumberOf(value) ? member.ToStored(named) : null;
    }

    public SqlNode Holds(SqlValue value, bool nullMatches) => Nodes.Or(
        Comparisons.Compare(stored, "=", value.Then(stored.Type, ToStored), functions),
        nullMatches ? Nodes.And(Nodes.IsNull(stored), Comparisons.IsNull(value)) : Nodes.False);

    /// <summary>The one member of a strongly typed id.</summary>
    public SqlNode Inner(string name) => Converter is Wrapper wrapper && wrapper.Names.Contains(name)
        ? stored
        : throw new Refusal($"{member.Name} has a converter, so the database does not know its {name}. Compare it as a whole");

    public override Shape Moved(Mover mover) => With(mover.Move(stored));

    private static decimal NumberOf(object value) => Convert.ToDecimal(value, CultureInfo.InvariantCulture);

    private SqlNode Holds(object value) => Holds(SqlValue.Of(value), nullMatches: false);

    private SqlNode Number()
    {
        object[] values = [.. Enum.GetValues(own).Cast<object>().Distinct()];
        SqlNode other = SqlValue.Null(typeof(long));
        if (Converter is EnumText)
        {
            // What has no name is stored as its number, or as the names of its flags.
            SqlNode text = functions.Computed(stored);
            SqlNode list = functions.Concat([SqlValue.Of(", "), text, SqlValue.Of(", ")]);
            other = functions.Integers(text.As(typeof(long)), "+", Nodes.Number(0));
            other = !IsFlags ? other : Nodes.Case(Texts.Contains(text, SqlValue.Of(", "), functions), Union(values.Select(it =>
                Nodes.Case(Texts.Contains(list, SqlValue.Of($", {ToStored(it)}, "), functions), Of(it), Nodes.Number(0))).ToList()), other);
        }

        return values.Aggregate(other, (rest, it) => Nodes.Case(Holds(it), Of(it), rest)).WithNulls(other.IsNullable);

        static SqlNode Of(object value) => Nodes.Number((long)NumberOf(value));

        // By halves, since SQLite's parser would not take a chain of 64.
        SqlNode Union(List<SqlNode> flags) => flags.Count < 2
            ? flags.FirstOrDefault() ?? Nodes.Number(0)
            : functions.Integers(Union(flags.GetRange(0, flags.Count / 2)), "|", Union([.. flags.Skip(flags.Count / 2)]));
    }
}
