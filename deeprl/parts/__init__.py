"""What any part may use: state, metrics, schedules and random numbers."""
