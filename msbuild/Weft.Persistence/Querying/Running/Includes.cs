using System.Linq.Expressions;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Querying;

/// <summary>
/// Loads relations ahead, with one command for each. That asks by the keys of the objects that were found, and not by their
/// query again, whose answer someone else could have changed. A relation that is loaded stays as it is, with its changes.
/// </summary>
internal static class Includes
{
    public static EntityShape Add(Shape shape, Step step)
    {
        EntityShape entity = shape as EntityShape ?? throw new Refusal("only persistent objects have relations. Put Include before Select", worksInMemory: false);
        Member[] start = step.Name == "ThenInclude" ? entity.Includes.Last() : [];
        return entity.Including([.. entity.Includes, [.. start, .. PathOf(step.Lambda(0).Body)]]);
    }

    public static async Task Load(IEnumerable<object?> objects, IEnumerable<Member[]> paths, Tracker tracker, Mode mode)
    {
        List<ObjectState> states = [.. objects.Select(ObjectState.Of).OfType<ObjectState>().Where(it => it.Tracker == tracker).Distinct()];
        foreach (IGrouping<Member, Member[]> next in paths.Where(path => path.Length > 0).GroupBy(path => path[0], path => path.Skip(1).ToArray()))
        {
            Member relation = next.Key;
            List<ObjectState> owners = states.FindAll(it => relation.Owner.Type.IsInstanceOfType(it.Target));
            owners.ForEach(it => (it.IsNew ? null : relation as Reference)?.Members?.CatchUp(it));
            List<ObjectState> waiting = owners.FindAll(it => !it.IsNew && !it[relation].IsLoaded);
            await (relation is ListMember list ? LoadLists(waiting, list, tracker, mode) : LoadTargets(waiting, (Reference)relation, tracker, mode));
            if (next.Any(rest => rest.Length > 0))
            {
                await Load(owners.SelectMany(it => relation is ListMember many ? many.Current(it) : [it.Read(relation)]), next, tracker, mode);
            }
        }
    }

    private static List<Member> PathOf(Expression expression)
    {
        (Expression? owner, System.Reflection.MemberInfo? named) = expression switch
        {
            ParameterExpression => (null, null),
            UnaryExpression { NodeType: ExpressionType.Convert or ExpressionType.TypeAs } cast => (cast.Operand, null),
            MemberExpression { Expression: Expression it } access => (it, access.Member),
            MethodCallExpression { Method.DeclaringType.Name: Calls.HelperClass, Arguments.Count: 1 } call => (call.Arguments[0], call.Method),
            _ => throw new Refusal(
                "Include takes a whole relation, since a list with only some items would be wrong later. Use Select for a part of one", worksInMemory: false),
        };
        List<Member> path = owner is null ? [] : PathOf(owner);
        if (named is not null)
        {
            Member? member = typeof(IPersistent).IsAssignableFrom(owner!.Type) ? Members.Named(AssemblyMap.ClassOf(owner.Type).Fields, named) : null;
            path.Add(member is Reference or ListMember
                ? member
                : throw new Refusal($"{named.Name} is not a relation, and is loaded with its object. Remove the Include", worksInMemory: false));
        }

        return path;
    }

    private static async Task LoadTargets(List<ObjectState> sources, Reference reference, Tracker tracker, Mode mode)
    {
        List<ObjectId> missing = [.. sources.Select(reference.CurrentKey).Where(IsMissing).Distinct()];
        await Ask<object>(reference, missing, tracker, mode);
        foreach (ObjectState source in sources)
        {
            // Only for a key that the database takes for another, as it may if it ignores case, is this a command.
            if (!IsMissing(reference.CurrentKey(source)) || reference.Columns.Columns.Any(it => it.Kind == ValueKind.Text))
            {
                await reference.LoadRelation(source, mode);
            }
            else
            {
                source.Write(reference, null);
                source[reference].IsLoaded = true;
            }
        }

        bool IsMissing(ObjectId key) => !key.IsEmpty && tracker.Known(reference.Target.Table, key) is null;
    }

    private static async Task LoadLists(List<ObjectState> owners, ListMember list, Tracker tracker, Mode mode)
    {
        ILookup<ObjectId, ListEntry> entries = (await Ask<object?[]>(list, owners.ConvertAll(it => it.Key), tracker, mode)).ToLookup(
            row => ObjectId.FromParts(row.Skip(2).ToArray()), row => new ListEntry(ObjectState.Of(row[0])!, (long?)row[1] ?? 0));
        foreach (ObjectState owner in owners)
        {
            await list.Load(owner, [.. entries[owner.Key]], mode);
        }
    }

    private static async Task<List<T>> Ask<T>(Member relation, List<ObjectId> keys, Tracker tracker, Mode mode) => keys.Count == 0
        ? []
        : await PlanCache.Get(new QueryKey().Add(tracker.Database.Dialect).Add(relation), relation, it => PlanOf(it, tracker.Database))
            .Rows<T>(new Run(tracker, [keys]), mode);

    /// <summary>Gives a reference's targets; or a list's items, each with its position and its owner's key.</summary>
    private static Plan PlanOf(Member relation, Database database)
    {
        Table table = (relation as Reference)?.Target.Table ?? relation.Owner.Table;
        SqlSelect select = new TableRows(table.Classes[0]).Open();
        var found = (EntityShape)select.Shape;
        select.Conditions.Add(new SqlIn(found.Key, run => ((List<ObjectId>)run.Values[0]!).Select(key => Keys.PartsOf(key, table))));
        if (relation is ListMember list)
        {
            Shape item = Joins.Inner(select, new ListRows(found, list).Open(out SqlNode? position));
            Shape[] parts = [item, position ?? SqlValue.Null(typeof(long)), .. found.Key];
            select.Shape = new ConstructedShape(Expression.NewArrayInit(typeof(object), parts.Select(_ => Expression.Default(typeof(object)))), parts);
        }

        return new Plan(select, typeof(object), database);
    }
}
