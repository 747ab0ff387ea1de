using System.Linq.Expressions;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

/// <summary>
/// The columns that a query selects, and the results that are made of them. A list in a result is a left join, so one result
/// can have several rows. The user's constructors run only after the last row, when the connection is free again.
/// </summary>
internal sealed class Projection
{
    private readonly QueryFunctions functions;
    private readonly bool isAggregate;
    private readonly List<Func<RowReader, Run, object?>> cells = [];
    private readonly List<(int Cell, Member[][] Paths)> includes = [];
    private readonly int[]? identity;
    private readonly Builder build;

    public Projection(SqlSelect select, Type type, QueryFunctions functions, bool isAggregate)
    {
        (this.functions, this.isAggregate) = (functions, isAggregate);
        bool hasLists = HasLists(select.Shape);
        Select = hasLists ? Nesting.Unpaged(select, functions) : select;
        identity = hasLists ? IdentityOf(Select) : null;
        Objects = select.Shape is EntityShape { IsOptional: false } entity && select.Identity.SequenceEqual(entity.Key) ? entity : null;
        build = Add(Select.Shape, type);
    }

    /// <summary>Gets the first row of a result, and all of them if the query has lists.</summary>
    private delegate object? Builder(Run run, object?[] row, List<object?[]>? rows);

    public SqlSelect Select { get; }

    public List<(string Format, SqlNode Node)> Columns { get; } = [];

    /// <summary>The columns whose declared types must be known before the first row.</summary>
    public List<Column> Asked { get; } = [];

    /// <summary>Set if each row is another persistent object, and nothing else.</summary>
    public EntityShape? Objects { get; }

    public async Task<List<T>> Read<T>(SqlText sql, Table? table, Run run, Mode mode)
    {
        await run.Tracker.Rollbacks.Review(mode);
        var rows = new List<object?[]>();
        await run.Tracker.Database.Query(sql, table, ReadRow, mode);
        foreach ((int cell, Member[][] paths) in includes)
        {
            await Includes.Load(rows.Select(row => row[cell]), paths, run.Tracker, mode);
        }

        return identity is null
            ? rows.ConvertAll(row => (T)build(run, row, null)!)
            : [.. Grouped(rows, identity).Select(group => (T)build(run, group[0], group)!)];

        void ReadRow(RowReader reader)
        {
            var row = new object?[cells.Count];
            for (int index = 0; index < row.Length; index++)
            {
                row[index] = cells[index](reader, run);
            }

            rows.Add(row);
        }
    }

    private static bool HasLists(Shape shape) => shape switch
    {
        ConstructedShape constructed => constructed.Parts.Any(HasLists),
        ChoiceShape choice => HasLists(choice.Then) || HasLists(choice.Otherwise),
        _ => shape is Sequence,
    };

    private static IEnumerable<List<object?[]>> Grouped(IEnumerable<object?[]> rows, int[] identity) =>
        rows.GroupBy(row => Array.ConvertAll(identity, cell => row[cell]), CellsComparer.Instance).Select(group => group.ToList());

    private static Type TypeOf(Expression part) => part is UnaryExpression { NodeType: ExpressionType.Convert } cast && cast.Type == typeof(object) && !cast.Operand.Type.IsValueType
        ? cast.Operand.Type
        : part.Type;

    private int[] IdentityOf(SqlSelect select) => [.. select.Identity.Select(Cell)];

    private Builder Add(Shape shape, Type type)
    {
        Builder builder = shape switch
        {
            SqlValue value => (run, _, _) => Canonical.Cast(value.Get(run), value.Type, functions.Dialect),
            SqlNode node => At(Cell(node)),
            EntityShape entity => At(Entity(entity)),
            ConvertedShape converted => Converted(Cell(converted.Stored), converted, functions.Dialect),
            EmbeddedShape embedded => Embedded(embedded, type),
            ConstructedShape constructed => Constructed(constructed),
            ChoiceShape choice => Choice(Cell(choice.Test), Add(choice.Then, type), Add(choice.Otherwise, type)),
            _ => Many((Sequence)shape, type),
        };
        return !type.IsValueType || Nullable.GetUnderlyingType(type) is not null ? builder : (run, row, rows) => builder(run, row, rows) ?? throw NoValue(type);

        static Builder At(int cell) => (_, row, _) => row[cell];

        static Builder Converted(int cell, ConvertedShape shape, Dialect dialect) =>
            (_, row, _) => row[cell] is object stored ? Canonical.Cast(shape.Member.ToMember(stored), shape.Type, dialect) : null;

        static Builder Choice(int test, Builder then, Builder otherwise) => (run, row, rows) => (row[test] is true ? then : otherwise)(run, row, rows);
    }

