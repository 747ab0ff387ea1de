using Shop;

Time.Frozen = new DateTime(1999, 12, 31);
Console.WriteLine(new HappyHour().Receipt("tea"));

Line<string> line = new("tea", 2), same = new("tea", 2), other = new("tea", 3);
Console.WriteLine($"{line} {line.Equals(same)} {line.Equals(other)} {line.GetHashCode() == same.GetHashCode()}");

// Price is not virtual in the source. Other projects see what the enhancers have changed.
internal sealed class HappyHour : Till
{
    public override decimal Price(string product) => 1;
}
