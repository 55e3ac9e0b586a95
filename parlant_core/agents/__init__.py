"""What an author declares: agents, rules, tools, journeys and wording."""
