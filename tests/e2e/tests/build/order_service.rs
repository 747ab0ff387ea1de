//! `samples/OrderService`, built from the packages and used over HTTP on the loopback interface.

use std::net::TcpStream;

use serde_json::{Value, json};
use weft_e2e::{read, repository, require};

use crate::samples::{copy_of, page_that_quotes};
use crate::service::{Reply, Service};

#[test]
fn orders_are_placed_changed_paged_and_reported_over_http() {
    require!(Dotnet, Feed, Sqlite);
    let workspace = copy_of(&["OrderService"]);
    let flags = ["-p:RunAnalyzers=false", "-warnaserror", "--output", "site"];
    workspace.build(&[&["OrderService/Orders.Web"], &flags[..]].concat());
    let mapping = "OrderService/Orders.Model/Orders.Model.mapping.xml";
    assert!(
        read(workspace.path(mapping)) == read(repository().join("samples").join(mapping)),
        "the sample's mapping is out of date"
    );

    let settings = ["--Logging:LogLevel:Sql=Debug".to_owned()];
    let start = || Service::start(&workspace, "site/Orders.Web.dll", &settings);
    let service = start();
    catalog(&service);
    placing(&service);
    a_refused_order_is_rolled_back(&service);
    a_stale_tag_is_refused(&service);
    one_of_many_changes_wins(&service);
    overlapping_orders_sell_no_more_than_there_is(&service);
    drop(service);

    // What follows is read from the file.
    let service = start();
    paging(&service);
    revenue(&service);
}

#[test]
fn the_manual_shows_the_samples_code() {
    let (page, _) = page_that_quotes("persistence-aspnet.md", "OrderService", Some("## Providers"));
    assert!(page.contains("```csharp"));
}

fn catalog(service: &Service) {
    assert_eq!(post(service, "/customers", &json!({ "name": "Ada" })).summary(), "200 1");
    for (sku, price, stock) in [("tea", 4.25, 100), ("scone", 2.5, 100), ("urn", 30.5, 5)] {
        let product = json!({ "sku": sku, "price": price, "stock": stock });
        assert_eq!(post(service, "/products", &product).summary(), "204 ");
    }
    let again = post(service, "/products", &json!({ "sku": "tea", "price": 1, "stock": 1 }));
    assert_eq!(again.summary(), "409 There is a product 'tea' already.");
}

fn placing(service: &Service) {
    let placed = Reply::on(order(service, "2026-01-10", &[("tea", 2), ("scone", 3)]));
    let tea = json!({ "number": 2, "sku": "tea", "count": 2, "price": 4.25 });
    let lines = json!([{ "number": 1, "sku": "scone", "count": 3, "price": 2.5 }, tea]);
    let expected =
        json!({ "id": 1, "customer": "Ada", "status": "Open", "remark": null, "lines": lines });
    assert_eq!((placed.status(), placed.json()), ("201", expected));

    let loaded = get(service, placed.header("Location"));
    assert_eq!((loaded.json(), loaded.header("ETag")), (placed.json(), placed.header("ETag")));
    assert_eq!(get(service, "/orders/1/lines/2").json(), tea);
    for missing in ["/orders/2", "/orders/1/lines/3", "/orders/2/lines/1"] {
        assert_eq!(get(service, missing).status(), "404");
    }
    for (day, count) in [("2026-01-20", 1), ("2026-02-01", 7), ("2025-01-05", 10)] {
        assert_eq!(Reply::on(order(service, day, &[("tea", count)])).status(), "201");
    }
    let unknown = Reply::on(order(service, "2026-01-10", &[("cake", 1)]));
    assert_eq!(unknown.summary(), "400 There is no product 'cake'.");
}

fn a_refused_order_is_rolled_back(service: &Service) {
    let refused = Reply::on(order(service, "2026-01-10", &[("tea", 1), ("urn", 6)]));
    assert_eq!(refused.summary(), "409 There is not enough of 'urn'.");
    assert_eq!(get(service, "/products/tea").json()["stock"], 80);
    assert_eq!(get(service, "/orders").json()["total"], 4);
}

