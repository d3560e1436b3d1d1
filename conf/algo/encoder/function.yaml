# Your own features: algo/encoder=function algo.encoder.function._target_=my_module.phi
_target_: deeprl.networks.FunctionFeatures
function:
  _target_: ???
  _partial_: true
