//! The library's errors as the classes of `idemlink.errors`.

use idemlink::{Error, InputKind, StoreFault};
use pyo3::{PyErr, import_exception};

import_exception!(idemlink.errors, RulesError);
import_exception!(idemlink.errors, InputError);
import_exception!(idemlink.errors, RefusedError);
import_exception!(idemlink.errors, StoreError);
import_exception!(idemlink.errors, BusyError);
import_exception!(idemlink.errors, OutputError);
import_exception!(idemlink.errors, DeliveryError);

/// The Python exception for one of the library's errors.
pub fn to_python_error(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Rules(_) => RulesError::new_err(message),
        Error::Refused(objections) => RefusedError::new_err((objections,)),
        Error::FolderBusy(_)
        | Error::Store(idemlink::StoreError {
            fault: StoreFault::Busy,
            ..
        }) => BusyError::new_err(message),
        Error::Store(_) => StoreError::new_err(message),
        Error::Output { .. } => OutputError::new_err(message),
        Error::Undelivered { .. } => DeliveryError::new_err(message),
        Error::Input(input) => InputError::new_err((message, kind_name(input.kind()))),
        // A stop reaches Python as `KeyboardInterrupt`, so no error that exists now comes here.
        _ => InputError::new_err((message, kind_name(InputKind::Usage))),
    }
}

/// The variant's name in snake case, such as `not_found`, for Python's `InputError.kind`.
fn kind_name(kind: InputKind) -> String {
    let mut name = String::new();
    for letter in format!("{kind:?}").chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
