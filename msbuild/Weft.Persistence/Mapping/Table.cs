using Weft.Persistence.Generated;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Mapping;

/// <summary>Any table, as far as SQL is concerned.</summary>
internal class SqlTable(string name)
{
    public string Name => name;

    /// <summary>Empty if the mapping says outright that there is none.</summary>
    public string? Schema { get; set; }

    /// <summary>What the scripts know it by.</summary>
    public string Id => string.IsNullOrEmpty(Schema) ? name : $"{Schema}\t{name}";

    /// <summary>Whether a table in another schema has its name.</summary>
    public bool SharesName { get; set; }

    public bool IsReadOnly { get; set; }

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

    public KeyColumns Key { get; private set; } = null!;

    public bool IsKeyGenerated { get; private set; }

    /// <summary>Whether it is a fault at start-up if the database does not number the key.</summary>
    public bool NeedsCounter { get; set; }

    public List<ScalarMember> KeyMembers { get; } = [];

    /// <summary>The length of the longest chain of references from which the key has a part.</summary>
    public int KeyDepth => Key.Columns.Max(column => column.Origins.Count()) - 1;

    public Column? Version { get; private set; }

    public Column? Tag { get; private set; }

    public int SlotCount { get; set; }

    /// <summary>The references, in any table, to rows of this one.</summary>
    public List<Reference> Referrers { get; } = [];

    /// <summary>The link tables that name rows of this one, each seen from here.</summary>
    public List<LinkSide> Links { get; } = [];

    public IEnumerable<SqlTable> WithLinks => [this, .. Links.Select(link => link.Table)];

    /// <summary>Makes the columns so far the key.</summary>
    public void CloseKey(bool isGenerated)
    {
        Key = new KeyColumns([.. Columns]);
        Columns.ForEach(column => column.IsKey = true);
        IsKeyGenerated = isGenerated;
        string root = Classes[0].Name;
        Version = versionColumn is null ? null : Add(new(versionColumn, typeof(long), null, $"the version of {root}"));
        Tag = classColumn is null ? null : Add(new(classColumn, typeof(string), null, $"the class of {root}"));
    }

    public void WriteKey(IPersistent target, ObjectId key)
    {
        if (Key.Single?.Member is { TakesInteger: true } only)
        {
            target.WriteInteger(only.Field, key.Integer);
        }
        else
        {
            WriteParts(target, key);
        }
    }

    public void WriteVersion(IPersistent target, long version)
    {
        if (Version?.Member is ScalarMember member)
        {
            target.Write(member.Field, member.ToMember(version));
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

    private ClassMap? Tagged(string tag) => Classes.Find(map => map.Tag == tag);

    private void WriteParts(IPersistent target, ObjectId key)
    {
        foreach (ScalarMember member in KeyMembers)
        {
            member.WriteKey(target, Key.ValueOf(key, member.Column.Ordinal)!);
        }
    }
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

    public KeyColumns Near { get; private set; } = null!;

    public KeyColumns Far => Opposite.Near;

    /// <summary>With it, the list keeps its order and may hold an object twice.</summary>
    public Column? Position { get; private set; }

    public string Purpose => Near.Columns[0].Purpose;

    /// <summary>What the code says of deleting an object of this side.</summary>
    public OnDelete? Rule => List?.Rule;

    /// <summary>The list that shows the table from this side, if there is one.</summary>
    public ListMember? List { get; set; }

    public void Connect(ListMember list)
    {
        List = list;
        Opposite = new LinkSide(this);
        (Near, Opposite.Near) = (Add(list.Owner, names[0]), Add(list.Item, names[1]));
        if (names.Length > 2)
        {
            Position = Opposite.Position = Table.Add(new Column(names[2], typeof(long), null, $"the order of {list.Path}"));
        }

        list.Owner.Table.Links.Add(this);
        list.Item.Table.Links.Add(Opposite);

        KeyColumns Add(ClassMap side, string columns) =>
            new([.. side.Table.Key.Columns.Zip(columns.Split('\t'), (key, name) => Table.Add(key.Referring(name, list.Path)))]);
    }
}
