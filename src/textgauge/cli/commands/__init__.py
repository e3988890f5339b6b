"""A module per command, holding `command` or, for a group, `app`. Each imports its work late."""
