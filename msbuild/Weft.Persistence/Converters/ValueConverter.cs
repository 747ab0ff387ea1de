using Weft.Persistence.Mapping;

namespace Weft.Persistence.Converters;

/// <summary>
/// Stores a member as a value that fits a column. All managers share one instance, on any thread. Null is stored as NULL, and
/// reaches neither method.
/// </summary>
/// <typeparam name="TValue">The member's type, without a <c>?</c>.</typeparam>
/// <typeparam name="TStored">A number, text, a date, a <see cref="Guid"/> or bytes.</typeparam>
public abstract class ValueConverter<TValue, TStored> : IConverter
{
    Type IConverter.StoredType => typeof(TStored);

    /// <summary>Equal values must give equal results, since saves and queries compare those.</summary>
    public abstract TStored ToStored(TValue value);

    /// <summary>The opposite of <see cref="ToStored"/>.</summary>
    public abstract TValue FromStored(TStored stored);

    object? IConverter.ToStored(object value) => ToStored((TValue)value);

    object? IConverter.FromStored(object stored) => FromStored((TStored)stored);
}

/// <summary>Gives the new mapping entry of a member, or of each member of a type, a converter.</summary>
[AttributeUsage(AttributeTargets.Field | AttributeTargets.Property | AttributeTargets.Class | AttributeTargets.Struct | AttributeTargets.Enum)]
public sealed class ConverterAttribute : Attribute
{
    /// <summary>A class derived from <see cref="ValueConverter{TValue, TStored}"/>, with a public constructor without parameters.</summary>
    public ConverterAttribute(Type converter) => _ = converter;

    /// <summary><c>text</c> for an enum's names, two words such as <c>Y/N</c> for a bool, or <c>value</c> for a struct's one member.</summary>
    public ConverterAttribute(string builtIn) => _ = builtIn;
}
