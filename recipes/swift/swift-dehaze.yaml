# zoo train swift-dehaze data.root=DATA --out runs/swift-dehaze
summary: Fast dehazing for real photos, which leaves clear ones alone
task: dehaze
model: {type: Swift, width: 16, pivot: 0.85}
data:
  type: Mixture
  parts:
    # RESIDE's two protocols, and the outdoor one over photos with no depth.
    nyu: {type: SyntheticHaze, weight: 0.26, validation: 0.015, stamps: 0.06}
    sots: &outdoor
      type: SyntheticHaze
      weight: 0.15
      haziest: 0.11
      relative: false
      density: [1.8, 5]
      airlight: [0.78, 1]
      jpeg: 0.5
      stamps: 0.08
    clean: {<<: *outdoor, weight: 0.11, validation: 0.015, density: [0.25, 1.05]}
    # Real haze is deeper, uneven and tinted.
    nyu+real: &real
      type: SyntheticHaze
      weight: 0.12
      validation: 0.015
      density: [0.45, 2.6]
      airlight: [0.55, 0.98]
      tint: 0.045
      uneven: 0.35
      dim: 0.3
      linear: 0.45
      noise: 0.016
      jpeg: 0.7
      stamps: 0.08
    clean+real: {<<: *real, weight: 0.21, haziest: 0.11}
    dense-haze: {type: PairedFolders, weight: 0.01}
    clean+good: {type: SyntheticHaze, weight: 0.12, validation: 0.015, haziest: 0.2, density: [0, 0], stamps: 0.08}
    night: {type: GoodPhotos, weight: 0.02}
augment: {crop: [48, 96], scale: [0.7, 1.5], reframe: 0.25, colour: 0.02}
losses:
  l1: {type: L1, weight: 1}
  ssim: {type: SSIM, weight: 0.15}
  preview: {type: Preview, weight: 1}
  need: {type: Need, weight: 0.02}
train:
  steps: 2500
  batch: 24
  optimizer: soap
  lr: 4e-4
  betas: [0.9, 0.98]
  weight_decay: 0.03
  warmup: 0.02
  schedule: linear
  hold: 0.2
  clip: 1
  ema: 0.998
  checks: 2
  keep: last
