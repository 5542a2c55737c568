"""The `Encoder`, and its steps for measures and for categories."""
