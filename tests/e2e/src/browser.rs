//! Opening a page that Weft has written in headless Chromium.

use std::process::Command;

use camino::Utf8Path;

use crate::{Run, Scratch, Tool, read, repository, write};

const QUIET: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
];

/// Runs a script of `native/engine/pages` after the page's own, and returns the text with which that replaces the page.
pub fn page_in_browser(page: &Utf8Path, script: &str) -> String {
    let folder = Scratch::new();
    let script = read(repository().join("native/engine/pages").join(script));
    let copy = folder.join("page.html");
    write(&copy, [&read(page)[..], b"<script type=module>", &script, b"</script>"].concat());

    let mut chromium = Command::new(Tool::Chromium.folder().join("chromium"));
    chromium.args(QUIET).arg(format!("--user-data-dir={}", folder.join("profile")));
    // Chromium has no sandbox for root, and GitHub's machines allow it none.
    if is_root() || std::env::var_os("GITHUB_ACTIONS").is_some() {
        chromium.arg("--no-sandbox");
    }
    let dom = chromium.arg("--dump-dom").arg(copy).run().success().stdout;
    let text = dom.lines().filter(|line| !line.starts_with('<')).collect::<Vec<_>>().join("\n");
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

fn is_root() -> bool {
    cfg!(unix) && Command::new("id").arg("-u").run().stdout.trim() == "0"
}
