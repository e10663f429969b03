"""Flight plans and replanting schedules."""
