"""Finding and replacing cosmic rays."""
