//! A relay on loopback in front of a server, which can break a transfer midway.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;

/// What happens once the allowed bytes have passed, in either direction.
struct Trap {
    bytes_left: usize,
    /// With this, the relay tells of it and passes nothing more. Without, it drops each connection.
    stalled: Option<Sender<()>>,
}

type SharedTrap = Arc<Mutex<Option<Trap>>>;

pub struct Relay {
    pub port: u16,
    trap: SharedTrap,
}

impl Relay {
    pub fn to(server_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let trap = SharedTrap::default();
        let shared = Arc::clone(&trap);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let from = from.try_clone().unwrap();
                    let to = to.try_clone().unwrap();
                    let trap = Arc::clone(&shared);
                    thread::spawn(move || pass_on(from, to, &trap));
                }
            }
        });
        Self { port, trap }
    }

    pub fn drop_after(&self, bytes_left: usize) {
        *self.trap.lock().unwrap() = Some(Trap {
            bytes_left,
            stalled: None,
        });
    }

    pub fn stall_after(&self, bytes_left: usize) -> Receiver<()> {
        let (sender, stalled) = channel();
        *self.trap.lock().unwrap() = Some(Trap {
            bytes_left,
            stalled: Some(sender),
        });
        stalled
    }

    pub fn mend(&self) {
        *self.trap.lock().unwrap() = None;
    }
}

fn pass_on(mut from: TcpStream, mut to: TcpStream, trap: &SharedTrap) {
    let mut buffer = [0; 16_384];
    let mut is_stalled = false;
    to.set_nodelay(true).unwrap();
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if let Some(trap) = &mut *trap.lock().unwrap() {
            trap.bytes_left = trap.bytes_left.saturating_sub(length);
            match &trap.stalled {
                _ if trap.bytes_left > 0 => {}
                Some(stalled) => {
                    is_stalled = true;
                    let _ = stalled.send(());
                }
                None => break,
            }
        }
        if !is_stalled && to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    for stream in [from, to] {
        let _ = stream.shutdown(Shutdown::Both);
    }
}
