// A unit test without a test framework. It enhances a copy of its own assembly, which has the model's classes.
using System.ComponentModel;
using System.Reflection;
using Weft.Authoring;

string output = Path.Combine(AppContext.BaseDirectory, "Enhanced.dll");
EnhancerTestResult result = EnhancerTest.Run(new NotifyEnhancer(), typeof(Person).Assembly.Location, output);
Check(result.Succeeded, result.ToString());

Type type = Assembly.LoadFile(output).GetType(nameof(Person), throwOnError: true)!;
var person = (INotifyPropertyChanged)Activator.CreateInstance(type)!;
var changes = new List<string?>();
person.PropertyChanged += (_, change) => changes.Add(change.PropertyName);
type.GetProperty(nameof(Person.Age))!.SetValue(person, 36);
Check(changes is [nameof(Person.Age)], $"raised: {string.Join(", ", changes)}");
Console.WriteLine("passed");

static void Check(bool holds, string otherwise)
{
    if (!holds)
    {
        throw new InvalidOperationException(otherwise);
    }
}
