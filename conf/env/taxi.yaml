# Fetch a passenger, under action masks.
id: Taxi-v4
