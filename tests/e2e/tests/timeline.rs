//! `weft timeline`, on what a real program has written and on timelines whose sums are known.

use camino::Utf8PathBuf;
use serde_json::{Value, json};
use weft_e2e::{
    Compile, Framework, Ran, Run, Scratch, assert_same_lines, page_in_browser, read, require, weft,
    weft_runtime, write,
};

/// A timeline as the sink lays it out. Each event is `PHASE THREAD MILLISECONDS [NAME] [#ID]`.
fn timeline(program: &str, events: &str) -> String {
    let opening =
        json!({ "ph": "M", "pid": 1, "name": "process_name", "args": { "name": program } });
    let mut text = format!("[{opening}");
    for event in events.split(',').map(str::trim).filter(|it| !it.is_empty()) {
        let (event, id) = event.split_once(" #").unwrap_or((event, ""));
        let parts: Vec<_> = event.splitn(4, ' ').collect();
        let number = |text: &str| text.parse::<u64>().unwrap();
        let mut event =
            json!({ "ph": parts[0], "tid": number(parts[1]), "ts": number(parts[2]) * 1000 });
        if let Some(name) = parts.get(3) {
            event["name"] = json!(name);
        }
        if !id.is_empty() {
            event["id"] = json!(number(id));
        }
        text += &format!(",\n{event}");
    }
    text + "\n]\n"
}

struct Saved(Scratch);

impl Saved {
    fn new(contents: impl AsRef<[u8]>) -> Self {
        let folder = Scratch::new();
        write(folder.join("weft-timeline.json"), contents);
        Self(folder)
    }

    fn run(&self, flags: &[&str]) -> Ran {
        weft().arg("timeline").args(flags).current_dir(&*self.0).run()
    }

    fn page(&self) -> Utf8PathBuf {
        self.run(&["--html", "page.html"]).success().says("the flame graph is in page.html");
        self.0.join("page.html")
    }

