# zoo train glfs data.root=DATA/lol --out runs/glfs
summary: GLFS at a width that a CPU can train, with pairs
task: lowlight
model: {type: GLFS, width: 16, depth: 2, heads: 4, dropout: 0, drop_path: 0}
data: {type: PairedFolders}
# Instance norm judges exposure from all that it sees, so each crop samples the whole photo.
augment: {crop: [80, 120], patches: 2, scale: [0.16, 0.55]}
losses:
  l1: {type: L1, weight: 1}
  ssim: {type: SSIM, weight: 0.3}
train: {steps: 3500, batch: 3, optimizer: soap, lr: 1.5e-3, betas: [0.9, 0.98], warmup: 0.03, clip: 1, ema: 0.997, checks: 4}
