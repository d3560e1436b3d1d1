"""`deeprl list`."""

import textwrap

from deeprl.config import catalog

EXAMPLES = """\
examples:
  deeprl train algo=dqn env=cartpole seed=3 steps=1e5 run_dir=runs/try
  deeprl train algo=rainbow env=gym env.id=my_module:MyEnv-v0
  deeprl train algo=dqn env=atari env.id=ALE/Breakout-v5
  deeprl train resume=runs/try steps=2e5
  deeprl evaluate runs/try env.kwargs.max_episode_steps=1000
  deeprl train -m algo=dqn,rainbow env=acrobot 'seed=range(10)' run_dir=runs/both
  deeprl search env=cartpole 'algo.lr=tag(log,interval(1e-4,1e-2))' --trials 20
  deeprl plot runs/both --out both.png
  deeprl play runs/try --out agent.gif --q-values
  deeprl export runs/try --out agent.onnx
"""


def main(config_dir: str | None) -> None:
    for key, group in ("algo", "algo"), ("env", "env"), ("recipe", "recipes"):
        for name, description in catalog.described(group, config_dir).items():
            print(f"{f'{key}={name}':<25}{description}".rstrip())
        print()
    for group in catalog.parts(config_dir):
        print(wrapped(f"{f'{group}=':<25}{', '.join(catalog.options(group, config_dir))}", 25))
    print(f"\n{EXAMPLES}", end="")


def wrapped(text: str, indent: int = 2) -> str:
    return textwrap.fill(text, 100, subsequent_indent=" " * indent)
