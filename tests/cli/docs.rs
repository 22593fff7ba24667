//! The manual's examples run, and its links lead somewhere.

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use crate::examples::{Desk, examples, needs_servers, pages};

#[test]
fn every_example_without_a_server_runs() {
    let trap = TcpListener::bind("127.0.0.1:0").unwrap();
    trap.set_nonblocking(true).unwrap();
    let broker = trap.local_addr().unwrap().to_string();
    let registry = format!("http://{broker}");
    let mut count = 0;
    for page in pages() {
        let desk = Desk::new(&broker, &registry);
        for example in examples(&page).iter().filter(|it| !needs_servers(it)) {
            desk.run(&page, example);
            assert!(
                trap.accept().is_err(),
                "this connects to a server:\n{example}"
            );
            count += 1;
        }
    }
    assert!(count > 20, "only {count} examples were found");
}

/// The page without its code, where `](` and `#` mean something else.
fn prose(page: &Path) -> String {
    let text = fs::read_to_string(page).unwrap();
    text.split("```").step_by(2).collect()
}

fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let mut words = heading.trim_start_matches('#').trim().to_lowercase();
        words.retain(|it| it.is_alphanumeric() || " -_".contains(it));
        words.replace(' ', "-")
    };
    let text = prose(page);
    text.lines()
        .filter(|line| line.starts_with('#'))
        .map(anchor)
        .collect()
}

#[test]
fn every_relative_link_leads_somewhere() {
    let mut dead = Vec::new();
    for page in pages() {
        let text: String = prose(&page).split('`').step_by(2).collect();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).contains(&anchor.into()))
            {
                dead.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(dead.is_empty(), "{dead:#?}");
}
