//! The manual's examples that need a cluster or a registry.

use crate::examples::{Desk, examples, needs_servers, pages};
use crate::rig::cluster::Cluster;
use crate::rig::registry::Registry;

#[test]
fn every_example_with_a_server_runs() {
    let mut count = 0;
    for page in pages() {
        let desk = Desk::new(Cluster::shared().servers(), Registry::shared().url());
        for example in examples(&page).iter().filter(|it| needs_servers(it)) {
            desk.run(&page, example);
            count += 1;
        }
    }
    assert!(count > 0, "no example was found");
}
