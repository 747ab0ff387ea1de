using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>A persistent object, known by its key. Its table is joined when another column is needed.</summary>
internal sealed class EntityShape(ClassMap map, SqlSelect home, SqlNode[] key, Func<Column, SqlNode>? row = null) : Shape
{
    private Dictionary<Reference, EntityShape> followed = [];

    public ClassMap Map => map;

    public SqlNode[] Key => key;

    /// <summary>Whether the object can be missing, or of another class, so that any of its columns can be NULL.</summary>
    public bool IsOptional { get; private set; } = key.Any(it => it.IsNullable);

    /// <summary>The paths of relations that are loaded with it.</summary>
    public Member[][] Includes { get; private set; } = [];

    public SqlNode IsNull => Nodes.Or(key.Select(Nodes.IsNull));

    public static EntityShape In(TableSource source, ClassMap map, SqlSelect home) =>
        new(map, home, [.. map.Table.Key.Columns.Select(source.Cell)], source.Cell);

    /// <summary>Compares as the database does when it follows a foreign key.</summary>
    public static SqlNode SameKey(IEnumerable<SqlNode> left, IEnumerable<SqlNode> right) =>
        Nodes.And(left.Zip(right, (one, other) => Nodes.Test("({0} = {1})", one, other)));

    /// <summary>Needs no join for a column of the key.</summary>
    public SqlNode Cell(Column column) => column.IsKey ? Part(key[column.Ordinal]) : Row(column);

    public SqlNode Row(Column column)
    {
        if (row is null)
        {
            var source = new TableSource(map.Table) { IsLeft = true, IsLookup = true };
            source.On = SameKey(map.Table.Key.Columns.Select(source.Cell), key);
            home.Current.Sources.Add(source);
            row = source.Cell;
        }

        return row(column);
    }

    public EntityShape Follow(Reference reference) => followed.TryGetValue(reference, out EntityShape? target)
        ? target
        : followed[reference] = new(reference.Target, home, [.. reference.Columns.Columns.Select(it => Cell(it).WithNulls(true))]);

    public SqlNode Is(Type type)
    {
        if (type.IsAssignableFrom(map.Type))
        {
            return Nodes.Not(IsNull);
        }

        List<ClassMap> classes = map.Table.Classes.FindAll(it => type.IsAssignableFrom(it.Type));
        return classes.Count == 0 ? Nodes.False : HasTagOf(classes);
    }

    /// <summary>For classes without the root, whose rows may have no tag.</summary>
    public SqlNode HasTagOf(List<ClassMap> classes) => Nodes.Test(
        $"({{0}} IN ({string.Join(", ", Nodes.Places(classes.Count, 1))}))",
        [Row(map.Table.Tag!), .. classes.Select(it => SqlValue.Of(it.Tag).InFormOf(map.Table.Tag))]);

    public EntityShape As(ClassMap other, bool isCertain) =>
        new(other, home, key, Row) { IsOptional = IsOptional || !isCertain, Includes = Includes, followed = followed };

    public EntityShape Including(Member[][] paths) => new(map, home, key, Row) { IsOptional = IsOptional, Includes = paths, followed = followed };

    /// <summary>For the right side of a left join.</summary>
    public EntityShape Optional() =>
        new(map, home, Array.ConvertAll(key, it => it.WithNulls(true)), column => Row(column).WithNulls(true)) { Includes = Includes };

    public override Shape Moved(Mover mover)
    {
        if (mover.From is not null && mover.From.Current != home.Current)
        {
            return this;
        }

        SqlNode[] moved = Array.ConvertAll(key, it => mover.Move(mover.Compares ? Part(it) : it));
        return new EntityShape(map, mover.Home, moved, mover.From is null ? null : column => mover.Move(Row(column)))
        {
            IsOptional = IsOptional || moved.Any(it => it.IsNullable),
            Includes = Includes,
        };
    }

    /// <summary>A reference is null if any of its columns is, whatever the others hold.</summary>
    private SqlNode Part(SqlNode part) => key.Length > 1 ? Nodes.When(Nodes.Not(IsNull), part) : part;
}
