//! Checkpoints, reruns and lost commit replies.
