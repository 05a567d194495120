//! The form for a name and a password.

use axum::http::StatusCode;
use axum::response::Response;
use maud::html;

use crate::parts::frame::bare;
use crate::parts::small::hidden;
use crate::urls::Url;

pub fn show(status: StatusCode, next: &str, warning: Option<&str>) -> Response {
    let form = html! { form.stacked method="post" action="/sign-in" {
        @if let Some(warning) = warning { p.notice.warning role="alert" { (warning) } }
        (hidden("next", Url::on_site(next)))
        label { "Name" input type="text" name="name" autocomplete="username" required autofocus; }
        label { "Password" input type="password" name="password" autocomplete="current-password" required; }
        button.primary { "Sign in" }
    } };
    bare(status, "Sign in", form)
}
