using System.Collections;
using System.Linq.Expressions;
using Weft.Persistence.Mapping;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Querying;

/// <summary>
/// Splits a query into its values and its <see cref="Key"/>. Only for a key that has no translation yet does it walk the
/// query again, to put slots in place of the same values.
/// </summary>
internal sealed class Capture : ExpressionVisitor
{
    private readonly Tracker tracker;
    private readonly Expression query;
    private readonly List<ParameterExpression> parameters = [];
    private bool makesSlots;
    private int replayed;
    private int depth;

    /// <summary>What the node that was visited last is known to be, so that <c>filter == null || ...</c> stops there, as in C#.</summary>
    private bool? truth;

    /// <summary>Whether the node becomes part of a result, where each row needs an object of its own.</summary>
    private bool isResult;

    public Capture(Tracker tracker, Expression query)
    {
        (this.tracker, this.query) = (tracker, query);
        Key.Add(tracker.Database.Dialect);
        Visit(query);
    }

    public QueryKey Key { get; } = new();

    public List<object?> Values { get; } = [];

    public Expression WithSlots()
    {
        makesSlots = true;
        return Visit(query)!;
    }

    public override Expression? Visit(Expression? node)
    {
        if (node is null)
        {
            return null;
        }

        Depth.Check(++depth);
        bool wasResult = isResult;
        Expression visited = node switch
        {
            MethodCallExpression { Method.Name: "Compile", Object: Expression lambda } when typeof(LambdaExpression).IsAssignableFrom(lambda.Type) && Dependence.IsValue(lambda) =>
                Visit((Expression?)Evaluate(lambda) ?? throw new ArgumentException("The query compiles an expression that is null."))!,
            _ when !(isResult && IsCreation(node)) && Dependence.IsValue(node) => Value(node, isKnown: node is ConstantExpression { Value: 0 }),
            _ => Structure(node),
        };
        (isResult, depth) = (wasResult, depth - 1);
        return makesSlots ? visited : node;
    }

    protected override Expression VisitLambda<T>(Expression<T> node)
    {
        int outer = parameters.Count;
        for (int index = 0; index < node.Parameters.Count; index++)
        {
            parameters.Add(node.Parameters[index]);
        }

        Expression body = Visit(node.Body)!;
        parameters.RemoveRange(outer, parameters.Count - outer);
        return body == node.Body ? node : node.Update(body, node.Parameters);
    }

    protected override Expression VisitMemberInit(MemberInitExpression node) =>
        node.Update((NewExpression)Structure(node.NewExpression), Visit(node.Bindings, VisitMemberBinding));

    protected override MemberBinding VisitMemberBinding(MemberBinding node)
    {
        Note(node.Member, (int)node.BindingType);
        return base.VisitMemberBinding(node);
    }

    protected override Expression VisitMethodCall(MethodCallExpression node)
    {
        switch (node.Method.Name)
        {
            case nameof(string.Format) when node.Method.DeclaringType == typeof(string) && node.Arguments[0] is ConstantExpression { Value: string } format:
                Expression[] arguments = [Value(format, isKnown: true), .. node.Arguments.Skip(1).Select(it => Visit(it)!)];
                return makesSlots ? node.Update(null, arguments) : node;
            case nameof(PersistenceManager.Query) when node.Object?.Type == typeof(PersistenceManager) && Dependence.IsValue(node.Object):
                Expression all = Expression.Call(node.Object, node.Method, Expression.Constant(null, node.Arguments[0].Type));
                return Visit(new Step("Where", all, node.Type, node.Arguments[0] is UnaryExpression quote ? quote.Operand : node.Arguments[0]))!;
            case "Any" or "All" or "Exists" or "TrueForAll" when Step.Of(node) is { Arguments.Length: 1 } step && step.Arguments[0] is LambdaExpression test
                && Dependence.IsValue(step.Source) && Evaluate(step.Source) is IEnumerable items and not IQueryable:
                Note(null, -1);
                return Visit(Unrolling.Unroll(step, test, (List<object?>)Remember(() => items.Cast<object?>().ToList())!))!;
            default:
                return base.VisitMethodCall(node);
        }
    }

    private static bool IsCreation(Expression node) =>
        node is NewExpression or MemberInitExpression or ListInitExpression or { NodeType: ExpressionType.NewArrayInit } && !node.Type.IsValueType && node.Type != typeof(string);

