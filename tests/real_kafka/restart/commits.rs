//! A commit whose reply is lost, failures after a commit, and commits by the clock.

use std::fs;
use std::process::Stdio;

use super::*;

/// Gives `verdict` to every commit request, until the run asks for a new epoch or ends.
fn lose_every_commit(job: &Job, verdict: Verdict) -> Run {
    job.supervise("-PTO 4000", |mut run| {
        run.at(Point::Commit, 0).unwrap().answer(verdict);
        let is_wanted = |point| matches!(point, Point::Commit | Point::NewEpoch);
        while let Some(held) = run.until(|held| is_wanted(held.point))
            && held.point == Point::Commit
        {
            held.answer(verdict);
        }
        run.finish()
    })
}

#[test]
fn a_lost_commit_reply_is_settled_by_a_retry() {
    for commands in ["", "-LID day -CI 10"] {
        let job = Job::of_numbers(25, &format!("-ACKFILE receipts {commands}"));
        let run = job.supervise("", |mut run| {
            run.at(Point::Commit, 0).unwrap().answer(Verdict::CutAfter);
            run.finish()
        });
        run.ends_with(0);
        assert_eq!(job.topic.uncommitted().len(), 25);
        job.assert_receipts(&[&job.topic]);
    }
}

#[test]
fn when_no_reply_ever_comes_the_checkpoint_tells_which_way_it_went() {
    for (verdict, replays) in [(Verdict::CutAfter, 0), (Verdict::CutBefore, 1)] {
        let job = Job::of_numbers(25, "-LID day -ACKFILE receipts");
        lose_every_commit(&job, verdict).ends_with(0);
        assert_eq!(job.report()["replays"], replays);
        assert_eq!(job.values(), numbers(0..25));
        job.assert_receipts(&[&job.topic]);
    }
}

#[test]
fn without_a_load_id_a_commit_in_doubt_forbids_a_rerun() {
    let job = Job::of_numbers(25, "");
    let run = lose_every_commit(&job, Verdict::CutAfter);
    run.ends_with(20).says("25 in doubt");
    assert_eq!(job.values(), numbers(0..25));
}

#[test]
fn a_commit_that_stays_in_doubt_is_settled_by_the_rerun() {
    for (verdict, code) in [(Verdict::CutAfter, 4), (Verdict::CutBefore, 0)] {
        let job = Job::of_numbers(25, "-LID day -ACKFILE receipts");
        let run = job.supervise("-PTO 3000", |mut run| {
            run.at(Point::Commit, 0).unwrap().answer(verdict);
            while let Some(held) = run.until(|_| true) {
                held.answer(Verdict::CutBefore);
            }
            run.finish()
        });
        run.ends_with(16).says("25 in doubt");

        job.run("").ends_with(code);

        assert_eq!(job.values(), numbers(0..25));
        job.assert_receipts(&[&job.topic]);
    }
}

#[test]
fn receipts_that_found_the_disk_full_after_the_commit_are_written_by_the_rerun() {
    let job = Job::of_numbers(25, "-LID day -ACKFILE receipts");
    std::os::unix::fs::symlink("/dev/full", job.folder.path("receipts")).unwrap();
    job.run("").ends_with(16).says("No space left");
    fs::remove_file(job.folder.path("receipts")).unwrap();

    job.is_refused("", 4);

    assert_eq!(job.values(), numbers(0..25));
    job.assert_receipts(&[&job.topic]);
}

#[test]
fn a_signal_aborts_the_open_chunk_and_invites_a_rerun() {
    let job = Job::of_numbers(30, "-LID day -CI 10");
    let run = job.supervise("", |mut run| {
        let held = run.at(Point::Batch, 1);
        run.signal("TERM");
        // The abort waits for the answer to this batch, so nothing shows that the signal has come.
        std::thread::sleep(std::time::Duration::from_secs(1));
        drop(held);
        assert!(run.at(Point::Abort, 0).is_some());
        run.finish()
    });
    run.ends_with(16).says("stands in Kafka: 10 records");
    assert_eq!(job.values(), numbers(0..10));
    job.run("").ends_with(0);
    assert_eq!(job.values(), numbers(0..30));
}

#[test]
fn an_expired_chunk_invites_a_rerun_and_an_expired_load_asks_for_chunks() {
    for (commands, code, cause) in [
        ("-CI 10", 16, "stood still"),
        ("", 12, "too long for one transaction"),
    ] {
        let job = Job::of_numbers(25, &format!("-LID day {commands}"));
        let run = job.supervise("-AP transaction.timeout.ms=1500", |mut run| {
            let held = run.at(Point::Commit, 0);
            run.signal("STOP");
            job.topic.settle();
            run.signal("CONT");
            drop(held);
            run.finish()
        });
        run.ends_with(code).says(cause);
        job.run("").ends_with(0);
        assert_eq!(job.values(), numbers(0..25));
    }
}

#[test]
fn an_endless_pipe_is_committed_by_the_clock_even_while_it_is_silent() {
    let job = Job::new("-CI 1s -ACKFILE receipts");
    let mut command = job.command(&format!("-SRV {}", Cluster::shared().servers()));
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();

    for end in [5, 10] {
        pipe.write_all(numbers(end - 5..end).as_bytes()).unwrap();
        wait_until("the commit and its receipts", || {
            let receipts = fs::read_to_string(job.folder.path("receipts"));
            receipts.is_ok_and(|text| text.lines().count() == end)
        });
        assert_eq!(job.values(), numbers(0..end));
    }
    crate::rig::process::signal(&child, "TERM");

    let run = Run::from(child.wait_with_output().unwrap());
    run.ends_with(20).says("stands in Kafka: 10 records");
    job.assert_receipts(&[&job.topic]);
}
