"""The ways to step many copies: in turn, in workers, in a VectorEnv or in the emulator."""
