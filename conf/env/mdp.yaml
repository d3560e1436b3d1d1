# An MDP from a YAML file: env=mdp env.path=my_mdp.yaml
id: deeprl/MDP-v0
path: ???
kwargs:
  path: ${env.path}
