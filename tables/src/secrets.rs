//! Keeps the passwords in URLs out of messages.

use std::ops::Range;

/// A query parameter is secret if its name contains one of these.
const SECRET_KEYS: [&str; 9] = [
    "auth",
    "code",
    "pass",
    "pwd",
    "sig",
    "token",
    "secret",
    "key",
    "credential",
];

/// The text with `***` in place of a URL's password, and of any secret in its query.
///
/// ```
/// # use idemlink_tables::hide_passwords;
/// assert_eq!(
///     hide_passwords("postgres://etl:p@ss/1@db/city?password=ab&x=1"),
///     "postgres://etl:***@db/city?password=***&x=1"
/// );
/// assert_eq!(hide_passwords("s3://lists/09:30@hq.csv"), "s3://lists/09:30@hq.csv");
/// assert_eq!(hide_passwords("s3://key:a/b@lists/s.csv"), "s3://key:***@lists/s.csv");
/// ```
pub fn hide_passwords(text: &str) -> String {
    let mut hidden = String::new();
    let mut was_secret = false;
    for character in overwrite_passwords(text, "\0").chars() {
        match character {
            '\0' if was_secret => {}
            '\0' => hidden.push_str("***"),
            _ => hidden.push(character),
        }
        was_secret = character == '\0';
    }
    hidden
}

/// A rule file with a `*` for each byte of its secrets, so that an error can quote a line and point
/// into it.
///
/// ```
/// # use idemlink_tables::hide_secrets_in_rules;
/// assert_eq!(hide_secrets_in_rules("url = 'ftp://ida:ab@hq'"), "url = 'ftp://ida:**@hq'");
/// assert_eq!(hide_secrets_in_rules("token = 'eyJhbGciOiJIUzI1N'"), "token = '*****************'");
/// assert_eq!(hide_secrets_in_rules("token = '${CKAN_TEST_TOKEN}'"), "token = '${CKAN_TEST_TOKEN}'");
/// ```
pub fn hide_secrets_in_rules(text: &str) -> String {
    hide_tokens(&overwrite_passwords(text, "*"))
}

/// Puts the mark, which is one byte, in place of each byte of the URLs' secrets.
fn overwrite_passwords(text: &str, mark: &str) -> String {
    let mut hidden = text.to_owned();
    for (scheme_end, _) in text.match_indices("://") {
        let before = &text[..scheme_end];
        let start = scheme_end + 3;
        // A password may hold any character unescaped, so the URL is taken to fill its line. That
        // hides too much rather than too little.
        let line = text[start..].split(['\n', '\r']).next().unwrap_or_default();
        if is_bucket_without_login(before, line) {
            continue;
        }
        let mut secrets = query_secrets(line);
        secrets.extend(password(line));
        if before.ends_with("http") || before.ends_with("https") {
            secrets.extend(token(line));
        }
        for secret in secrets {
            hidden.replace_range(
                start + secret.start..start + secret.end,
                &mark.repeat(secret.len()),
            );
        }
    }
    hidden
}

/// Overwrites each token that is typed into a rule file, in place of a variable.
fn hide_tokens(text: &str) -> String {
    /// Anything shorter is rather the type or the column of a field called `token`.
    const SHORTEST_TOKEN: usize = 16;
    let mut hidden = text.to_owned();
    for (start, key) in text.match_indices("token") {
        let Some(rest) = text[start + key.len()..].trim_start().strip_prefix('=') else {
            continue;
        };
        let rest = rest.trim_start().trim_start_matches(['"', '\'']);
        let token = rest
            .split(['"', '\'', '\r', '\n'])
            .next()
            .unwrap_or_default();
        if token.len() >= SHORTEST_TOKEN && !token.starts_with("${") {
            let start = text.len() - rest.len();
            hidden.replace_range(start..start + token.len(), &"*".repeat(token.len()));
        }
    }
    hidden
}

/// Where the password is in `user:password@host`.
fn password(url: &str) -> Option<Range<usize>> {
    let (login, _) = url.rsplit_once('@')?;
    let (user, _) = login.split_once(':')?;
    Some(user.len() + 1..login.len())
}

/// Where the token is in `token@host`. On the web, a login without a password is one.
fn token(url: &str) -> Option<Range<usize>> {
    let (login, _) = url.split_once('@')?;
    (!login.contains([':', '/', ' '])).then_some(0..login.len())
}

/// Where the values of the secret query parameters are.
fn query_secrets(url: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    for (separator, _) in url.match_indices(['?', '&']) {
        let start = separator + 1;
        let parameter = url[start..]
            .split(['&', ' ', '"', '\''])
            .next()
            .unwrap_or_default();
        if let Some((key, _)) = parameter.split_once('=')
            && is_secret(key)
        {
            secrets.push(start + key.len() + 1..start + parameter.len());
        }
    }
    secrets
}

fn is_secret(key: &str) -> bool {
    let key = key.to_lowercase();
    SECRET_KEYS.iter().any(|secret| key.contains(secret))
}

/// Whether the texts `before` and `after` a `://` make a bucket's URL with no login. What follows
/// the bucket's name is a key, in which `:`, `@` and `?` mean nothing.
fn is_bucket_without_login(before: &str, after: &str) -> bool {
    let scheme = before
        .rsplit(|character: char| !character.is_ascii_alphanumeric())
        .next();
    let has_login = after
        .split('/')
        .next()
        .is_some_and(|bucket| bucket.contains([':', '@']));
    matches!(scheme, Some("s3" | "gs")) && !has_login
}
