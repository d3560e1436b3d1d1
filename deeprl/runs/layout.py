"""The names of the files in a run folder."""

RUNS = "runs"
"""The folder in which runs go by default."""

CONFIG = "config.yaml"
SUMMARY = "summary.json"
EPISODES = "episodes.csv"
FINAL_AGENT = "agent.safetensors"
BEST_AGENT = "best.safetensors"
CHECKPOINT = "checkpoint"
MDP = "mdp.yaml"
HELD_OUT_MDP = "eval_mdp.yaml"
LOCK = ".lock"
