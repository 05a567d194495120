//! The tables that only one machine makes are refused before any task starts.

use idemlink::Linker;
use idemlink_distributed::{RunRequest, Stages};

#[test]
fn a_conversion_and_an_export_that_is_no_view_are_refused() {
    let entity = "entities.home.match.by_zip = 'same(zip)'";
    for (rest, message) in [
        (String::new(), "no entity"),
        (format!("{entity}\nexports.x.of = 'records'"), "export `x`"),
        (
            format!("{entity}\nexports.x.count_by = 'zip'"),
            "export `x`",
        ),
    ] {
        let linker = Linker::new(&format!("fields.zip = 'postcode'\n{rest}")).unwrap();
        let error = Stages::new(&linker, RunRequest::default()).err().unwrap();
        assert!(error.to_string().contains(message), "{error}");
    }
}
