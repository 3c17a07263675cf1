format: 1
requires: {common: restoration-zoo, glfs: restoration-zoo}
task: lowlight
name: glfs
summary: GLFS at a width that a CPU can train, with pairs
model: {type: GLFS, width: 2, depth: 1, heads: 1, dropout: 0.0, drop_path: 0.0}
data: {type: PairedFolders}
augment:
  crop: 16
  patches: 2
  scale: [0.16, 0.55]
losses:
  l1: {type: L1, weight: 1.0}
  ssim: {type: SSIM, weight: 0.3}
train:
  steps: 4
  batch: 1
  optimizer: adam
  lr: 0.0015
  betas: [0.9, 0.98]
  warmup: 0.03
  clip: 1.0
  ema: 0.997
  checks: 2
results:
  compute: 2 steps in 0.0 minutes, in 1 process(es) on 2 CPU thread(s).
  validation: {psnr: 14.3586, ssim: 0.311}
  weights: 651434d9ce37a3dd
