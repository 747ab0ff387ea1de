//! `samples/WebService`, built from the packages and used over HTTP on the loopback interface.

use std::net::TcpStream;

use serde_json::{Value, json};
use weft_e2e::{assert_same_lines, require};

use crate::samples::{copy_of, page_that_quotes};
use crate::service::{Reply, Service};
use crate::workspace::Workspace;

pub const PROJECT: &str = "WebService/Shop.Web";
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
    let log = shop.service.wait_for("Shop.Domain.Catalog.Find(tea) succeeded");
    assert!(!log.contains("InStock"), "it has opted out:\n{log}");
    shop.get("/products/tea/supplier", ANYONE);
    shop.service.wait_for("Shop.Domain.Catalog.SupplierOf failed");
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
    shop.service.wait_for("Waiting for the bank");
    assert_eq!(shop.get("/products/tea/stock", ANYONE), "200 3");
    drop(connection);
    shop.service.wait_for("Shop.Web.OrdersController.Place was cancelled");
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
    shop.service.wait_for(
        "Span Shop.Domain.Checkout.Handle within Microsoft.AspNetCore.Hosting.HttpRequestIn",
    );
}

fn overlapping_requests_keep_their_own_users(shop: &Shop) {
    let callers = [(MANAGER, "404 "), (STAFF, "403 This needs the role 'manager'.")].repeat(10);
    let ask = |(key, expected)| (shop.send("GET /products/cake/margin", key, ""), expected);
    let at_once: Vec<_> = callers.into_iter().map(ask).collect();
    for (connection, expected) in at_once {
        assert_eq!(Reply::on(connection).summary(), expected);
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
    service: Service,
    replies: String,
}

impl Shop {
    fn start(workspace: &Workspace, dll: &str) -> Self {
        let settings = [
            format!("--ApiKeys:staff={STAFF}"),
            format!("--ApiKeys:manager={MANAGER}"),
            format!("--CachedResults={CACHED_RESULTS}"),
        ];
        Self { service: Service::start(workspace, dll, &settings), replies: String::new() }
    }

    fn send(&self, request: &str, key: &str, body: &str) -> TcpStream {
        self.service.send(request, &[("X-Api-Key", key)], body)
    }

    fn ask(&mut self, request: &str, key: &str, body: &str) -> String {
        let reply = Reply::on(self.send(request, key, body)).summary();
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
    let (recipes, sources) = page_that_quotes("aspects-recipes.md", "WebService", None);
    let aspects = sources.iter().filter_map(|it| it.split_once("namespace Shop.Aspects;\n\n"));
    let shown =
        aspects.inspect(|(_, code)| assert!(recipes.contains(code), "the recipes lack:\n{code}"));
    assert_eq!(shown.count(), 8, "seven aspects and their order");
}
