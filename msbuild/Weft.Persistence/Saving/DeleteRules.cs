using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Saving;

/// <summary>
/// What the database and the code say should happen to a row whose target is deleted. NO ACTION says nothing: it is what a
/// key without a rule has. The code's rule comes first, except that the database's RESTRICT always holds.
/// </summary>
internal sealed class DeleteRules(Database database)
{
    private readonly Dictionary<KeyColumns, ForeignKey?> keys = [];
    private readonly Dictionary<Table, List<ForeignKey>> keysTo = [];

    public static IEnumerable<Reference> ReferencesTo(ObjectState target) =>
        target.Class.Table.Referrers.Where(reference => !reference.Owner.Table.IsReadOnly && reference.Target.Type.IsInstanceOfType(target.Target));

    public static PersistenceException Refusal(ObjectState target, string reason, string cure) => new(
        $"{target.Describe()} cannot be deleted, because {reason}. Nothing was saved. {cure}, or call Add to keep it.");

    /// <summary>Comes before any question about deleting from the table.</summary>
    public async Task Learn(Table target, Mode mode)
    {
        if (!keysTo.ContainsKey(target))
        {
            IEnumerable<SqlTable> referring = target.Referrers.Select(it => it.Columns.Table).Concat(target.WithLinks);
            database.Catalog.Schemas.UnionWith(referring.Select(database.Dialect.SchemaOf));
            keysTo[target] = await database.Catalog.ForeignKeysTo(database.Dialect.SchemaOf(target), target.Name, mode);
        }
    }

    public OnDelete Declared(Reference reference) => KeyOf(reference.Columns, reference.Target.Table)?.Rule ?? OnDelete.NoAction;

    public OnDelete Of(Reference reference) => Declared(reference) == OnDelete.Restrict ? OnDelete.Restrict : reference.Rule ?? Declared(reference);

    public OnDelete Of(LinkSide link, Table target) => link.Rule ?? KeyOf(link.Near, target)?.Rule ?? OnDelete.NoAction;

    public async Task<bool> IsNullable(Reference reference, Mode mode)
    {
        bool isNullable = reference.Clearable.Length > 0;
        foreach (Column column in reference.Clearable)
        {
            isNullable &= (await database.Catalog.Find(column, mode))?.IsNullable ?? true;
        }

        return isNullable;
    }

    /// <summary>Whether the rule does more to the rows than clearing the reference would.</summary>
    public bool IsLeftToDatabase(Reference reference) => reference.Rule is null
        && KeyOf(reference.Columns, reference.Target.Table) is ForeignKey key
        && (key.Rule == OnDelete.SetDefault || (key.Rule == OnDelete.SetNull && key.Columns.Count > Math.Max(1, reference.Clearable.Length)));

    public bool IsLeftToDatabase(LinkSide link, Table target) => Of(link, target) is OnDelete.SetNull or OnDelete.SetDefault;

    /// <summary>The foreign keys to a table that Weft does not act on itself, mostly because they are no relation.</summary>
    public IEnumerable<ForeignKey> Unfollowed(Table target)
    {
        List<KeyColumns> followed =
        [
            .. target.Referrers.Where(it => !IsLeftToDatabase(it)).Select(it => it.Columns),
            .. target.Links.Where(it => !IsLeftToDatabase(it, target)).Select(it => it.Near),
        ];
        return keysTo[target].Where(key => !followed.Exists(columns => Joins(key, columns, target)));
    }

    /// <summary>Throws unless the reference may be set to NULL because its target is deleted.</summary>
    public async Task CheckCanLose(Reference reference, string source, ObjectState target, Mode mode)
    {
        string? obstacle = reference.Rule == OnDelete.Restrict ? "whose OnDelete is Restrict"
            : Of(reference) == OnDelete.Restrict ? "whose foreign key is ON DELETE RESTRICT"
            : reference.IsRequired ? "which is required or not nullable"
            : !await IsNullable(reference, mode) ? "whose column is NOT NULL"
            : null;
        if (obstacle is not null)
        {
            throw Refusal(target, $"{source} refers to it through {reference.Purpose}, {obstacle}", "Delete or change what refers to it");
        }
    }

    private ForeignKey? KeyOf(KeyColumns columns, Table target) => keys.TryGetValue(columns, out ForeignKey? key)
        ? key
        : keys[columns] = keysTo[target].Where(it => Joins(it, columns, target)).OrderBy(it => it.Rule).LastOrDefault();

    private bool Joins(ForeignKey key, KeyColumns columns, Table target)
    {
        StringComparer names = database.Dialect.Names;
        return key.IsIn(columns.Table, database.Dialect)
            && columns.Columns.Zip(target.Key.Columns, (from, to) => key.Columns.Exists(pair => names.Equals(pair.From, from.Name) && names.Equals(pair.To, to.Name)))
                .All(isPaired => isPaired);
    }
}
