using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Tracking;

/// <summary>
/// Under <c>dotnet watch</c>, an edited method runs for a moment before Weft has repaired it, and tells no manager what it
/// writes. So there, each save compares every value with what it was.
/// </summary>
internal static class UnseenWrites
{
    public static readonly bool ArePossible = Environment.GetEnvironmentVariable("DOTNET_WATCH") == "1"
        && Environment.GetEnvironmentVariable("DOTNET_MODIFIABLE_ASSEMBLIES") is not null;

    public static void Watch(ObjectState state)
    {
        if (ArePossible)
        {
            foreach (DataMember member in state.Class.Data)
            {
                state.Tracker.Watch(state, member);
            }
        }
    }
}
