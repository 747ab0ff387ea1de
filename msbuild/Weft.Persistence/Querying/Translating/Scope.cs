using System.Linq.Expressions;

namespace Weft.Persistence.Querying;

/// <summary>What the parameters of the enclosing lambdas stand for, and the select whose rows the innermost one gets.</summary>
internal sealed class Scope(QueryFunctions functions, SqlSelect home, Func<ParameterExpression, Shape> find, LambdaExpression? lambda = null)
{
    public QueryFunctions Functions => functions;

    public SqlSelect Home => home;

    public Shape Find(ParameterExpression parameter) => find(parameter);

    /// <summary>Without arguments, the lambda gets the select's rows.</summary>
    public Scope Bind(LambdaExpression inner, SqlSelect select, params Shape[] arguments)
    {
        Shape[] given = arguments.Length > 0 ? arguments : [select.Shape];
        return inner.Parameters.Count == given.Length
            ? new(functions, select, it => inner.Parameters.IndexOf(it) is int index and >= 0 ? given[index] : find(it), inner)
            : throw new Refusal("its lambda takes an index");
    }

    public Shape Apply(LambdaExpression inner, SqlSelect select, params Shape[] arguments) => Bind(inner, select, arguments).Translate(inner.Body);

    public SqlNode Test(LambdaExpression inner, SqlSelect select, params Shape[] arguments) => Bind(inner, select, arguments).Condition(inner.Body);

    public Scope Moved(Mover mover)
    {
        var moved = new Dictionary<ParameterExpression, Shape>();
        return new(functions, mover.Home, it => moved.TryGetValue(it, out Shape? shape) ? shape : moved[it] = find(it).Moved(mover), lambda);
    }

    public Shape Translate(Expression expression) => Translated(expression, shape => shape is SqlNode node ? Nodes.Decided(node) : shape);

    /// <summary>True exactly where the expression is. Elsewhere it is false or NULL.</summary>
    public SqlNode Condition(Expression expression) => Translated(expression, shape =>
        shape is SqlValue { Known: bool known } ? Nodes.Truth(known) : functions.Computed(shape));

    /// <summary>A single value, ready to compute with.</summary>
    public SqlNode Operand(Expression expression) => Translated(expression, shape => Nodes.Decided(functions.Computed(shape)));

    public Sequence Rows(Expression expression) => Translated(expression, Expressions.AsSequence);

    private T Translated<T>(Expression expression, Func<Shape, T> finish)
    {
        try
        {
            Depth.Check();
            return finish(Expressions.Translate(expression, this));
        }
        catch (Refusal refusal)
        {
            throw refusal.Of(expression, lambda);
        }
    }
}
