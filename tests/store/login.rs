//! Getting into PostgreSQL: TLS, passwords and the environment, and keeping passwords out of messages.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use tempfile::TempDir;

use crate::server::Server;
use crate::support::{self, Ran};

/// A home directory, in which the binary runs with nothing of our own environment.
struct Home(TempDir);

impl Home {
    fn new() -> Home {
        Home(tempfile::tempdir().unwrap())
    }

    fn run(&self, args: &[&str], variables: &[(&str, &str)]) -> Ran {
        let mut command = support::command(&self.0, args);
        command.env_clear().env("HOME", self.0.path()).envs(variables.iter().copied());
        // Without it, a build for coverage would write its counts to the folder.
        command.envs(std::env::vars_os().filter(|(name, _)| name == "LLVM_PROFILE_FILE"));
        let ran = Ran::from(command.output().unwrap());
        assert!(!ran.stdout.contains("sesame") && !ran.stderr.contains("sesame"), "{ran:?}");
        ran
    }

    /// `error` is what the login should fail with, or empty.
    #[track_caller]
    fn logs_in(&self, url: &str, variables: &[(&str, &str)], error: &str) {
        let ran = self.run(&["--db", url, "-c", "echo in"], variables);
        let as_expected =
            if error.is_empty() { ran.stdout == "in\n" } else { ran.status == 125 && ran.stderr.contains(error) };
        assert!(as_expected, "{url}: {ran:?}");
    }

