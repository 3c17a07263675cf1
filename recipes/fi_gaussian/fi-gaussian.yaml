# zoo train fi-gaussian data.root=DATA --out runs/fi-gaussian
base: fi-gaussian-paper
summary: Fi-Gaussian at a width that a CPU can train
model: {width: 8}
data:
  type: Mixture
  parts:
    nyu: {type: SyntheticHaze, weight: 0.68, density: [0.5, 1.8]}
    bsds: {type: SyntheticHaze, weight: 0.32, density: [0.2, 1.4], airlight: [0.78, 1], jpeg: 0.5}
augment: {crop: [64, 96], patches: 2, scale: [0.14, 0.7], rotate: false, colour: 0.04, mixup: 0}
losses: {contrastive: null}
train:
  epochs: null
  steps: 3000
  batch: 6
  accumulate: 1
  optimizer: soap
  lr: 2e-3
  rates: null
  betas: [0.9, 0.98]
  warmup: 0.03
  clip: 1
  ema: 0.995
  checks: 4
