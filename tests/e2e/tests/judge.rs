//! The judge must fail on damaged output, or its passes mean nothing.

use weft_e2e::{
    Assembly, Case, Change, Compile, Kind, forge, judge_all, read, repository, require, write,
};

/// Asserts that the judge finds, in each damaged assembly, a fault with the given words.
#[track_caller]
fn finds(before: &Assembly, change: Change, damaged: &[(Assembly, &str)]) {
    let cases: Vec<_> =
        damaged.iter().map(|(after, _)| Case::new(&before.path(), &after.path(), change)).collect();
    for ((_, words), verdict) in damaged.iter().zip(judge_all(&cases)) {
        assert!(
            verdict.faults.iter().any(|fault| fault.contains(words)),
            "no {words:?} in {verdict:#?}"
        );
    }
}

fn replaced(bytes: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let at = bytes
        .windows(from.len())
        .position(|window| window == from)
        .expect("the bytes to damage are there");
    [&bytes[..at], to, &bytes[at + from.len()..]].concat()
}

fn specimen(from: &str, to: &str) -> Compile {
    let source = read(repository().join("tests/fixtures/formats/Specimen.cs"));
    let source = replaced(&source, from.as_bytes(), to.as_bytes());
    Compile::source("Specimen.cs", source).library().file("data", "content").flag("-resource:data")
}

fn intact() -> Compile {
    specimen("class", "class")
}

#[test]
fn it_finds_changed_rows_code_and_symbols() {
    require!(Dotnet);
    let edits = [
        ("\"reason\"", "\"season\"", "attribute changed"),
        ("Limit = 10", "Limit = 11", "default Int32 0B"),
        ("first, second", "second, first", "field order changed"),
        ("IDisposable, ICloneable", "ICloneable, IDisposable", "interface order changed"),
        ("T : class", "T : new()", "type parameter 0"),
        ("\"library\"", "\"liberty\"", "from module liberty"),
        ("parameter", "perimeter", "perimeter"),
        ("(int parameter);", "(int parameter); static int added;", "gained a row"),
        ("\"Company\"", "\"Compare\"", "Win32 resource changed"),
        ("\"literal\"", "\"lateral\"", "ldstr lateral"),
        ("n + 1000", "n - 1000", "became `IL_0008: sub"),
        ("catch (IOException)", "catch (  Exception)", "exception handlers changed"),
        ("try { var", "try {  var", "source position"),
        ("local = n + 1000; return local", "vocal = n + 1000; return vocal", "variable changed"),
        ("DayOfWeek.Monday", "DayOfWeek.Friday", "constant changed"),
        ("using Builder", "using Bricker", "imports changed"),
    ];
    let mut damaged: Vec<_> =
        edits.map(|(from, to, words)| (specimen(from, to).build(), words)).into();
    damaged.push((intact().file("data", "contest").build(), "content changed"));
    damaged.push((intact().flag("-platform:x64").build(), "machine changed"));
    damaged.push((intact().flag("-debug:embedded").build(), "separate PDB is gone"));
    damaged.push((intact().flag("-embed").build(), "gained a debug record"));
    finds(&intact().build(), Change::None, &damaged);
}

#[test]
fn it_finds_damaged_bytes() {
    require!(Dotnet);
    let before = intact().build();
    let damage = |kind| before.with_bytes(&forge(&["damage", kind, before.path().as_str()]));
    let other_data = replaced(&before.bytes(), &200_i64.to_le_bytes(), &201_i64.to_le_bytes());
    let damaged = [
        (before.with_bytes(&other_data), "data changed"),
        (damage("misaligned-data"), "lost its alignment of 8"),
        (damage("unsorted-attributes"), "lost its attribute"),
        (damage("pdb-checksum"), "checksum is wrong"),
        (damage("pdb-id"), "id does not match"),
        (before.with_bytes(&before.bytes()[..1000]), "unreadable"),
    ];
    finds(&before, Change::None, &damaged);
}

