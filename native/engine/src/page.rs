//! Web pages that are one file each. Their parts are in `pages/`.

use serde::Serialize;

/// The page may load nothing, so it is safe to open and to pass on.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
const SHARED_STYLE: &str = include_str!("../pages/shared/base.css");
const SHARED_MODULES: [&str; 2] =
    [include_str!("../pages/shared/dom.js"), include_str!("../pages/shared/theme.js")];

/// All of it is Weft's own text. The user's goes into the data, and the script puts that into text nodes.
pub(crate) struct Page {
    pub title: &'static str,
    pub body: &'static str,
    pub style: &'static str,
    /// Each after those that it imports. They are joined into one, so their top-level names must differ.
    pub modules: &'static [&'static str],
}

impl Page {
    pub fn with_data(&self, data: &impl Serialize) -> serde_json::Result<String> {
        let Self { title, body, style, modules } = self;
        // In JSON a `<` can only be part of a string, and without one nothing ends the element.
        let data = serde_json::to_string(data)?.replace('<', "\\u003c");
        let script: String =
            SHARED_MODULES.iter().chain(*modules).map(|it| without_imports(it)).collect();
        Ok(format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{title}</title>
<style>
{SHARED_STYLE}{style}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
{body}<script type="application/json" id="data">{data}</script>
<script type="module">
{script}</script>
</body>
</html>
"#
        ))
    }
}

/// The formatter keeps them first, and ends each with a semicolon.
fn without_imports(mut module: &str) -> &str {
    while let Some((_, rest)) = module.strip_prefix("import ").and_then(|it| it.split_once(';')) {
        module = rest.trim_start();
    }
    module
}
