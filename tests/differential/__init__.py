"""A seeded differential tester. `chains` writes random scripts out of `steps` and checks each line against
`model`; `replay` runs them again under other settings, which must give the same bits."""
