# deeprl train algo=value_iteration env=mdp env.path=examples/dice.yaml
gamma: 1
start: in
ends: [end]
states:
  in:
    stay:
      - {to: in, p: 2/3, reward: 4}
      - {to: end, p: 1/3, reward: 4}
    quit:
      - {to: end, reward: 10}
