# @package _global_
steps: 46000
env:
  num_envs: 16 # with more, the run is over before a late drift shows in any of them
algo:
  gamma: 0.997 # the cart drifts off the track only slowly
  lr: 3.0e-3
  encoder:
    widths: [64, 64]
  replay:
    n_step: 8
  policy:
    end: 0.05
  learner:
    target_period: 400
    # The policy settles early, which leaves time to mend a drift.
    decay_share: 0.75
    final_lr_share: 0.03
