//! Which code answers which address. A page only reads, and an action is a POST that ends in a
//! redirect.

use std::sync::Arc;

use axum::extract::rejection::FormRejection;
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Extension, Form, Router, middleware};
use idemlink::{Job, Result};
use serde::de::DeserializeOwned;

use crate::access::{self, Analyst};
use crate::app::{App, PageContext};
use crate::components::layout::{self, Page};
use crate::{actions, labelling, pages, problems, verdicts};

/// The limit on the body of a request.
const MAX_FORM_BYTES: usize = 64 << 10;

/// All routes of the app. A layer applies only to the routes above it.
pub fn router(app: Arc<App>) -> Router {
    Router::new()
        .route("/", page(pages::queue::show))
        .route("/queue", page(pages::queue::show))
        .route("/unlinked", page(pages::series::unlinked))
        .route("/gaps", page(pages::series::gaps))
        .route("/candidates", page(pages::candidates::show))
        .route("/compare", page(pages::compare::show))
        .route("/samples", page(pages::samples::show))
        .route("/sample", page(pages::sample::show))
        .route("/draw", post(draw_sample))
        .route("/label", action(labelling::label))
        .route("/search", page(pages::search::show))
        .route("/cluster", page(pages::cluster::show))
        .route("/record", page(pages::record::show))
        .route("/runs", page(pages::runs::list))
        .route("/run", page(pages::runs::show))
        .route("/updates", page(pages::updates::list))
        .route("/decisions", page(pages::decisions::show))
        .route("/pending", page(pages::pending::show))
        .route("/decide", action(verdicts::decide))
        .route(
            "/take-out",
            action(actions::take_out).merge(page(pages::take_out::show)),
        )
        .route("/undo", action(actions::undo))
        .route("/withdraw", action(actions::withdraw))
        .route("/override", action(actions::override_value))
        .route("/apply", post(apply))
        .route("/sign-out", post(access::sign_out))
        .method_not_allowed_fallback(async || {
            let message = "This address is no page. Only a form of the app can use it.";
            layout::problem(StatusCode::METHOD_NOT_ALLOWED, message)
        })
        .fallback(async || layout::problem(StatusCode::NOT_FOUND, "There is no such page."))
        .layer(middleware::from_fn_with_state(
            app.clone(),
            access::authenticate,
        ))
        .route("/sign-in", get(access::sign_in_form).post(access::sign_in))
        .route(
            "/app.css",
            asset("text/css; charset=utf-8", include_str!("../assets/app.css")),
        )
        .route(
            "/app.js",
            asset(
                "text/javascript; charset=utf-8",
                include_str!("../assets/app.js"),
            ),
        )
        .route(
            "/icon.svg",
            asset("image/svg+xml", include_str!("../assets/icon.svg")),
        )
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .layer(middleware::from_fn_with_state(
            app.clone(),
            access::check_site,
        ))
        .with_state(app)
}

/// Does `work` on another thread, since the store blocks, and turns a failure into an error page.
pub async fn run_blocking(work: impl FnOnce() -> Result<Response> + Send + 'static) -> Response {
    match tokio::task::spawn_blocking(work).await {
        Ok(Ok(response)) => response,
        Ok(Err(error)) => problems::page(&error),
        Err(_) => layout::problem(
            StatusCode::INTERNAL_SERVER_ERROR,
            "The app failed. Tell whoever runs it, as its log says why.",
        ),
    }
}

/// The route of a file that is compiled into the program.
fn asset(content_type: &'static str, text: &'static str) -> MethodRouter<Arc<App>> {
    get(move || async move { ([(CONTENT_TYPE, content_type)], text) })
}

/// A function that renders a page from the parameters in its query string.
type RenderFn<Params> = fn(&mut PageContext, Params) -> Result<Page>;

/// The GET route of a page.
fn page<Params: DeserializeOwned + 'static>(render: RenderFn<Params>) -> MethodRouter<Arc<App>> {
    get(
        move |State(app): State<Arc<App>>, Extension(analyst): Extension<Analyst>, uri: Uri| {
            run_blocking(move || serve_page(&app, &analyst, &uri, render))
        },
    )
}

fn serve_page<Params: DeserializeOwned>(
    app: &App,
    analyst: &Analyst,
    uri: &Uri,
    render: RenderFn<Params>,
) -> Result<Response> {
    let Query(params) = Query::try_from_uri(uri).map_err(|why| problems::bad_address(&why))?;
    let current_url = uri.path_and_query().map_or("/", |url| url.as_str());
    app.files.open()?.inspect(|inspector| {
        let overview = &inspector.overview()?;
        let mut context = PageContext {
            inspector,
            overview,
            indexer: &app.indexer,
            training_samples: &app.training_samples,
            analyst: &analyst.name,
            current_url,
        };
        let page = render(&mut context, params)?;
        layout::full_page(page, &mut context, analyst.can_sign_out)
    })
}

/// Draws a sample. That takes long and decides nothing, so it does not hold up those who decide.
async fn draw_sample(
    State(app): State<Arc<App>>,
    form: Result<Form<labelling::DrawForm>, FormRejection>,
) -> Response {
    let Ok(Form(form)) = form else {
        let message = "Say which sample to draw, and its size as a whole number.";
        return layout::problem(StatusCode::BAD_REQUEST, message);
    };
    run_blocking(move || {
        Ok(labelling::draw(&app.files.open()?, &app.training_samples, form)?.into_response())
    })
    .await
}

/// Applies the pending decisions. That may wait for a run, so it too holds up nobody.
async fn apply(State(app): State<Arc<App>>) -> Response {
    run_blocking(move || Ok(actions::apply(&app.files.open()?)?.into_response())).await
}

/// A function that acts on a form in an analyst's name, and returns a page or its address.
type ActionFn<F, R> = fn(&Job, &str, F) -> Result<R>;

/// The POST route of an action.
fn action<F: DeserializeOwned + Send + 'static, R: IntoResponse + 'static>(
    act: ActionFn<F, R>,
) -> MethodRouter<Arc<App>> {
    post(
        move |State(app): State<Arc<App>>,
              Extension(analyst): Extension<Analyst>,
              form: Result<Form<F>, FormRejection>| serve_action(app, analyst, form, act),
    )
}

async fn serve_action<F: Send + 'static, R: IntoResponse + 'static>(
    app: Arc<App>,
    analyst: Analyst,
    form: Result<Form<F>, FormRejection>,
    act: ActionFn<F, R>,
) -> Response {
    let is_too_large = form
        .as_ref()
        .is_err_and(|why| why.status() == StatusCode::PAYLOAD_TOO_LARGE);
    if is_too_large {
        let message = format!(
            "This is over the limit of {} KB. Shorten the note.",
            MAX_FORM_BYTES >> 10
        );
        return layout::problem(StatusCode::PAYLOAD_TOO_LARGE, &message);
    }
    let _guard = app.decision_lock.lock().await;
    let files = app.files.clone();
    run_blocking(move || {
        let Form(form) = form.map_err(|why| problems::bad_form(&why))?;
        Ok(act(&files.open()?, &analyst.name, form)?.into_response())
    })
    .await
}
