//! The same command finishes a load, or says that it is finished.

use std::fs;

use super::*;

#[test]
fn a_finished_load_is_not_sent_again_from_any_machine() {
    let job = Job::of_numbers(3, "-LID day -ACKFILE receipts");
    job.run("").ends_with(0);
    let (first, receipts) = (job.report(), job.folder.read("receipts"));
    let other = job.on_another_machine();
    write_packed(&other.folder, "copy.gz", numbers(0..3).as_bytes());

    job.run("").ends_with(4).says("already loaded");
    other.run("-IF copy.gz -BS 100 -CI 1").ends_with(4);

    assert_eq!(job.topic.uncommitted().len(), 3);
    assert_eq!(job.folder.read("receipts"), receipts);
    assert!(!other.folder.path("receipts").exists());
    let report = other.report();
    assert_eq!(report["outcome"], "already_loaded");
    assert_eq!(report["delivered_earlier"], 3);
    assert_eq!(report["input"]["digest"], first["input"]["digest"]);
}

#[test]
fn a_load_is_the_pair_of_its_ids() {
    let job = Job::of_numbers(3, "-LID monday");
    job.run("").ends_with(0);
    job.run("-LID tuesday").ends_with(0);
    job.run(&format!("-TID {}-b", job.id)).ends_with(0);
    job.run("").ends_with(4);
    assert_eq!(job.values(), numbers(0..3).repeat(3));
}

#[test]
fn the_usual_checkpoint_topic_is_created_compacted() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let (servers, topic, id) = (cluster.servers(), cluster.new_topic(1), fresh_name("job"));
    folder.write("in.txt", numbers(0..3));
    let commands = format!("-SRV {servers} -ACK all -RET 3 -EI -TID {id} -LID day -IF in.txt");

    folder.kput(&[&commands, "-TP", &topic.name]).ends_with(0);

    let policy = cluster.topic_setting("kput-checkpoints", "cleanup.policy");
    assert_eq!(policy.as_deref(), Some("compact"));
    let records = cluster.topic("kput-checkpoints").uncommitted();
    let key = format!(r#"["{id}","day"]"#);
    assert!(records.iter().any(|record| record.key_text() == key));
}

#[test]
fn a_load_killed_half_way_is_finished_by_another_machine() {
    let job = Job::of_numbers(1000, "-LID day -CI 100");
    job.crash_at_commit(6, Verdict::CutBefore);
    let other = job.on_another_machine();
    other.folder.write("in.txt", numbers(0..1000));

    other.run("").ends_with(0).says("resumes after 500 records");

    assert_eq!(job.values(), numbers(0..1000));
    assert_eq!(job.topic.uncommitted().len(), 1100);
    assert_eq!(other.report()["records"]["delivered"], 500);
}

#[test]
fn a_kill_around_the_only_commit_doubles_nothing() {
    for (verdict, code) in [(Verdict::CutBefore, 0), (Verdict::Pass, 4)] {
        let job = Job::of_numbers(50, "-LID day -ACKFILE receipts");
        job.crash_at_commit(1, verdict);
        assert!(!job.folder.path("receipts").exists());

        job.run("").ends_with(code);

        assert_eq!(job.values(), numbers(0..50));
        job.assert_receipts(&[&job.topic]);
        let files = fs::read_dir(job.folder.path("")).unwrap();
        assert_eq!(files.count(), 4, "card, input, report and receipts");
    }
}

#[test]
fn a_load_resumes_at_every_chunk_of_its_steps_and_files() {
    let second = Cluster::shared().new_topic(1);
    let job = Job::new(&format!(
        "-LID day -CI 10 -ACKFILE receipts -STEP one -IF part* -STEP two -IF last -TP {}",
        second.name
    ));
    let parts = [
        ("1", 0..15),
        ("2", 15..15),
        ("3.gz", 15..30),
        ("4.zst", 30..50),
    ];
    for (name, range) in parts {
        let name = format!("part{name}");
        write_packed(&job.folder, &name, numbers(range).as_bytes());
    }
    job.folder.write("last", numbers(50..75).trim_end());

    (0..7).for_each(|_| job.crash_at_commit(1, Verdict::Pass));
    job.run("").ends_with(0).says("resumes after 70 records");

    assert_eq!(job.values(), numbers(0..50));
    assert_eq!(values_in(&second), numbers(50..75));
    job.assert_receipts(&[&job.topic, &second]);
    job.run("").ends_with(4);
}

#[test]
fn a_step_that_was_disabled_is_loaded_later() {
    let job = Job::new("-LID day -STEP one -IF a -STEP two -IF b -EXEC %TWO%");
    job.folder.write("a", numbers(0..3));
    job.folder.write("b", numbers(3..6));
    job.run("-SET TWO=disabled").ends_with(4);
    job.run("-SET TWO=disabled").ends_with(4);
    job.run("-SET TWO=execute").ends_with(0);
    assert_eq!(job.values(), numbers(0..6));
}

