//! The generated inputs whose growth is measured, and the work that is done on each.

/// C# that is repeated with a new number for each `#`.
pub struct Shape {
    pub name: &'static str,
    /// What stands before the repeated part, and after it.
    pub frame: [&'static str; 2],
    pub repeated: &'static str,
    /// How often it is repeated in the smaller input.
    pub count: usize,
    pub works: &'static [Work],
}

#[derive(Clone, Copy)]
pub enum Work {
    /// A name, and the arguments of `weft` without the files.
    Weft(&'static str, &'static [&'static str]),
    /// IL text for the class `C`, repeated like the C#.
    Patch(&'static str),
    /// tests/benchmarks/Adding.
    Add,
}

/// The aspects that `--aspect` can name, and what the shapes mix in.
pub const PRELUDE: &str = "using Weft; using Weft.Persistence;
    public class CountAttribute : AspectAttribute {
        [OnEntry] public static void Start([State] out int n, [MethodName] string name) => n = name.Length;
        [OnArgument] public static void Each<T>([Argument] T value) { }
        [OnExit] public static void Stop([State] int n) { } }
    public class LoggedAttribute : AspectAttribute { [OnEntry] public static void Start([Member] string log) { } }
    public class PassAttribute : AspectAttribute {
        [Around] public static T Run<T, TCall>(ref TCall call) where TCall : ICall<T> => call.Proceed(); }
    public interface ITagged { string Tag { get; set; } int Count(int n); }
    public class Tagging : ITagged { public string Tag { get; set; } public int Count(int n) => n; }";

const TRACE: Work = Work::Weft("trace", &["enhance", "--trace"]);
const OBFUSCATION: Work = Work::Weft("obfuscation", &["enhance", "--obfuscate"]);
const VERIFY: Work = Work::Weft("`weft verify`", &["verify"]);
const PERSISTENCE: Work = Work::Weft("persistence", &["enhance"]);
const MIXINS: Work = Work::Weft("mixins", &["enhance"]);
const INHERITED: Work = Work::Weft("an inherited aspect", &["enhance"]);

pub const SHAPES: [Shape; 11] = [
    Shape {
        name: "Classes",
        frame: ["", ""],
        repeated: "class C# { int sum; public string Name { get; set; } = \"#\";
            int Add(int n) { for (int i = 0; i < n; i++) { int k = i * #; sum += k; } return sum; }
            async Task<int> Later(int n) { await Task.Yield(); return Add(n); }
            IEnumerable<int> All() { yield return sum; }
            Func<int> Get(int n) => () => Add(n); }",
        count: 200,
        works: &[TRACE, Work::Weft("an aspect", &["enhance", "--aspect", "Count=C*"]), OBFUSCATION, VERIFY],
    },
    Shape {
        name: "Classes",
        frame: ["", ""],
        repeated: "[Mixin(typeof(Tagging))] class C# { int Own() => #; }",
        count: 1000,
        works: &[MIXINS],
    },
    Shape {
        name: "Classes",
        frame: ["", ""],
        repeated: "[Persistent] public class C# { int age; public string Name { get; set; }
            [Relation] public C# Next { get; set; } public int Grow() => ++age; }",
        count: 300,
        works: &[PERSISTENCE],
    },
    Shape {
        name: "Statements of one method",
        frame: ["class C { int Long(int n) {", "return n; } }"],
        repeated: "try { if (n == #) return #; n = Math.Max(n, #); } finally { n++; }",
        count: 1000,
        works: &[TRACE],
    },
    Shape {
        name: "Members of one class",
        frame: ["class C { string log = \"\";", "}"],
        repeated: "int f#; public int P# { get; set; } public int M#(int x) => x + f#++;",
        count: 700,
        works: &[
            TRACE,
            Work::Weft("`[Member]`", &["enhance", "--aspect", "Logged=C.M*"]),
            Work::Weft("around advice", &["enhance", "--aspect", "Pass=C.M*"]),
            OBFUSCATION,
            VERIFY,
            Work::Patch(
                ".method public instance int32 M#(int32 x) { ldc.i4.2 ret }
                 .method public instance int32 New#(int32 x) { ldarg.0 ldarg.1 call instance int32 C::M#(int32) ret }",
            ),
            Work::Add,
        ],
    },
    Shape {
        name: "Members of one class",
        frame: ["[Persistent] public class C {", "}"],
        repeated: "public int P# { get; set; }",
        count: 150,
        works: &[PERSISTENCE],
    },
    Shape {
        name: "Overloads",
        frame: ["[Count(Inherit = true)] partial interface I; partial class B : I;", ""],
        repeated: "class T#; partial interface I { int Visit(T# x); } partial class B { public virtual int Visit(T# x) => 1; }
            partial class C : B { public override int Visit(T# x) => 2; }",
        count: 200,
        works: &[INHERITED, VERIFY],
    },
    Shape {
        name: "Overloads",
        frame: ["partial class B<X> : I<X>;", ""],
        repeated: "class T#; partial interface I<X> { int Visit(T# x); } partial class B<X> { public virtual int Visit(T# x) => 1; }
            partial class C : B<int>, I<string> { public override int Visit(T# x) => base.Visit(x); int I<string>.Visit(T# x) => 3; }",
        count: 200,
        works: &[TRACE, OBFUSCATION, Work::Weft("`weft verify`, generic", &["verify"])],
    },
    Shape {
        name: "Overloads",
        frame: ["partial class B : I; [Mixin(typeof(B))] partial class C;", ""],
        repeated: "class T#; partial interface I { int Visit(T# x); int Own(T# x); }
            partial class B { public int Visit(T# x) => 1; public int Own(T# x) => 1; } partial class C { public int Own(T# x) => 2; }",
        count: 200,
        works: &[MIXINS],
    },
    Shape {
        name: "Subclasses",
        frame: ["[Count(Inherit = true)] partial class B;", ""],
        repeated: "partial class B { public virtual int Step#(int x) => x; } class C# : B { public override int Step#(int x) => 2; }",
        count: 400,
        works: &[INHERITED, Work::Weft("that, and obfuscation", &["enhance", "--obfuscate"]), VERIFY],
    },
    Shape {
        name: "Subclasses",
        frame: ["[Persistent] public class B { public int Age { get; set; } }", ""],
        repeated: "public class C# : B { public int P# { get; set; } }",
        count: 150,
        works: &[PERSISTENCE],
    },
];
