# @package _global_
# The hard part is that the cart drifts off the track only slowly, long after the cause.
steps: 70000
algo:
  gamma: 0.997
  lr: 4.5e-3
  update_every: 64
  mistake_gap: null # no single action is a trap here, and cuts would undo the long returns
  encoder:
    widths: [64, 64]
  replay:
    n_step: 32
    capacity: 32000 # long returns go stale as the policy improves
  policy:
    end: 0.08
    decay_steps: ${deeprl.share:0.27}
  learner:
    target_period: 400
    final_lr_share: 0.03