#[test]
fn an_empty_file_leaves_the_load_id_free_for_the_real_one() {
    let job = Job::of_numbers(0, "-LID day");
    job.run("").ends_with(4).says("empty");
    job.folder.write("in.txt", numbers(0..3));
    job.run("").ends_with(0);
    assert_eq!(job.values(), numbers(0..3));
}

/// Record 101 of 1000 is bad.
fn job_with_a_bad_record(commands: &str) -> Job {
    let job = Job::of_numbers(0, &format!("-LID day -FMT json -VS json {commands}"));
    let input = format!("{}tru\n{}", numbers(0..100), numbers(101..1000));
    job.folder.write("in.txt", input);
    job
}

#[test]
fn a_file_repaired_beyond_its_committed_part_resumes() {
    let job = job_with_a_bad_record("-CI 30");
    let run = job.run("").ends_with(8).says("record 101");
    run.says("stands in Kafka: 90 records");
    job.folder.write("in.txt", numbers(0..1000));

    job.run("").ends_with(0);

    assert_eq!(job.values(), numbers(0..1000));
}

#[test]
fn one_bad_record_fails_the_load_unless_a_reject_is_allowed() {
    let job = job_with_a_bad_record("");
    job.run("").ends_with(8);
    assert_eq!(job.values(), "");

    job.run("-MAXREJ 1 -REJ rejects").ends_with(4);
    job.run("-MAXREJ 1 -REJ rejects").ends_with(4);

    assert_eq!(job.values(), numbers(0..100) + &numbers(101..1000));
    assert_eq!(job.folder.read("rejects"), "tru\n");
}

#[test]
fn the_rejects_of_earlier_runs_count_towards_the_limit() {
    let job = Job::of_numbers(0, "-LID day -CI 2 -KSEP = -MAXREJ 1 -REJ rejects");
    job.folder.write("in.txt", "k=1\nbad\nk=2\nk=3\nworse\n");
    job.crash_at_commit(1, Verdict::Pass);

    job.run("").ends_with(8).says("-MAXREJ");
    job.run("-MAXREJ 2").ends_with(4).says("2 records rejected");

    assert_eq!(job.values(), numbers(1..4));
    assert_eq!(job.folder.read("rejects"), "bad\nworse\n");
}

#[test]
fn the_order_of_timestamps_is_kept_across_runs() {
    let job = Job::of_numbers(0, "-LID day -CI 1 -TS $");
    job.folder.write("in.txt", "2000\n1000\n");
    job.crash_at_commit(1, Verdict::Pass);
    job.is_refused("", 8).says("record 2");
}

#[test]
fn status_shows_each_load_and_fences_nobody() {
    let job = Job::of_numbers(30, "-LID monday -CI 10");
    job.run("").ends_with(0);

    job.supervise("-LID tuesday", |mut run| {
        let held = run.at(Point::Commit, 1);
        let (servers, topic) = (Cluster::shared().servers(), &job.checkpoints.name);
        let commands = format!("-SRV {servers} -TID {} -CKT {topic}", job.id);
        let text = job.folder.kput(&["status", &commands]).ends_with(0).stdout;
        assert!(text.contains("monday: done; 30 records"), "{text}");
        assert!(text.contains("tuesday: unfinished at step 1, file 1, record 10"));
        assert!(text.contains("an open transaction hides"), "{text}");
        drop(held);
        run.finish().ends_with(0);
    });

    job.checkpoints.settle();
    let json = job.run("status --json -LID tuesday").ends_with(0).stdout;
    let status: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(status["loads"].as_array().unwrap().len(), 1);
    assert_eq!(status["loads"][0]["done"], true);
    assert_eq!(status["incomplete"], false);
}

#[test]
fn reset_keeps_the_checkpoint_unless_it_is_told_to_forget() {
    let job = Job::of_numbers(30, "-LID day -CI 10");
    job.run("-LID eve").ends_with(0);
    job.crash_at_commit(2, Verdict::CutBefore);
    job.run("reset").ends_with(0);
    assert!(!job.topic.has_open_transaction());
    assert!(job.run("status").stdout.contains("unfinished"));

    job.run("reset --forget").ends_with(0).says("forgotten");
    job.run("reset --forget").ends_with(0).says("no checkpoint");

    job.run("-LID eve").ends_with(4);
    job.run("").ends_with(0);
    let all = numbers(0..30);
    assert_eq!(job.values(), format!("{all}{}{all}", numbers(0..10)));
}

#[test]
fn another_jobs_open_transaction_never_passes_for_a_missing_checkpoint() {
    let job = Job::of_numbers(30, "-LID day -CI 10");
    job.run("-LID eve").ends_with(0);
    let other = OtherJob::begin(Cluster::shared(), &job.checkpoints);
    job.run("-LID eve").ends_with(4);
    job.run("").ends_with(0);

    let run = job.is_refused("-PTO 4000", 16);
    run.says("another job's open transaction");
    let status = job.run("status").ends_with(0).stdout;
    assert!(status.contains("an open transaction hides"), "{status}");

    other.end(false);
    job.is_refused("", 4);
}
