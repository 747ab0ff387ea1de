using Weft.Authoring;

/// <summary>Sends each <c>DateTime.Now</c> to the class that the setting <c>Clock</c> names, so that tests can set the time.</summary>
public sealed class ClockEnhancer : Enhancer
{
    public override void Enhance(AssemblyDef assembly)
    {
        TypeDef? clock = assembly.FindType(Settings["Clock"]);
        if (clock?.FindProperty("Now") is not { IsStatic: true, Getter: MethodDef now })
        {
            assembly.ReportError("CLOCK001", $"There is no static {Settings["Clock"]}.Now. Add it, or correct the setting Clock.");
            return;
        }

        foreach (Instruction call in assembly.Types.Where(it => it != clock).SelectMany(it => it.Methods).SelectMany(it => it.Instructions))
        {
            if (call.Operand is MemberRef { FullName: "System.DateTime.get_Now" })
            {
                call.Replace($"{call.OpCode} {now}");
            }
        }
    }
}
