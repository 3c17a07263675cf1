# zoo train swift-lowlight data.root=DATA --out runs/swift-lowlight
summary: Fast low-light restoration for real photos, which leaves good ones alone
task: lowlight
model: {type: Swift, width: 16, histogram: true}
data:
  type: Mixture
  parts:
    lol: {type: PairedFolders, weight: 0.26, validation: 0.02, exposure: 0.5}
    sice: {type: PairedFolders, weight: 0.09, validation: 0.03}
    clean: &dark
      type: SyntheticDarkness
      weight: 0.43
      validation: 0.015
      darkest: 0.24
      level: [0.012, 0.33]
      exposed: [0.47, 0.56]
      night: 0.03
      backlit: 0.17
      untouched: 0.3
      stamps: 0.04
    clean+black: {<<: *dark, weight: 0.01, level: [0.0005, 0.007], night: 0, backlit: 0, untouched: 0}
    nyu: {<<: *dark, weight: 0.1, night: 0, backlit: 0, untouched: 0.1, level: [0.012, 0.2], stamps: 0}
    night: {<<: *dark, weight: 0.12, darkest: 0, night: 1, backlit: 0, untouched: 0.2, stamps: 0}
augment: {crop: [48, 128], scale: [0.65, 1.7], reframe: 0.25}
losses:
  l1: {type: L1, weight: 0.7}
  detail: {type: MatchedExposure, weight: 0.7, ssim: 1}
  preview: {type: Preview, weight: 1}
  need: {type: Need, weight: 0.02}
train:
  steps: 13000
  batch: 24
  optimizer: soap
  lr: 1.2e-3
  betas: [0.9, 0.98]
  weight_decay: 0.03
  warmup: 0.01
  schedule: linear
  hold: 0.2
  clip: 1
  ema: 0.998
  checks: 8
  keep: last
