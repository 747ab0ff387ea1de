//! `samples/WebService`, built from the packages and used over HTTP on the loopback interface.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use weft_e2e::{assert_same_lines, dotnet, files_under, read, repository, require};

use crate::samples::copy_of;
use crate::workspace::Workspace;

pub const PROJECT: &str = "WebService/Shop.Web";
const PATIENCE: Duration = Duration::from_secs(300);
const CACHED_RESULTS: usize = 20;
const ANYONE: &str = "";
const STAFF: &str = "key-of-staff";
const MANAGER: &str = "key-of-manager";

/// Builds a copy of the sample with these flags, checks each aspect, and returns all replies.
pub fn replies_when_built_with(workspace: &Workspace, flags: &[&str]) -> String {
    workspace.build(&[&[PROJECT, "-p:RunAnalyzers=false", "--output", "site"], flags].concat());
    replies_of(workspace, "site/Shop.Web.dll")
}

/// Runs the built or published sample, checks each aspect, and returns all replies.
pub fn replies_of(workspace: &Workspace, dll: &str) -> String {
    let mut shop = Shop::start(workspace, dll);
    logging(&mut shop);
    caching(&mut shop);
    authorisation(&mut shop);
    validation(&mut shop);
    retry(&mut shop);
    transaction(&mut shop);
    metrics(&mut shop);
    let replies = shop.replies.clone();
    // From here on, the number of reads is a matter of chance.
    overlapping_requests_keep_their_own_users(&shop);
    the_cache_is_bounded(&mut shop);
    replies
}

fn logging(shop: &mut Shop) {
    assert_eq!(shop.get("/products/tea/stock", ANYONE), "200 10");
    shop.get("/products/tea", ANYONE);
    let log = shop.wait_for("Shop.Domain.Catalog.Find(tea) succeeded");
    assert!(!log.contains("InStock"), "it has opted out:\n{log}");
    shop.get("/products/tea/supplier", ANYONE);
    shop.wait_for("Shop.Domain.Catalog.SupplierOf failed");
}

