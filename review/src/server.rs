//! Starting up: checks the settings, takes the port, and serves.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::serve::ListenerExt;
use idemlink::{Error, InputKind, Result};

use crate::access::{Authenticator, SignIn};
use crate::api::{self, ApiToken};
use crate::app::{App, JobFiles};
use crate::previews;
use crate::routes::router;
use crate::search::Indexer;

/// How many of the app's requests are worked on at once. Each holds a connection to the store.
const MAX_CONCURRENT_REQUESTS: usize = 16;

/// Which job the app serves, where, and to whom.
pub struct Settings {
    /// The path of the rule file.
    pub rules: PathBuf,
    /// A store to use in place of the one that the rule file names.
    pub store: Option<String>,
    /// The address to listen on. With port 0, the system chooses a port.
    pub listen: SocketAddr,
    /// The address at which browsers reach the app, if that is not `listen`, as behind a proxy.
    pub url: Option<String>,
    /// How analysts prove who they are.
    pub sign_in: SignIn,
    /// The token of the JSON API. Without one, there is no API.
    pub api_token: Option<ApiToken>,
}

/// An app that holds its port, and answers once it is run.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    authenticator: Authenticator,
    api_token: Option<ApiToken>,
    files: JobFiles,
}

fn cannot_listen(address: SocketAddr, error: &io::Error) -> Error {
    Error::input(
        InputKind::Unreachable,
        format!("cannot listen on {address}: {error}. Choose another address with --listen."),
    )
}

impl Server {
    /// Checks the settings and the rule file, and takes the port.
    pub fn bind(settings: Settings) -> Result<Self> {
        let Settings {
            rules,
            store,
            listen,
            url,
            sign_in,
            api_token,
        } = settings;
        if !listen.ip().is_loopback() && matches!(sign_in, SignIn::Token { .. }) {
            return Err(Error::input(
                InputKind::Usage,
                format!(
                    "other machines can reach {listen}, so it needs sign-in. \
                 Add --users FILE, or --user-header with --trusted-proxy."
                ),
            ));
        }
        let files = JobFiles { rules, store };
        files.open()?;
        let listener = TcpListener::bind(listen).map_err(|error| cannot_listen(listen, &error))?;
        let address = listener
            .local_addr()
            .map_err(|error| cannot_listen(listen, &error))?;
        Ok(Self {
            listener,
            address,
            authenticator: Authenticator::new(address, url.as_deref(), sign_in)?,
            api_token,
            files,
        })
    }

    /// The address that the app listens on, with the port that it got.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The address to open in a browser, with the token if there is one.
    pub fn url(&self) -> String {
        self.authenticator.start_url()
    }

    /// The address of the JSON API, if there is one.
    pub fn api_url(&self) -> Option<String> {
        let origin = self.authenticator.site.origin();
        self.api_token.is_some().then(|| origin + "/api")
    }

    /// Whether other machines can reach it, with no sign of HTTPS in front.
    pub fn is_exposed_unencrypted(&self) -> bool {
        !self.address.ip().is_loopback() && !self.authenticator.site.is_https()
    }

    /// Serves until the process ends. A decision or a record is stored before it is answered, so
    /// the process may end at any time.
    pub fn run(self) -> Result<()> {
        let Self {
            listener,
            address,
            authenticator,
            api_token,
            files,
        } = self;
        let backend = api::Backend::new(files.clone());
        let backend = Arc::new(backend.map_err(|error| cannot_listen(address, &error))?);
        let api_routes = match api_token {
            // This function keeps the backend too, so that it is not dropped within the runtime.
            Some(token) => api::router(token, backend.clone()),
            None => api::switched_off(),
        };
        previews::keep_quick(files.clone());
        let app = Arc::new(App {
            authenticator,
            indexer: Indexer::start(files.clone()),
            training_samples: Default::default(),
            files,
            decision_lock: Default::default(),
        });
        // Each of the two has its own checks, and a request meets those of only one.
        let routes = Router::new()
            .nest_service("/api", api_routes)
            .fallback_service(router(app));
        serve(listener, routes).map_err(|error| cannot_listen(address, &error))
    }
}

fn serve(listener: TcpListener, routes: Router) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(MAX_CONCURRENT_REQUESTS)
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| {
            // The end of an answer would otherwise wait for the client to acknowledge its start.
            let _ = stream.set_nodelay(true);
        });
        let service = routes.into_make_service_with_connect_info::<SocketAddr>();
        axum::serve(listener, service).await
    })
}
