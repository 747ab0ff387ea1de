using System.Diagnostics;
using System.Text;

namespace Weft.CompilerServices;

/// <summary>One event in Chrome's trace-event format.</summary>
internal readonly struct TimelineEvent(char phase, int thread, long ticks, string? owner, string? member, long id)
{
    public const char Begin = 'B';
    public const char End = 'E';
    public const char Instant = 'i';
    public const char BeginAsync = 'b';
    public const char EndAsync = 'e';
    public const char ThreadName = 'M';

    /// <summary>In characters. At three bytes each, a line still fits a page of the file.</summary>
    public const int LongestLine = 1300;

    /// <summary>Leaves room for one more escape and for the end of the line.</summary>
    private const int EndOfName = LongestLine - 16;

    private const string HexDigits = "0123456789abcdef";

    /// <summary>The start of the array, with its first element.</summary>
    public static string Opening(string processName)
    {
        var line = new StringBuilder("[{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"");
        return AppendEscaped(line, processName).Append("\"}}").ToString();
    }

    /// <summary>Appends a comma and the event.</summary>
    public void AppendTo(StringBuilder line)
    {
        long nanoseconds = (long)(ticks * (1e9 / Stopwatch.Frequency));
        line.Append(",\n{\"ph\":\"").Append(phase);
        AppendNumber(line.Append("\",\"pid\":1,\"tid\":"), thread);
        AppendNumber(line.Append(",\"ts\":"), nanoseconds / 1000);
        AppendNumber(line.Append('.'), nanoseconds % 1000, digits: 3);
        if (phase is BeginAsync or EndAsync)
        {
            AppendNumber(line.Append(",\"cat\":\"async\",\"id\":"), id);
        }

        if (member is not null)
        {
            line.Append(phase == ThreadName ? ",\"name\":\"thread_name\",\"args\":{\"name\":\"" : ",\"name\":\"");
            if (owner is not null)
            {
                AppendEscaped(line, owner).Append('.');
            }

            AppendEscaped(line, member).Append(phase == ThreadName ? "\"}" : "\"");
        }

        line.Append('}');
    }

    /// <summary>Needs neither a culture nor a string.</summary>
    private static void AppendNumber(StringBuilder line, long number, int digits = 1)
    {
        if (number >= 10 || digits > 1)
        {
            AppendNumber(line, number / 10, digits - 1);
        }

        line.Append((char)('0' + (number % 10)));
    }

    private static StringBuilder AppendEscaped(StringBuilder line, string text)
    {
        for (int index = 0; index < text.Length && line.Length < EndOfName; index++)
        {
            char character = text[index];
            if (character is < ' ' or '"' or '\\')
            {
                line.Append("\\u00").Append(HexDigits[character >> 4]).Append(HexDigits[character & 0xF]);
            }
            else
            {
                line.Append(character);
            }
        }

        return line;
    }
}