    /// Each frame of the flame graph: its path, its calls, and its total and own time.
    fn frames(&self) -> Vec<String> {
        let page = String::from_utf8(read(self.page())).unwrap();
        let (_, data) = page.split_once(r#"id="data">"#).unwrap();
        let data: Value = serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap();
        let (mut paths, mut frames) = (vec![String::new()], Vec::new());
        for frame in &data["frames"].as_array().unwrap()[1..] {
            let index = |field: &str| frame[field].as_u64().unwrap() as usize;
            let name = data["timeline"]["methods"][index("method")]["name"].as_str().unwrap();
            let mark = if frame["isResumed"] == true { "?" } else { "" };
            let path = format!("{}/{name}{mark}", paths[index("parent")]);
            frames.push(format!("{path} {} {} {}", frame["calls"], frame["elapsed"], frame["own"]));
            paths.push(path);
        }
        frames.sort();
        frames
    }
}

/// Two threads, with direct and indirect recursion.
const PLAIN: &str =
    "B 1 0 Main, B 1 10 Walk, B 2 10 Walk, B 1 20 Walk, B 1 25 Visit, B 1 30 Walk, i 1 31 a value,
                     E 1 34, E 1 40, E 1 50, E 1 60, E 2 1210, E 1 1300";

const PLAIN_TABLE: &str = " Total ms     Own ms  Calls  Longest ms  Method
1,300.000  1,250.000      1   1,300.000  Main
1,250.000  1,239.000      4   1,200.000  Walk
   15.000     11.000      1      15.000  Visit

6 calls of 3 methods on 2 threads
";

#[test]
fn the_table_counts_recursion_once_and_adds_up_threads() {
    let saved = Saved::new(timeline("App", PLAIN));
    let ran = saved.run(&[]).success();
    assert_same_lines(PLAIN_TABLE, &ran.stdout);
    assert_eq!(ran.stderr, "");
    let expected = [
        "/Main 1 1300.0 1250.0",
        "/Main/Walk 2 50.0 35.0",
        "/Main/Walk/Visit 1 15.0 11.0",
        "/Main/Walk/Visit/Walk 1 4.0 4.0",
        "/Walk 1 1200.0 1200.0",
    ];
    assert_eq!(saved.frames(), expected);

    let report = saved.run(&["weft-timeline.json", "--json", "--sort", "Calls", "--top", "1"]);
    let report: Value = serde_json::from_str(&report.success().stdout).unwrap();
    let walk = json!({ "name": "Walk", "isAsync": false, "calls": 4, "total": 1250.0, "own": 1239.0, "longest": 1200.0 });
    let expected = json!({ "program": "App", "duration": 1300.0, "threads": 2, "calls": 6, "unfinished": 0, "methods": [walk] });
    assert_eq!(report["timeline"], expected);
    saved.run(&["--top", "0"]).exits_with(2).says("a number from 1 on, or all");
}

#[test]
fn each_column_sorts() {
    let events = "B 1 0 Total, B 1 0 Own, E 1 30, B 1 30 Calls, E 1 30, B 1 30 Calls, E 1 30, B 1 30 Calls, E 1 35,
                  E 1 40, B 1 40 Total, B 1 40 Own, E 1 70, E 1 80, B 2 0 Longest, B 2 0 Calls, E 2 20, E 2 50";
    let saved = Saved::new(timeline("App", events));
    for column in ["Total", "Own", "Calls", "Longest"] {
        let table = saved.run(&["--sort", column, "--top", "all"]).success().stdout;
        assert!(table.lines().nth(1).unwrap().ends_with(column), "{table}");
    }
}

#[test]
fn an_async_call_lasts_until_it_completes_and_stays_under_its_caller() {
    // Two calls of Load wait at once. The first goes on at 50, and its caller within its last step.
    let events = "B 1 0 Get, b 1 0 Get #1, B 1 1 Load, b 1 1 Load #2, E 1 3, E 1 4,
                  B 1 4 Put, b 1 4 Put #3, B 1 5 Load, b 1 5 Load #4, E 1 7, E 1 8,
                  B 2 50 Load, B 2 51 Parse, E 2 54, e 2 55 Load #2, B 2 55 Get, B 2 56 Show, E 2 66, e 2 67 Get #1, E 2 67, E 2 67,
                  B 3 90 Load, B 3 91 Parse, E 3 94, e 3 95 Load #4, B 3 95 Put, e 3 96 Put #3, E 3 96, E 3 96,
                  b 1 100 Runtime #5, e 2 130 Runtime #5";
    let saved = Saved::new(timeline("App", events));
    let expected = "Total ms  Own ms  Calls  Longest ms  Method
 144.000   8.000      2      90.000  Load (async)
  92.000   3.000      1      92.000  Put (async)
  67.000   4.000      1      67.000  Get (async)
  30.000   0.000      1      30.000  Runtime (async)
  10.000  10.000      1      10.000  Show
   6.000   6.000      2       3.000  Parse

8 calls of 6 methods on 3 threads
";
    assert_same_lines(expected, &saved.run(&[]).success().stdout);
    let expected = [
        "/Get 1 67.0 4.0",
        "/Get/Load 1 54.0 2.0",
        "/Get/Show 1 10.0 10.0",
        "/Load? 1 5.0 2.0",
        "/Load?/Parse 1 3.0 3.0",
        "/Put 1 92.0 3.0",
        "/Put/Load 1 90.0 4.0",
        "/Put/Load/Parse 1 3.0 3.0",
        "/Runtime 1 30.0 0.0",
    ];
    assert_eq!(saved.frames(), expected);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = timeline("App", PLAIN);
    let pretty = format!("{:#}", serde_json::from_str::<Value>(&text).unwrap());
    let wide = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    // The sink has filled more of its room by the time that the reader gets there.
    let later = format!("{},\n{{\"ph\":\"E\",\"tid\":1,\"ts\":0}}\n]\n]", " ".repeat(70_000));
    let files: [Vec<u8>; 4] = [
        format!("\u{FEFF}{}", text.replace('\n', "\r\n\r\n")).into(),
        pretty.into(),
        wide,
        text.replace("\n]", &later).into(),
    ];
    for file in files {
        let ran = Saved::new(file).run(&[]).success();
        assert_eq!((&*ran.stdout, &*ran.stderr), (PLAIN_TABLE, ""));
    }
}

#[test]
fn a_file_can_end_anywhere() {
    let text = timeline(
        "Äpp",
        "B 1 0 Main, B 1 1 Lö{\"a\\d, b 1 1 Lö{\"a\\d #1, E 1 2, B 1 5 Wait, E 1 7",
    );
    for length in (1..text.len() - 1).step_by(3) {
        Saved::new(&text.as_bytes()[..length]).run(&[]).success().says("info WEFT3022");
    }
    let (cut, _) = text.rsplit_once("\"tid\"").unwrap();
    for file in
        [cut.to_owned(), format!("{cut}\0\0\0\0"), format!("{cut}{}\n]", " ".repeat(70_000))]
    {
        let ran = Saved::new(file).run(&[]).success().says("is cut off, with 3 calls under way");
        ran.says("5.000   4.000      1       5.000  Main").says("Lö{\"a\\d (async)");
    }
    let headless = Saved::new(timeline("App", "E 1 1, e 1 2 Load #7, B 1 3 Main, E 1 4"));
    headless.run(&[]).success().says("warning WEFT3024: The timeline lacks the start of 2 calls");
}

#[test]
fn bad_input_is_refused_with_the_cure() {
    let good = timeline("App", PLAIN);
    let cases = [
        ("".to_owned(), "WEFT3020: This is not a timeline of Weft's: it is empty. Build with"),
        ("MZ\0\0".to_owned(), "(1): error WEFT3020"),
        (r#"{"traceEvents":[]}"#.to_owned(), "does not start with '['"),
        (good.replacen("\"B\"", "\"X\"", 1), "(2): error WEFT3020"),
        ("[1]".to_owned(), "WEFT3021: The timeline is damaged"),
        (good.replacen("\"ts\":25000", "\"ts\":-1", 1), "(6): error WEFT3021"),
        (good.replacen("\"ts\":25000", "\"ts\"", 1), "(6): error WEFT3021"),
        (good.replace("Visit", &"x".repeat(70_000)), "longer than 64 KB"),
        (good.repeat(2), "(16): error WEFT3021"),
    ];
    for (file, message) in cases {
        let saved = Saved::new(file);
        saved.run(&["--html", "page.html"]).exits_with(1).says(message);
        assert!(!saved.0.join("page.html").exists());
    }
    let saved = Saved::new(&good);
    saved.run(&["other.json"]).exits_with(1).says("WEFT0010").says("does not exist");
    saved.run(&["--html", "weft-timeline.json"]).exits_with(1).says("Name an .html file");
    assert_eq!(read(saved.0.join("weft-timeline.json")), good.as_bytes());
    Saved::new(timeline("App", "B 1 0 a\u{1B}[2Jb, E 1 1")).run(&[]).says(r"a\u{1b}[2Jb");
}

#[test]
fn deep_and_wide_timelines_keep_exact_sums_and_a_small_page() {
    let deep = "B 1 0 Even, B 1 0 Odd,".repeat(20_000) + &"E 1 9,".repeat(40_000);
    let wide: String = (0..25_000).map(|it| format!("B 2 {it} M{it}, E 2 {},", it + 1)).collect();
    let saved = Saved::new(timeline("App", &(deep + &wide)));
    saved.run(&[]).success().says("9.000   9.000  20,000       9.000  Odd").says("65000 calls");
    let frames = saved.frames();
    assert_eq!(frames.len(), 19_999);
    assert_eq!(frames.iter().map(|it| it.matches('/').count()).max(), Some(200));
}

#[test]
fn a_real_run_shows_its_slow_call() {
    require!(Dotnet);
    let program = Compile::fixture("timeline/Shop.cs").reference(&weft_runtime(Framework::Net10));
    let program = program.build().enhanced(&["--trace=timeline"]);
    program.run().success().says("done");
    let saved = Saved::new(read(program.folder().join("weft-timeline.json")));
    let report = saved.run(&["--json", "--top", "all"]).success().stdout;
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["diagnostics"], json!([]));
    let methods = report["timeline"]["methods"].as_array().unwrap();
    let expected = [
        ("Payments.CheckForFraud", 3, 330.0),
        ("Storage.Query", 12, 80.0),
        ("Checkout.Tax", 60, 55.0),
        ("Search.Distance", 60 * 193, 0.0),
    ];
    for (name, calls, least) in expected {
        let method = methods.iter().find(|it| it["name"] == format!("Shop.{name}")).unwrap();
        assert!(method["calls"] == calls && method["total"].as_f64().unwrap() > least, "{method}");
    }
    let path = "/Shop.Program.Main/Shop.Checkout.PlaceOrder/Shop.Payments.Charge/Shop.Payments.CheckForFraud 3 ";
    assert!(saved.frames().iter().any(|it| it.starts_with(path)), "{:#?}", saved.frames());
}

#[test]
fn the_page_zooms_and_searches_and_names_stay_text() {
    require!(Chromium);
    let markup = "</script><!--<script><img src=x onerror=alert(1)>";
    let events = format!(
        "B 1 0 Shop.App.Main, B 1 0 Shop.Data.Load, B 1 10 Shop.Data.Parse, E 1 50, E 1 60, B 1 60 {markup}, E 1 90,
         i 1 90 value, B 1 100 Shop.App.Wait"
    );
    let page = Saved::new(timeline(markup, &events));
    let seen = page_in_browser(&page.page(), "timeline/visit.js").replace(markup, "MARKUP");
    insta::assert_snapshot!(seen);

    let empty = Saved::new(timeline("App", ""));
    empty.run(&[]).success().says("warning WEFT3023");
    let seen = page_in_browser(&empty.page(), "timeline/visit.js");
    assert!(seen.contains("This timeline has no calls") && !seen.contains("frames"), "{seen}");
}
