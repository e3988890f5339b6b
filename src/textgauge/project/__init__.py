"""A team's project file, and what follows from it: lights, actions and history."""