#[test]
fn it_finds_faults_in_the_wrapping() {
    require!(Dotnet);
    let before = intact().build();
    let traced = before.enhanced(&["--trace"]);
    // The old PDB under the new id is what a rewriter that forgets to move offsets would leave.
    let stale = traced.copy();
    let (old, new) = (read(before.pdb_path()), read(traced.pdb_path()));
    write(stale.pdb_path(), replaced(&old, pdb_id(&old), pdb_id(&new)));
    let faults = [
        "is not hidden",
        "source position",
        "range changed",
        "yield inside",
        "record 6da9a61e",
        "local signature",
    ];
    finds(&before, Change::Trace, &faults.map(|words| (stale.copy(), words)));
    finds(&before, Change::None, &[(traced, "<Weft>")]);
}

/// The first stream that a portable PDB lists is `#Pdb`, which opens with the id.
fn pdb_id(pdb: &[u8]) -> &[u8] {
    let header = pdb.windows(4).position(|window| window == b"#Pdb").unwrap() - 8;
    &pdb[u32::from_le_bytes(pdb[header..header + 4].try_into().unwrap()) as usize..][..20]
}

fn il(members: [&str; 4]) -> Assembly {
    let [plain, overriding, generic, in_generic] = members;
    let source = format!(
        ".assembly extern mscorlib {{ }} .assembly Code {{ }}
        .class public A extends [mscorlib]System.Object {{
            .method static int32 Plain(int32 n) {{ {plain} }}
            .method public virtual instance int32 Virtual() {{ {overriding} }}
            .method static int32 Generic<([mscorlib]System.IDisposable) T>() {{ {generic} }} }}
        .class public B`1<valuetype T> extends [mscorlib]System.Object {{
            .method public virtual instance int32 InGeneric() {{ {in_generic} }} }}"
    );
    Compile::source("Code.il", source).kind(Kind::Library).build()
}

#[test]
fn it_finds_a_branch_to_the_wrong_place() {
    require!(Dotnet, Mono);
    let good = "ldc.i4.1 ret";
    let branching = |target| {
        il([&format!("ldarg.0 brtrue {target} nop one: nop two: {good}"), good, good, good])
    };
    finds(&branching("one"), Change::None, &[(branching("two"), "went to #3 and goes to #4")]);
}

#[test]
fn the_jit_rejects_invalid_code_in_every_kind_of_method_unless_it_was_invalid_before() {
    require!(Dotnet, Mono);
    let (good, bad) = ("ldc.i4.1 ret", "add ret");
    let (valid, invalid) = (il([good; 4]), il([bad; 4]));
    let verdicts = judge_all(&[
        Case::new(&valid.path(), &invalid.path(), Change::Any),
        Case::new(&invalid.path(), &invalid.path(), Change::Any),
    ]);
    let rejections =
        verdicts[0].faults.iter().filter(|fault| fault.contains("InvalidProgramException"));
    assert_eq!(rejections.count(), 4, "{verdicts:#?}");
    assert_eq!((verdicts[1].faults.len(), verdicts[1].never_compiled), (0, 4));
}

#[test]
fn it_reports_a_crash_of_the_runtime_and_goes_on() {
    require!(Dotnet);
    let library = |code: &str| {
        let source = format!(
            "class C {{ [System.Runtime.CompilerServices.ModuleInitializer] internal static void I() {{ {code} }} void M() {{ }} }}"
        );
        Compile::source("C.cs", source).library().build()
    };
    let (sound, crashing) = (library(""), library("Environment.Exit(3);"));
    let verdicts = judge_all(
        &[&crashing, &sound].map(|after| Case::new(&sound.path(), &after.path(), Change::Any)),
    );
    assert!(verdicts[0].faults.iter().any(|fault| fault.contains("crashed")), "{verdicts:#?}");
    assert!(verdicts[1].faults.is_empty() && verdicts[1].compiled > 0, "{verdicts:#?}");
}
