"""`parlant-channels demo`: the real email channel, on mail servers inside this process."""
