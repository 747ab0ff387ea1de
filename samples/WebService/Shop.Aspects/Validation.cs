using System.ComponentModel.DataAnnotations;
using Weft;

namespace Shop.Aspects;

/// <summary>Trims a text, and refuses one that is then missing, empty or too long.</summary>
[AspectDefaults(Order = Layer.Validation, Inherit = true)]
public sealed class TextAttribute(int longest) : AspectAttribute
{
    [OnValue]
    public void Check([AdvisedValue] ref string? value, [AdvisedName] string name, [AdvisedNullable] bool optional)
    {
        value = value?.Trim();
        if (value is null ? !optional : value.Length == 0 || value.Length > longest)
        {
            throw new ValidationException($"{name} must have 1 to {longest} characters.");
        }
    }
}

/// <summary>Refuses a number outside a range, whose ends are allowed.</summary>
[AspectDefaults(Order = Layer.Validation, Inherit = true)]
public sealed class BetweenAttribute(int least, int most) : AspectAttribute
{
    [OnValue]
    public void Check([AdvisedValue] int value, [AdvisedName] string name)
    {
        if (value < least || value > most)
        {
            throw new ValidationException($"{name} must be between {least} and {most}.");
        }
    }
}
