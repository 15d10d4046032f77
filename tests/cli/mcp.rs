//! `wentle mcp`, spoken to line by line. `tests/frontends/` drives it with the official client.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::audit::{column, lines, wait_for};
use crate::support::{Ran, command, wentle};
use crate::{assert_fails, assert_prints, folder, names};

struct Server {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn spawn(folder: &TempDir, flags: &[&str]) -> Self {
        let mut command = command(folder, &[&["mcp", "--timeout", "600"], flags].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn start(folder: &TempDir, flags: &[&str]) -> Self {
        let mut server = Self::spawn(folder, flags);
        server.initialize();
        server
    }

    fn initialize(&mut self) {
        let client = json!({ "name": "test", "version": "1" });
        let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        assert_eq!(self.ask("initialize", params)["result"]["serverInfo"]["name"], "wentle");
        self.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }).to_string());
    }

    fn send(&mut self, line: impl AsRef<[u8]>) {
        self.child.stdin.as_ref().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    fn request(&mut self, id: u64, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string());
    }

    fn begin(&mut self, id: u64, command: &str) {
        self.request(id, "tools/call", json!({ "name": "bash", "arguments": { "command": command } }));
    }

    fn cancel(&mut self, id: u64) {
        let message = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
        self.send(message.to_string());
    }

    /// The next line, which must be a message.
    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        let message: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(message["jsonrpc"], "2.0");
        message
    }

    /// The answer to a request. What comes before it must be errors.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.request(1000, method, params);
        loop {
            match self.receive() {
                answer if answer["id"] == 1000 => return answer,
                other => assert!(other["error"].is_object(), "{other}"),
            }
        }
    }

    fn call_with(&mut self, arguments: Value) -> (String, bool) {
        result(&self.ask("tools/call", json!({ "name": "bash", "arguments": arguments })))
    }

    fn call(&mut self, command: &str) -> (String, bool) {
        self.call_with(json!({ "command": command }))
    }

    /// Ends the input, and gives the rest of the output.
    fn finish(mut self) -> Vec<Value> {
        drop(self.child.stdin.take());
        let rest = self.output.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
        assert_prints(self.child.wait_with_output().unwrap().into(), "");
        rest
    }
}

/// The text of a tool's result, and whether it is an error.
fn result(answer: &Value) -> (String, bool) {
    let result = &answer["result"];
    (result["content"][0]["text"].as_str().expect("a result").to_owned(), result["isError"].as_bool().unwrap())
}

#[test]
fn state_lasts_and_failures_are_errors() {
    let mut server = Server::start(&folder(), &[]);
    assert_eq!(server.call("cd /tmp; x=1; echo hi > f; exit"), (String::new(), false));
    assert_eq!(server.call("cat; cat f; echo $x $PWD"), ("hi\n1 /tmp\n".into(), false));
    assert_eq!(server.call("echo no >&2; false"), ("no\n[exit status 1]\n".into(), true));
    let (text, is_error) = server.call("rm f; set -r");
    assert!(is_error && text.contains("changed nothing"), "{text}");
    let (text, is_error) = server.call(r"printf '\xff'; seq 100000");
    assert!(!is_error && text.len() < 17_000 && text.contains("not UTF-8"));
    assert!(server.finish().is_empty());
}

#[test]
fn wrong_arguments_are_explained() {
    let mut server = Server::start(&folder(), &[]);
    for (arguments, message) in [
        (json!({}), "`command` is missing"),
        (json!({ "command": ["ls"] }), "`command` must be a string"),
        (json!({ "cmd": "ls" }), "no argument `cmd`"),
        (json!({ "command": "touch f", "timeout": 3 }), "no argument `timeout`"),
    ] {
        let (text, is_error) = server.call_with(arguments);
        assert!(is_error && text.contains(message), "{text}");
    }
    for (params, message) in [
        (json!({ "name": "sh" }), "the only one is `bash`"),
        (json!({ "name": "bash", "arguments": "ls" }), "expected a map"),
    ] {
        let error = &server.ask("tools/call", params)["error"];
        assert!(error["code"] == -32602 && error.to_string().contains(message), "{error}");
    }
    assert_eq!(server.call("ls").0, "");
    server.finish();
}

#[test]
fn the_hints_tell_whether_it_can_write() {
    let folder = folder();
    let rules =
        "[[mount]]\npath = '/'\naccess = 'read'\n[[mount.rule]]\naccess = 'append'\nactors = ['ada']\npaths = ['f']";
    fs::write(folder.path().join("c.toml"), rules).unwrap();
    for (flags, is_read_only) in [
        (&[][..], false),
        (&["--mount", "notes"], false),
        (&["--read-only"], true),
        (&["--dry-run"], true),
        (&["--db", "s.db"], false),
        (&["--db", "s.db", "--at", "1"], true),
        (&["--config", "c.toml"], true),
        (&["--config", "c.toml", "--actor", "ada"], false),
    ] {
        let mut server = Server::start(&folder, flags);
        let tools = server.ask("tools/list", json!({}))["result"]["tools"].take();
        assert_eq!(column(tools.as_array().unwrap(), "name"), json!(["bash"]));
        assert_eq!(
            tools[0]["annotations"],
            json!({ "readOnlyHint": is_read_only, "openWorldHint": false }),
            "{flags:?}"
        );
        server.call("echo x >> /tmp/f");
        let has_written = !server.call("[ -e /tmp/f ]").1;
        assert_ne!(has_written, is_read_only, "{flags:?}");
        server.finish();
    }
}