fn a_stale_tag_is_refused(service: &Service) {
    let put = |tag, status| Reply::on(change(service, 3, tag, &json!({ "status": status })));
    let before = get(service, "/orders/3");
    let tag = before.header("ETag");
    assert_eq!(put("", "Shipped").status(), "428");
    let after = put(tag, "Cancelled");
    assert_eq!(after.json()["status"], "Cancelled");
    // The second would change nothing.
    for status in ["Shipped", "Cancelled"] {
        assert_eq!(put(tag, status).summary(), "412 The order has changed since you read it.");
    }
    let now = get(service, "/orders/3");
    assert_eq!((now.json(), now.header("ETag")), (after.json(), after.header("ETag")));
}

fn one_of_many_changes_wins(service: &Service) {
    let before = get(service, "/orders/2");
    let changes = (0..8).map(|clerk| json!({ "status": "Shipped", "remark": clerk.to_string() }));
    let replies = at_once(changes.map(|it| change(service, 2, before.header("ETag"), &it)));
    assert_eq!(statuses(&replies), [vec!["200"], vec!["412"; 7]].concat());
    assert_eq!(get(service, "/orders/2").json(), replies[0].json());
}

fn overlapping_orders_sell_no_more_than_there_is(service: &Service) {
    let replies = at_once((0..12).map(|_| order(service, "2026-03-01", &[("urn", 1), ("tea", 1)])));
    assert_eq!(statuses(&replies), [vec!["201"; 5], vec!["409"; 7]].concat());
    assert_eq!(get(service, "/products/urn").json()["stock"], 0);
    assert_eq!(get(service, "/products/tea").json()["stock"], 75);
}

fn paging(service: &Service) {
    let page = |query: &str| {
        let (page, commands) = logged(service, &format!("/orders?{query}"));
        let orders = page["orders"].as_array().unwrap();
        let ids: Vec<_> = orders.iter().map(|it| it["id"].as_u64().unwrap()).collect();
        (page["total"].as_u64().unwrap(), ids, commands)
    };
    // The orders, their customers, lines and products, and the count.
    assert_eq!(page("size=100"), (9, vec![5, 6, 7, 8, 9, 3, 2, 1, 4], 5));
    assert_eq!(page("size=4&page=2"), (9, vec![9, 3, 2, 1], 5));
    assert_eq!(page("status=Shipped"), (1, vec![2], 5));
}

fn revenue(service: &Service) {
    let expected = json!([
        { "month": 1, "sku": "scone", "sold": 3, "total": 7.5 },
        { "month": 1, "sku": "tea", "sold": 3, "total": 12.75 },
        { "month": 3, "sku": "tea", "sold": 5, "total": 21.25 },
        { "month": 3, "sku": "urn", "sold": 5, "total": 152.5 },
    ]);
    assert_eq!(logged(service, "/revenue/2026"), (expected, 1));
}

fn get(service: &Service, path: &str) -> Reply {
    Reply::on(service.send(&format!("GET {path}"), &[], ""))
}

fn post(service: &Service, path: &str, body: &Value) -> Reply {
    Reply::on(service.send(&format!("POST {path}"), &[], &body.to_string()))
}

fn order(service: &Service, day: &str, lines: &[(&str, u32)]) -> TcpStream {
    let lines: Vec<_> = lines.iter().map(|(sku, n)| json!({ "sku": sku, "count": n })).collect();
    let order = json!({ "customer": 1, "placed": day, "lines": lines });
    service.send("POST /orders", &[], &order.to_string())
}

fn change(service: &Service, id: u32, tag: &str, body: &Value) -> TcpStream {
    service.send(&format!("PUT /orders/{id}"), &[("If-Match", tag)], &body.to_string())
}

/// Sends all the requests before it reads a reply, and sorts the replies by their status.
fn at_once(requests: impl Iterator<Item = TcpStream>) -> Vec<Reply> {
    let sent: Vec<_> = requests.collect();
    let mut replies: Vec<_> = sent.into_iter().map(Reply::on).collect();
    replies.sort_by(|a, b| a.status().cmp(b.status()));
    replies
}

fn statuses(replies: &[Reply]) -> Vec<&str> {
    replies.iter().map(Reply::status).collect()
}

/// The reply, and the number of commands that `manager.Log` got for it, other than those that ask
/// for the types of columns.
fn logged(service: &Service, path: &str) -> (Value, usize) {
    let reply = get(service, path);
    // The log has the path when the request starts, and again when it has finished.
    service.wait_for(path);
    let log = service.wait_for(path);
    let commands = log.split("dbug: Sql[").skip(1);
    (reply.json(), commands.filter(|it| !it.contains("pragma_table_xinfo")).count())
}
