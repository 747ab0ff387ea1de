using Weft.Persistence.Generated;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Mapping;

/// <summary>A relation to one object. Its slot holds the stored key.</summary>
internal sealed class Reference(string names, bool isOwned, string column) : Member(names)
{
    public bool IsOwned => isOwned;

    /// <summary>Whether the code declares that the member is never null, so that no save may make it so.</summary>
    public bool IsRequired { get; set; }

    public bool HasField => Field != NoField;

    public ClassMap Target { get; private set; } = null!;

    public Column Column { get; private set; } = null!;

    /// <summary>The target's list of the objects that refer to it in this way.</summary>
    public ListMember? Inverse { get; set; }

    public void Connect(ClassMap target)
    {
        Target = target;
        Column = Owner.Table.Add(target.Table.Key.Referring(column, HasField ? Path : $"{target.Name}.{Name}"));
        target.Table.Referrers.Add(this);
    }

    public ObjectId StoredKey(ObjectState state) => state.HasSlots ? ObjectId.From(state[this].Stored) : default;

    /// <summary>Notes the key in a row that was just loaded.</summary>
    public void Start(ObjectState state, object? key)
    {
        if (key is not null)
        {
            state[this].Stored = key;
        }
    }

    /// <summary>The object that the row refers to, if it has been loaded.</summary>
    public ObjectState? StoredTarget(ObjectState state) => state.Tracker.Known(Target.Table, StoredKey(state));

    public override void Expose(ObjectState state)
    {
        if (!state[this].IsLoaded)
        {
            LoadRelation(state, Mode.Sync).Now();
        }
    }

    public override Task LoadRelation(ObjectState state, Mode mode) => state[this].IsLoaded ? Task.CompletedTask : ShowStored(state, mode);

    /// <summary>Has a field that was read or written show the stored key again.</summary>
    public Task Revert(ObjectState state, Mode mode)
    {
        bool wasLoaded = state[this].IsLoaded;
        state[this].IsLoaded = false;
        return wasLoaded ? ShowStored(state, mode) : Task.CompletedTask;
    }

    public override void PrepareWrite(ObjectState state)
    {
        if (isOwned && !state.Tracker.IsDisposed)
        {
            Expose(state);
        }

        state[this].IsLoaded = true;
    }

    public override bool Differs(ObjectState state) => state.Read(this) is object target
        ? ObjectState.Of(target) is not ObjectState known || known != StoredTarget(state)
        : !StoredKey(state).IsEmpty;

    private async Task ShowStored(ObjectState state, Mode mode)
    {
        await state.Tracker.Rollbacks.Review(mode);
        ObjectId key = StoredKey(state);
        state.Write(this, key.IsEmpty ? null : (await state.Tracker.Loader.Find(Target, key, mode))?.Target);
        state[this].IsLoaded = true;
    }
}
