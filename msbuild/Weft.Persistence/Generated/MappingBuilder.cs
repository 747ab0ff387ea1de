using System.ComponentModel;
using System.Globalization;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Generated;

/// <summary>
/// For generated code: receives the mapping, which the enhancer has checked. A member's names are its own and those of
/// the properties that return it, separated by tabs, as are the columns of a key with several parts. A cast is
/// the PostgreSQL type of the column's parameters.
/// </summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public sealed class MappingBuilder
{
    private readonly AssemblyMap assembly;
    private readonly Stack<EmbeddedMember> open = new();
    private readonly List<(Reference Reference, Type Target)> references = [];
    private readonly List<(ListMember List, Type Item, string? Inverse, string? Column)> lists = [];
    private ClassMap current = null!;
    private Factory factory = null!;
    private GuidForm guids;
    private (IConverter? Converter, bool IsMutable) next;
    private SqlTable lastTable = null!;
    private Column lastColumn = null!;
    private Member lastMember = null!;

    internal MappingBuilder(AssemblyMap assembly) => this.assembly = assembly;

    private Table CurrentTable => current.Table;

    /// <summary>How SQLite holds a <see cref="Guid"/> in the classes that follow.</summary>
    public void Guids(int form) => guids = (GuidForm)form;

    /// <summary>Has a class describe itself, starting with <see cref="Root"/> or <see cref="Derived"/>.</summary>
    public void Class(Factory factory)
    {
        this.factory = factory;
        factory.Describe(this);
    }

    /// <summary>A class with a table of its own.</summary>
    public void Root(string tag, string table, string? versionColumn, string? classColumn)
    {
        Start(new ClassMap(factory, new Table(table, versionColumn, classColumn), null, tag));
        lastTable = CurrentTable;
    }

    /// <summary>More about the last table of a class or a list. This and the other calls that say so are from version 3 of the contract.</summary>
    public void Table(string? schema, bool isReadOnly) => (lastTable.Schema, lastTable.IsReadOnly) = (schema, isReadOnly);

    /// <summary>A class in the table of its base class.</summary>
    public void Derived(string tag, Type baseClass)
    {
        ClassMap parent = assembly.Classes[baseClass];
        Start(new ClassMap(factory, parent.Table, parent, tag));
    }

    /// <summary>A part of the root class's key that is not the last. Version 3.</summary>
    public void KeyPart(Type type, string column, string? cast) =>
        CurrentTable.Add(new Column(column, type, cast, "the key of " + current.Name) { Guids = guids });

    /// <summary>The key of the root class, or its last part.</summary>
    public void Key(Type type, string column, string? cast, bool isGenerated)
    {
        KeyPart(type, column, cast);
        CurrentTable.CloseKey(isGenerated);
    }

    /// <summary>A table that exists must number that key, which no member holds. Version 3.</summary>
    public void NeedsCounter() => CurrentTable.NeedsCounter = true;

    /// <summary>The next member is an enum that is stored as the words which follow. Version 3.</summary>
    public void EnumText(bool isFlags) => next = (new EnumText(isFlags), false);

    /// <summary>One of those words, and the bits of its value as a decimal number. Version 3.</summary>
    public void EnumWord(string word, string bits) => ((EnumText)next.Converter!).Add(word, ulong.Parse(bits, CultureInfo.InvariantCulture));

    /// <summary>The next member is a bool that is stored as one of two words. Version 3.</summary>
    public void Words(string yes, string no) => next = (new Words(yes, no), false);

    /// <summary>The next member is a struct that is stored as its one member. Version 3.</summary>
    public void Wrapper(Factory factory, string names, Type inner) => next = (new Wrapper(factory, names, inner), false);

    /// <summary>The next member has a converter of the user's. Version 3.</summary>
    public void Converter(object converter, bool isMutable) => next = ((IConverter)converter, isMutable);

    /// <summary>A member in one column, which is null for a whole key. It can also be a part of the key, or the version.</summary>
    public void Scalar(string names, Type type, string? column, string? cast)
    {
        (IConverter? converter, bool isMutable) = next;
        next = default;
        Table table = CurrentTable;
        Column? shared = column is null ? table.Key.Single : column == table.Version?.Name ? table.Version : Array.Find(table.Key.Columns, it => it.Name == column);
        lastColumn = shared ?? table.Add(new Column(column!, converter?.StoredType ?? type, cast, Path(names)) { Guids = guids });
        lastColumn.Converter = lastColumn == table.Version && type != typeof(long) ? new NarrowVersion(type == typeof(byte[])) : converter;
        if (converter is EnumText words)
        {
            words.Type = Nullable.GetUnderlyingType(type) ?? type;
        }

        var member = new ScalarMember(names, type, lastColumn, isMutable);
        table.KeyMembers.AddRange(lastColumn.IsKey ? [member] : []);
        Add(member);
    }

    /// <summary>What a save checks in the last column, where a length of zero is none, and who fills it. Version 3.</summary>
    public void Rules(bool isRequired, int maxLength, int source) =>
        (lastColumn.IsRequired, lastColumn.MaxLength, lastColumn.Source) = (isRequired, maxLength > 0 ? maxLength : int.MaxValue, (ValueSource)source);

    /// <summary>A value object, whose members follow up to <see cref="EndEmbedded"/>.</summary>
    public void Embedded(
        string names, Factory factory, bool isNullable, bool isMutable, string? presenceColumn, string? cast)
    {
        var member = new EmbeddedMember(names, factory, isNullable, isMutable, CurrentTable.Columns.Count);
        if (presenceColumn is not null)
        {
            member.Presence = lastColumn = CurrentTable.Add(new Column(presenceColumn, typeof(bool), cast, Path(names)));
        }

        Add(member);
        open.Push(member);
    }

    /// <summary>Ends the innermost value object.</summary>
    public void EndEmbedded() => open.Pop().Close(CurrentTable.Columns.Count);

    /// <summary>A relation to one object.</summary>
    public void Reference(string names, Type target, bool isOwned, string column)
    {
        var member = new Reference(names, isOwned, column);
        references.Add((member, target));
        Add(member);
    }

    /// <summary>The last reference is <c>required</c> or not nullable. Since version 2 of the contract.</summary>
    public void Required() => references[references.Count - 1].Reference.IsRequired = true;

    /// <summary>The mapping has the last reference as required. Version 3.</summary>
    public void NotNull() => ((Reference)lastMember).IsNotNull = true;

    /// <summary>The last relation has a <see cref="DeleteRule"/>. Version 3.</summary>
    public void OnDelete(int rule)
    {
        OnDelete own = (DeleteRule)rule switch
        {
            DeleteRule.Cascade => Sql.OnDelete.Cascade,
            DeleteRule.SetNull => Sql.OnDelete.SetNull,
            _ => Sql.OnDelete.Restrict,
        };
        _ = lastMember is ListMember list ? list.Rule = own : ((Reference)lastMember).Rule = own;
    }

    /// <summary>A list that its inverse stores, or else a column of the items' table, or else <see cref="Link"/>.</summary>
    public void List<T>(string names, bool isConcrete, bool isOwned, string? inverse, string? column)
        where T : class
    {
        var member = new ListMember(names, isOwned, ListAccess<T>.Instance, isConcrete);
        lists.Add((member, typeof(T), inverse, column));
        Add(member);
    }

    /// <summary>The table that stores the last list.</summary>
    public void Link(string table, string ownerColumn, string itemColumn, string? positionColumn) =>
        lastTable = (((ListMember)lastMember).Link = new LinkSide(table, ownerColumn, itemColumn, positionColumn)).Table;

    /// <summary>The next statement of a dialect's script, and the table that it helps to create.</summary>
    public void Statement(int dialect, string table, string sql) =>
        assembly.Script.Add(((SqlDialect)dialect, table, sql));

    /// <summary>Joins up the relations, which may name classes that came later.</summary>
    internal void Finish()
    {
        foreach ((Reference reference, Type target) in references)
        {
            reference.Connect(assembly.Classes[target]);
        }

        foreach ((ListMember list, Type item, _, string? column) in lists)
        {
            list.Item = assembly.Classes[item];
            list.Link?.Connect(list);
            if (column is not null)
            {
                var hidden = new Reference(list.Name, isOwned: false, column);
                list.Item.AddHidden(hidden);
                hidden.Connect(list.Owner);
                list.StoreIn(hidden);
            }
        }

        foreach ((ListMember list, _, string? inverse, _) in lists.Where(entry => entry.Inverse is not null))
        {
            list.StoreIn(list.Item.Fields.First(member => member.Name == inverse));
        }

        foreach (Reference reference in assembly.Tables.OfType<Table>().SelectMany(table => table.Referrers))
        {
            reference.Finish();
        }

        foreach (IGrouping<string, SqlTable> namesakes in assembly.Tables.Distinct().GroupBy(table => table.Name, StringComparer.OrdinalIgnoreCase))
        {
            namesakes.ToList().ForEach(table => table.SharesName = namesakes.Any(other => other.Schema != table.Schema));
        }

        foreach (ClassMap map in assembly.Classes.Values)
        {
            map.Finish();
        }
    }

    private void Start(ClassMap map)
    {
        current = map;
        assembly.Classes.Add(map.Type, map);
    }

    private void Add(Member member)
    {
        lastMember = member;
        if (open.Count > 0)
        {
            open.Peek().Members.Add((DataMember)member);
        }
        else
        {
            current.Add(member);
        }
    }

    private string Path(string names) =>
        string.Join(".", [current.Name, .. open.Reverse().Select(outer => outer.Name), names.Split('\t')[0]]);
}