    private Expression Structure(Expression node)
    {
        Note(node.Type, (int)node.NodeType);
        isResult = node is LambdaExpression or NewExpression or MemberInitExpression or NewArrayExpression or ListInitExpression
            || (isResult && node.NodeType is ExpressionType.Conditional or ExpressionType.Convert or ExpressionType.Coalesce);
        switch (node)
        {
            case BinaryExpression { NodeType: ExpressionType.AndAlso or ExpressionType.OrElse, Method: null } logic:
                return Logic(logic);
            case UnaryExpression { NodeType: ExpressionType.Not, Method: null } not:
                Expression operand = Visit(not.Operand)!;
                truth = !truth;
                return not.Update(operand);
            case ConditionalExpression choice:
                Expression test = Visit(choice.Test)!;
                Expression chosen = truth is bool holds ? Visit(holds ? choice.IfTrue : choice.IfFalse)! : choice.Update(test, Visit(choice.IfTrue), Visit(choice.IfFalse));
                truth = null;
                return chosen;
            case Root root:
                return Start(root);
            default:
                NoteDetails(node);
                Expression visited = base.Visit(node)!;
                truth = null;
                return visited;
        }
    }

    private void NoteDetails(Expression node)
    {
        switch (node)
        {
            case ParameterExpression parameter:
                Note(null, parameters.LastIndexOf(parameter));
                break;
            case MemberExpression access:
                Note(access.Member);
                break;
            case MethodCallExpression call:
                Note(call.Method);
                break;
            case BinaryExpression binary:
                Note(binary.Method, binary.Conversion is null ? 0 : 1);
                break;
            case UnaryExpression unary:
                Note(unary.Method);
                break;
            case Step step:
                Note(step.Name, step.Arguments.Length);
                break;
            case NewExpression creation:
                Note(creation.Constructor, creation.Members?.Count ?? -1);
                break;
            case NewArrayExpression array:
                Note(null, array.Expressions.Count);
                break;
            case MemberInitExpression init:
                Note(null, init.Bindings.Count);
                break;
            case TypeBinaryExpression test:
                Note(test.TypeOperand);
                break;
        }
    }

    private Expression Logic(BinaryExpression logic)
    {
        bool decisive = logic.NodeType == ExpressionType.OrElse;
        Expression left = Visit(logic.Left)!;
        bool? first = truth;
        if (first == decisive)
        {
            return makesSlots ? new ValueSlot(SqlValue.Of(decisive), logic.Type, left.ToString()) : logic;
        }

        Expression right = Visit(logic.Right)!;
        truth = truth == decisive || first is not null ? truth : null;
        return logic.Update(left, null, right);
    }

    private Root Start(Root root)
    {
        if (root.Tracker != tracker)
        {
            throw new NotSupportedException($"The query uses {root} of another manager. Make all of its parts with one.");
        }

        Note(root.Map);
        Note(root.Format, root.Values.Length);
        Expression[] values = root.Values.Length == 0 ? root.Values : [.. root.Values.Select(it => Value(it, isKnown: false))];
        truth = null;
        return makesSlots ? new Root(null, root.Map, root.Type, root.Format, values) : root;
    }

    private Expression Value(Expression node, bool isKnown)
    {
        if (!makesSlots && isResult && parameters.Count > 0)
        {
            Chance.Refuse(node);
        }

        object? value = Evaluate(node);
        int index = (makesSlots ? replayed : Values.Count) - 1;
        if (value is LambdaExpression or IQueryable { Provider: QueryProvider })
        {
            Note(node.Type, -2);
            Expression inner = Visit(value as Expression ?? ((IQueryable)value).Expression)!;
            return inner is LambdaExpression ? Expression.Quote(inner) : node.Type.IsAssignableFrom(inner.Type) ? inner : Expression.Convert(inner, node.Type);
        }

        Type type = value is not null && !node.Type.IsSealed && Column.KindOf(value.GetType()) is not null ? value.GetType() : node.Type;
        object? known = isKnown || value is bool or "" or StringComparison or MidpointRounding or StringComparer ? value : null;
        Note(type, value is null ? -3 : known is null ? -4 : -5);
        if (known is not null)
        {
            Note(known);
        }

        truth = value as bool?;
        return makesSlots ? Slot(node, value is null ? SqlValue.Null(type) : At(index, type, known)) : node;
    }

    private static SqlValue At(int index, Type type, object? known) => new(type, run => run.Values[index]) { Known = known, IsGiven = true };

    private static ValueSlot Slot(Expression node, SqlValue value) => new(value, node.Type, Describe(node));

    // The compiler's name for a closure would mean nothing to the reader of a message.
    private static string Describe(Expression node) => node switch
    {
        MemberExpression { Expression: ConstantExpression } access => access.Member.Name,
        MemberExpression { Expression: MemberExpression owner } access => $"{Describe(owner)}.{access.Member.Name}",
        _ => node.ToString(),
    };

    private object? Evaluate(Expression node) => makesSlots ? Values[replayed++] : Kept(Evaluator.Evaluate(node));

    private object? Remember(Func<object> compute) => makesSlots ? Values[replayed++] : Kept(compute());

    private object? Kept(object? value)
    {
        Values.Add(value);
        return value;
    }

    private void Note(object? thing, int number = 0)
    {
        if (!makesSlots)
        {
            Key.Add(thing, number);
        }
    }
}
