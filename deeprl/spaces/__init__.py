"""What follows from a Gymnasium space: its arrays, its actions and its stored form."""
