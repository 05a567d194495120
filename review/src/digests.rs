//! Digests and UUIDs, which serve to match or to name records but tell an analyst nothing.

/// Fewer hexadecimal digits than an MD5 digest or a UUID has may be a code that people read.
const MIN_DIGITS: usize = 32;
/// So many characters tell two digests apart at a glance.
const SHOWN_LENGTH: usize = 7;

/// Whether the whole of a value is a digest or a UUID.
pub fn is_digest(text: &str) -> bool {
    text.chars().all(is_digest_character)
        && text.chars().filter(char::is_ascii_hexdigit).count() >= MIN_DIGITS
        && text.contains(char::is_alphabetic)
}

fn is_digest_character(character: char) -> bool {
    character.is_ascii_hexdigit() || character == '-'
}

/// Cuts each digest within a text short, as in `questions:3f9a1c0…|2023`.
pub fn shortened(text: &str) -> String {
    let mut short = text.to_owned();
    let pieces = text.split(|character| !is_digest_character(character));
    for digest in pieces.filter(|piece| is_digest(piece)) {
        short = short.replacen(digest, &format!("{}…", &digest[..SHOWN_LENGTH]), 1);
    }
    short
}

#[cfg(test)]
mod tests {
    use super::shortened;

    #[test]
    fn only_digests_are_cut_short() {
        let digest = "3f9a1c07".repeat(5);
        assert_eq!(shortened(&format!("é:{digest}|2023")), "é:3f9a1c0…|2023");
        assert_eq!(
            shortened("123e4567-e89b-12d3-a456-426614174000"),
            "123e456…"
        );
        for readable in ["births:B-104", "deadbeef", &"1234567890".repeat(4)] {
            assert_eq!(shortened(readable), readable);
        }
    }
}
