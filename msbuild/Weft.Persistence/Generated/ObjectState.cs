using System.ComponentModel;
using System.Runtime.CompilerServices;
using Weft.Persistence.Mapping;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Generated;

/// <summary>
/// For generated code: what a manager knows of one object. The static methods run before each access to a stored field.
/// They check the target, since a shallow copy of an object starts with the state of the original.
/// </summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public class ObjectState
{
    private Slot[]? slots;

    internal ObjectState(Tracker tracker, ClassMap map, IPersistent target)
        : this(tracker, map)
    {
        Target = target;
        target.State = this;
        UnseenWrites.Watch(this);
    }

    /// <summary>For a <see cref="Batch"/>, which has no target of its own.</summary>
    private protected ObjectState(Tracker tracker, ClassMap map) => (Tracker, Class, Target) = (tracker, map, null!);

    internal Tracker Tracker { get; }

    internal ClassMap Class { get; }

    internal IPersistent Target { get; }

    /// <summary>Empty until the object has a row.</summary>
    internal ObjectId Key { get; set; }

    internal long Version { get; set; }

    /// <summary>Whether no committed save has given the object a row yet.</summary>
    internal bool IsNew { get; set; }

    internal bool IsDeleted { get; set; }

    internal bool IsQueued { get; set; }

    internal bool IsDetached => Target.State != this;

    /// <summary>Most objects are only read, and never need slots.</summary>
    internal bool HasSlots => slots is not null;

    internal ref Slot this[Member member] => ref (slots ??= new Slot[Class.Table.SlotCount])[member.Slot];

    /// <summary>Before a relation, or a value that can change in place, is read.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void Reading(object target, ObjectState? state, int field) => state?.ForReading(target, field)?.OnRead(field);

    /// <summary>Before a field is written.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void Writing(object target, ObjectState? state, int field) => state?.For(target)?.OnWrite(field);

    /// <summary>Before a field's address is taken, through which it may be written at any later time.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void Addressing(object target, ObjectState? state, int field) => state?.For(target)?.OnAddress(field);

    /// <summary>Before a field of an <see cref="IReportingValue"/> is written, or its address is taken.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void Changing(object value, ObjectState? state, int field) => state?.OnValueChange(value);

    /// <summary>Before <see cref="object.MemberwiseClone"/>, which reads every field.</summary>
    public static void Cloning(object target)
    {
        ObjectState? state = Of(target);
        for (int field = 0; field < state?.Class.Fields.Count; field++)
        {
            state.OnRead(field);
        }
    }

    internal static ObjectState? Of(object? target) => target is IPersistent persistent ? persistent.State?.For(target) : null;

    internal object? Read(Member member) => Target.Read(member.Field);

    internal void Write(Member member, object? value) => Target.Write(member.Field, value);

    internal void MarkChanged(Member member)
    {
        Tracker.Database.CheckNotSaving();
        this[member].IsChanged = true;
        Tracker.Enqueue(this);
    }

    internal string Describe() => Key.IsEmpty ? $"a new {Class.Name}" : $"{Class.Name} {Key}";

    private ObjectState? For(object target) => ReferenceEquals(target, Target) ? this : (this as Batch)?.Wake(target);

    // An object of a batch has not been written, so its foreign-key members are right without waking it.
    private ObjectState? ForReading(object target, int field) =>
        ReferenceEquals(target, Target) ? this : Tracker.ClassOf(target).Fields[field] is ScalarMember { IsMutable: false } ? null : For(target);

    // All of a new object is saved, so nothing about it needs noting.
    private void OnRead(int field)
    {
        if (!IsNew)
        {
            Class.Fields[field].Expose(this);
        }
    }

    private void OnWrite(int field)
    {
        Tracker.Database.CheckNotSaving();
        if (!IsNew)
        {
            Member member = Class.Fields[field];
            member.PrepareWrite(this);
            MarkChanged(member);
        }
    }

    private void OnValueChange(object value)
    {
        ((IReportingValue)value).State = null;
        foreach (DataMember member in Class.Data)
        {
            if (member.IsMutable && ReferenceEquals(Read(member), value))
            {
                Tracker.Watch(this, member);
            }
        }
    }

    private void OnAddress(int field)
    {
        OnRead(field);
        Tracker.Watch(this, Class.Fields[field]);
    }
}
