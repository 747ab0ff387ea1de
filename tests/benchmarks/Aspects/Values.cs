using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using Weft;

internal sealed class Values<TCopy>
{
    private const MethodImplOptions Called = MethodImplOptions.NoInlining;
    private const int Most = 1_000_000;
    private static readonly Values<TCopy> Instance = new();
    private readonly int offset = Environment.ProcessorCount;

    private int byHand;

    [Between(0, Most)]
    private int woven;

    public int PropertyByHand
    {
        get;
        [MethodImpl(Called)]
        set
        {
            Check(value, nameof(PropertyByHand));
            field = value;
        }
    }

    [Between(0, Most)]
    public int PropertyWoven { get; [MethodImpl(Called)] set; }

    [MethodImpl(Called)]
    public int ParameterByHand(int count)
    {
        Check(count, nameof(count));
        return count + offset;
    }

    [MethodImpl(Called)]
    public int ParameterWoven([Between(0, Most)] int count) => count + offset;

    [MethodImpl(Called)]
    public int FieldByHand(int count)
    {
        Check(count, nameof(byHand));
        byHand = count;
        return byHand;
    }

    [MethodImpl(Called)]
    public int FieldWoven(int count)
    {
        woven = count;
        return woven;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static void Check(int value, string name)
    {
        if (value is < 0 or > Most)
        {
            Between.Refuse(name);
        }
    }

    internal struct OfParameterByHand : ICase { public readonly void Call(Work work, int n) => Instance.ParameterByHand(n); }
    internal struct OfParameterWoven : ICase { public readonly void Call(Work work, int n) => Instance.ParameterWoven(n); }
    internal struct OfPropertyByHand : ICase { public readonly void Call(Work work, int n) => Instance.PropertyByHand = n; }
    internal struct OfPropertyWoven : ICase { public readonly void Call(Work work, int n) => Instance.PropertyWoven = n; }
    internal struct OfFieldByHand : ICase { public readonly void Call(Work work, int n) => Instance.FieldByHand(n); }
    internal struct OfFieldWoven : ICase { public readonly void Call(Work work, int n) => Instance.FieldWoven(n); }
}

internal sealed class Between(int least, int most) : AspectAttribute
{
    [DoesNotReturn]
    public static void Refuse(string name) => throw new ArgumentOutOfRangeException(name);

    [OnValue]
    public void Check([AdvisedValue] int value, [AdvisedName] string name)
    {
        if (value < least || value > most)
        {
            Refuse(name);
        }
    }
}
