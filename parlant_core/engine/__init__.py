"""One turn: select rules, prompt, loop over tools, review. The engine knows no channel."""