    private InvalidOperationException NoValue(Type type) => new(isAggregate
        ? $"Sequence contains no elements. To get null for that, cast the value to {type.Name}?."
        : $"The query has NULL where its result needs a {type.Name}: a reference is null, a list is empty, or it divides by zero. " +
            $"To get null for that, cast the value to {type.Name}?.");

    private int Cell(SqlNode node)
    {
        (int ordinal, Type type, Dialect dialect) = (Columns.Count, node.Type, functions.Dialect);
        if (node.Stored is Column column)
        {
            AddStored(column, node);
            cells.Add((reader, _) => Canonical.Cast(reader.Read(column, ordinal), type, dialect));
        }
        else
        {
            SqlNode selected = (node as SqlPrecise)?.Exact ?? node;
            Columns.Add((functions.Selected(Canonical.ColumnOf(selected)), selected));
            cells.Add((reader, _) => reader.Value(ordinal) is object value ? Canonical.Decode(value, type, dialect) : null);
        }

        return cells.Count - 1;
    }

    private void AddStored(Column column, SqlNode node)
    {
        Columns.Add((functions.Dialect.PlainForm(column).Selected("{0}"), node));
        if (functions.Dialect.AsksBeforeReading(column))
        {
            Asked.Add(column);
        }
    }

    private int Entity(EntityShape entity)
    {
        (Table table, int first) = (entity.Map.Table, Columns.Count);
        int key = first + table.Key.Columns[0].Ordinal;
        table.Columns.ForEach(column => AddStored(column, entity.Row(column)));
        cells.Add((reader, run) => reader.Value(key) is null ? null : run.Tracker.Rollbacks.Checked(run.Tracker.Loader.LoadAt(table, reader, first)).Target);
        includes.AddRange(entity.Includes.Length > 0 ? [(cells.Count - 1, entity.Includes)] : []);
        return cells.Count - 1;
    }

    private Builder Embedded(EmbeddedShape embedded, Type type)
    {
        int[] own = Array.ConvertAll(embedded.Cells, Cell);
        bool mayBeNull = embedded.IsOptional && (!type.IsValueType || Nullable.GetUnderlyingType(type) is not null);
        return (_, row, _) => mayBeNull && Array.TrueForAll(own, cell => row[cell] is null)
            ? null
            : embedded.Member.Build([.. new object?[embedded.Member.First], .. own.Select(cell => row[cell])]);
    }

    private Builder Constructed(ConstructedShape shape)
    {
        Builder[] parts = [.. shape.Parts.Zip(ConstructedShape.PartsOf(shape.Creation), (part, expression) => Add(part, TypeOf(expression)))];
        Func<object?[], object> create = Creations.Of(shape.Creation.Type, shape.Constructor, [.. shape.Bindings.Select(it => it.Member)]);
        return (run, row, rows) =>
        {
            var values = new object?[parts.Length];
            for (int index = 0; index < values.Length; index++)
            {
                values[index] = parts[index](run, row, rows);
            }

            return create(values);
        };
    }

    private Builder Many(Sequence sequence, Type type)
    {
        type = sequence is GroupRows grouped && type.IsAssignableFrom(grouped.Type) ? grouped.Type : type;
        Type[] kinds = type.IsGenericType && type.GetGenericTypeDefinition() == typeof(IGrouping<,>) ? type.GenericTypeArguments : [];
        Builder? key = sequence is GroupRows group && kinds.Length > 0 ? Add(group.Key, kinds[0]) : null;
        SqlSelect inner = Nesting.Unpaged(sequence.Open(), functions);
        int[] own = IdentityOf(inner);
        Joins.Left(Select, inner);
        Builder item = Add(inner.Shape, Step.ElementOf(type));
        Func<object?, IEnumerable<object?>, object> collect = Creations.CollectionOf(type);
        return (run, row, rows) =>
            collect(key?.Invoke(run, row, rows), Grouped(rows!.Where(it => it[own[0]] is not null), own).Select(group => item(run, group[0], group)));
    }
}

/// <summary>Compares rows by their values.</summary>
internal sealed class CellsComparer : IEqualityComparer<object?[]>
{
    public static readonly CellsComparer Instance = new();

    public bool Equals(object?[] x, object?[] y) => x.SequenceEqual(y);

    public int GetHashCode(object?[] obj) => obj.Aggregate(0, (hash, cell) => unchecked((hash * 1_000_003) + (cell?.GetHashCode() ?? 0)));
}
