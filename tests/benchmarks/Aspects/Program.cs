// Prints a table of nanoseconds per call: advice beside the same code written by hand.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using Weft;

var work = new Work();
Console.WriteLine("| Advice | Method | By hand | Woven | Ratio |\n|---|---|--:|--:|--:|");
Compare<BoundaryByHand, BoundaryWoven>("Static boundary | not generic");
Compare<AroundByHand, AroundWoven>("Pass-through around | not generic");

// Where the JIT puts a method moves its time by a cycle or two. Each struct gives the same code another place.
Func<double>[][] copies =
[
    Copy<byte>(), Copy<sbyte>(), Copy<short>(), Copy<ushort>(), Copy<int>(), Copy<uint>(), Copy<long>(), Copy<ulong>(),
];
foreach ((int row, string place) in ((string[])["parameter", "property", "field"]).Index())
{
    Report($"Value check | on a {place}", [.. copies.Select(it => it[2 * row])], [.. copies.Select(it => it[(2 * row) + 1])]);
}

Compare<GenericBoundaryByHand<int>, GenericBoundaryWoven<int>>("Static boundary | generic over `int`");
Compare<GenericAroundByHand<int>, GenericAroundWoven<int>>("Pass-through around | generic over `int`");
Compare<GenericBoundaryByHand<string>, GenericBoundaryWoven<string>>("Static boundary | generic over `string`");
Compare<GenericAroundByHand<string>, GenericAroundWoven<string>>("Pass-through around | generic over `string`");
Compare<GenericAroundByHand<string>, GenericAroundStateful<string>>("The same, with an instance that is not shared | generic over `string`");
Compare<GenericAroundByHand<string>, GenericAroundUncopied<string>>("The same, with advice that is not copied either | generic over `string`");

void Compare<THand, TWoven>(string name)
    where THand : struct, ICase
    where TWoven : struct, ICase => Report(name, [() => Measure<THand>(work)], [() => Measure<TWoven>(work)]);

Func<double>[] Copy<T>() =>
[
    () => Measure<Values<T>.OfParameterByHand>(work), () => Measure<Values<T>.OfParameterWoven>(work),
    () => Measure<Values<T>.OfPropertyByHand>(work), () => Measure<Values<T>.OfPropertyWoven>(work),
    () => Measure<Values<T>.OfFieldByHand>(work), () => Measure<Values<T>.OfFieldWoven>(work),
];

static void Report(string name, Func<double>[] byHand, Func<double>[] byWeft)
{
    // In turns, so that a busy moment hits both. The first rounds let the JIT reach its best code.
    (double hand, double woven) = (double.MaxValue, double.MaxValue);
    for (int round = 0; round < 400; round++)
    {
        hand = Math.Min(hand, byHand.Min(measure => measure()));
        woven = Math.Min(woven, byWeft.Min(measure => measure()));
    }

    long allocated = GC.GetAllocatedBytesForCurrentThread();
    byWeft[0]();
    if (GC.GetAllocatedBytesForCurrentThread() != allocated)
    {
        throw new InvalidOperationException($"{name} allocates.");
    }

    Console.WriteLine(FormattableString.Invariant($"| {name} | {hand:F2} ns | {woven:F2} ns | {woven / hand:F2} |"));
}

static double Measure<TCase>(Work work)
    where TCase : struct, ICase
{
    const int Calls = 300_000;
    long start = Stopwatch.GetTimestamp();
    for (int index = 0; index < Calls; index++)
    {
        default(TCase).Call(work, index);
    }

    return Stopwatch.GetElapsedTime(start).TotalNanoseconds / Calls;
}

internal interface ICase
{
    void Call(Work work, int n);
}

internal struct BoundaryByHand : ICase { public readonly void Call(Work work, int n) => work.BoundaryByHand(n, 1); }
internal struct BoundaryWoven : ICase { public readonly void Call(Work work, int n) => work.BoundaryWoven(n, 1); }
internal struct AroundByHand : ICase { public readonly void Call(Work work, int n) => work.AroundByHand(n, 1); }
internal struct AroundWoven : ICase { public readonly void Call(Work work, int n) => work.AroundWoven(n, 1); }
internal struct GenericBoundaryByHand<T> : ICase { public readonly void Call(Work work, int n) => work.BoundaryByHand<T>(default); }
internal struct GenericBoundaryWoven<T> : ICase { public readonly void Call(Work work, int n) => work.BoundaryWoven<T>(default); }
internal struct GenericAroundByHand<T> : ICase { public readonly void Call(Work work, int n) => work.AroundByHand<T>(default); }
internal struct GenericAroundWoven<T> : ICase { public readonly void Call(Work work, int n) => work.AroundWoven<T>(default); }
internal struct GenericAroundStateful<T> : ICase { public readonly void Call(Work work, int n) => work.AroundStateful<T>(default); }
internal struct GenericAroundUncopied<T> : ICase { public readonly void Call(Work work, int n) => work.AroundUncopied<T>(default); }

internal sealed class Work
{
    private const MethodImplOptions Called = MethodImplOptions.NoInlining;
    private readonly int offset = Environment.ProcessorCount;

    [MethodImpl(Called)]
    public int BoundaryByHand(int a, int b)
    {
        Counted.Enter();
        try
        {
            return a + b + offset;
        }
        finally
        {
            Counted.Exit();
        }
    }

    [MethodImpl(Called)]
    public T? BoundaryByHand<T>(T? value)
    {
        Counted.Enter();
        try
        {
            return offset > 0 ? value : default;
        }
        finally
        {
            Counted.Exit();
        }
    }

    [MethodImpl(Called)]
    public int AroundByHand(int a, int b) => a + b + offset;

    [MethodImpl(Called)]
    public T? AroundByHand<T>(T? value) => offset > 0 ? value : default;

    [MethodImpl(Called), Counted]
    public int BoundaryWoven(int a, int b) => a + b + offset;

    [MethodImpl(Called), Counted]
    public T? BoundaryWoven<T>(T? value) => offset > 0 ? value : default;

    [MethodImpl(Called), Passing]
    public int AroundWoven(int a, int b) => a + b + offset;

    [MethodImpl(Called), Passing]
    public T? AroundWoven<T>(T? value) => offset > 0 ? value : default;

    [MethodImpl(Called), Stateful]
    public T? AroundStateful<T>(T? value) => offset > 0 ? value : default;

    [MethodImpl(Called), Uncopied]
    public T? AroundUncopied<T>(T? value) => offset > 0 ? value : default;
}

internal sealed class Counted : AspectAttribute
{
    private static long entered, left;

    [OnEntry]
    public static void Enter() => entered++;

    [OnExit]
    public static void Exit() => left++;
}

internal sealed class Passing : AspectAttribute
{
    [Around]
    public T Run<T, TCall>(ref TCall call)
        where TCall : ICall<T> => call.Proceed();
}

internal sealed class Stateful : AspectAttribute
{
    public List<string> State { get; } = [];

    [Around]
    public T Run<T, TCall>(ref TCall call)
        where TCall : ICall<T> => call.Proceed();
}

// Costs what an aspect of another assembly does: Weft copies no advice of a generic class.
internal abstract class Uncopied<TUnused> : AspectAttribute
{
    [Around]
    public T Run<T, TCall>(ref TCall call)
        where TCall : ICall<T> => call.Proceed();
}

internal sealed class Uncopied : Uncopied<int>;
