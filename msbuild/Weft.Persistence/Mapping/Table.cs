using System.Globalization;
using Weft.Persistence.Generated;

namespace Weft.Persistence.Mapping;

/// <summary>Any table, as far as SQL is concerned.</summary>
internal class SqlTable(string name)
{
    public string Name => name;

    public List<Column> Columns { get; } = [];

    public Column Add(Column column)
    {
        column.Place(this, Columns.Count);
        Columns.Add(column);
        return column;
    }
}

/// <summary>The table of a class and of all that derive from it. A row is an array by column ordinal.</summary>
internal sealed class Table(string name, string? versionColumn, string? classColumn) : SqlTable(name)
{
    public List<ClassMap> Classes { get; } = [];

    public Column Key => Columns[0];

    public bool IsKeyGenerated { get; private set; }

    public ScalarMember? KeyMember { get; set; }

    public Column? Version { get; private set; }

    public Column? Tag { get; private set; }

    public int SlotCount { get; set; }

    /// <summary>The references, in any table, to rows of this one.</summary>
    public List<Reference> Referrers { get; } = [];

    /// <summary>The link tables that name rows of this one, each seen from here.</summary>
    public List<LinkSide> Links { get; } = [];

    public IEnumerable<SqlTable> WithLinks => [this, .. Links.Select(link => link.Table)];

    public void SetKey(Column key, bool isGenerated)
    {
        Add(key);
        IsKeyGenerated = isGenerated;
        string root = Classes[0].Name;
        Version = versionColumn is null ? null : Add(new(versionColumn, typeof(long), null, $"the version of {root}"));
        Tag = classColumn is null ? null : Add(new(classColumn, typeof(string), null, $"the class of {root}"));
    }

    public void WriteKey(IPersistent target, ObjectId key)
    {
        if (KeyMember is { TakesInteger: true })
        {
            target.WriteInteger(KeyMember.Field, key.Integer);
        }
        else if (KeyMember is not null)
        {
            target.Write(KeyMember.Field, Convert.ChangeType(key.Value, KeyMember.Type, CultureInfo.InvariantCulture));
        }
    }

    /// <summary>Rows from before the first class was derived have no tag.</summary>
    public ClassMap ClassOf(string? tag, ObjectId key)
    {
        ClassMap? map = tag is null ? Classes[0] : Tagged(tag);
        return map is { IsAbstract: false }
            ? map
            : throw new PersistenceException(
                $"Row {key} of the table \"{Name}\" is of the class '{tag}', which is abstract or not in the mapping. " +
                "Correct the row, or the classValue in the mapping.");
    }

    /// <summary>The id as this table's kind of key; empty if no row can have it.</summary>
    public ObjectId Normalize(ObjectId id) => (Key.Kind, id.Value) switch
    {
        (ValueKind.Integer, long) or (ValueKind.Guid, Guid) or (ValueKind.Text, string) => id,
        (ValueKind.Integer, string text) when
            long.TryParse(text, NumberStyles.Integer, CultureInfo.InvariantCulture, out long number) => number,
        (ValueKind.Guid, string text) when Guid.TryParse(text, out Guid guid) => guid,
        _ => default(ObjectId),
    };

    private ClassMap? Tagged(string tag) => Classes.Find(map => map.Tag == tag);
}

/// <summary>A link table, seen from one of the two classes that it joins.</summary>
internal sealed class LinkSide
{
    private readonly string[] names = [];

    public LinkSide(string table, string ownerColumn, string itemColumn, string? positionColumn)
    {
        Table = new SqlTable(table);
        names = positionColumn is null ? [ownerColumn, itemColumn] : [ownerColumn, itemColumn, positionColumn];
    }

    private LinkSide(LinkSide opposite) => (Table, Opposite, IsReversed) = (opposite.Table, opposite, true);

    public SqlTable Table { get; }

    public bool IsReversed { get; }

    public LinkSide Opposite { get; private set; } = null!;

    public Column Near => Table.Columns[IsReversed ? 1 : 0];

    public Column Far => Opposite.Near;

    /// <summary>With it, the list keeps its order and may hold an object twice.</summary>
    public Column? Position => Table.Columns.Count > 2 ? Table.Columns[2] : null;

    /// <summary>The list that shows the table from this side, if there is one.</summary>
    public ListMember? List { get; set; }

    public void Connect(ListMember list)
    {
        List = list;
        Opposite = new LinkSide(this);
        Table.Add(list.Owner.Table.Key.Referring(names[0], list.Path));
        Table.Add(list.Item.Table.Key.Referring(names[1], list.Path));
        if (names.Length > 2)
        {
            Table.Add(new Column(names[2], typeof(long), null, $"the order of {list.Path}"));
        }

        list.Owner.Table.Links.Add(this);
        list.Item.Table.Links.Add(Opposite);
    }
}
