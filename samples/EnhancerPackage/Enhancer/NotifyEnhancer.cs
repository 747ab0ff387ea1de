using Weft.Authoring;

/// <summary>Makes each class with a <c>[Notify]</c> attribute raise <c>PropertyChanged</c> from its setters.</summary>
public sealed class NotifyEnhancer : Enhancer
{
    private static readonly FormattableString Handler = $"System.ComponentModel.PropertyChangedEventHandler";

    public override void Enhance(AssemblyDef assembly)
    {
        // Bases go first, so that a derived class finds the event there.
        foreach (TypeDef type in assembly.Types.Where(it => it.FindAttribute("NotifyAttribute") != null).OrderBy(Depth))
        {
            if (type.IsValueType)
            {
                type.ReportError("NOTIFY001", $"{type} is a struct, so its listeners would watch a copy. Make it a class.");
                continue;
            }

            if (!type.Is("System.ComponentModel.INotifyPropertyChanged"))
            {
                AddEvent(type);
            }

            foreach (PropertyDef property in type.Properties)
            {
                if (property is { IsStatic: false, Getter: { Parameters.Count: 0 } getter, Setter: { HasBody: true } setter })
                {
                    RaiseOnChange(property, getter, setter);
                }
            }
        }

        // The program then runs without the attribute's assembly.
        foreach (AttributeUse attribute in assembly.FindAttributeUses("NotifyAttribute"))
        {
            attribute.Remove();
        }

        assembly.References.FirstOrDefault(it => it.Name == "Notify.Attributes")?.Remove();
    }

    private static int Depth(TypeDef type) => type.BaseType?.Definition is TypeDef parent ? Depth(parent) + 1 : 0;

    private static void AddEvent(TypeDef type)
    {
        type.AddInterface($"System.ComponentModel.INotifyPropertyChanged");
        var handlers = type.Add<FieldDef>($".field private notserialized {Handler} '<handlers>'");
        type.Add($$"""
            {{Accessor("add_PropertyChanged", handlers, "Combine")}}
            {{Accessor("remove_PropertyChanged", handlers, "Remove")}}

            .event {{Handler}} PropertyChanged
            {
                .addon instance void add_PropertyChanged({{Handler}})
                .removeon instance void remove_PropertyChanged({{Handler}})
            }
            """);

        // If the class has its own OnPropertyChanged, that runs first.
        MethodDef raise = type.Methods.FirstOrDefault(IsOnPropertyChanged)
            ?? type.Add<MethodDef>($".method family hidebysig instance void OnPropertyChanged(string name) {{ ret }}");
        raise.AddExitCode($"""
                ldarg.0
                ldfld {handlers}
                dup
                brtrue raise
                pop
                br done
            raise:
                ldarg.0
                ldarg {raise.Parameters[0]}
                newobj instance void System.ComponentModel.PropertyChangedEventArgs::.ctor(string)
                callvirt instance void {Handler}::Invoke(object, System.ComponentModel.PropertyChangedEventArgs)
            done:
            """);
    }

    private static bool IsOnPropertyChanged(MethodDef method) =>
        method is { Name: "OnPropertyChanged", Parameters.Count: 1 } && method.Parameters[0].Type.FullName == "System.String";

    private static FormattableString Accessor(string name, FieldDef handlers, string operation) => $$"""
        .method public final hidebysig newslot specialname virtual instance void '{{name}}'({{Handler}} handler) synchronized
        {
            ldarg.0
            ldarg.0
            ldfld {{handlers}}
            ldarg handler
            call System.Delegate System.Delegate::'{{operation}}'(System.Delegate, System.Delegate)
            castclass {{Handler}}
            stfld {{handlers}}
            ret
        }
        """;

    private static void RaiseOnChange(PropertyDef property, MethodDef getter, MethodDef setter)
    {
        Local before = setter.AddLocal($"{property.Type}");
        setter.AddEntryCode($"ldarg.0 call {getter} stloc {before}");

        TypeRef comparer = property.Assembly.TypeOf($"System.Collections.Generic.EqualityComparer`1<{property.Type}>");
        setter.AddExitCode($"""
                call {comparer.FindMethod("get_Default")}
                ldloc {before}
                ldarg.0
                call {getter}
                callvirt {comparer.FindMethod("Equals")}
                brtrue unchanged
                ldarg.0
                ldstr {property.Name}
                callvirt {property.DeclaringType.ToTypeRef().FindMethod("OnPropertyChanged", "System.String")}
            unchanged:
            """);
    }
}
