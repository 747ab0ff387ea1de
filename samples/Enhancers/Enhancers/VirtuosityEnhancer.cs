using System.Reflection;
using System.Reflection.Emit;
using Weft.Authoring;

/// <summary>Makes the public members of classes virtual, so that tests and proxies can override them.</summary>
[EnhancerOrder(1)] // After the others, which may add members and calls.
public sealed class VirtuosityEnhancer : Enhancer
{
    public override void Enhance(AssemblyDef assembly)
    {
        var changed = new HashSet<MemberDef?>();
        foreach (TypeDef type in assembly.Types.Where(it => !it.IsInterface && !it.Flags.HasFlag(TypeAttributes.Sealed)))
        {
            foreach (MethodDef method in type.Methods.Where(it => it is { IsPublic: true, IsStatic: false, IsConstructor: false }))
            {
                // A method that implements an interface is already virtual in IL, but final.
                if (!method.IsVirtual || method.Flags.HasFlag(MethodAttributes.Final | MethodAttributes.NewSlot))
                {
                    method.Flags = (method.Flags & ~MethodAttributes.Final) | MethodAttributes.Virtual | MethodAttributes.NewSlot;
                    changed.Add(method);
                }
            }
        }

        // The compiler has bound the calls and the delegates to these very methods.
        foreach (Instruction use in assembly.Types.SelectMany(it => it.Methods).SelectMany(it => it.Instructions))
        {
            if (use.Operand is MemberRef method && changed.Contains(method.Definition))
            {
                if (use.OpCode == OpCodes.Call)
                {
                    use.Replace($"callvirt {method}");
                }
                else if (use.OpCode == OpCodes.Ldftn)
                {
                    use.Replace($"dup ldvirtftn {method}");
                }
            }
        }
    }
}
