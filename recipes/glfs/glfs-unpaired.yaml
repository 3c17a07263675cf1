# zoo train glfs-unpaired data.root=LOL/our485 --out runs/glfs-unpaired
base: glfs-paper
summary: GLFS at a width that a CPU can train, by the paper's unpaired objective
model: {width: 8, depth: 2, dropout: 0, drop_path: 0}
data: {apart: true}
augment: {resize: null, crop: [64, 96], scale: [0.16, 0.25]}
losses:
  perceptual: null
  exposure: {weight: 6}
  colour: {weight: 4}
  edge: {weight: 0.3}
train:
  procedure: {width: 8}
  epochs: null
  steps: 1400
  batch: 1
  optimizer: soap
  lr: 1e-3
  betas: [0.8, 0.98]
  warmup: 0.03
  hold: 0.3
  ema: 0.995
