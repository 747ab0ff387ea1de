//! An ASP.NET Core program, running on the loopback interface.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use weft_e2e::dotnet;

use crate::workspace::Workspace;

const PATIENCE: Duration = Duration::from_secs(300);

pub struct Service {
    process: Child,
    log: Receiver<String>,
    address: String,
}

impl Service {
    pub fn start(workspace: &Workspace, dll: &str, settings: &[String]) -> Self {
        let mut command = workspace.command(dotnet());
        command.args([dll, "--urls=http://127.0.0.1:0"]).args(settings);
        // The system's watchers are few, and may all be taken.
        command.env("DOTNET_USE_POLLING_FILE_WATCHER", "1");
        let mut process = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let (sender, log) = channel();
        thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut service = Self { process, log, address: String::new() };
        let started = service.wait_for("Now listening on");
        service.address = started.rsplit("http://").next().unwrap().trim().to_owned();
        service
    }

    /// Reads the log up to and including the next line that has the text.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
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
    pub fn send(&self, request: &str, headers: &[(&str, &str)], body: &str) -> TcpStream {
        let mut connection = TcpStream::connect(&self.address).unwrap();
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        let headers: String =
            headers.iter().flat_map(|&(name, value)| [name, ": ", value, "\r\n"]).collect();
        let length = body.len();
        let message = format!(
            "{request} HTTP/1.0\r\n{headers}Content-Type: application/json\r\n\
             Content-Length: {length}\r\n\r\n{body}"
        );
        connection.write_all(message.as_bytes()).unwrap();
        connection
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
        if thread::panicking() {
            self.log.iter().for_each(|line| eprintln!("{line}"));
        }
    }
}

pub struct Reply {
    head: String,
    body: String,
}

impl Reply {
    pub fn on(mut connection: TcpStream) -> Self {
        let mut reply = String::new();
        connection.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").expect("a reply has a head");
        Self { head: head.to_owned(), body: body.to_owned() }
    }

    pub fn status(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        let value = self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.unwrap_or_else(|| panic!("no {name} in:\n{}\n{}", self.head, self.body))
    }

    /// Null if the body is no JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    /// The status and the body or, for a problem, its detail.
    pub fn summary(&self) -> String {
        format!("{} {}", self.status(), self.json()["detail"].as_str().unwrap_or(&self.body))
    }
}
