summary: MERID's 2D network at a width that a CPU can train
task: lowlight
model: {type: MERID, width: 16, blocks: [1, 1, 1], block: {type: MERIDBlock, expansion: 2}}
data: {type: PairedFolders}
augment: {crop: [48, 72], patches: 3, scale: [0.25, 1]}
losses:
  l1: {type: L1, weight: 1}
  ssim: {type: SSIM, weight: 0.3}
train: {steps: 1500, batch: 4, lr: 2e-3, betas: [0.9, 0.99], warmup: 0.03, clip: 1, ema: 0.99}
