using Weft.Authoring;

/// <summary>Gives each class with a <c>[Value]</c> attribute a ToString, Equals and GetHashCode over its properties.</summary>
public sealed class ValueEnhancer : Enhancer
{
    public override void Enhance(AssemblyDef assembly)
    {
        foreach (TypeDef type in assembly.FindAttributeUses("Shop.ValueAttribute").Select(it => it.Target).OfType<TypeDef>())
        {
            if (type.Methods.FirstOrDefault(it => it.Name is "ToString" or "Equals" or "GetHashCode") is MethodDef own)
            {
                own.ReportError("VALUE001", $"[Value] writes {own.Name} itself. Remove the method or the attribute.");
                continue;
            }

            PropertyDef[] all = [.. type.Properties.Where(it => it is { IsStatic: false, Getter.Parameters.Count: 0 })];
            TypeRef comparer = assembly.TypeOf($"System.Collections.Generic.EqualityComparer`1");
            MemberRef Comparer(PropertyDef of, string name) =>
                comparer.Resolve()!.Methods.Single(it => it.Name == name).On(comparer.MakeGenericType(of.Type));

            type.Add($$"""
                .method public hidebysig virtual instance string ToString()
                {
                    ldstr "{{type.Name.Split('`')[0]}} {"
                    {{all.Select(FormattableString (it) => $"""
                        ldstr " {it.Name} = " ldarg.0 call {it.Getter} box {it.Type}
                        call string System.String::Concat(object, object, object)
                        """)}}
                    ldstr " }" call string System.String::Concat(string, string)
                    ret
                }

                .method public hidebysig virtual instance bool Equals(object other)
                {
                    ldarg other isinst {{type}} brfalse differs
                    {{all.Select(FormattableString (it) => $"""
                        call {Comparer(it, "get_Default")}
                        ldarg.0 call {it.Getter}
                        ldarg other castclass {type} call {it.Getter}
                        callvirt {Comparer(it, "Equals")} brfalse differs
                        """)}}
                    ldc.i4.1 ret
                differs:
                    ldc.i4.0 ret
                }

                .method public hidebysig virtual instance int32 GetHashCode()
                {
                    ldc.i4.0
                    {{all.Select(FormattableString (it) => $"""
                        ldc.i4 31 mul
                        call {Comparer(it, "get_Default")} ldarg.0 call {it.Getter} callvirt {Comparer(it, "GetHashCode")} add
                        """)}}
                    ret
                }
                """);
        }
    }
}
