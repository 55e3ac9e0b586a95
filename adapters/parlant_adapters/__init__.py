"""Channel adapters. Each needs its extra: `email`, `slack` or `discord`."""
