# Later files win: this one, the algorithm with its preset and tuning, then the environment.
defaults:
  - _self_
  - algo: dqn
  - suite: vector # set from the environment's spaces; it selects the algorithm's preset
  - env: cartpole

steps: 100000 # environment steps, summed over parallel environments; every period uses this unit
recipe: auto # how dqn, its family and pqn spend those steps; auto goes by their number
seed: 0 # every random choice follows from it
device: auto # auto, cpu, cuda or cuda:N
precision: auto # of convolutions: auto, float32 or bfloat16
threads: auto # torch's threads
graphs: auto # replay recorded updates without their Python; auto is true on a CPU, but for images
run_dir: null # null makes a new folder under runs/
init_from: null # a run whose weights to start from

env:
  id: ??? # a Gymnasium id, or my_module:MyEnv-v0
  kwargs: {} # passed to the environment; new keys need no +
  num_envs: 1 # parallel environments
  workers: 0 # processes that step the environments; auto takes one if a core is spare
  wrappers: [] # each a dotted name, or {_target_: name, argument: value}
  frame_stack: null # observations stacked into one; null is 4 on Atari and 1 elsewhere
  action_bins: null # values in each dimension of a Box action; null is 3, or all of a Box's whole numbers
  masks: auto # always expects masks that first appear late; reset uses only those that reset returns
  single_copy: auto # whether only one copy of the environment can be open at a time; auto tries it out
  clip_rewards: true # Atari: learn from the sign of each reward
  life_loss_terminates: false # Atari: learn as if a lost life ended the episode
  fire_to_serve: false # Atari, where it is true: FIRE replaces the first action of each life

eval:
  episodes: 20 # in each evaluation
  every: ${deeprl.share:0.25} # null evaluates only at the end
  epsilon: 0.0 # exploration in evaluations
  max_steps: 10000 # an episode's cap, where the environment has no time limit
  env: # a held-out environment to evaluate on
    id: null # null is env.id; another id takes none of env.kwargs
    kwargs: {} # these go over env.kwargs; new keys need no +

checkpoint:
  every: 100000 # null saves only at the start, when stopped and at the end
  seconds: 120 # and at the latest after so long, unless checkpoint.every is null
  keep_replay: true # false deletes stored replay when the run completes

log:
  every: ${deeprl.max:${deeprl.min:${deeprl.share:0.02},5000},${deeprl.share:0.0005}} # steps between points in TensorBoard
  quiet: false # print nothing
  clip: true # send a few seconds of the final agent to TensorBoard