fn caching(shop: &mut Shop) {
    // The second name is trimmed before it becomes a key.
    for path in ["/products/tea", "/products/%20tea"] {
        assert_eq!(shop.get(path, ANYONE), r#"200 {"name":"tea","price":4}"#);
    }
    assert_eq!(shop.calls("Database.Read ok"), 1);
    // The same generic method with the same argument, but for another type.
    let supplier = r#"200 {"company":"Assam Leaf","cost":1}"#;
    assert_eq!(shop.get("/products/tea/supplier", MANAGER), supplier);
    for _ in 0..2 {
        assert_eq!(shop.get("/products/cake", ANYONE), "404 ");
        assert_eq!(shop.get("/products/tea", ANYONE), r#"200 {"name":"tea","price":4}"#);
        assert_eq!(shop.get("/products/tea/supplier", MANAGER), supplier);
    }
    assert_eq!(shop.calls("Database.Read ok"), 3);
}

fn authorisation(shop: &mut Shop) {
    assert_eq!(shop.get("/products/tea/margin", MANAGER), "200 3");
    // The cache has the answer by now, and must not hand it out.
    for key in [ANYONE, STAFF] {
        assert_eq!(shop.get("/products/tea/margin", key), "403 This needs the role 'manager'.");
    }
    let delivery = json!({ "product": "scone", "quantity": 5 });
    assert_eq!(shop.post("/deliveries", ANYONE, &delivery), "403 This needs the role 'staff'.");
    assert_eq!(shop.post("/deliveries", STAFF, &delivery), "200 5");
    assert_eq!(shop.get("/products/scone/stock", ANYONE), "200 15");
}

fn validation(shop: &mut Shop) {
    assert_eq!(shop.get("/products/%20/stock", ANYONE), "400 name must have 1 to 20 characters.");
    assert_eq!(shop.order("tea", 100, "good"), "400 Quantity must be between 1 and 99.");
    assert_eq!(shop.order(" tea ", 1, "good"), r#"200 {"product":"tea","quantity":1,"total":4}"#);
    let nameless = json!({ "quantity": 5 });
    let reply = shop.post("/deliveries", STAFF, &nameless);
    assert_eq!(reply, "400 Product must have 1 to 20 characters.");
}

fn retry(shop: &mut Shop) {
    assert_eq!(shop.order("tea", 2, "flaky"), r#"200 {"product":"tea","quantity":2,"total":8}"#);
    assert_eq!(shop.calls("Bank.Charge failed"), 2);
    assert_eq!(shop.order("tea", 1, "down"), "503 The bank does not answer.");
    assert_eq!(shop.calls("Bank.Charge failed"), 5);
    assert_eq!(shop.order("tea", 1, "declined"), "409 The card was declined.");
    assert_eq!(shop.calls("Bank.Charge failed"), 6);
}

fn transaction(shop: &mut Shop) {
    // Of the four orders so far, two were paid.
    assert_eq!(shop.get("/products/tea/stock", ANYONE), "200 7");
    let slow = json!({ "product": "tea", "quantity": 4, "card": "slow" });
    let connection = shop.send("POST /orders", ANYONE, &slow.to_string());
    shop.wait_for("Waiting for the bank");
    assert_eq!(shop.get("/products/tea/stock", ANYONE), "200 3");
    drop(connection);
    shop.wait_for("Shop.Web.OrdersController.Place was cancelled");
    assert_eq!(shop.get("/products/tea/stock", ANYONE), "200 7");
}

fn metrics(shop: &mut Shop) {
    let expected = "200 \
        Shop.Domain.Bank.Charge cancelled 1\n\
        Shop.Domain.Bank.Charge failed 6\n\
        Shop.Domain.Bank.Charge ok 2\n\
        Shop.Domain.Checkout.Handle cancelled 1\n\
        Shop.Domain.Checkout.Handle failed 2\n\
        Shop.Domain.Checkout.Handle ok 2\n\
        Shop.Domain.Database.Read ok 4\n\
        Shop.Domain.Restocking.Handle failed 1\n\
        Shop.Domain.Restocking.Handle ok 1\n\
        Shop.Web.OrdersController.Place cancelled 1\n\
        Shop.Web.OrdersController.Place failed 2\n\
        Shop.Web.OrdersController.Place ok 2\n";
    assert_eq!(shop.get("/metrics", ANYONE), expected);
    shop.order("tea", 1, "good");
    shop.wait_for(
        "Span Shop.Domain.Checkout.Handle within Microsoft.AspNetCore.Hosting.HttpRequestIn",
    );
}

fn overlapping_requests_keep_their_own_users(shop: &Shop) {
    let callers = [(MANAGER, "404 "), (STAFF, "403 This needs the role 'manager'.")].repeat(10);
    let ask = |(key, expected)| (shop.send("GET /products/cake/margin", key, ""), expected);
    let at_once: Vec<_> = callers.into_iter().map(ask).collect();
    for (connection, expected) in at_once {
        assert_eq!(reply_on(connection), expected);
    }
}

fn the_cache_is_bounded(shop: &mut Shop) {
    let mut reads_after_a_round = || {
        for number in 0..=CACHED_RESULTS {
            shop.get(&format!("/products/{number}"), ANYONE);
        }
        shop.calls("Database.Read ok")
    };
    assert!(reads_after_a_round() < reads_after_a_round());
}

struct Shop {
    process: Child,
    log: Receiver<String>,
    address: String,
    replies: String,
}

impl Shop {
    fn start(workspace: &Workspace, dll: &str) -> Self {
        let mut command = workspace.command(dotnet());
        command.args([dll, "--urls=http://127.0.0.1:0"]).args([
            format!("--ApiKeys:staff={STAFF}"),
            format!("--ApiKeys:manager={MANAGER}"),
            format!("--CachedResults={CACHED_RESULTS}"),
        ]);
        // The system's watchers are few, and may all be taken.
        command.env("DOTNET_USE_POLLING_FILE_WATCHER", "1");
        let mut process = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let (sender, log) = channel();
        thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut shop = Self { process, log, address: String::new(), replies: String::new() };
        let started = shop.wait_for("Now listening on");
        shop.address = started.rsplit("http://").next().unwrap().trim().to_owned();
        shop
    }

    /// Reads the log up to and including the next line that has the text.
    #[track_caller]
    fn wait_for(&self, text: &str) -> String {
        let mut seen = String::new();
        while let Ok(line) = self.log.recv_timeout(PATIENCE) {
            seen += &format!("{line}\n");
            if line.contains(text) {
                return seen;
            }
        }
        panic!("expected {text:?} after:\n{seen}");
    }

    /// With HTTP 1.0, a reply is not chunked and ends with its connection.
    fn send(&self, request: &str, key: &str, body: &str) -> TcpStream {
        let mut connection = TcpStream::connect(&self.address).unwrap();
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        let length = body.len();
        let message = format!(
            "{request} HTTP/1.0\r\nX-Api-Key: {key}\r\nContent-Type: application/json\r\n\
             Content-Length: {length}\r\n\r\n{body}"
        );
        connection.write_all(message.as_bytes()).unwrap();
        connection
    }

    fn ask(&mut self, request: &str, key: &str, body: &str) -> String {
        let reply = reply_on(self.send(request, key, body));
        self.replies += &format!("{request} {key} {body}\n{reply}\n");
        reply
    }

    fn get(&mut self, path: &str, key: &str) -> String {
        self.ask(&format!("GET {path}"), key, "")
    }

    fn post(&mut self, path: &str, key: &str, body: &Value) -> String {
        self.ask(&format!("POST {path}"), key, &body.to_string())
    }

    fn order(&mut self, product: &str, quantity: u32, card: &str) -> String {
        let order = json!({ "product": product, "quantity": quantity, "card": card });
        self.post("/orders", ANYONE, &order)
    }

    /// How often a method of the domain has ended with an outcome, as in `Bank.Charge ok`.
    fn calls(&mut self, series: &str) -> u32 {
        let metrics = self.get("/metrics", ANYONE);
        let count = metrics.lines().find_map(|line| line.split_once(&format!(".{series} ")));
        count.map_or(0, |(_, count)| count.parse().unwrap())
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
        if thread::panicking() {
            self.log.iter().for_each(|line| eprintln!("{line}"));
        }
    }
}

/// The status and the body or, for a problem, its detail.
fn reply_on(mut connection: TcpStream) -> String {
    let mut reply = String::new();
    connection.read_to_string(&mut reply).unwrap();
    let (head, body) = reply.split_once("\r\n\r\n").expect("a reply has a head");
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    format!("{} {}", head.split(' ').nth(1).unwrap(), json["detail"].as_str().unwrap_or(body))
}

#[test]
fn seven_aspects_work_over_http_and_the_same_in_an_obfuscated_release() {
    require!(Dotnet, Feed);
    let workspace = copy_of(&["WebService"]);
    let plain = replies_when_built_with(&workspace, &[]);
    let shipped = ["--configuration=Release", "-p:WeftObfuscate=true", "--no-restore"];
    assert_same_lines(&plain, &replies_when_built_with(&workspace, &shipped));
}

#[test]
fn the_recipes_show_the_samples_code() {
    let unindented = |text: &str| text.lines().flat_map(|line| [line.trim(), "\n"]).collect();
    let text_of = |file| -> String { unindented(&String::from_utf8(read(file)).unwrap()) };
    let recipes = text_of(repository().join("docs/aspects-recipes.md"));
    let workspace = copy_of(&["WebService"]);
    let sources: Vec<_> = files_under(&workspace.root).into_iter().map(text_of).collect();

    for block in recipes.split("```").skip(1).step_by(2) {
        if let Some(("csharp" | "xml", code)) = block.split_once('\n') {
            assert!(sources.iter().any(|it| it.contains(code)), "the sample lacks:\n{code}");
        }
    }
    let aspects = sources.iter().filter_map(|it| it.split_once("namespace Shop.Aspects;\n\n"));
    let shown =
        aspects.inspect(|(_, code)| assert!(recipes.contains(code), "the recipes lack:\n{code}"));
    assert_eq!(shown.count(), 8, "seven aspects and their order");
}
