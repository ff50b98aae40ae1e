"""Run generated code on real toolchains, and compare its answers with the rules'."""
