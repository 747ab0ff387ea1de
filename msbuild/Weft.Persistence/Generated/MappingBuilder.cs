using System.ComponentModel;
using Weft.Persistence.Mapping;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Generated;

/// <summary>
/// For generated code: receives the mapping, which the enhancer has checked. A member's names are its own and those of
/// the properties that return it, separated by tabs. A cast is the PostgreSQL type of the column's parameters.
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
    public void Root(string tag, string table, string? versionColumn, string? classColumn) =>
        Start(new ClassMap(factory, new Table(table, versionColumn, classColumn), null, tag));

    /// <summary>A class in the table of its base class.</summary>
    public void Derived(string tag, Type baseClass)
    {
        ClassMap parent = assembly.Classes[baseClass];
        Start(new ClassMap(factory, parent.Table, parent, tag));
    }

    /// <summary>The key of the root class.</summary>
    public void Key(Type type, string column, string? cast, bool isGenerated) =>
        CurrentTable.SetKey(new Column(column, type, cast, "the key of " + current.Name) { Guids = guids }, isGenerated);

    /// <summary>A member in one column, which is null for the key.</summary>
    public void Scalar(string names, Type type, string? column, string? cast)
    {
        var member = new ScalarMember(names, type);
        if (column is null)
        {
            member.Column = CurrentTable.Key;
            CurrentTable.KeyMember = member;
        }
        else
        {
            member.Column = CurrentTable.Add(new Column(column, type, cast, Path(member)) { Guids = guids });
        }

        Add(member);
    }

    /// <summary>A value object, whose members follow up to <see cref="EndEmbedded"/>.</summary>
    public void Embedded(
        string names, Factory factory, bool isNullable, bool isMutable, string? presenceColumn, string? cast)
    {
        var member = new EmbeddedMember(names, factory, isNullable, isMutable, CurrentTable.Columns.Count);
        if (presenceColumn is not null)
        {
            member.Presence = CurrentTable.Add(new Column(presenceColumn, typeof(bool), cast, Path(member)));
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
        lists[lists.Count - 1].List.Link = new LinkSide(table, ownerColumn, itemColumn, positionColumn);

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
        if (open.Count > 0)
        {
            open.Peek().Members.Add((DataMember)member);
        }
        else
        {
            current.Add(member);
        }
    }

    private string Path(Member member) =>
        string.Join(".", [current.Name, .. open.Reverse().Select(outer => outer.Name), member.Name]);
}
