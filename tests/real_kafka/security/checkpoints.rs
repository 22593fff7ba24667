//! The rights that a load id needs, granted one by one.

use super::loads::LOGIN;
use super::refusals::allow;
use super::{Load, PASSWORD, SITE};
use crate::restart::checkpoint_topic;

#[test]
fn each_right_that_a_load_id_lacks_is_named_before_anything_is_sent() {
    let load = Load::new().with_user("writer", PASSWORD);
    let (checkpoints, second) = (checkpoint_topic(&SITE.cluster), SITE.cluster.new_topic(1));
    let commands = format!(
        "{LOGIN} -SM PLAIN -LID day -CI 1 -CKT {} -STEP one -STEP two -TP {}",
        checkpoints.name, second.name
    );
    let first = ["--topic", &load.topic.name, "--transactional-id", &load.id];
    allow("writer", "Write", &first);
    allow("writer", "Describe", &["--topic", &second.name]);

    for (right, complaint) in [
        ("Describe", "cannot be used"),
        ("DescribeConfigs", "does not show its settings"),
        ("Read", "may not be read"),
        ("Write", "may not be written"),
    ] {
        let run = load.is_refused("LOGIN", &commands).says(complaint);
        run.says(right).says("kafka-topics.sh");
        allow("writer", right, &["--topic", &checkpoints.name]);
    }
    let run = load.is_refused("LOGIN", &commands);
    run.says("Write").says(&second.name);
    allow("writer", "Write", &["--topic", &second.name]);

    load.arrives("LOGIN", &commands);
    load.transaction("LOGIN", &commands).ends_with(4);
}
