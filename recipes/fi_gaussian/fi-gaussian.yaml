summary: Fi-Gaussian at a width that a CPU can train
task: dehaze
model: {type: FiGaussian, width: 8}
data:
  type: Mixture
  parts:
    nyu: {type: SyntheticHaze, weight: 1}
    bsds: {type: SyntheticHaze, weight: 1, density: [0.2, 1.3], airlight: [0.8, 1]}
augment: {crop: [96, 128], scale: [0.2, 0.5]}
losses:
  pixel: {type: Pixel, weight: 1}
train: {steps: 1500, batch: 4, lr: 2e-3, betas: [0.9, 0.99], warmup: 0.03, clip: 1, ema: 0.99}
