//! Serializers and the registry, judged by other implementations.
