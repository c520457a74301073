//! Publishes the size of each part of a service as a gauge of the `metrics` crate.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use heapwalk::{ValueWalker, Walk};
use metrics::{Counter, Gauge, GaugeFn, Histogram, Key, KeyName, Metadata, Recorder, SharedString, Unit};

#[derive(Walk)]
struct Session {
    user: String,
    history: Vec<u64>,
}

#[derive(Walk)]
struct App {
    sessions: Mutex<HashMap<u64, Session>>,
    templates: RwLock<Vec<String>>,
}

/// Call this every few seconds, from a thread that may sleep.
fn publish(app: &App) {
    let mut walker = ValueWalker::new();
    walker.set_lock_wait(Some(Duration::from_secs(1))).set_max_time(Some(Duration::from_secs(2)));
    for field in walker.breakdown(app, 2).fields() {
        // The last whole reading is better than a part of this one.
        if field.is_complete() {
            metrics::gauge!("heap_bytes", "field" => field.path().to_owned()).set(field.bytes() as f64);
        } else {
            metrics::counter!("heap_readings_missed", "field" => field.path().to_owned()).increment(1);
        }
    }
}

fn main() {
    let session = |id: u64| (id, Session { user: format!("user-{id:03}"), history: vec![0; 50] });
    let app = App {
        sessions: Mutex::new((0..100).map(session).collect()),
        templates: RwLock::new(vec!["<html>".repeat(100)]),
    };
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        // It holds the lock a quarter of the time.
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                let sessions = app.sessions.lock();
                std::thread::sleep(Duration::from_millis(1));
                drop(sessions);
                std::thread::sleep(Duration::from_millis(3));
            }
        });
        metrics::with_local_recorder(&Printer, || publish(&app));
        is_done.store(true, Relaxed);
    });
}

/// Stands for an exporter, such as that for Prometheus.
struct Printer;

struct Printed(Key);

impl GaugeFn for Printed {
    fn set(&self, value: f64) {
        let labels =
            Vec::from_iter(self.0.labels().map(|label| format!("{}={:?}", label.key(), label.value())));
        println!("{}{{{}}} {value}", self.0.name(), labels.join(","));
    }

    fn increment(&self, _: f64) {}
    fn decrement(&self, _: f64) {}
}

impl Recorder for Printer {
    fn register_gauge(&self, key: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::from_arc(Arc::new(Printed(key.clone())))
    }

    fn register_counter(&self, _: &Key, _: &Metadata<'_>) -> Counter {
        Counter::noop()
    }

    fn register_histogram(&self, _: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::noop()
    }

    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
}
