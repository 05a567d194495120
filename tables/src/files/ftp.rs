//! Files on FTP servers, with TLS or without. Each call logs in anew.

use std::io;
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use rustls::ClientConfig;
use rustls_platform_verifier::BuilderVerifierExt;
use suppaftp::list::{File, ListParser};
use suppaftp::types::FileType;
use suppaftp::{FtpError, Mode, RustlsConnector, RustlsFtpStream, Status};

use super::file_server::{
    CONNECT_TIMEOUT, Entry, READ_TIMEOUT, ServerUrl, check_size, walk, with_retries,
};
use crate::Listed;
use crate::error::Cause;

/// On this port a server speaks TLS from the start. On any other, it is asked to with `AUTH TLS`.
const IMPLICIT_TLS_PORT: u16 = 990;

pub(crate) fn get(url: &str) -> Result<Bytes, Cause> {
    in_session(url, |server, path| {
        let size = server.size(path).ok();
        // This waits for the reply by which the server confirms that it sent everything.
        let bytes = server.retr_as_buffer(path)?.into_inner();
        check_size(bytes.len(), size.map(|size| size as u64))?;
        Ok(bytes.into())
    })
}

pub(crate) fn modified(url: &str) -> Result<SystemTime, Cause> {
    let time = in_session(url, |server, path| match server.mdtm(path) {
        Err(error) if is_unknown_command(&error) => Err(Cause::NoAge),
        time => Ok(time?),
    })?;
    let time = jiff::tz::Offset::UTC.to_timestamp(time);
    time.ok().and_then(super::system_time).ok_or(Cause::NoAge)
}

pub(crate) fn list(url: &str, deep: bool) -> Result<Vec<Listed>, Cause> {
    in_session(url, |server, _| {
        let home = server.pwd()?;
        walk(url, deep, |folder| {
            // Given a name, `LIST` would take it for a pattern or an option.
            server.cwd(&home)?;
            if !folder.is_empty() {
                server.cwd(folder)?;
            }
            entries(server)
        })
    })
}

/// Lists the current folder. `MLSD` has a standard form, but not every server knows it.
fn entries(server: &mut RustlsFtpStream) -> Result<Vec<(String, Entry)>, Cause> {
    let files = match server.mlsd(None) {
        Err(error) if is_unknown_command(&error) => parse_list(&server.list(None)?)?,
        lines => parse_lines(lines?.iter(), |line| ListParser::parse_mlsd(line).ok())?,
    };
    let here = server.pwd()?;
    let mut entries = Vec::new();
    for file in files {
        let name = file.name().to_owned();
        // `MLSD` lists the folder itself too, perhaps by its whole path.
        if name == "." || name == ".." || name.contains('/') {
            continue;
        }
        let links_to_folder = file.is_symlink() && server.cwd(&name).is_ok();
        if links_to_folder {
            server.cwd(&here)?;
        }
        if file.is_directory() || links_to_folder {
            entries.push((name, Entry::Folder));
        } else {
            let version = format!("{} {:?}", file.size(), file.modified());
            entries.push((name, Entry::File(version)));
        }
    }
    Ok(entries)
}

fn parse_list(lines: &[String]) -> Result<Vec<File>, Cause> {
    let lines = lines.iter().filter(|line| !line.starts_with("total "));
    parse_lines(lines, |line| {
        let file = ListParser::parse_posix(line).or_else(|_| ListParser::parse_dos(line));
        file.ok()
    })
}

/// A line that is not understood is an error, since passing over it could leave out a file.
fn parse_lines<'a>(
    lines: impl Iterator<Item = &'a String>,
    parse: impl Fn(&str) -> Option<File>,
) -> Result<Vec<File>, Cause> {
    let unreadable = |line| {
        Cause::TurnedDown(format!(
            "the server's listing has a line of an unknown form: {line:?}. Name the file without \
             a wildcard"
        ))
    };
    lines
        .map(|line| parse(line).ok_or_else(|| unreadable(line)))
        .collect()
}

