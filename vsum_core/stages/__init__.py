"""The steps that all methods share: decode, export, and publishing."""
