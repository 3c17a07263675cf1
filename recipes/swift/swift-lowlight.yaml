# zoo train swift-lowlight data.root=DATA --out runs/swift-lowlight
summary: Fast low-light restoration for real photos, which leaves good ones alone
task: lowlight
model: {type: Swift, width: 16}
data:
  type: Mixture
  parts:
    lol: {type: PairedFolders, weight: 0.62, validation: 0.02}
    bsds+dark: {type: SyntheticDarkness, weight: 0.21}
    nyu+dark: {type: SyntheticDarkness, weight: 0.1}
    bsds+good: {type: GoodPhotos, weight: 0.05, darkest: 0.33}
    nyu+good: {type: GoodPhotos, weight: 0.02, darkest: 0.36}
augment: {crop: 64, scale: [0.8, 1.2], reframe: 0.12}
losses:
  l1: {type: L1, weight: 1}
  ssim: {type: SSIM, weight: 0.6}
  preview: {type: Preview, weight: 1}
train:
  steps: 9500
  batch: 10
  optimizer: soap
  lr: 2e-3
  betas: [0.9, 0.98]
  weight_decay: 0.01
  warmup: 0.01
  schedule: linear
  hold: 0.2
  clip: 1
  ema: 0.998
  checks: 4
  keep: last
