"""Measures metabot from the outside, beside its peers. `make bench ARGS=--help` says how."""
