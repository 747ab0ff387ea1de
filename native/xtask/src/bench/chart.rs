//! The manual's bar chart of time and memory.

use super::measure::Cost;

const LABEL_WIDTH: usize = 190;
const PANEL_WIDTH: usize = 290;
const LONGEST_BAR: f64 = 210.0;
const ROW_HEIGHT: usize = 28;

/// The first row is the one to compare with, and is grey.
pub fn svg(rows: &[(&str, Cost)]) -> String {
    let baseline = |row: usize| ROW_HEIGHT * (row + 2) - 6;
    let mut shapes: Vec<String> = (0..)
        .zip(rows)
        .map(|(row, (name, _))| {
            format!(r#"<text x="10" y="{}">{}</text>"#, baseline(row), name.replace('`', ""))
        })
        .collect();
    let times: Vec<f64> = rows.iter().map(|(_, cost)| cost.milliseconds).collect();
    let peaks: Vec<f64> = rows.iter().map(|(_, cost)| cost.megabytes).collect();
    for (panel, title, unit, figures) in [(0, "Time", "ms", times), (1, "Peak memory", "MB", peaks)]
    {
        let x = LABEL_WIDTH + panel * PANEL_WIDTH;
        let scale = LONGEST_BAR / figures.iter().copied().fold(0.0, f64::max);
        shapes.push(format!(r#"<text x="{x}" y="22" font-weight="bold">{title}</text>"#));
        for (row, figure) in figures.into_iter().enumerate() {
            let (y, width) = (baseline(row), (figure * scale).ceil() as usize);
            let (top, end, fill) =
                (y - 14, x + width + 6, if row == 0 { "#999" } else { "#1b6ac9" });
            shapes.push(format!(
                r#"<rect x="{x}" y="{top}" width="{width}" height="18" fill="{fill}"/>"#
            ));
            shapes.push(format!(r#"<text x="{end}" y="{y}">{figure:.0} {unit}</text>"#));
        }
    }
    let (width, height) = (LABEL_WIDTH + 2 * PANEL_WIDTH, baseline(rows.len()) - 10);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}\n</svg>\n",
        shapes.join("\n")
    )
}
