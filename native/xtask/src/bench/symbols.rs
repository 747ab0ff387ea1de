//! What a build pays for a large assembly: it has a portable PDB, and both files are replaced in place.

use super::measure::{self, Cost};
use super::roslyn::{CECIL, beside_cecil};
use super::shapes::Shape;
use super::{Bench, scaling};
use crate::paths;
use crate::process::Run;
use anyhow::{Result, ensure};
use std::fs;

const RUNS: usize = 15;
/// Each takes most of a minute, which is ample for the JIT.
const CECIL_RUNS: usize = 2;

/// The SDK has no PDB for its compiler, so this comes close to that assembly's size and number of methods.
const INPUT: Shape = Shape {
    name: "Orders",
    frame: ["namespace Shop {", "}"],
    repeated: r##"public class Order# {
        readonly List<int> lines = new(); readonly Dictionary<string, int> stock = new(); int total;
        public string Name { get; set; } = "Order #";
        public int Number# { get; set; }
        public int Count => lines.Count;
        public bool IsEmpty# => lines.Count == 0 && total == 0;
        public void Add#(int price, int count) {
            if (count <= 0) throw new ArgumentOutOfRangeException(nameof(count));
            for (int i = 0; i < count; i++) { lines.Add(price); total += price; } }
        public bool TryTake#(string item, int count, out int left) {
            if (!stock.TryGetValue(item, out left)) return false;
            if (left < count) return false;
            stock[item] = left -= count; return true; }
        public int Largest#(int least) {
            int best = least;
            foreach (int line in lines) { if (line > best) best = line; }
            return best; }
        public string Describe#(int kind) {
            switch (kind) { case 0: return Name; case 1: return Name + " of " + Count; case 2: return "none"; }
            return $"{Name}: {total}"; }
        public int Parse#(string text) {
            try { return int.Parse(text) + #; } catch (FormatException) { return -1; } finally { Number#++; } }
        public int Above#(int limit) => lines.Count(line => line > limit);
        public async Task<int> Load#(Stream stream, byte[] buffer) {
            int read = await stream.ReadAsync(buffer);
            Add#(read, 1); return total; }
        public static Order# Merge(Order# first, Order# second) {
            var merged = new Order# { Name = first.Name };
            merged.lines.AddRange(first.lines); merged.lines.AddRange(second.lines); return merged; }
        public void Clear() { lines.Clear(); total = 0; }
        public override string ToString() => Describe#(1); }"##,
    count: 2000,
    works: &[],
};

pub fn compare(bench: &Bench) -> Result<String> {
    let compiled = scaling::compile(bench, &INPUT, INPUT.count)?;
    let assembly = bench.folder.join("in-place/Input.dll");
    let restore = || {
        paths::copy(&compiled, &assembly)?;
        paths::copy(&compiled.with_extension("pdb"), &assembly.with_extension("pdb"))
    };
    let cost = |options: &[&str]| -> Result<Cost> {
        let mut weft = bench.weft()?;
        weft.args(["enhance", assembly.as_str(), "--trace"]).args(options);
        weft.arg("--reference").arg(compiled.with_file_name(""));
        let milliseconds = measure::median(RUNS, || {
            restore()?;
            measure::time(|| {
                let summary = weft.read()?;
                ensure!(summary.contains("traced"), "nothing was traced: {summary}");
                Ok(())
            })
        })?;
        restore()?;
        Ok(Cost { milliseconds, megabytes: measure::peak_megabytes(&weft)? })
    };
    let rows = [
        (CECIL, bench.cecil_cost(&compiled, CECIL_RUNS)?),
        ("Weft, with verification", cost(&[])?),
        ("Weft, `--verify off`", cost(&["--verify", "off"])?),
        ("Weft, only one class", cost(&["--include", "Shop.Order1000.*"])?),
    ];
    let megabytes =
        |kind| fs::metadata(compiled.with_extension(kind)).map(|it| it.len() as f64 / 1e6);
    Ok(format!(
        "{}\nThe assembly has {:.1} MB, and its PDB {:.1} MB.\n",
        beside_cecil("Tracing in place, with a PDB", &rows)?,
        megabytes("dll")?,
        megabytes("pdb")?
    ))
}
