//! Joins blocking work on a plain thread to async code.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use tokio::sync::oneshot;

use crate::delivery::Stop;

struct StopOnDrop(Option<Stop>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(Stop::request);
    }
}

/// If the future is dropped early, the work is asked to stop.
pub async fn on_thread<T: Send + 'static>(
    stop: Stop,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    let (done, outcome) = oneshot::channel();
    let mut guard = StopOnDrop(Some(stop));
    std::thread::spawn(move || drop(done.send(catch_unwind(AssertUnwindSafe(work)))));
    let outcome = outcome.await;
    guard.0 = None;
    match outcome {
        Ok(Ok(value)) => value,
        Ok(Err(panic)) => resume_unwind(panic),
        Err(closed) => resume_unwind(Box::new(closed)),
    }
}
