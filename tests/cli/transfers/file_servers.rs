//! Sources on SFTP and FTP servers.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::relay::Relay;
use super::servers::*;
use crate::support::{Job, TWO_KEYS, says};

fn read_from(job: &Job, url: &str) {
    let source = format!("path = '{url}'\nmax_age = '26h'");
    job.write("rules.toml", TWO_KEYS.replace("path = \"s.csv\"", &source));
}

/// Checks wildcards, ages and missing files in a folder, which the server shows at `url`.
fn check_folder(job: &Job, folder: &Path, url: &str) {
    let files = [
        ("2023/a b.csv", "1,x"),
        ("2024/b.csv", "2,x"),
        ("2024/.part.csv", "3,y"),
    ];
    for (name, row) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), format!("id,a,b\r\n{row},\r\n")).unwrap();
    }
    read_from(job, &format!("{url}/{{year}}/*.csv"));
    job.ok("run");
    assert_eq!(job.ids("thing"), "T1: 1 2");

    read_from(job, &format!("{url}/2024/b.csv"));
    let file = File::options()
        .write(true)
        .open(folder.join("2024/b.csv"))
        .unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(30 * 3600))
        .unwrap();
    job.fails(3, "run", &["30.0 hours old"]);
    read_from(job, &format!("{url}/2024/c.csv"));
    job.fails(2, "run", &["no such file"]);
}

#[test]
#[ignore = "needs an SFTP server"]
fn sftp_has_wildcards_and_ages() {
    let mut job = Job::without_rules();
    let url = use_sftp(&mut job, port("sftp"));
    check_folder(&job, &job.path("in"), &format!("{url}in"));
}

#[test]
#[ignore = "needs an SFTP server"]
fn sftp_checks_the_host_key_and_the_login() {
    let mut job = Job::without_rules();
    let url = use_sftp(&mut job, port("sftp"));
    read_from(job.source("id,a,b / 1,x,"), &format!("{url}s.csv"));
    let line = |key| known_host(port("sftp"), key);
    let revoked = format!("{0}@revoked {0}", line("host_ed25519"));
    for (known_hosts, words) in [
        (String::new(), "ssh-keyscan"),
        (line("stranger_ed25519"), "may be another server"),
        (revoked, "is revoked"),
    ] {
        job.write(".ssh/known_hosts", known_hosts)
            .fails(2, "run", &["SHA256:", words]);
    }
    job.write(".ssh/known_hosts", line("host_ecdsa")).ok("run");

    job.env.push((
        "IDEMLINK_SSH_KEY",
        server_file("id_rsa").display().to_string(),
    ));
    job.ok("run");
    job.env.push((
        "IDEMLINK_SSH_KEY",
        server_file("stranger_ed25519").display().to_string(),
    ));
    read_from(&job, &format!("{}*.csv", url.replace('@', ":s3*cret@")));
    let said = job.exits(2, "run");
    says(&said, &["did not accept the login"]);
    assert!(!(said + &job.read("out/report.html")).contains("cret@"));
}

#[test]
#[ignore = "needs an SFTP server"]
fn an_sftp_download_that_is_cut_short_is_an_error() {
    let relay = Relay::to(port("sftp"));
    let mut job = Job::without_rules();
    let url = use_sftp(&mut job, relay.port);
    job.write(
        "s.csv",
        String::from("id,a,b\n") + &"1,x,y\n".repeat(200_000),
    );
    read_from(&job, &format!("{url}s.csv"));
    relay.drop_after(600_000);
    job.fails(2, "run", &["the transfer failed"]);
}

#[test]
#[ignore = "needs FTP servers"]
fn ftp_and_ftps_have_wildcards_and_ages() {
    for scheme in ["ftp", "ftps"] {
        let mut job = Job::without_rules();
        job.env.push((
            "SSL_CERT_FILE",
            server_file("authority.pem").display().to_string(),
        ));
        let folder = server_file("files").join(unique_name(&job));
        let url = format!(
            "{scheme}://127.0.0.1:{}/{}",
            port(scheme),
            unique_name(&job)
        );
        check_folder(&job, &folder, &url);
    }
}

#[test]
#[ignore = "needs FTP servers"]
fn ftps_checks_the_certificate_and_never_does_without() {
    for (authority, host, server, words) in [
        ("other_authority.pem", "127.0.0.1", "ftps", "UnknownIssuer"),
        ("authority.pem", "localhost", "ftps", "not valid for name"),
        ("authority.pem", "127.0.0.1", "ftp", "ftps:// or ftp://"),
    ] {
        let mut job = Job::without_rules();
        job.env.push((
            "SSL_CERT_FILE",
            server_file(authority).display().to_string(),
        ));
        read_from(&job, &format!("ftps://{host}:{}/s.csv", port(server)));
        job.fails(2, "run", &[words]);
    }
}

/// An FTP server that sends one row of a longer file, and says that all went well. Returns its port.
fn server_that_cuts_files() -> u16 {
    let control = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = control.local_addr().unwrap().port();
    let data = TcpListener::bind("127.0.0.1:0").unwrap();
    let [high, low] = data.local_addr().unwrap().port().to_be_bytes();
    std::thread::spawn(move || {
        for stream in control.incoming().flatten() {
            let say = |reply: &str| drop((&stream).write_all(format!("{reply}\r\n").as_bytes()));
            say("220 Hello");
            for command in BufReader::new(&stream).lines().map_while(Result::ok) {
                match &command[..4] {
                    "USER" => say("230 Welcome"),
                    "SIZE" => say("213 18"),
                    "PASV" => say(&format!("227 Passive (127,0,0,1,{high},{low})")),
                    "RETR" => {
                        say("150 Here it comes");
                        data.accept()
                            .unwrap()
                            .0
                            .write_all(b"id,a,b\n1,x,\n")
                            .unwrap();
                        say("226 Done");
                    }
                    _ => say("200 Fine"),
                }
            }
        }
    });
    port
}

#[test]
#[ignore = "needs seven seconds of retries"]
fn an_ftp_download_that_is_cut_short_is_an_error() {
    let url = format!("ftp://127.0.0.1:{}/s.csv", server_that_cuts_files());
    let job = Job::new(&TWO_KEYS.replace("s.csv", &url));
    job.fails(2, "run", &["12 bytes arrived, and the file has 18"]);
}

#[test]
fn plain_ftp_sends_no_login() {
    let url = format!(
        "ftp://etl:s3cret@127.0.0.1:{}/s.csv",
        server_that_cuts_files()
    );
    let said = Job::new(&TWO_KEYS.replace("s.csv", &url)).exits(2, "run");
    assert!(
        said.contains("anonymous servers only") && !said.contains("s3cret"),
        "{said}"
    );
}
