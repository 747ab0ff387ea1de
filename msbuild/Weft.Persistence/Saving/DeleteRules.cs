using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Saving;

/// <summary>
/// What the database and the code say should happen to a row whose target is deleted. NO ACTION says nothing: it is what a
/// key without a rule has, and so what Weft's own scripts declare.
/// </summary>
internal sealed class DeleteRules(Database database)
{
    private readonly Dictionary<Column, ForeignKey?> keys = [];
    private readonly Dictionary<Table, List<ForeignKey>> keysTo = [];

    public static IEnumerable<Reference> ReferencesTo(ObjectState target) =>
        target.Class.Table.Referrers.Where(reference => reference.Target.Type.IsInstanceOfType(target.Target));

    public static PersistenceException Refusal(ObjectState target, string reason, string cure) => new(
        $"{target.Describe()} cannot be deleted, because {reason}. Nothing was saved. {cure}, or call Add to keep it.");

    /// <summary>Comes before any question about deleting from the table.</summary>
    public async Task Learn(Table target, Mode mode) => keysTo[target] = await database.Catalog.ForeignKeysTo("", target.Name, mode);

    public OnDelete Of(Reference reference) => KeyOf(reference.Column, reference.Target.Table)?.Rule ?? OnDelete.NoAction;

    public OnDelete Of(LinkSide link, Table target) => KeyOf(link.Near, target)?.Rule ?? OnDelete.NoAction;

    public async Task<bool> IsNullable(Column column, Mode mode) => (await database.Catalog.Find(column, mode))?.IsNullable ?? true;

    /// <summary>Whether the rule does more to the rows than setting this one column to NULL would.</summary>
    public bool IsLeftToDatabase(Reference reference) =>
        KeyOf(reference.Column, reference.Target.Table) is { Rule: OnDelete.SetDefault } or { Rule: OnDelete.SetNull, Columns.Count: > 1 };

    public bool IsLeftToDatabase(LinkSide link, Table target) => Of(link, target) is OnDelete.SetNull or OnDelete.SetDefault;

    /// <summary>The foreign keys to a table that Weft does not act on itself, mostly because they are no relation.</summary>
    public IEnumerable<ForeignKey> Unfollowed(Table target)
    {
        List<Column> followed =
        [
            .. target.Referrers.Where(it => !IsLeftToDatabase(it)).Select(it => it.Column),
            .. target.Links.Where(it => !IsLeftToDatabase(it, target)).Select(it => it.Near),
        ];
        return keysTo[target].Where(key => !followed.Exists(column => Joins(key, column, target)));
    }

    /// <summary>Throws unless the reference may be set to NULL because its target is deleted.</summary>
    public async Task CheckCanLose(Reference reference, string source, ObjectState target, Mode mode)
    {
        string? obstacle = Of(reference) == OnDelete.Restrict ? "whose foreign key is ON DELETE RESTRICT"
            : reference.IsRequired ? "which is required or not nullable"
            : !await IsNullable(reference.Column, mode) ? "whose column is NOT NULL"
            : null;
        if (obstacle is not null)
        {
            throw Refusal(target, $"{source} refers to it through {reference.Column.Purpose}, {obstacle}", "Delete or change what refers to it");
        }
    }

    private ForeignKey? KeyOf(Column column, Table target) => keys.TryGetValue(column, out ForeignKey? key)
        ? key
        : keys[column] = keysTo[target].Where(it => Joins(it, column, target)).OrderBy(it => it.Rule).LastOrDefault();

    private bool Joins(ForeignKey key, Column column, Table target)
    {
        StringComparer names = database.Dialect.Names;
        return key.IsIn(column.Table, database.Dialect)
            && key.Columns.Exists(pair => names.Equals(pair.From, column.Name) && names.Equals(pair.To, target.Key.Name));
    }
}
