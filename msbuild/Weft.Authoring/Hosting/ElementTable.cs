namespace Weft.Authoring.Hosting;

/// <summary>
/// The one object of each handle. Neighbouring rows share a page, since a dictionary with an entry for each would miss
/// the processor's cache, and grow on the heap of large objects.
/// </summary>
internal sealed class ElementTable
{
    private const uint PageSize = 64;

    private readonly Dictionary<Handle, Slot[]> pages = [];

    public ref Element? this[Handle handle]
    {
        get
        {
            var key = new Handle(handle.Kind, handle.Library, handle.Id / PageSize, handle.Index);
            if (!pages.TryGetValue(key, out Slot[]? page))
            {
                pages[key] = page = new Slot[PageSize];
            }

            return ref page[handle.Id % PageSize].Element;
        }
    }

    // An array of a class would check the type at each access.
    private struct Slot
    {
        public Element? Element;
    }
}
