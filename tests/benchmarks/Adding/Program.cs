using Weft.Authoring;

// Usage: Adding INPUT OUTPUT
return EnhancerTest.Run(new Twins(), args[0], args[1]).Succeeded ? 0 : 1;

/// <summary>Gives the class C a new method for each that it has, with one call of Add for each.</summary>
internal sealed class Twins : Enhancer
{
    public override void Enhance(AssemblyDef assembly)
    {
        TypeDef type = assembly.FindType("C")!;
        for (int number = type.Methods.Count; number > 0; number--)
        {
            type.Add($".method public static void Twin{number}() {{ ret }}");
        }
    }
}
