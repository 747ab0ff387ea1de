using System.Linq.Expressions;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>Many rows. It is only a recipe, since each use needs a select of its own.</summary>
internal abstract class Sequence : Shape
{
    public abstract SqlSelect Open();

    public sealed override Shape Moved(Mover mover) =>
        mover.Compares ? throw new Refusal("lists and groups cannot be compared with each other") : Carried(mover);

    public virtual Sequence Carried(Mover mover) => this;
}

/// <summary>The objects of a class, in the order of their keys.</summary>
internal sealed class TableRows(ClassMap map) : Sequence
{
    public static SqlSelect Of(TableSource source, ClassMap map)
    {
        var select = new SqlSelect(source);
        var entity = EntityShape.In(source, map, select);
        select.Shape = entity;
        select.Order.AddRange(entity.Key.Select(it => new Ordering(it, isIdentity: true)));
        if (map.Parent is not null)
        {
            select.Conditions.Add(entity.HasTagOf(map.Table.Classes.FindAll(it => map.Type.IsAssignableFrom(it.Type))));
        }

        return select;
    }

    public override SqlSelect Open() => Of(new TableSource(map.Table), map);
}

/// <summary>The items of an object's list, in the order in which it loads.</summary>
internal sealed class ListRows(EntityShape owner, ListMember list) : Sequence
{
    public EntityShape Owner => owner;

    public ListMember List => list;

    /// <summary>Also gives the column with the items' positions, if the list has one.</summary>
    public SqlSelect Open(out SqlNode? position)
    {
        var items = new TableSource(list.Item.Table);
        SqlSelect select = TableRows.Of(items, list.Item);
        IEnumerable<SqlNode> near;
        position = null;
        if (list.Link is LinkSide link)
        {
            var links = new TableSource(link.Table);
            select.Sources.Insert(0, links);
            items.On = EntityShape.SameKey(((EntityShape)select.Shape).Key, link.Far.Columns.Select(links.Cell));
            near = link.Near.Columns.Select(links.Cell);
            if (link.Position is not null)
            {
                position = links.Cell(link.Position);
                select.Order.Insert(0, new Ordering(position.WithNulls(false), isIdentity: true));
            }
        }
        else
        {
            near = list.Back!.Columns.Columns.Select(items.Cell);
        }

        select.Correlations.Add(new(new EntityShape(owner.Map, select, [.. near]), it => EntityShape.SameKey(((EntityShape)it).Key, owner.Key)));
        return select;
    }

    public override SqlSelect Open() => Open(out _);

    public override Sequence Carried(Mover mover) => new ListRows((EntityShape)owner.Moved(mover), list);
}

/// <summary>One list, of whichever object a condition chooses.</summary>
internal sealed class ChosenRows(ChoiceShape choice) : Sequence
{
    public override SqlSelect Open() => (Either(choice) ?? throw Unlike()).Open();

    public override Sequence Carried(Mover mover) => new ChosenRows((ChoiceShape)choice.Moved(mover));

    private static Refusal Unlike() => new("it chooses between different sequences. Put the choice around the operator");

    private static ListRows? Either(Shape shape)
    {
        if (shape is not ChoiceShape choice)
        {
            return shape is SqlValue { IsNull: true } ? null : shape as ListRows ?? throw Unlike();
        }

        (ListRows? then, ListRows? otherwise) = (Either(choice.Then), Either(choice.Otherwise));
        if ((then ?? otherwise) is not ListRows any || (otherwise ?? any).List != any.List)
        {
            throw Unlike();
        }

        SqlNode[] key = [.. any.Owner.Key.Select((part, index) => Nodes.Case(choice.Test, Part(then, index, part), Part(otherwise, index, part)))];
        return new ListRows(new EntityShape(any.Owner.Map, new SqlSelect(), key), any.List);

        static SqlNode Part(ListRows? rows, int index, SqlNode like) => rows?.Owner.Key[index] ?? SqlValue.Null(like.Type).InFormOf(like.Stored);
    }
}

/// <summary>What an operator makes of another sequence.</summary>
internal sealed class StepRows(Sequence source, Step step, Scope scope) : Sequence
{
    public Sequence Source => source;

    public Step Step => step;

    public Scope Scope => scope;

    public override SqlSelect Open()
    {
        try
        {
            Depth.Check();
            return Operators.Apply(source, step, scope);
        }
        catch (Refusal refusal)
        {
            throw refusal.Of(step);
        }
    }

    public override Sequence Carried(Mover mover) => new StepRows(source.Carried(mover), step, scope.Moved(mover));
}

/// <summary>The rows of a sequence that have a certain key, as a join or a group has them.</summary>
internal sealed class MatchedRows(Sequence source, LambdaExpression keyOfRow, Scope scope, Shape key, bool nullMatches) : Sequence
{
    public Shape Key => key;

    public override SqlSelect Open()
    {
        SqlSelect select = Nesting.Unpaged(source.Open(), scope.Functions);
        select.Correlations.Add(new(scope.Apply(keyOfRow, select), it => Comparisons.Equal(it, key, scope.Functions, nullMatches)));
        return select;
    }

    public override Sequence Carried(Mover mover) =>
        new MatchedRows(source.Carried(mover), keyOfRow, scope.Moved(mover), key.Moved(mover), nullMatches);
}

/// <summary>A group. Its aggregates are columns of the select that made it, and all else finds its rows again by their key.</summary>
internal sealed class GroupRows(Type type, Shape key, Sequence rows, Aggregation within) : Sequence
{
    /// <summary>An <see cref="IGrouping{TKey, TElement}"/>, unless a result selector gets only its rows.</summary>
    public Type Type => type;

    public Shape Key => key;

    public Aggregation Within => within;

    public override SqlSelect Open() => rows.Open();

    public override Sequence Carried(Mover mover) => new GroupRows(type, key.Moved(mover), rows.Carried(mover), within.Moved(mover));
}
