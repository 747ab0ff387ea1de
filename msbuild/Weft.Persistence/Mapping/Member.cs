using Weft.Persistence.Generated;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Mapping;

/// <summary>A stored field or auto-property, and how changes to it are noticed.</summary>
internal abstract class Member(string names)
{
    public const int NoField = -1;

    private readonly string[] names = names.Split('\t');

    public string Name => names[0];

    public ClassMap Owner { get; private set; } = null!;

    public int Field { get; private set; }

    public int Slot { get; private set; }

    public string Path => $"{Owner.Name}.{Name}";

    /// <summary>Whether the property of that name does nothing but return this member.</summary>
    public bool IsReturnedBy(string property) => Array.IndexOf(names, property, 1) > 0;

    public void Place(ClassMap owner, int field) => (Owner, Field, Slot) = (owner, field, owner.Table.SlotCount++);

    /// <summary>Readies the field for code that is about to get its value, and may keep it.</summary>
    public abstract void Expose(ObjectState state);

    /// <summary>Loads a relation, unless it is loaded.</summary>
    public virtual Task LoadRelation(ObjectState state, Mode mode) => Task.CompletedTask;

    /// <summary>Finds out what saving must know of the value that is about to be replaced.</summary>
    public virtual void PrepareWrite(ObjectState state)
    {
    }

    /// <summary>Notes the present value of a watched member, unless its slot always has the stored one.</summary>
    public virtual void Remember(ObjectState state)
    {
    }

    /// <summary>Whether a watched member is no longer as it is stored.</summary>
    public abstract bool Differs(ObjectState state);
}
