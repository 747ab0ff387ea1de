using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace Weft.HotReload;

/// <summary>Finds the methods that the compiler has replaced, and enhances them again.</summary>
internal sealed class Repairer
{
    /// <summary>For generic methods, whose compilation cannot be waited for.</summary>
    private static readonly TimeSpan JitPatience = TimeSpan.FromMilliseconds(200);

    private readonly Module module;
    private readonly Baseline baseline;
    private readonly Directory directory;
    private readonly Delta delta;
    private readonly TypeTokens types;

    /// <summary>The code that methods were last seen with or given, where it is not that of the file.</summary>
    private readonly Dictionary<int, IList<byte>> settled = [];

    public Repairer(Module module, Baseline baseline, Directory directory)
    {
        if (baseline.HashOfNames() != directory.HashOfNames)
        {
            throw Baseline.Rewritten();
        }

        (this.module, this.baseline, this.directory) = (module, baseline, directory);
        (delta, types) = (new Delta(module, baseline), new TypeTokens(module, baseline));
    }

    /// <summary>Spares most assemblies the search. An edit refers anew to its class's base, which an interface does not have.</summary>
    public bool MayBeEdited =>
        module.Assembly.GetReferencedAssemblies().Length > baseline.RowCount(Baseline.AssemblyRef)
        || baseline.MethodsOfInterfaces().Any(IsEdited);

    public IEnumerable<MethodBase> AllMethods() =>
        Enumerable.Range(1, baseline.RowCount(Baseline.MethodDef)).Select(row => Load(Baseline.MethodDef << 24 | row)).OfType<MethodBase>();

    public void Repair(IEnumerable<MethodBase> methods, bool isRunning)
    {
        SortedDictionary<int, IEnumerable<byte>> slots = [], callers = [];
        List<MethodBase> edited = [];
        foreach (MethodBase method in methods.Where(it => baseline.Has(it.MetadataToken)))
        {
            var (code, token) = (Read(method), method.MetadataToken);
            if (code is null || !IsEdited(code))
            {
                continue;
            }

            edited.Add(method);
            if (directory.Slots.TryGetValue(token, out Slot slot))
            {
                BodyWriter writer = Rewrite(code, slot);
                (slots[slot.Token], settled[slot.Token]) = (writer.Finish(types), writer.Bytes);
                (callers[token], settled[token]) = baseline.Body(token);
                (callers[slot.Carrier], settled[slot.Carrier]) = baseline.Body(slot.Token);
            }
            else if (directory.Fingerprints.TryGetValue(token, out uint fingerprint))
            {
                (callers[token], settled[token]) = code.Fingerprint() == fingerprint
                    ? baseline.Body(token)
                    : throw NeedsBuild(Name(method));
            }
            else if (code.Instructions().Any(it => Accessor(it) is not null))
            {
                BodyWriter writer = Rewrite(code, null);
                (callers[token], settled[token]) = (writer.Finish(types), writer.Bytes);
            }
            else
            {
                settled[token] = code.Bytes;
            }
        }

        // Other threads go on, so a slot has its code before anything calls it.
        delta.Apply(slots);
        delta.Apply(callers);
        CheckNewMethods(edited);
        if (isRunning && callers.Count > 0)
        {
            // A thread that was compiling the unenhanced code meanwhile installs it after the repair, and it would stay.
            edited.FindAll(it => callers.ContainsKey(it.MetadataToken) && !it.ContainsGenericParameters).ForEach(WaitForJit);
            Thread.Sleep(JitPatience);
            delta.Apply(slots);
            delta.Apply(callers);
        }
    }

    private static string Name(MethodBase method) => $"{method.DeclaringType}.{method.Name}";

    /// <summary>What cannot be loaded cannot run either.</summary>
    private static T? UnlessMissing<T>(Func<T> load)
        where T : class
    {
        try
        {
            return load();
        }
        catch (Exception failure) when (failure is TypeLoadException or IOException)
        {
            return null;
        }
    }

    private static void WaitForJit(MethodBase method) => UnlessMissing(() =>
    {
        RuntimeHelpers.PrepareMethod(method.MethodHandle);
        return method;
    });

    private static Code? Read(MethodBase method) => UnlessMissing(() => new Code(method));

    private MethodBase? Load(int token) => UnlessMissing(() => module.ResolveMethod(token));

    private bool IsEdited(Code code)
    {
        int token = code.Method.MetadataToken;
        return !code.Bytes.SequenceEqual(settled.TryGetValue(token, out IList<byte> known) ? known : baseline.Body(token).Code);
    }

    private bool IsEdited(int token) =>
        baseline.Body(token).Code.Count > 0 && Load(token) is MethodBase method && Read(method) is Code code && IsEdited(code);

