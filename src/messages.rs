//! Words the library's messages for the command line.

/// How the library names an option, and the flag that sets it.
const FLAGS: [(&str, &str); 8] = [
    ("the option `dry_run`", "--dry-run"),
    ("the option `entity`", "--entity"),
    ("the option `force`", "--force"),
    ("the option `id`", "--id"),
    ("the option `prior`", "--prior"),
    ("the option `prior_run`", "--prior-run"),
    ("the option `production`", "--production"),
    ("the option `rules`", "-r"),
];

/// The library's messages name no flags, as a program that calls it has none. This puts them in.
pub fn with_flags(message: &impl ToString) -> String {
    let mut message = message.to_string();
    for (option, flag) in FLAGS {
        message = message.replace(option, flag);
    }
    message
}
