summary: Fast low-light restoration for real photos, which leaves good ones alone
task: lowlight
model: {type: Swift, width: 16}
data:
  type: Mixture
  parts:
    lol: {type: PairedFolders, weight: 0.55}
    bsds+dark: {type: SyntheticDarkness, weight: 0.2}
    nyu+dark: {type: SyntheticDarkness, weight: 0.12}
    bsds+good: {type: GoodPhotos, weight: 0.1}
    nyu+good: {type: GoodPhotos, weight: 0.03}
augment: {crop: 64, scale: [0.7, 1.3], reframe: 0.25}
losses:
  l1: {type: L1, weight: 1}
  ssim: {type: SSIM, weight: 0.5}
  preview: {type: Preview, weight: 1}
train: {steps: 2000, batch: 8, optimizer: adamw, weight_decay: 0.02, lr: 1.5e-3, betas: [0.9, 0.99], warmup: 0.03, clip: 1, ema: 0.998}