#[test]
fn a_dry_run_shows_the_diff_and_json_the_object() {
    let mut server = Server::start(&folder(), &["--dry-run"]);
    let (text, _) = server.call("printf a; echo new > f");
    assert!(text.starts_with("a\nwentle: this is a dry run") && text.ends_with("+new\n"), "{text}");
    server.finish();
    let mut server = Server::start(&folder(), &["--json"]);
    assert_eq!(serde_json::from_str::<Value>(&server.call("echo a").0).unwrap()["stdout"], "a\n");
    server.finish();
}

#[test]
fn requests_that_arrive_together_run_in_order_and_are_answered_after_the_input_ends() {
    let mut server = Server::start(&folder(), &[]);
    server.begin(0, "sleep 0.2; echo $((n = 0))");
    (1..200).for_each(|id| server.begin(id, "echo $((++n))"));
    let answers = server.finish();
    assert_eq!(answers.len(), 200);
    answers.iter().for_each(|answer| assert_eq!(result(answer).0, format!("{}\n", answer["id"])));
}

#[test]
fn a_cancelled_call_changes_nothing_whether_it_runs_or_waits() {
    let folder = folder();
    let mut server = Server::start(&folder, &["--audit", "audit.jsonl"]);
    server.begin(1, "x=1; touch running; sleep 500");
    server.begin(2, "touch queued");
    server.begin(3, "echo $x; ls");
    wait_for(&folder, r#""command":"touch""#);
    server.cancel(2);
    assert_eq!(server.ask("ping", json!({}))["result"], json!({}));
    server.cancel(1);
    let answer = server.receive();
    assert_eq!((&answer["id"], result(&answer)), (&json!(3), ("\n".into(), false)));
    assert!(server.finish().is_empty());
    let ends: Vec<_> = lines(&folder).into_iter().filter(|line| line["event"] == "end").collect();
    assert_eq!(column(&ends, "stopped"), json!(["cancelled", null]));
}

#[test]
fn a_malformed_message_does_not_end_it_before_or_after_initialize() {
    let huge = format!(r#"{{"jsonrpc":"2.0","id":7,"method":"ping","params":{{"a":"{}"}}}}"#, "a".repeat(17 << 20));
    let deep = "[".repeat(100_000);
    let malformed: [&[u8]; 14] = [
        b"{not json",
        b"",
        b"\xff\xfe\0",
        b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"\xff\"}",
        b"[]",
        b"42",
        br#"{"id":2}"#,
        br#"{"jsonrpc":"2.0","id":3,"method":"no/such"}"#,
        br#"{"jsonrpc":"2.0","method":"no/such"}"#,
        br#"{"jsonrpc":"2.0","id":4,"method":"initialize","params":{"protocolVersion":3}}"#,
        br#"{"jsonrpc":"2.0","id":5,"result":{}}"#,
        br#"{"jsonrpc":"2.0","id":6,"error":{"code":1,"message":"no"}}"#,
        huge.as_bytes(),
        deep.as_bytes(),
    ];
    let mut server = Server::spawn(&folder(), &[]);
    malformed.iter().for_each(|line| server.send(line));
    server.initialize();
    malformed.iter().for_each(|line| server.send(line));
    assert_eq!(server.call("echo alive").0, "alive\n");
    assert_eq!(server.ask("no/such", json!({}))["error"]["code"], -32601);
    server.finish();
}

#[test]
fn the_end_of_input_cancels_a_long_call_and_leaves_the_store_as_one_file() {
    let folder = folder();
    assert_prints(wentle(&folder, &["mcp"]), "");
    let mut server = Server::start(&folder, &["--db", "s.db"]);
    server.call("touch kept");
    server.begin(1, "touch dropped; sleep 500");
    server.finish();
    assert_eq!(names(&folder), ["notes", "s.db"]);
    assert_prints(wentle(&folder, &["--db", "s.db", "-c", "ls"]), "kept\n");
}

#[test]
fn a_closed_output_ends_it_quietly() {
    let Server { mut child, output } = Server::start(&folder(), &[]);
    drop(output);
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n").unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_eq!((ran.stderr.as_str(), ran.status), ("", 141));
}

#[test]
fn a_wrong_flag_or_a_broken_audit_is_told() {
    let folder = folder();
    assert_fails(wentle(&folder, &["mcp", "--mount", "nosuch"]), 2, "nosuch");
    let mut server = Server::start(&folder, &["--audit", "/dev/full"]);
    let (text, is_error) = server.call("echo ran");
    assert!(is_error && text.starts_with("wentle: cannot write the audit"), "{text}");
    server.finish();
}
