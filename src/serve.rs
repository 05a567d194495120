//! `idemlink serve`, which starts the review app and the API, or adds a user to the app.

use std::io::{self, IsTerminal};
use std::path::Path;

use idemlink::{Error, InputKind, Result};
use idemlink_review::{ApiToken, Server, Settings, SignIn, Users};
use serde_json::json;

use crate::arguments::{Arguments, Serve, author_or_user};
use crate::output::Output;

pub fn execute(arguments: &Arguments, options: &Serve) -> Result<Output> {
    if let (Some(file), Some(name)) = (&options.users, &options.add_user) {
        return add_user(file, name);
    }
    let server = Server::bind(Settings {
        rules: arguments.rules.clone(),
        store: arguments.store.clone(),
        listen: options.listen,
        url: options.url.clone(),
        sign_in: sign_in(options),
        api_token: ApiToken::from_environment()?,
    })?;
    let mut text = format!("The review app is at {}\n", server.url());
    if let Some(api) = server.api_url() {
        text += &format!("The API is at {api}\n");
    }
    text += "Stop it with Ctrl-C.";
    if server.is_exposed_unencrypted() {
        text += "\nPasswords, tokens and records cross the network unencrypted. \
                 Put an HTTPS proxy in front, and name it with --url.";
    }
    Output::new(
        text,
        json!({ "url": server.url(), "listen": server.address(), "api": server.api_url() }),
    )
    .print(arguments.json);
    server.run()?;
    Ok(Output::new(String::new(), json!({})))
}

fn sign_in(options: &Serve) -> SignIn {
    match (&options.users, &options.user_header) {
        (Some(file), _) => SignIn::Users(Users::new(file)),
        (None, Some(header)) => SignIn::Proxy {
            header: header.clone(),
            addresses: options.trusted_proxy.clone(),
        },
        (None, None) => SignIn::Token {
            author: author_or_user(options.author.as_deref()),
        },
    }
}

fn add_user(file: &Path, name: &str) -> Result<Output> {
    let password = password().map_err(|error| {
        Error::input(
            InputKind::Unreachable,
            format!("no password was read: {error}."),
        )
    })?;
    Users::new(file).set_password(name, &password)?;
    let text = format!("Stored the password of {name} in {}.", file.display());
    Ok(Output::new(
        text,
        json!({ "user": name, "file": file.display().to_string() }),
    ))
}

/// Asks for a password twice on a terminal, and otherwise reads the first line of standard input.
fn password() -> io::Result<String> {
    if !io::stdin().is_terminal() {
        return io::stdin()
            .lines()
            .next()
            .unwrap_or_else(|| Err(io::Error::other("standard input is empty")));
    }
    let password = rpassword::prompt_password("Password: ")?;
    let is_repeated = rpassword::prompt_password("Once more: ")? == password;
    if is_repeated {
        Ok(password)
    } else {
        Err(io::Error::other("the two differ"))
    }
}
