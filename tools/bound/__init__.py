"""A drop rate that no policy can beat, from a relaxation with full foresight."""
