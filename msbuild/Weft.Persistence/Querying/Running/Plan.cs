using System.Data.Common;
using System.Linq.Expressions;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Querying;

/// <summary>A translated query: its one command, and how rows become results. It never changes, and managers share it.</summary>
internal sealed class Plan
{
    /// <summary>What the databases say of a statement that is too deep for them.</summary>
    private static readonly string[] DepthErrors = ["parser stack overflow", "tree is too large", "stack depth limit", "level of nesting", "stack overrun"];

    private readonly Template template;
    private readonly Projection projection;
    private readonly Table? table;

    public Plan(SqlSelect select, Type type, Database database, string? ending = null)
    {
        var functions = QueryFunctions.Of(database.Dialect);
        var writer = new SelectWriter(functions, it => database.Sql().Table(it).ToString());
        projection = new Projection(select, type, functions, ending is "Min" or "Max" or "Average");
        template = writer.Write(new Template(), projection.Select, projection.Columns, isOrdered: true).Finish();
        (table, Ending) = (writer.Tables.OfType<Table>().LastOrDefault(), ending);
    }

    /// <summary>The operator that makes one result of the rows, if there is one.</summary>
    public string? Ending { get; }

    public static Plan Of(Expression query, Database database)
    {
        var nothing = new SqlSelect();
        var scope = new Scope(QueryFunctions.Of(database.Dialect), nothing, parameter => throw new Refusal($"{parameter} belongs to no lambda"));
        try
        {
            Step? step = query as Step ?? (query is MethodCallExpression call ? Step.Of(call) : null);
            if (step is not null && Results.PicksRow(step))
            {
                SqlSelect rows = Results.Candidates(scope.Rows(step.Source), step, scope);
                return new(Operators.Take(rows, step.Name.Contains("Single") ? _ => 2 : Operators.One, scope.Functions), query.Type, database, step.Name);
            }

            nothing.Shape = scope.Translate(query);
            return nothing.Shape is Sequence sequence
                ? new(sequence.Open(), Step.ElementOf(query.Type), database)
                : new(Unwrapped(nothing), query.Type, database, step?.Name);
        }
        catch (Refusal refusal)
        {
            throw refusal.Of(query);
        }
    }

    public async Task<List<T>> Rows<T>(Run run, Mode mode)
    {
        Tracker tracker = run.Tracker;
        try
        {
            tracker.Database.CheckOpen();
            for (int index = 0; index < projection.Asked.Count; index++)
            {
                await run.Catalog.Find(projection.Asked[index], mode);
            }

            SqlText sql = template.IsFixed ? template.WriteFixed(tracker.Database.Sql(), run) : await Compose(run, mode);
            if (projection.Objects is not EntityShape entity)
            {
                return await projection.Read<T>(sql, table, run, mode);
            }

            List<T> objects = await tracker.Loader.LoadDistinct<T>(entity.Map.Table, sql, mode);
            if (entity.Includes.Length > 0)
            {
                await Includes.Load(objects.Cast<object?>(), entity.Includes, tracker, mode);
            }

            return objects;
        }
        catch (DbException failure) when (Array.Exists(DepthErrors, failure.Message.Contains))
        {
            throw Refusal.TooDeep($"the database allows ({failure.Message})");
        }
    }

    private Task<SqlText> Compose(Run run, Mode mode) => run.Catalog.Compose(() => template.Write(run.Tracker.Database.Sql(), run), mode);

    /// <summary>An aggregate needs no select around its own.</summary>
    private static SqlSelect Unwrapped(SqlSelect outer)
    {
        (SqlSelect? inner, SqlNode? column) = outer.Shape switch
        {
            SqlSubquery subquery => (subquery.Select, subquery.Column.As(subquery.Type)),
            SqlPrecise { Number: SqlSubquery number, Exact: SqlSubquery exact } => (number.Select, new SqlPrecise(number.Column, exact.Column)),
            _ => default((SqlSelect?, SqlNode?)),
        };
        if (inner is null || column is null)
        {
            return outer;
        }

        inner.Order.Clear();
        inner.Shape = column;
        return inner;
    }
}
