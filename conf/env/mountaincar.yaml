# Rock a weak car out of a valley.
id: MountainCar-v0