    /// <summary>The row of a new method is not in the file, so no delta can be made for it.</summary>
    private void CheckNewMethods(List<MethodBase> edited)
    {
        foreach (MethodBase method in NewMethods())
        {
            if (Read(method) is Code code && code.Instructions().Any(it => Accessor(it) is not null))
            {
                throw UnseenAccess(code);
            }

            // It has taken the place of an enhanced lambda or state machine.
            if (Members.OriginOf(method) is { } origin
                && edited.Exists(it => it.DeclaringType == origin.Type && it.Name == origin.Member)
                && Members.Within(origin.Type).Any(it => IsEnhanced(it.MetadataToken) && Members.OriginOf(it) == origin))
            {
                throw NeedsBuild($"{origin.Type}.{origin.Member}");
            }
        }
    }

    private List<MethodBase> NewMethods()
    {
        var methods = new List<MethodBase?>();
        try
        {
            while (true)
            {
                methods.Add(Load(Baseline.MethodDef << 24 | (baseline.RowCount(Baseline.MethodDef) + methods.Count + 1)));
            }
        }
        catch (ArgumentOutOfRangeException)
        {
            return [.. methods.OfType<MethodBase>()];
        }
    }

    private bool IsEnhanced(int method) => directory.Slots.ContainsKey(method) || directory.Fingerprints.ContainsKey(method);

    /// <summary>The method that stands for an access to an intercepted field; zero if there is none.</summary>
    private int? Accessor(Instruction instruction)
    {
        if (instruction.Op.OperandType != OperandType.InlineField || !directory.Fields.TryGetValue(instruction.Operand, out int[] accessors))
        {
            return null;
        }

        return accessors[instruction.Stem switch { "ldfld" or "ldsfld" => 0, "stfld" or "stsfld" => 1, _ => 2 }];
    }

    private BodyWriter Rewrite(Code code, Slot? slot)
    {
        var writer = new BodyWriter(code);
        int arguments = code.Method.GetParameters().Length + (code.Method.IsStatic ? 0 : 1);
        int endOfGuard = slot is { Succeed: not 0 } ? EndOfGuard(code) : int.MaxValue;
        foreach (Instruction instruction in code.Instructions())
        {
            writer.Begin(instruction);
            int shared = instruction.Stem is "ldarg" or "ldarga" or "starg"
                ? slot?.Shared.FindIndex(it => it.Number == instruction.Operand) ?? -1
                : -1;
            if (Accessor(instruction) is int accessor)
            {
                writer.Emit(OpCodes.Call, accessor != 0 ? accessor : throw UnseenAccess(code));
            }
            else if (shared >= 0)
            {
                UseReference(writer, instruction, arguments + shared, slot!.Shared[shared].Type);
            }
            else if (instruction.Start >= endOfGuard && instruction.Stem is "call" or "callvirt"
                && code.NameOf(instruction.Operand) is ("SetResult" or "SetException") and var name)
            {
                writer.Emit(OpCodes.Ldarg, 0);
                writer.Emit(OpCodes.Call, name == "SetResult" ? slot!.Succeed : slot!.Fail);
            }
            else
            {
                if (slot is { Suspend: not 0 } && instruction.Stem is "call" or "callvirt"
                    && code.NameOf(instruction.Operand) is "AwaitUnsafeOnCompleted" or "AwaitOnCompleted")
                {
                    writer.Emit(OpCodes.Ldarg, 0);
                    writer.Emit(OpCodes.Call, slot.Suspend);
                }

                writer.Copy(instruction);
            }
        }

        return writer;
    }

    private static NotSupportedException NeedsBuild(string method) => new($"{method} needs a build");

    private static NotSupportedException UnseenAccess(Code code) => new($"{Name(code.Method)} uses a field that Weft must see");

    /// <summary>An async method has the user's code in one <c>try</c>, and completes its task after that.</summary>
    private static int EndOfGuard(Code code) => code.Body!.ExceptionHandlingClauses.Max(it => it.TryOffset + it.TryLength);

    private static void UseReference(BodyWriter writer, Instruction instruction, int reference, int type)
    {
        if (instruction.Stem == "starg")
        {
            // The address has to lie under the value, which waits in the slot's own copy of the argument.
            writer.Copy(instruction);
            writer.Emit(OpCodes.Ldarg, reference);
            writer.Emit(OpCodes.Ldarg, instruction.Operand);
            writer.Emit(OpCodes.Stobj, type);
            return;
        }

        writer.Emit(OpCodes.Ldarg, reference);
        if (instruction.Stem == "ldarg")
        {
            writer.Emit(OpCodes.Ldobj, type);
        }
    }
}
