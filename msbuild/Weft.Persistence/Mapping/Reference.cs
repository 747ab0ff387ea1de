using Weft.Persistence.Generated;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Mapping;

/// <summary>A relation to one object. Its slot holds the stored key.</summary>
internal sealed class Reference(string names, bool isOwned, string columns) : Member(names)
{
    public bool IsOwned => isOwned;

    /// <summary>Whether the code declares that the member is never null, so that no save may make it so.</summary>
    public bool IsRequired { get; set; }

    /// <summary>Whether a save refuses null even where the user has set it.</summary>
    public bool IsNotNull { get; set; }

    /// <summary>Whether the row cannot be written before that of its target.</summary>
    public bool NeedsTarget => Clearable.Length == 0 || (IsNotNull && Owner.Parent is null);

    public bool IsInKey { get; private set; }

    /// <summary>What the code says of deleting the target.</summary>
    public OnDelete? Rule { get; set; }

    public bool HasField => Field != NoField;

    public ClassMap Target { get; private set; } = null!;

    public KeyColumns Columns { get; private set; } = null!;

    /// <summary>The columns that become NULL when the reference does. Others hold a part of the key, or of another reference too.</summary>
    public Column[] Clearable { get; private set; } = [];

    public ForeignKeyMembers? Members { get; private set; }

    /// <summary>The member, or the list that it stores, for messages.</summary>
    public string Purpose => HasField ? Path : $"{Target.Name}.{Name}";

    /// <summary>The target's list of the objects that refer to it in this way.</summary>
    public ListMember? Inverse { get; set; }

    public void Connect(ClassMap target)
    {
        Target = target;
        Columns = new KeyColumns([.. target.Table.Key.Columns.Zip(columns.Split('\t'), (key, name) =>
        {
            Column column = Owner.Table.Columns.Find(it => it.Name == name) ?? Owner.Table.Add(key.Referring(name, Purpose));
            column.Referred ??= key;
            column.References.Add(this);
            return column;
        })]);
        target.Table.Referrers.Add(this);
    }

    /// <summary>Comes once all references are connected.</summary>
    public void Finish()
    {
        Column[] nullable = Array.FindAll(Columns.Columns, column => column is { IsKey: false, IsRequired: false, Member: null or { IsNullable: true } });
        Clearable = Array.FindAll(nullable, column => column.References.Count == 1) is { Length: > 0 } own ? own : nullable;
        IsNotNull |= Clearable.Length == 0;
        IsRequired |= IsNotNull;
        (IsInKey, Members) = (Array.Exists(Columns.Columns, column => column.IsKey), ForeignKeyMembers.Of(this));
    }

    /// <summary>Puts a target's key, or none, into a row that has the values of the object's members.</summary>
    public void Put(ObjectState state, ObjectId key, object?[] row)
    {
        if (!key.IsEmpty)
        {
            Columns.Put(key, row);

            // Too large a key must fail while the transaction can still be rolled back.
            foreach (ScalarMember member in Members?.Members ?? [])
            {
                member.FromKey(row[member.Column.Ordinal]!);
            }

            return;
        }

        bool clearsMembers = Members is not null && Members.Members.All(member => member.StoredValue(state) is not null);
        foreach (Column column in Clearable)
        {
            row[column.Ordinal] = clearsMembers || column.Member is null ? null : row[column.Ordinal];
        }
    }

    /// <summary>The stored key, or the one that the foreign-key members have been given since.</summary>
    public ObjectId CurrentKey(ObjectState state) => state.HasSlots && state[this].Shown is ObjectId shown ? shown : StoredKey(state);

    /// <summary>Whether the field has been given another object than the stored one.</summary>
    public bool IsPointedElsewhere(ObjectState state)
    {
        Members?.CatchUp(state);
        return HasField && state[this] is { MayDiffer: true, IsLoaded: true } && Differs(state);
    }

    public bool IsEdited(ObjectState state) => IsPointedElsewhere(state) || CurrentKey(state) != StoredKey(state);

    public ObjectId StoredKey(ObjectState state) => state.HasSlots ? ObjectId.From(state[this].Stored) : default;

    /// <summary>The key in a row, as the slot keeps it.</summary>
    public object? Read(RowReader reader) => Columns.Single is Column only ? reader.Read(only) : Columns.Read(reader).Value;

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
        Members?.CatchUp(state);
        if (!state[this].IsLoaded)
        {
            LoadRelation(state, Mode.Sync).Now();
        }
    }

    public override Task LoadRelation(ObjectState state, Mode mode)
    {
        Members?.CatchUp(state);
        return state[this].IsLoaded ? Task.CompletedTask : ShowCurrent(state, mode);
    }

    /// <summary>Has a field that was read or written show the stored key again.</summary>
    public Task Revert(ObjectState state, Mode mode)
    {
        bool wasLoaded = state[this].IsLoaded;
        state[this].IsLoaded = false;
        Members?.ShowStored(state);
        return wasLoaded ? ShowCurrent(state, mode) : Task.CompletedTask;
    }

    public override void PrepareWrite(ObjectState state)
    {
        Members?.CatchUp(state);
        if (isOwned && !state.Tracker.IsDisposed)
        {
            Expose(state);
        }

        state[this].IsLoaded = true;
    }

    public override bool Differs(ObjectState state) => state.Read(this) is object target
        ? ObjectState.Of(target) is not ObjectState known || known != StoredTarget(state)
        : !StoredKey(state).IsEmpty;

    private async Task ShowCurrent(ObjectState state, Mode mode)
    {
        await state.Tracker.Rollbacks.Review(mode);
        ObjectId key = CurrentKey(state);
        state.Write(this, key.IsEmpty ? null : (await state.Tracker.Loader.Find(Target, key, mode))?.Target);
        state[this].IsLoaded = true;
    }
}