    /// Makes NAME.crt and NAME.key, with the `openssl` command.
    fn certify(&self, name: &str, issuer: Option<&str>) {
        let (certificate, key, subject) = (format!("{name}.crt"), format!("{name}.key"), format!("/CN={name}"));
        let mut command = Command::new("openssl");
        command.args(["req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-days", "2"]);
        command.args([
            "-out",
            &certificate,
            "-keyout",
            &key,
            "-subj",
            &subject,
            "-addext",
            "subjectAltName=IP:127.0.0.1",
        ]);
        if let Some(issuer) = issuer {
            command.args(["-CA", &format!("{issuer}.crt"), "-CAkey", &format!("{issuer}.key")]);
            command.args(["-addext", "basicConstraints=CA:FALSE"]);
        }
        let output = command.current_dir(&self.0).output().expect("the openssl command is installed");
        assert!(output.status.success(), "{output:?}");
    }
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn each_sslmode_does_what_it_does_in_libpq() {
    let (server, home) = (Server::start(), Home::new());
    for (name, issuer) in
        [("authority", None), ("stranger", None), ("server", Some("authority")), ("holder", Some("authority"))]
    {
        home.certify(name, issuer);
    }
    for file in ["authority.crt", "server.crt", "server.key", "stranger.crt", "stranger.key"] {
        server.write(file, fs::read(home.0.path().join(file)).unwrap());
    }
    server.sql(
        "CREATE USER plain SUPERUSER; CREATE USER secure SUPERUSER PASSWORD 'sesame'; CREATE USER holder SUPERUSER",
    );
    let access = "hostnossl all plain all trust\nhostssl all secure all scram-sha-256\nhostssl all holder all cert";
    let check = |cases: &[(&str, &str, &str)]| {
        for (user, parameters, error) in cases {
            home.logs_in(
                &format!("postgres://{user}:sesame@127.0.0.1:{}/postgres?{parameters}", server.port),
                &[],
                error,
            );
        }
    };
    server.restart("", access);
    check(&[("plain", "", ""), ("plain", "sslmode=require", "server does not support TLS")]);

    server.restart("ssl = on\nssl_ca_file = 'authority.crt'", access);
    check(&[
        ("plain", "sslmode=disable", ""),
        ("plain", "sslmode=allow", ""),
        ("plain", "sslmode=prefer", ""),
        ("plain", "sslmode=require", "no pg_hba.conf entry"),
        ("secure", "sslmode=disable", "no pg_hba.conf entry"),
        ("secure", "sslmode=allow", ""),
        ("secure", "sslmode=prefer", ""),
        ("secure", "sslmode=require&channel_binding=require", ""),
        ("secure", "sslmode=require&sslrootcert=stranger.crt", "UnknownIssuer"),
        ("secure", "sslmode=verify-ca&sslrootcert=stranger.crt", "UnknownIssuer"),
        ("secure", "sslmode=verify-ca&sslrootcert=authority.crt&host=other.invalid&hostaddr=127.0.0.1", ""),
        (
            "secure",
            "sslmode=verify-full&sslrootcert=authority.crt&host=other.invalid&hostaddr=127.0.0.1",
            "not valid for name",
        ),
        ("secure", "sslmode=verify-full&sslrootcert=authority.crt", ""),
        ("secure", "sslmode=verify-full", "UnknownIssuer"),
        ("secure", "sslmode=verify-full&sslrootcert=missing.crt", "cannot use sslrootcert missing.crt"),
        ("holder", "sslmode=require", "requires a valid client certificate"),
        ("holder", "sslmode=require&sslcert=holder.crt&sslkey=holder.key", ""),
    ]);
    let url = format!("postgres://secure:sesame@127.0.0.1:{}/postgres?sslrootcert=system", server.port);
    home.logs_in(&url, &[("SSL_CERT_FILE", "authority.crt")], "");
    let ran = home.run(&["--db", &url, "-c", "seq 500000 > f"], &[("SSL_CERT_FILE", "authority.crt")]);
    assert_eq!((ran.status, &*crate::Db::at(server.url()).call("wc -l < f")), (0, "500000\n"));

    server.restart("ssl = on\nssl_cert_file = 'stranger.crt'\nssl_key_file = 'stranger.key'", "host all all all trust");
    check(&[
        ("secure", "sslmode=verify-full&sslrootcert=stranger.crt", ""),
        ("secure", "sslmode=verify-full&sslrootcert=authority.crt", "invalid peer certificate"),
    ]);
}

#[test]
#[ignore = "needs PostgreSQL; tests/run starts one"]
fn an_ordinary_user_logs_in_by_url_environment_or_passfile() {
    let (server, home) = (Server::start(), Home::new());
    server
        .sql("CREATE USER ada PASSWORD 'open:sesame@'; CREATE SCHEMA wentle AUTHORIZATION ada; CREATE SCHEMA private");
    server.restart("", "host all all all scram-sha-256");
    let port = server.port.to_string();
    let url = |password: &str| format!("postgresql://ada{password}@127.0.0.1:{port}/postgres");
    home.logs_in(&url(":open%3Asesame%40"), &[], "");
    home.logs_in(&url(":shut-sesame"), &[], "password authentication failed for user \"ada\"");
    home.logs_in(&url(""), &[], "the server wants a password");
    let variables = [
        ("PGHOST", "127.0.0.1"),
        ("PGPORT", &port),
        ("PGUSER", "ada"),
        ("PGPASSWORD", "open:sesame@"),
        ("PGDATABASE", "postgres"),
    ];
    home.logs_in("postgres://", &variables, "");
    home.logs_in("postgres:///nowhere", &variables, "database \"nowhere\" does not exist");
    home.logs_in("postgres://?schema=private", &variables, "permission denied for schema private");
    home.logs_in("postgres://?schema=new", &variables, "permission denied for database");
    let no_server = home.0.path().display();
    home.logs_in(&format!("postgres://?host={no_server},127.0.0.1&target_session_attrs=read-write"), &variables, "");
    let read_only = "postgres://?target_session_attrs=read-write&options=-c%20default_transaction_read_only=on";
    home.logs_in(read_only, &variables, "the server is read-only");

    let passfile = home.0.path().join(".pgpass");
    fs::write(&passfile, format!("# mine\n*:*:*:bob:no\n127.0.0.1:{port}:*:ada:open\\:sesame@\n")).unwrap();
    for (mode, error) in [(0o644, "mode 600"), (0o600, "")] {
        fs::set_permissions(&passfile, fs::Permissions::from_mode(mode)).unwrap();
        home.logs_in(&url(""), &[], error);
    }
    for command in ["gc", "verify"] {
        assert_eq!(home.run(&[command, "--db", &url("")], &[]).status, 0);
    }
}

#[test]
fn no_mistake_shows_a_password_or_makes_a_file() {
    let home = Home::new();
    let no_server = format!("postgres://ada:sesame@/db?host={}", home.0.path().display());
    let in_query = format!("postgres:///db?user=ada&password=sesame&host={}", home.0.path().display());
    for url in [&*no_server, &in_query] {
        let attached = format!("--bd={url}");
        for (args, message) in [
            (&["--db", url, "-c", ":"][..], "cannot reach the server"),
            (&["verify", "--db", url], "cannot reach the server"),
            (&["verify", url], "unexpected argument"),
            (&[&attached], "unexpected argument"),
            (&["undo", "--db", url, url], "invalid value"),
            (&["diff", "--db", url, url], "postgres://"),
            (&[url], "No such file"),
            (&["--mount", url, "-c", ":"], "postgres"),
        ] {
            let ran = home.run(args, &[]);
            assert!(ran.status != 0 && ran.stderr.contains(message), "{args:?}: {ran:?}");
        }
    }
    home.logs_in("postgresql+psycopg://ada:sesame@host.invalid/db", &[], "a store is a file or a postgres:// URL");
    home.logs_in("host=host.invalid password=sesame", &[], "as a URL");
    home.logs_in("postgres://ada:open/sesame@host.invalid/db", &[], "write '@' as %40");
    assert_eq!(home.0.path().read_dir().unwrap().count(), 0);
}
