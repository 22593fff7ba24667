//! Holds a load still at a chosen request, whatever the speed of the machine.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use crate::rig::proxy::{ProxyTurn, Request, Verdict, api};

#[derive(Default)]
struct State {
    is_holding: AtomicBool,
    open: OnceLock<()>,
}

/// It opens when it is dropped.
pub struct Gate(Arc<State>);

impl Gate {
    /// Lets this many Produce requests through, and holds the later ones.
    pub fn after_batches(proxy: &ProxyTurn, batches: usize) -> Self {
        Self::after(proxy, vec![Verdict::Pass; batches], |_| true)
    }

    /// Gives `verdicts` to the first Produce requests that `concerns` picks, and holds the others.
    pub fn after(
        proxy: &ProxyTurn,
        verdicts: Vec<Verdict>,
        concerns: impl Fn(&Request) -> bool + Send + Sync + 'static,
    ) -> Self {
        let gate = Self(Arc::default());
        let (state, seen) = (gate.0.clone(), AtomicUsize::new(0));
        proxy.intercept(move |request| {
            if request.api != api::PRODUCE || !concerns(request) {
                return Verdict::Pass;
            }
            verdicts
                .get(seen.fetch_add(1, SeqCst))
                .copied()
                .unwrap_or_else(|| {
                    state.is_holding.store(true, SeqCst);
                    state.open.wait();
                    Verdict::Pass
                })
        });
        gate
    }

    pub fn is_holding(&self) -> bool {
        self.0.is_holding.load(SeqCst)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.open.get_or_init(|| ());
    }
}
