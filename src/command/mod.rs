//! Text to commands with spans.
