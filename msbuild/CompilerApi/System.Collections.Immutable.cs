using System.Collections.Generic;

[assembly: System.Reflection.AssemblyVersion("5.0.0.0")]

namespace System.Collections.Immutable;

public readonly struct ImmutableArray<T> : IEnumerable<T>
{
    extern IEnumerator<T> IEnumerable<T>.GetEnumerator();
    extern IEnumerator IEnumerable.GetEnumerator();
}
