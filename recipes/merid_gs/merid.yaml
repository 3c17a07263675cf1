# zoo train merid data.root=DATA/lol --out runs/merid
base: merid-paper
summary: MERID's 2D network at a width that a CPU can train
model: {width: 16, blocks: [1, 1, 1], block: {expansion: 2}}
augment: {crop: [32, 48], patches: 2, scale: [0.06, 0.5], rotate: false}
losses:
  ssim: {type: SSIM, weight: 0.3}
train: {steps: 4200, batch: 10, optimizer: soap, lr: 2e-3, betas: [0.9, 0.98], warmup: 0.03, clip: 1, ema: 0.998, checks: 3}
