//! Where a rerun could lose or double records, it ends with code 12 before it sends any.

use super::*;

#[test]
fn a_finished_load_must_match_whole() {
    let job = Job::of_numbers(30, "-LID day");
    job.run("").ends_with(0);
    for other in [numbers(1..31), numbers(0..31), numbers(0..29), "".into()] {
        job.folder.write("in.txt", other);
        job.is_refused("", 12).says("other input").says("new -LID");
    }
    job.folder.write("in.txt", numbers(0..30));
    job.folder.write("more.txt", "30\n");
    job.is_refused("-IF in.txt -IF more.txt", 12);
}

#[test]
fn an_unfinished_load_must_match_in_its_committed_bytes_and_its_mapping() {
    let job = Job::of_numbers(30, "-LID day -CI 10");
    job.crash_at_commit(2, Verdict::Pass);
    job.is_refused("-KEY $", 12).says("message commands");
    job.is_refused("-TP elsewhere", 12).says("message commands");
    for other in [numbers(0..30).replace("19", "91"), numbers(0..15)] {
        job.folder.write("in.txt", other);
        job.is_refused("", 12).says("other input");
    }
    job.folder.write("in.txt", numbers(0..30));
    job.run("").ends_with(0);
    assert_eq!(job.values(), numbers(0..30));
}

#[test]
fn an_unreadable_or_later_checkpoint_is_refused_until_it_is_forgotten() {
    let job = Job::of_numbers(3, "-LID day");
    job.run("").ends_with(0);
    let stored = job.checkpoints.committed().remove(0);
    let (key, value) = (stored.key_text(), stored.value_text());
    let later = value.replace(r#""version":1"#, r#""version":2"#);
    let unstamped = value.replace(r#""commit":1"#, r#""commit":0"#);
    for (broken, reason) in [
        (&value[..40], "cannot be read"),
        ("", "cannot be read"),
        (r#"{"version":1}"#, "missing field"),
        (&unstamped, "cannot be read"),
        (&later, "version 2"),
    ] {
        put(Cluster::shared(), &job.checkpoints, key, broken);
        job.is_refused("", 12).says(reason).says("reset --forget");
    }
    job.run("status").ends_with(12).says("version 2");
    job.run("reset --forget").ends_with(0);
    job.run("").ends_with(0);
}

#[test]
fn a_checkpoint_topic_that_would_expire_is_refused() {
    let job = Job::of_numbers(3, "-LID day");
    for policy in ["delete", "compact,delete"] {
        let (name, settings) = (fresh_name(CHECKPOINTS), [("cleanup.policy", policy)]);
        Cluster::shared().create_topic(&name, 1, &settings);
        let run = job.is_refused(&format!("-CKT {name}"), 12);
        run.says("not compacted").says("kafka-configs.sh");
    }
}

#[test]
fn a_target_that_has_lost_the_committed_records_is_refused() {
    let (cluster, job) = (Cluster::shared(), Job::of_numbers(3, "-LID day -CI 1"));
    job.crash_at_commit(1, Verdict::Pass);
    job.topic.delete();
    job.run("").ends_with(12).says("no longer exists");

    cluster.create_topic(&job.topic.name, 1, &[]);
    job.is_refused("", 12).says("shorter");

    put(cluster, &job.topic, "key", "of another producer");
    let run = job.is_refused("", 12);
    run.says("created again").says("reset --forget");
}
