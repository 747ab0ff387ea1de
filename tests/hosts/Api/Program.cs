// Usage: Api PACKAGE NAME. Prints what other assemblies can use of a package's .NET Standard library.
using System.IO.Compression;
using System.Reflection;

using ZipArchive package = ZipFile.OpenRead(args[0]);
using var image = new MemoryStream();
package.GetEntry($"lib/netstandard2.0/{args[1]}.dll")!.Open().CopyTo(image);

const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static
    | BindingFlags.Instance | BindingFlags.DeclaredOnly;
foreach (Type type in Assembly.Load(image.ToArray()).GetExportedTypes().OrderBy(it => it.FullName, StringComparer.Ordinal))
{
    Console.WriteLine($"{type}{(type.BaseType is null ? "" : $" : {type.BaseType}")}");
    foreach (string member in type.GetMembers(Declared).Select(Describe).OfType<string>().Order(StringComparer.Ordinal))
    {
        Console.WriteLine($"  {member}");
    }
}

static string? Describe(MemberInfo member) => member switch
{
    MethodBase { IsPublic: true } or MethodBase { IsFamily: true } => member.ToString(),
    FieldInfo { IsPublic: true, IsLiteral: true } constant => $"{constant.Name} = {constant.GetRawConstantValue()}",
    FieldInfo { IsPublic: true, IsSpecialName: false } => member.ToString(),
    _ => null,
};