/// Logs in, and calls `work` with the URL's path. Both are tried again if the connection is lost.
fn in_session<T>(
    url: &str,
    work: impl Fn(&mut RustlsFtpStream, &str) -> Result<T, Cause>,
) -> Result<T, Cause> {
    let url = ServerUrl::parse(url)?;
    let user = url.user.as_deref().unwrap_or("anonymous");
    if url.scheme == "ftp" && !["anonymous", "ftp"].contains(&user) {
        return Err(Cause::TurnedDown(String::from(
            "ftp:// is for anonymous servers only, as it would send the login unencrypted. \
             Use ftps:// or sftp://",
        )));
    }
    with_retries(|| {
        let mut server = connect(&url)?;
        let password = url.password.as_deref().unwrap_or("anonymous@");
        server.login(user, password).map_err(login_failure)?;
        server.transfer_type(FileType::Binary)?;
        let result = work(&mut server, url.path)?;
        let _ = server.quit();
        Ok(result)
    })
}

fn connect(url: &ServerUrl) -> Result<RustlsFtpStream, Cause> {
    let port = url.port.unwrap_or(21);
    let socket = open_first_socket(url.host, port).map_err(Cause::interrupted)?;
    let peer = socket.peer_addr().map_err(Cause::interrupted)?.ip();
    let mut server = match (url.scheme, port) {
        ("ftp", _) => RustlsFtpStream::connect_with_stream(socket)?,
        (_, IMPLICIT_TLS_PORT) => {
            let mut server =
                RustlsFtpStream::connect_secure_implicit_with_stream(socket, tls()?, url.host)?;
            for command in ["PBSZ 0", "PROT P"] {
                server.custom_command(command, &[Status::CommandOk])?;
            }
            server
        }
        _ => RustlsFtpStream::connect_with_stream(socket)?.into_secure(tls()?, url.host)?,
    };
    if peer.is_ipv6() {
        server.set_mode(Mode::ExtendedPassive);
    }
    // The host that a server names for the data is ignored. Behind a NAT it is often wrong, and it
    // could be any other machine.
    Ok(server.passive_stream_builder(move |named| {
        open_socket(SocketAddr::new(peer, named.port())).map_err(FtpError::ConnectionError)
    }))
}

/// Connects to the first of a host's addresses that answers.
fn open_first_socket(host: &str, port: u16) -> io::Result<TcpStream> {
    let mut socket = Err(io::ErrorKind::HostUnreachable.into());
    for address in (host, port).to_socket_addrs()? {
        socket = socket.or_else(|_| open_socket(address));
    }
    socket
}

fn open_socket(address: SocketAddr) -> io::Result<TcpStream> {
    let socket = TcpStream::connect_timeout(&address, CONNECT_TIMEOUT)?;
    socket.set_read_timeout(Some(READ_TIMEOUT))?;
    socket.set_write_timeout(Some(READ_TIMEOUT))?;
    Ok(socket)
}

/// Checks certificates as the web's are checked.
fn tls() -> Result<RustlsConnector, Cause> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(BuilderVerifierExt::with_platform_verifier)
        .map_err(|error| tls_failure(&error))?;
    Ok(Arc::new(config.with_no_client_auth()).into())
}

fn tls_failure(error: &rustls::Error) -> Cause {
    Cause::TurnedDown(format!(
        "TLS failed ({error}). Check the host's name, and for a private authority name its \
         certificate in SSL_CERT_FILE"
    ))
}

/// Leaves out the server's words, which may repeat the password.
fn login_failure(error: FtpError) -> Cause {
    match error {
        FtpError::UnexpectedResponse(reply) if reply.status.code() >= 500 => Cause::TurnedDown(
            String::from("the server did not accept the login. Check the user and the password"),
        ),
        FtpError::UnexpectedResponse(reply) => {
            Cause::interrupted(format!("the server answered {}", reply.status.code()))
        }
        error => error.into(),
    }
}

fn is_unknown_command(error: &FtpError) -> bool {
    matches!(error, FtpError::UnexpectedResponse(reply) if (500..=504).contains(&reply.status.code()))
}

impl From<FtpError> for Cause {
    fn from(error: FtpError) -> Self {
        match error {
            FtpError::UnexpectedResponse(reply) => {
                let words = String::from_utf8_lossy(&reply.body);
                let answer = format!("the server answered {:?}", words.trim());
                match reply.status.code() {
                    550 => Self::Missing,
                    500.. => Self::TurnedDown(format!(
                        "{answer}. Check the URL, and whether the server wants ftps:// or ftp://"
                    )),
                    _ => Self::Interrupted(answer),
                }
            }
            FtpError::ConnectionError(error) => {
                match error.get_ref().and_then(|cause| cause.downcast_ref()) {
                    Some(tls_error) => tls_failure(tls_error),
                    None => Self::interrupted(error),
                }
            }
            error => Self::interrupted(error),
        }
    }
}
