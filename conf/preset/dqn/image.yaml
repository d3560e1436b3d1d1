# @package _global_
defaults:
  - /algo/encoder: compact_cnn
  - pixels
  - _self_
algo:
  encoder: # a long run can fill a larger network
    filters: ${deeprl.beyond:3e6,[64,64,64],${deeprl.beyond:1e6,[32,48,48],[16,32,32]}}
    width: ${deeprl.beyond:3e6,512,256}
