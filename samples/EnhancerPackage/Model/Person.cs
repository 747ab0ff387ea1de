[Notify]
public class Person
{
    public string Name { get; set; } = "";

    public int Age { get; set => field = Math.Max(0, value); }
}

[Notify]
public sealed class Member<TRole> : Person
{
    public TRole? Role { get; set; }
}
