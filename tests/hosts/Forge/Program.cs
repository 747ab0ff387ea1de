// Writes an assembly that no compiler would. Arguments: the output file, the kind, and that kind's own argument.
using System.Globalization;
using Forge;

File.WriteAllBytes(args[0], args[1..] switch
{
    ["pointer-tables", var input] => PointerTables.Add(File.ReadAllBytes(input)),
    ["damage", var kind, var input] => Damage.Apply(kind, File.ReadAllBytes(input)),
    [var kind, var size] => Oddities.Build(kind, int.Parse(size, CultureInfo.InvariantCulture)),
    _ => throw new ArgumentException("unknown command"),
});
