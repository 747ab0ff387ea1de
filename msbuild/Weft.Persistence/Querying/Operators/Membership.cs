using System.Collections;
using System.Diagnostics.CodeAnalysis;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary><c>Contains</c>, of a collection in memory or of rows.</summary>
internal static class Membership
{
    public static SqlNode Test(Shape collection, Shape item, bool isWanted, QueryFunctions functions) =>
        isWanted ? Contains(collection, item, functions) : Nodes.Not(Contains(collection, item, functions));

    public static SqlNode Contains(Shape collection, Shape item, QueryFunctions functions) => (collection, item) switch
    {
        (SqlNode { Kind: ValueKind.Text } text, SqlNode { Kind: ValueKind.Char } letter) => Texts.Contains(functions.Computed(text), Texts.Of(letter, functions), functions),
        (SqlValue { IsNull: true }, _) => Nodes.False,
        (SqlValue list, SqlValue value) => new SqlValue(typeof(bool), run => Items(list.Get(run)).Contains(value.Get(run))),
        (SqlValue, ChoiceShape choice) => choice.Holds(it => Contains(collection, it, functions)),
        (SqlValue list, EntityShape entity) => new SqlIn(entity.Key, run => Rows(list.Get(run), it => run.KeyOf(it, entity.Map.Table))) { IsCondition = true },
        (SqlValue list, SqlNode node) => InList(list, node, functions),
        (SqlValue list, ConvertedShape converted) => InList(
            list.Then(typeof(List<object>), all => Rows(all, it => [converted.ToStored(it)]).Select(row => row?[0]).ToList()), converted.Stored, functions),
        (SqlValue, _) => throw new Refusal("only single values and persistent objects can be looked up in a collection. Use Any, and compare the members"),
        (ConstructedShape { Constructor: null } array, _) => Nodes.Or(array.Parts.Select(it => Comparisons.Equal(it, item, functions))),
        _ => InRows(Nesting.Unpaged(Expressions.AsSequence(collection).Open(), functions), item, functions),
    };

    public static SqlNode Exists(SqlSelect select) => Nodes.Test("(EXISTS {0})", new SqlSubquery(select, Nodes.Number(1), isNullable: false));

    private static SqlNode InRows(SqlSelect select, Shape item, QueryFunctions functions)
    {
        // SQLite runs an IN once, but an EXISTS for each row.
        (SqlNode? inner, SqlNode? outer) = (Plain(select.Shape), Plain(item));
        if (inner is not null && outer is not null && !(inner.IsNullable && outer.IsNullable) && Keys.AreAlike(inner.Stored, outer.Stored)
            && (select.Shape as EntityShape)?.Map.Table == (item as EntityShape)?.Map.Table)
        {
            return Nodes.Test("({0} IN {1})", outer, new SqlSubquery(select, inner, inner.IsNullable));
        }

        select.Conditions.Add(Comparisons.Equal(select.Shape, item, functions));
        return Exists(select);

        static SqlNode? Plain(Shape shape) => shape switch
        {
            EntityShape { Key.Length: 1 } entity => entity.Key[0],
            SqlNode { Kind: not ValueKind.Text, Stored: Column column } node when Keys.IsPlain(column) => node,
            _ => null,
        };
    }

    private static SqlNode InList(SqlValue list, SqlNode item, QueryFunctions functions)
    {
        SqlNode? indexed = item.Stored is Column column && Keys.IsPlain(column)
            ? new SqlIn([item], run => Rows(list.Get(run), it => [Comparisons.ValueFor(column, it)])) { IsCondition = true }
            : null;
        string? format = item.Kind == ValueKind.Text ? functions.TextEquality : null;
        if (indexed is not null && format is null)
        {
            return indexed;
        }

        SqlNode computed = new SqlIn([functions.Computed(item)], run => Rows(list.Get(run), it => [Canonical.Encode(it)]))
        {
            IsCondition = true,
            Format = format ?? (item.Kind == ValueKind.Decimal ? functions.DecimalComparison : "{0}"),
        };
        return Nodes.And(indexed ?? Nodes.True, computed);
    }

    /// <summary>Leaves out what no row can equal.</summary>
    private static IEnumerable<object?[]?> Rows(object? list, Func<object, object?[]?> row)
    {
        foreach (object? item in Items(list))
        {
            object?[]? values = item is null ? null : row(item);
            if (item is null || values?[0] is not null)
            {
                yield return values;
            }
        }
    }

    [DynamicDependency("Comparer", "System.Collections.Generic.HashSet`1", "System.Private.CoreLib")]
    [DynamicDependency("Comparer", "System.Collections.Generic.SortedSet`1", "System.Collections")]
    [DynamicDependency("KeyComparer", "System.Collections.Immutable.ImmutableHashSet`1", "System.Collections.Immutable")]
    [DynamicDependency("KeyComparer", "System.Collections.Immutable.ImmutableSortedSet`1", "System.Collections.Immutable")]
    [UnconditionalSuppressMessage("Trimming", "IL2075", Justification = "The dependencies keep those of the framework's sets.")]
    private static IEnumerable<object?> Items(object? list)
    {
        object? comparer = list is IEnumerable and not IList ? (list.GetType().GetProperty("Comparer") ?? list.GetType().GetProperty("KeyComparer"))?.GetValue(list) : null;
        return IsSpecial(comparer)
            ? throw new NotSupportedException(
                "The query asks a set that has a comparer of its own, which the database lacks. Use an array, and ToUpper on both sides.")
            : (list as IEnumerable)?.Cast<object?>() ?? [];
    }

    // The default comparers are classes of the core library. So is the one that is made of a delegate.
    private static bool IsSpecial(object? comparer) => comparer is StringComparer
        ? !comparer.Equals(StringComparer.Ordinal)
        : comparer?.GetType() is Type type && (type.Assembly != typeof(object).Assembly || type.Name is "DelegateEqualityComparer`1" or "ComparisonComparer`1");
}
