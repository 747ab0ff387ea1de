using System.Globalization;
using System.Text;

namespace Weft.Tasks;

/// <summary>
/// Writes the request. Each method returns JSON text on one line. No JSON library is present in every host of the task,
/// and loading one would cost more than enhancing a small assembly.
/// </summary>
internal static class Json
{
    public static string Member(string name, string json) => Text(name) + ": " + json;

    public static string List(params string[] elements) => string.Join(", ", elements);

    public static string Object(params string[] members) => "{" + List(members) + "}";

    public static string Array(params string[] elements) => "[" + List(elements) + "]";

    public static string Flag(bool value) => value ? "true" : "false";

    public static string Text(string? text)
    {
        var json = new StringBuilder("\"");
        foreach (char character in text ?? "")
        {
            _ = character switch
            {
                '"' or '\\' => json.Append('\\').Append(character),
                < ' ' => json.Append("\\u").Append(((int)character).ToString("x4", CultureInfo.InvariantCulture)),
                _ => json.Append(character),
            };
        }

        return json.Append('"').ToString();
    }
}
