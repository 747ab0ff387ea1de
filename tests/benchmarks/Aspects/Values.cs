using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using Weft;

internal sealed partial class Work
{
    private const int Most = 1_000_000;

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
